package resolve

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/chartsafe"
	"github.com/templet-io/templet/internal/constraints"
	"github.com/templet-io/templet/internal/jsonvalue"
)

const (
	maxExposedBytes = 32 << 10
	maxQuotedRunes  = 120
)

// checkDefinition finds the mistakes that need no value to show.
func checkDefinition(definition api.ParameterDefinition) *Problem {
	if _, problem := patternOf(definition); problem != nil {
		return problem
	}
	if definition.Minimum != nil && definition.Maximum != nil && *definition.Minimum > *definition.Maximum {
		return problemf(definition.Name, api.ReasonInvalidParameter, "has a minimum above its maximum")
	}
	if definition.Generate != nil && len(validation.IsConfigMapKey(definition.Name)) > 0 {
		return problemf(definition.Name, api.ReasonInvalidParameter, "is generated, so its name must be a Secret's key: letters, digits, - _ and .")
	}
	_, problem := schemaOf(definition)
	return problem
}

// defaultOf returns the value of a parameter that no instance sets.
func defaultOf(definition api.ParameterDefinition) (any, *Problem) {
	if problem := checkDefinition(definition); problem != nil {
		return nil, problem
	}
	schema, _ := schemaOf(definition)
	data := rawDefault(definition)
	switch {
	case definition.Type == api.TypeString && hasFractionDefault(definition):
		return nil, problemf(definition.Name, api.ReasonInvalidParameter,
			"is a string with the unquoted default %s, which may have lost digits: quote it", definition.Value.Raw)
	case definition.ValueFrom != nil, data == nil && definition.Type == api.TypeString:
		return nil, nil
	case data == nil && schema == nil:
		return emptyValue(definition.Type), nil
	case data == nil:
		if data = schema.ownDefault(); data == nil {
			data = emptyValue(definition.Type)
		}
	}
	return conform(definition, data, false)
}

func emptyValue(of api.ParameterType) any {
	switch of {
	case api.TypeArray:
		return []any{}
	case api.TypeObject:
		return map[string]any{}
	}
	return ""
}

// needsValue reports whether a parameter has no default, and a sound schema that its own defaults may not satisfy.
func needsValue(definition api.ParameterDefinition) bool {
	schema, _ := schemaOf(definition)
	return schema != nil && schema.ownDefault() == nil && definition.Value == nil && !definition.DisableOverride && checkDefinition(definition) == nil
}

func rawDefault(definition api.ParameterDefinition) any {
	if definition.Value == nil {
		return nil
	}
	data, _ := jsonvalue.Decode(definition.Value.Raw)
	return data
}

// conform checks data against the type and the constraints. Digests cover the form
// that it returns, so what a type means to a template is left to the render.
func conform(definition api.ParameterDefinition, data any, secret bool) (any, *Problem) {
	typed, ok := asType(definition, data)
	if !ok {
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "type mismatch: expected %s, got %s", definition.Type, describe(data, secret))
	}
	pattern, problem := patternOf(definition)
	if problem == nil {
		typed, problem = withSchema(definition, typed, secret)
	}
	if problem != nil {
		return nil, problem
	}
	// Map order is random, and the message must not be.
	var first string
	jsonvalue.Walk(typed, func(scalar any, isKey bool) {
		if isKey {
			return
		}
		if rule := constraints.Broken(definition, pattern, scalar); rule != "" {
			if message := rule + ", got " + describe(scalar, secret); first == "" || message < first {
				first = message
			}
		}
	})
	if first != "" {
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "%s", first)
	}
	return typed, nil
}

func asType(definition api.ParameterDefinition, data any) (any, bool) {
	switch definition.Type {
	case api.TypeString:
		return data, isScalar(data)
	case api.TypeNumber:
		_, ok := constraints.Number(data)
		if ok && hasNativeDefault(definition) {
			return jsonvalue.Number(jsonvalue.Text(data)), true
		}
		return data, ok
	case api.TypeInteger:
		integer, err := strconv.ParseInt(jsonvalue.Text(data), 10, 64)
		return integer, err == nil
	case api.TypeBool:
		truth, err := strconv.ParseBool(jsonvalue.Text(data))
		if err == nil && hasNativeDefault(definition) {
			return truth, true
		}
		return data, err == nil
	case api.TypeArray:
		return composite[[]any](data)
	case api.TypeObject:
		return composite[map[string]any](data)
	}
	return data, true
}

func composite[T []any | map[string]any](data any) (any, bool) {
	if text, ok := data.(string); ok {
		data, _ = jsonvalue.Decode([]byte(text))
	}
	typed, ok := data.(T)
	return typed, ok
}

func hasNativeDefault(definition api.ParameterDefinition) bool {
	data := rawDefault(definition)
	_, isString := data.(string)
	return data != nil && !isString
}

// hasFractionDefault reads the text, since decoding makes an integer of 1.0.
func hasFractionDefault(definition api.ParameterDefinition) bool {
	data := rawDefault(definition)
	_, isFraction := data.(float64)
	return isFraction || hasNativeDefault(definition) && isScalar(data) && slices.Contains(definition.Value.Raw, '.')
}

func isScalar(data any) bool {
	switch data.(type) {
	case []any, map[string]any:
		return false
	}
	return true
}

func patternOf(definition api.ParameterDefinition) (*regexp.Regexp, *Problem) {
	pattern, err := constraints.Pattern(definition)
	if err != nil {
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "has an invalid pattern: %v", err)
	}
	return pattern, nil
}

// checkChartSafe refuses a tenant's string that a chart could turn into
// structure or run through tpl, unless the provider constrained the parameter.
func checkChartSafe(definition api.ParameterDefinition, data any) *Problem {
	constrained := definition.Pattern != "" || len(definition.Enum) > 0
	unsafe := false
	jsonvalue.Walk(data, func(scalar any, isKey bool) {
		text, _ := scalar.(string)
		unsafe = unsafe || chartsafe.Unsafe(text) && (isKey || !constrained)
	})
	if !unsafe {
		return nil
	}
	return problemf(definition.Name, api.ReasonInvalidParameter,
		"holds a line break or \"{{\", which a tenant may not pass to a Helm chart: "+
			"give the parameter itself a pattern or enum that admits it, or add the namespace to --trusted-namespaces")
}

func describe(data any, secret bool) string {
	switch data.(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	}
	if secret {
		return "a value from a Secret"
	}
	text := jsonvalue.Text(data)
	if runes := []rune(text); len(runes) > maxQuotedRunes {
		text = strings.TrimSpace(string(runes[:maxQuotedRunes])) + "..."
	}
	return fmt.Sprintf("%q", text)
}

// expose leaves out a value that would crowd the inventory out of the status.
func (r *resolver) expose(data any) *apiextensionsv1.JSON {
	raw, err := json.Marshal(jsonvalue.Text(data))
	if err != nil || len(raw) > maxExposedBytes || r.exposedBytes+len(raw) > 4*maxExposedBytes {
		return nil
	}
	r.exposedBytes += len(raw)
	return &apiextensionsv1.JSON{Raw: raw}
}
