package resolve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

func isKeyword(name string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()), func(member reflect.StructField) bool {
		keyword, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		return keyword == name
	})
}

// checkKeywords refuses an unknown one, which would otherwise check nothing without a word.
// Strict decoding does not reach into items and additionalProperties.
func checkKeywords(path string, written any) error {
	schema, _ := written.(map[string]any)
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if !isKeyword(keyword) {
			return fmt.Errorf("unknown keyword %s.%s", path, keyword)
		}
		nested := map[string]any{}
		switch value := schema[keyword]; keyword {
		case "items", "additionalProperties", "not":
			nested[""] = value
		case "properties":
			properties, _ := value.(map[string]any)
			for name, property := range properties {
				nested["["+name+"]"] = property
			}
		case "allOf", "anyOf", "oneOf":
			choices, _ := value.([]any)
			for i, choice := range choices {
				nested[fmt.Sprintf("[%d]", i)] = choice
			}
		}
		for _, step := range slices.Sorted(maps.Keys(nested)) {
			if err := checkKeywords(path+"."+keyword+step, nested[step]); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkStructure(root *structuralschema.Structural) error {
	if faults := structuralschema.ValidateStructural(nil, root); len(faults) > 0 {
		return faults.ToAggregate()
	}
	// A structural schema may still have mistakes that only a consumer would meet.
	var faults []string
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		faults = slices.Concat(faults, unknownNames(s), brokenRules(s))
		return false
	}}
	if visitor.Visit(root); len(faults) == 0 {
		faults = brokenDefaults(root)
	}
	if slices.Sort(faults); len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

func unknownNames(s *structuralschema.Structural) (faults []string) {
	if types := []string{"object", "array", "string", "integer", "number", "boolean"}; s.Type != "" && !slices.Contains(types, s.Type) {
		faults = append(faults, fmt.Sprintf("the type %q is none of %s", s.Type, strings.Join(types, ", ")))
	}
	if types := []string{"atomic", "set", "map"}; s.XListType != nil && !slices.Contains(types, *s.XListType) {
		faults = append(faults, fmt.Sprintf("the list type %q is none of %s", *s.XListType, strings.Join(types, ", ")))
	}
	if s.ValueValidation != nil {
		if _, err := regexp.Compile(s.ValueValidation.Pattern); err != nil {
			faults = append(faults, "pattern: "+err.Error())
		}
	}
	return faults
}

// generatedType is a name that differs at each compile, and a condition's message must not.
var generatedType = regexp.MustCompile(`selfType\d+`)

func brokenRules(s *structuralschema.Structural) (faults []string) {
	if len(s.XValidations) == 0 {
		return nil
	}
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	results, err := cel.Compile(s, model.SchemaDeclType(s, false), celconfig.PerCallLimit, base, cel.StoredExpressionsEnvLoader())
	if err != nil {
		return []string{err.Error()}
	}
	for i, result := range results {
		if result.Error != nil {
			faults = append(faults, fmt.Sprintf("rule %q: %s", s.XValidations[i].Rule, generatedType.ReplaceAllString(result.Error.Detail, "object")))
		} else if result.UsesOldSelf {
			faults = append(faults, fmt.Sprintf("rule %q uses oldSelf, which a parameter does not have: remove the rule, and set immutable: true to keep the value from changing", s.XValidations[i].Rule))
		}
	}
	return faults
}

// brokenDefaults starts again below each additionalProperties, where the library stops.
func brokenDefaults(root *structuralschema.Structural) (faults []string) {
	starts := []*structuralschema.Structural{root}
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			starts = append(starts, s.AdditionalProperties.Structural)
		}
		return false
	}}
	visitor.Visit(root)
	for _, start := range starts {
		broken, err := defaulting.ValidateDefaults(context.Background(), nil, start, false, true)
		if err != nil {
			faults = append(faults, err.Error())
		}
		for _, fault := range broken {
			faults = append(faults, fault.Error())
		}
	}
	return faults
}
