package offline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/resolve"
)

// slot is something that an instance gives, and that a dry run has to choose.
type slot struct {
	// parameter is empty for the instance's labels and annotations.
	parameter string
	// values start with the one to try first. A nil leaves the slot unset.
	values []any
	// madeUp is set when there is no default. Otherwise the values fill what the default leaves blank.
	madeUp bool
	// closed is set for a bool or an enum, each of whose values a Template must take.
	closed bool
}

// slotsOf fails if a parameter needs a value, and none is found.
func slotsOf(template *engine.Template) (slots []slot, _ error) {
	source := sourceOfAll(template)
	for _, definition := range template.Spec.Parameters {
		hints, s := madeup.HintsIn(source, definition.Name), slot{parameter: definition.Name, values: []any{nil}}
		_, hasDefault, _ := resolve.Defaults([]api.ParameterDefinition{definition})
		switch {
		case resolve.MustBeGiven(definition), definition.ValueFrom != nil:
			if s.values, s.madeUp = madeup.Values(definition, hints), true; len(s.values) == 0 {
				return nil, fmt.Errorf("no value could be made up that passes the rules of parameter %q", definition.Name)
			}
		case definition.DisableOverride, definition.Generate != nil:
			continue
		case !hasDefault:
			s.values, s.madeUp = append(s.values, madeup.Values(definition, hints)...), true
		default:
			s.values = append(s.values, madeup.Filled(definition, hints)...)
		}
		isComposite := definition.Type == api.TypeArray || definition.Type == api.TypeObject
		s.closed = s.values[0] != nil && !isComposite && (definition.Type == api.TypeBool || len(definition.Enum) > 0)
		if s.madeUp || len(s.values) > 1 {
			slots = append(slots, s)
		}
	}
	if template.Usage.Labels || template.Usage.Annotations {
		slots = append(slots, slot{values: []any{nil, metadataFor(source, "example"), metadataFor(source, "1")}})
	}
	return slots, nil
}

func sourceOfAll(template *engine.Template) string {
	var sources []string
	for _, text := range template.Texts {
		sources = append(sources, text.Source)
	}
	return strings.Join(sources, "\n")
}

// possibleKey finds the fields and the quoted words of a template.
var possibleKey = regexp.MustCompile("\\.(\\w+)|[\"`]([\\w./-]+)[\"`]")

// metadataFor has each label or annotation that a template may ask for by name.
func metadataFor(source, value string) map[string]string {
	entries := map[string]string{madeup.Key: value}
	for _, match := range possibleKey.FindAllStringSubmatch(source, -1) {
		if key := cmp.Or(match[1], match[2]); len(validation.IsQualifiedName(key)) == 0 {
			entries[key] = value
		}
	}
	return entries
}

// withSettable compiles a copy of a Template in which a literal can stand for any source.
func withSettable(original *api.Template) *engine.Template {
	template := *original
	template.Spec.Parameters = slices.Clone(template.Spec.Parameters)
	for i, definition := range template.Spec.Parameters {
		if !definition.DisableOverride || definition.ValueFrom != nil {
			template.Spec.Parameters[i] = madeup.Settable(definition)
		}
	}
	return engine.Compile(&template)
}

// check finds an if that does nothing but fail.
var check = regexp.MustCompile(`(\{\{-?\s*if\s(?:[^}]|\}[^}])*\}\}\s*\{\{(?:(?:[^}]|\}[^}])*?[\s|(-])??)fail\b((?:[^}]|\}[^}])*\}\}\s*\{\{-?\s*end\b)`)

// withoutChecks compiles a copy of a Template in which each such if prints nothing. Every line stays where it is.
func withoutChecks(original *api.Template) *engine.Template {
	const printsNothing = "${1}substr 0 0${2}"
	template := *original
	template.Spec.GoTemplate = check.ReplaceAllString(template.Spec.GoTemplate, printsNothing)
	if template.Spec.Helm != nil {
		template.Spec.Helm = new(*template.Spec.Helm)
		template.Spec.Helm.ValuesTemplate = check.ReplaceAllString(template.Spec.Helm.ValuesTemplate, printsNothing)
	}
	return engine.Compile(&template)
}
