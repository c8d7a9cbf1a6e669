package resolve

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	validationfield "k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/jsonvalue"
)

const maxSchemaFaults = 5

// withSchema fills in the defaults of a parameter's schema, if it has one, and checks the result as a CRD would.
func withSchema(definition api.ParameterDefinition, data any, secret bool) (any, *Problem) {
	schema, problem := schemaOf(definition)
	if schema == nil {
		return data, problem
	}
	around := map[string]any{valueKey: jsonvalue.Map(data, func(scalar any) any { return scalar })}
	var faults []string
	for _, path := range pruning.PruneWithOptions(around, schema.structural, false, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		if secret {
			faults = append(faults, "an unknown key in "+definition.Name+schema.declaredPart(path))
		} else {
			faults = append(faults, fmt.Sprintf("unknown key %s%s", definition.Name, strings.TrimPrefix(path, valueKey)))
		}
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(around, schema.structural)
	defaulting.Default(around, schema.structural)
	for _, fault := range schema.check(around) {
		if secret {
			faults = append(faults, fmt.Sprintf("%s%s: %s, from a Secret", definition.Name, schema.declaredPart(fault.Field), fault.Type))
		} else {
			faults = append(faults, definition.Name+strings.TrimPrefix(fault.Field, valueKey)+": "+explainFault(fault))
		}
	}
	if len(faults) == 0 {
		return around[valueKey], nil
	}
	slices.Sort(faults)
	if faults = slices.Compact(faults); len(faults) > maxSchemaFaults {
		faults = append(faults[:maxSchemaFaults], fmt.Sprintf("and %d more", len(faults)-maxSchemaFaults))
	}
	return nil, problemf(definition.Name, api.ReasonInvalidParameter, "does not match its schema: %s", strings.Join(faults, ", "))
}

func (s *valueSchema) check(around map[string]any) validationfield.ErrorList {
	faults := append(validation.ValidateCustomResource(nil, around, s.openAPI), listtype.ValidateListSetsAndMaps(nil, s.structural, around)...)
	for _, fault := range faults {
		// A fault of oneOf or the like has its path only in its words.
		if quoted, err := strconv.QuotedPrefix(fault.Detail); err == nil && !strings.HasPrefix(fault.Field, valueKey) {
			fault.Field, _ = strconv.Unquote(quoted)
			fault.Detail = strings.TrimSpace(strings.TrimPrefix(fault.Detail, quoted))
		}
	}
	// The rules count on the types.
	if len(faults) == 0 {
		faults, _ = s.rules.Validate(context.Background(), nil, s.structural, around, nil, celconfig.RuntimeCELCostBudget)
	}
	return faults
}

// explainFault leaves out the path, which the library repeats in its own form.
func explainFault(fault *validationfield.Error) string {
	if _, rule, found := strings.Cut(fault.Detail, " in body "); found {
		return rule
	}
	if fault.Type == validationfield.ErrorTypeInvalid {
		return fault.Detail
	}
	return fault.ErrorBody()
}

// declaredPart cuts a path below the value at the first key that only the value has.
func (s *valueSchema) declaredPart(path string) (declared string) {
	at := s.structural.Properties[valueKey]
	for _, step := range strings.Split(path, ".")[1:] {
		for at.Items != nil {
			at, declared = *at.Items, declared+"[]"
		}
		name, _, _ := strings.Cut(step, "[")
		next, found := at.Properties[name]
		if !found {
			break
		}
		at, declared = next, declared+"."+name
	}
	return declared
}

// ownDefault is the default of the value as a whole, or nil.
func (s *valueSchema) ownDefault() any { return s.structural.Properties[valueKey].Default.Object }
