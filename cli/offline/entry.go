package offline

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// entry is one object of the cluster.
type entry struct {
	ref object.Ref
	// stored is the object as the server would return it.
	stored   *unstructured.Unstructured
	refusals []admission.Refusal
	// One of template and instance is set when the object decodes as that kind.
	template *engine.Template
	instance *api.TemplateInstance
	// offering is set for an object of a kind that a Template serves.
	offering *offering

	// document is the object in the input, or else the instance there that led to it.
	document *manifestfiles.Document
	rendered bool
}

// admit does to a copy of u what the API server would, for the kinds whose rules are known here.
func (s *Session) admit(ctx context.Context, u *unstructured.Unstructured, document *manifestfiles.Document) *entry {
	e := &entry{ref: object.RefTo(u), stored: u.DeepCopy(), document: document}
	schemas := s.schemas
	switch e.offering = s.offeringOf(e.ref); {
	case !e.isOurs():
		e.refusals = admission.AdmitSource(e.stored)
		return e
	case e.offering != nil && e.offering.schemas == nil:
		// The fault is the Template's, and is reported there.
		return e
	case e.offering != nil:
		schemas = e.offering.schemas
	}
	var admitted *unstructured.Unstructured
	if admitted, e.refusals = schemas.Admit(ctx, u); admitted == nil {
		return e
	}
	if err := e.decode(admitted); err != nil && len(e.refusals) == 0 {
		e.refusals = []admission.Refusal{{Message: err.Error()}}
	}
	// Parameters and outputs may read an exported instance's status. The default is not one.
	delete(admitted.Object, "status")
	if status, exported := e.stored.Object["status"]; exported {
		admitted.Object["status"] = status
	}
	e.stored = admitted
	return e
}

// admitAnswer is the last answer of admitRendered for an object.
type admitAnswer struct {
	sent  *unstructured.Unstructured
	entry *entry
}

// admitRendered remembers its answers: most objects are the same in every round, and CEL is slow.
func (s *Session) admitRendered(ctx context.Context, u *unstructured.Unstructured, origin *manifestfiles.Document) *entry {
	id := object.RefTo(u).ID()
	if last := s.admitted[id]; last.entry != nil && last.entry.document == origin && last.entry.offering == s.offeringOf(last.entry.ref) && reflect.DeepEqual(last.sent, u) {
		return last.entry
	}
	e := s.admit(ctx, s.withIdentity(u), origin)
	e.rendered = true
	s.admitted[id] = admitAnswer{sent: u, entry: e}
	return e
}

// withIdentity gives a rendered object the UID and status of its export in the input.
func (s *Session) withIdentity(u *unstructured.Unstructured) *unstructured.Unstructured {
	exported := s.input.find(object.RefTo(u))
	if exported == nil {
		return u
	}
	u = u.DeepCopy()
	u.SetUID(exported.stored.GetUID())
	if status, has := exported.stored.Object["status"]; has {
		u.Object["status"] = status
	}
	return u
}

func (e *entry) decode(admitted *unstructured.Unstructured) (err error) {
	if live.IsTemplate(e.ref) {
		e.template, err = live.Compile(admitted, nil)
		return err
	}
	instance, err := e.kind().Decode(admitted)
	if err == nil {
		e.instance = instance
	}
	return err
}

// kind is nil for a TemplateInstance.
func (e *entry) kind() *kinds.Kind {
	if e.offering == nil {
		return nil
	}
	return e.offering.kind
}

// isOurs reports whether the object is of the API's own group, or of a served kind.
func (e *entry) isOurs() bool { return e.offering != nil || e.ref.ID().Group == api.Group }

// templatePath is the field by which an instance names its Template.
func (e *entry) templatePath() string {
	if e.offering != nil {
		return "kind"
	}
	return "spec.templateRef"
}

// parameterPath is the field that sets one of an instance's parameters.
func (e *entry) parameterPath(i int) string {
	switch parameter := e.instance.Spec.Parameters[i]; {
	case e.offering == nil:
		return fmt.Sprintf("spec.parameters[%d]", i)
	case parameter.ValueFrom != nil:
		return "spec." + parameter.Name + kinds.SourceSuffix
	default:
		return "spec." + parameter.Name
	}
}

// usable reports whether the object is sound once its unknown fields are pruned.
func (e *entry) usable() bool {
	return !slices.ContainsFunc(e.refusals, func(refusal admission.Refusal) bool { return !refusal.Unknown })
}

func (e *entry) at(path string) manifestfiles.Position {
	if e.rendered {
		return e.document.At("")
	}
	return e.document.At(path)
}

// sourceLine returns the position of a line of one of a Template's texts, or of the field for line 0.
func (e *entry) sourceLine(text engine.Text, line int) manifestfiles.Position {
	path := text.Path.String()
	if e.rendered || line == 0 {
		return e.at(path)
	}
	return e.document.Within(path, line)
}
