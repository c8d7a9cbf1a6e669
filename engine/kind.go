package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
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
	return kinds.Define(t.Template, append(specs, t.withEarlierDefaults()...)...)
}

// withEarlierDefaults returns the spec with each earlier default that an immutable parameter may be fixed at, so that an object can spell that out.
func (t *Template) withEarlierDefaults() (specs []*api.TemplateSpec) {
	for _, defaults := range t.Status.Defaults {
		spec, differs := t.Spec, false
		spec.Parameters = slices.Clone(spec.Parameters)
		byName := defaultsOf(defaults)
		for i, definition := range spec.Parameters {
			data, _ := resolve.Stored(byName, definition)
			hadAnother := data != nil && data != "" && !reflect.DeepEqual(data, t.defaults[i].Data)
			if !hadAnother || !definition.Immutable || definition.Generate != nil {
				continue
			}
			// It has come from JSON.
			raw, _ := jsonvalue.Encode(data)
			definition.Value = &apiextensionsv1.JSON{Raw: raw}
			if _, _, problems := resolve.Defaults([]api.ParameterDefinition{definition}); len(problems) == 0 {
				spec.Parameters[i], differs = definition, true
			}
		}
		if differs {
			specs = append(specs, &spec)
		}
	}
	return specs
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
