package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/diff"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
)

// shownChanges is how many a refusal names.
const shownChanges = 8

// check works out the new object, and fails if that would not go on just where the old one is.
func (c *Conversion) check(ctx context.Context) error {
	if err := c.checkGiver(); err != nil {
		return err
	}
	kind, err := c.cluster.Kind(ctx, c.To.ID().Key())
	if err != nil {
		return err
	}
	template, err := c.templateOf(ctx, kind)
	if err != nil {
		return err
	}
	spec, err := kind.SpecFor(withCurrentNames(c.giver, template))
	if err != nil {
		return fmt.Errorf("its spec does not fit %s:\n%w", kind.Kind, err)
	}
	c.successor = c.manifest(c.To, spec, api.AnnotationConvertFrom, c.fromKind())
	if template != nil && template.Usage.Annotations {
		keepLastApplied(c.stored, c.successor)
	}
	next, err := kind.Decode(c.successor)
	if err != nil {
		return err
	}
	if err := c.checkHeir(next); err != nil {
		return err
	}
	if template == nil {
		c.noteUnchecked("you may not read the Template of " + kind.Kind)
		return nil
	}
	next.Spec.TemplateRef = api.TemplateReference{Namespace: template.Namespace, Name: template.Name}
	return c.checkEffects(ctx, next, template)
}

func (c *Conversion) checkGiver() error {
	status := &c.giver.Status
	_, rotates := engine.PendingRotation(c.giver, status)
	switch {
	case c.giver.DeletionTimestamp != nil && (c.hasConsented(c.stored) || c.heirWaits()):
	case c.giver.DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	case !engine.HasPast(status):
		return fmt.Errorf("it has applied nothing, so there is nothing to move: delete it, and create a %s", c.To.Kind)
	case status.ObservedGeneration != c.giver.Generation, rotates:
		return errors.New(`the controller has not finished with its last edit or rotation: wait for that with "templet status"`)
	}
	return nil
}

// checkHeir takes an existing object only if an earlier run could have made it. Anyone who may create the kind could have made another.
func (c *Conversion) checkHeir(wanted *api.TemplateInstance) error {
	switch {
	case c.heir == nil:
		return nil
	case !c.heirWaits():
		return fmt.Errorf("%s exists, and is an instance of its own: an instance keeps its name, so one of the two has to go", c.To)
	case c.heir.DeletionTimestamp != nil:
		return fmt.Errorf("%s is being deleted: try again once it has gone", c.To)
	case jsonvalue.Text(kinds.SpecOf(c.heir)) != jsonvalue.Text(kinds.SpecOf(wanted)):
		return fmt.Errorf("%s waits to take over with another spec: delete it, which loses nothing, and try again", c.To)
	}
	return nil
}

// templateOf returns the Template of a kind, or nil for a caller who may not read it.
func (c *Conversion) templateOf(ctx context.Context, kind *kinds.Kind) (*engine.Template, error) {
	key, isNamed := kind.Template, kind.Template.Name != ""
	if !isNamed {
		// Only the CRD names it, but most often it is the one that the instance has.
		key = engine.TemplateKey(c.giver)
	}
	template, err := c.cluster.Template(ctx, key)
	switch {
	case apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, err
	case template != nil && template.Status.ServedKind != nil && *template.Status.ServedKind == kind.ServedKind:
		return template, nil
	case isNamed:
		return nil, fmt.Errorf("%s is not being served: see the condition %s of Template %s", kind.Kind, api.ConditionKindServed, key)
	}
	return nil, nil
}

// withCurrentNames leaves the former names as they are without a Template. The kind has fields for those too.
func withCurrentNames(instance *api.TemplateInstance, template *engine.Template) *api.TemplateInstance {
	if template == nil {
		return instance
	}
	renamed := new(*instance)
	renamed.Spec.Parameters = slices.Clone(instance.Spec.Parameters)
	for i, parameter := range instance.Spec.Parameters {
		definition := resolve.DefinitionOf(template.Spec.Parameters, parameter.Name)
		if definition == nil {
			continue
		}
		// Two that stand for one parameter must both stay, so that the server refuses them.
		if !slices.ContainsFunc(renamed.Spec.Parameters, func(other api.Parameter) bool { return other.Name == definition.Name }) {
			renamed.Spec.Parameters[i].Name = definition.Name
		}
	}
	return renamed
}

func (c *Conversion) checkEffects(ctx context.Context, next *api.TemplateInstance, template *engine.Template) error {
	if err := template.CheckSecretName(next, c.giver); err != nil {
		return err
	}
	effects, err := diff.OfConversion(ctx, c.cluster, c.giver, next, c.options)
	switch {
	case apierrors.IsForbidden(err):
		c.noteUnchecked(err.Error())
	case err != nil:
		return err
	case effects.Failure != "":
		return fmt.Errorf("as a %s it would fail: %s", c.To.Kind, effects.Failure)
	case len(effects.Changes) > 0:
		return fmt.Errorf("as a %s it would %s, because %s", c.To.Kind, firstfew.Joined(effects.Changes, shownChanges), effects.Cause)
	}
	c.rendersTheSame = effects.OtherInputs
	return nil
}

func (c *Conversion) noteUnchecked(why string) {
	c.Notes = append(c.Notes, "whether an object would change is left to the controller, which says so in the new object's status, because "+why)
}

// tryCreate has the server judge the new object, with its schema, its admission policies and its quotas.
func (c *Conversion) tryCreate(ctx context.Context) error {
	if c.heir != nil {
		return nil
	}
	if err := c.create(ctx, metav1.DryRunAll); err != nil {
		return fmt.Errorf("the API server would refuse the new object: %w", err)
	}
	return nil
}
