package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/templet-io/templet/render/random"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// Check is one part of the way from an instance to its objects.
type Check int

// The checks, in order.
const (
	FindTemplate Check = iota + 1
	AdmitNamespace
	ResolveParameters
	CheckBlockers
	RenderObjects
	CheckPolicies
)

// Namespaces gives the labels of a namespace. The error is object.ErrPending while they are not known yet.
type Namespaces interface {
	NamespaceLabels(name string) (map[string]string, error)
}

// Renderer is what a render needs from outside.
type Renderer interface {
	// Render fails with a *render.Error when trying again would not help.
	Render(ctx context.Context, inputs *Inputs) (render.Result, error)
	// ClusterScoped reports whether a kind is known to have no namespace.
	ClusterScoped(kind schema.GroupVersionKind) bool
	// Instance returns an instance, or nil.
	Instance(key object.Key) *api.TemplateInstance
	InstanceKinds() object.InstanceKinds
}

// World is a cluster, or the files that stand in for one.
type World interface {
	Namespaces
	Renderer
	// Template returns a Template, or nil.
	Template(key object.Key) *Template
	// Sources returns the reader of the instance's valueFrom sources.
	Sources() resolve.Reader
	// PlatformSources returns that of the Template's. It never acts as the instance's ServiceAccount.
	PlatformSources() resolve.Reader
	// Generated returns the values of these parameters, which all have generate.
	Generated(ctx context.Context, definitions []api.ParameterDefinition) (Generated, error)
	// Outputs returns the instance's outputs as they are now.
	Outputs(inputs *Inputs) Outputs
}

// Evaluation takes one instance through the checks. Each field is set by the check that gives it.
type Evaluation struct {
	Instance *api.TemplateInstance
	Tenant   bool
	// Restored is set when the inputs may differ from the stored ones only by the UIDs of their Secrets.
	Restored bool
	// LooksForInstall is set by a caller that looks for an earlier install after the render, and calls ConfirmInstall if there is none.
	LooksForInstall bool
	// TakesBack is set for a restored instance whose objects have been found.
	TakesBack bool
	// Past must be set before the render, unless that is to draw every value anew.
	Past *Past
	// ReadFixed gives the record of the immutable parameters. Without it, only the status tells what they are fixed at.
	ReadFixed func(context.Context) (Fixed, error)

	Template     *Template
	Inputs       *Inputs
	Objects      []object.Rendered
	SkippedHooks []string
	// LossyUpdates are those that planning has newly left out.
	LossyUpdates []LossyUpdate
	// Read lists the outputs that the render has read.
	Read []api.LiveValue
	// Random is what the render has made of its random values.
	Random random.Output

	// Passed is the last check that has passed. Err is the failure of the one after it.
	Passed Check
	Err    error

	trusted  []string
	world    World
	renderer Renderer
	// installErr is what fails the render once it is certain to be an install.
	installErr error
	// secretFields are by the index of their object.
	secretFields map[int][]api.SecretField
}

// Evaluate starts the evaluation of an instance. No check has run yet.
func Evaluate(instance *api.TemplateInstance, trustedNamespaces []string, world World) *Evaluation {
	return &Evaluation{Instance: instance, Tenant: isTenant(trustedNamespaces, instance.Namespace), trusted: trustedNamespaces, world: world, renderer: world}
}

// Through runs the checks that are left, up to and including last, and reports whether all have passed.
func (e *Evaluation) Through(ctx context.Context, last Check) bool {
	for e.Err == nil && e.Passed < last {
		if e.Err = e.run(ctx, e.Passed+1); e.Err == nil {
			e.Passed++
		}
	}
	return e.Passed >= last
}

// Failed reports whether this is the check that failed.
func (e *Evaluation) Failed(check Check) bool { return e.Err != nil && e.Passed+1 == check }

func (e *Evaluation) run(ctx context.Context, check Check) (err error) {
	switch check {
	case FindTemplate:
		if e.Template = e.world.Template(TemplateKey(e.Instance)); e.Template == nil {
			err = fmt.Errorf("%s %s not found", api.KindTemplate, TemplateKey(e.Instance))
		}
	case AdmitNamespace:
		refusal, unknown := e.Template.Admits(e.Instance.Namespace, e.world)
		if err = errors.Join(refusal, unknown); err == nil && e.Template.RequiresKind(e.Instance) && !e.TakesBack {
			err = &KindRequiredError{Template: e.Template}
		}
	case ResolveParameters:
		err = e.resolve(ctx)
	case CheckBlockers:
		for _, fault := range e.Template.Blockers {
			err = errors.Join(err, errors.New(fault.Message))
		}
	case RenderObjects:
		err = e.renderRelease(ctx)
	case CheckPolicies:
		err = checkPolicies(e.Objects)
	}
	return err
}

