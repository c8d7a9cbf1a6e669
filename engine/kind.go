package engine

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/kinds"
)

// errUnsoundParameters spares the author the same faults in a second form.
var errUnsoundParameters = errors.New("the Template's parameters are invalid")

// DefineKind works out the CRD of a Template that has an API, for its own revision and the older ones in use.
// An error that is not kinds.Faults only repeats ParameterFaults.
func (t *Template) DefineKind(older ...*Template) (*kinds.Definition, error) {
	if len(t.ParameterFaults) > 0 {
		return nil, errUnsoundParameters
	}
	var specs []*api.TemplateSpec
	for _, revision := range older {
		if len(revision.ParameterFaults) == 0 {
			specs = append(specs, &revision.Spec)
		}
	}
	return kinds.Define(t.Template, specs...)
}

// RequiresKind reports whether an instance is a new TemplateInstance of a Template that has a kind.
func (t *Template) RequiresKind(instance *api.TemplateInstance) bool {
	status := &instance.Status
	// The first pass stores the inventory before it names the Template.
	isBeingApplied := status.ResolvedTemplateRef == nil && len(status.RenderedResources) > 0
	return t.Spec.API != nil && !instance.IsOfServedKind() && !t.IsResolvedIn(status) && !isBeingApplied
}

// KindRequiredError refuses a TemplateInstance that would bypass the schema, the roles and the policies of a kind.
type KindRequiredError struct{ Template *Template }

func (e *KindRequiredError) Error() string {
	kind := kinds.NamesOf(e.Template.Spec.API)
	return fmt.Sprintf("Template %s/%s takes no new TemplateInstance: create an object with apiVersion %s and kind %s instead",
		e.Template.Namespace, e.Template.Name, kind.GVK().GroupVersion(), kind.Kind)
}
