package grants

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// plurals has the resource of each custom kind that the input defines.
type plurals map[schema.GroupKind]string

func pluralsIn(survey offline.Survey) plurals {
	known := plurals{{Group: api.Group, Kind: api.KindTemplate}: api.ResourceTemplates, {Group: api.Group, Kind: api.KindInstance}: api.ResourceInstances}
	learn := func(objects []object.Rendered) {
		for _, defined := range object.DefinedKinds(objects) {
			known[defined.GroupKind] = defined.Plural
		}
	}
	for _, reach := range survey.Reaches {
		learn(reach.Objects)
	}
	learn(survey.Definitions)
	return known
}

// of is not certain of a kind that is neither Kubernetes' own nor defined.
func (p plurals) of(kind schema.GroupVersionKind) (resource string, certain bool) {
	if plural, defined := p[kind.GroupKind()]; defined {
		return plural, true
	}
	if !admission.IsBuiltIn(kind) {
		return kinds.PluralOf(kind.Kind), false
	}
	// The library's guess is right for Kubernetes' own kinds, Endpoints included.
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	return guessed.Resource, true
}