func (e *Evaluation) resolve(ctx context.Context) (err error) {
	var generated Generated
	if definitions := e.Template.generates(e.Instance); len(definitions) > 0 {
		if generated, err = e.world.Generated(ctx, definitions); err != nil {
			return err
		}
	}
	var record func() (Fixed, error)
	if e.ReadFixed != nil {
		record = sync.OnceValues(func() (Fixed, error) { return e.ReadFixed(ctx) })
	}
	if e.Inputs, err = e.Template.resolveWith(e.request(), generated, record); err != nil {
		return err
	}
	if e.Past != nil {
		if err := e.Past.keepSalts(ctx, e.Inputs); err != nil {
			return err
		}
	}
	if len(e.Template.Usage.OutputCalls) > 0 {
		e.Inputs.setOutputs(e.world.Outputs(e.Inputs))
	}
	if e.Template.Spec.Helm != nil {
		e.Inputs.Release = e.release()
	}
	return nil
}

// request says who reads what.
func (e *Evaluation) request() resolve.Request {
	return resolve.Request{Instance: e.Instance, Tenant: e.Tenant, Reader: e.world.Sources(), Platform: e.Template.platform(e.trusted, e.world.PlatformSources())}
}

// ResolveWithStandIns gives the inputs of an instance that is not going to be rendered, without its generated values.
func (e *Evaluation) ResolveWithStandIns() (*Inputs, error) {
	return e.Template.resolveWith(e.request(), Generated{}, nil)
}

func (e *Evaluation) render(ctx context.Context) error {
	if e.Past != nil {
		if err := e.Past.recall(ctx, e); err != nil {
			return err
		}
	}
	e.Inputs.instanceKinds = e.renderer.InstanceKinds()
	result, err := e.renderer.Render(ctx, e.Inputs)
	if err != nil {
		return err
	}
	if err := cmp.Or(e.Inputs.checkRead(result.Read), checkSteps(result.Objects)); err != nil {
		return err
	}
	e.SkippedHooks, e.Read, e.Random = result.SkippedHooks, result.Read, result.Random
	placed, err := e.Place(result.Objects)
	if err = cmp.Or(err, e.checkRepeats(placed), e.checkChosenNamespaces(placed)); err != nil {
		return err
	}
	e.Objects, e.secretFields = placed, result.SecretFields
	return e.checkChildren()
}

// Redact takes the values of the Secrets that have been read out of what others wrote.
func (e *Evaluation) Redact(text string) string {
	if e == nil || e.Inputs == nil {
		return text
	}
	return e.Inputs.Redactor.Text(text)
}

func checkPolicies(objects []object.Rendered) error {
	for _, rendered := range objects {
		if err := cmp.Or(marks.CheckOnImmutable(rendered), marks.CheckPolicy(rendered)); err != nil {
			return err
		}
	}
	return nil
}

// Place gives the objects of another render of the same instance their namespaces.
func (e *Evaluation) Place(objects []object.Rendered) ([]object.Rendered, error) {
	return place(objects, placement{
		namespace: e.Instance.Namespace, level: levelOf(e.Instance, e.renderer.Instance), clusterScoped: e.renderer.ClusterScoped,
		kinds: e.renderer.InstanceKinds(),
	})
}

// TemplateKey returns the Template that an instance names.
func TemplateKey(instance *api.TemplateInstance) object.Key {
	ref := instance.Spec.TemplateRef
	return object.Key{Namespace: cmp.Or(ref.Namespace, instance.Namespace), Name: ref.Name}
}

// Admits returns why a namespace may not use the Template, or why that cannot be told.
func (t *Template) Admits(namespace string, namespaces Namespaces) (refusal, err error) {
	var labels map[string]string
	if targets := t.Spec.TargetNamespaces; targets != nil && targets.Selector != nil {
		if labels, err = namespaces.NamespaceLabels(namespace); err != nil {
			return nil, fmt.Errorf("the labels of namespace %q cannot be read: %w", namespace, err)
		}
	}
	return resolve.CheckNamespace(t.Template, namespace, labels), nil
}
