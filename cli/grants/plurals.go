package grants

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/internal/object"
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

var vowelAndY = regexp.MustCompile(`[aeiou]y$`)

// of is not certain of a kind that is neither Kubernetes' own nor defined.
func (p plurals) of(kind schema.GroupVersionKind) (resource string, certain bool) {
	if plural, defined := p[kind.GroupKind()]; defined {
		return plural, true
	}
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	switch name := strings.ToLower(kind.Kind); {
	case vowelAndY.MatchString(name):
		// The library would make "gatewaies".
		guessed.Resource = name + "s"
	case strings.HasSuffix(name, "x"), strings.HasSuffix(name, "ch"), strings.HasSuffix(name, "sh"):
		guessed.Resource = name + "es"
	}
	return guessed.Resource, admission.IsBuiltIn(kind)
}
