// Package typedtext reads a value that is kept as text as one of the API's types.
package typedtext

import (
	"math"
	"strconv"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// IsString reports whether values of a type are strings. No type means that.
func IsString(of api.ParameterType) bool { return of == "" || of == api.TypeString }

// Parse returns a value as an API server would give it back, so that its jsonvalue.Text outlasts being stored.
func Parse(text string, of api.ParameterType) (value any, fits bool) {
	switch of {
	case api.TypeInteger:
		integer, err := strconv.ParseInt(text, 10, 64)
		return integer, err == nil
	case api.TypeNumber:
		float, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(float) || math.IsInf(float, 0) {
			return nil, false
		}
		return narrowest(text, float), true
	case api.TypeBool:
		truth, err := strconv.ParseBool(text)
		return truth, err == nil
	case api.TypeArray:
		return composite[[]any](text)
	case api.TypeObject:
		return composite[map[string]any](text)
	}
	return text, true
}

func composite[T []any | map[string]any](text string) (value any, fits bool) {
	if utiljson.Unmarshal([]byte(text), &value) != nil {
		return nil, false
	}
	if _, fits = value.(T); !fits {
		return nil, false
	}
	return jsonvalue.Map(value, func(scalar any) any {
		if float, isFloat := scalar.(float64); isFloat {
			return narrowest(jsonvalue.Text(float), float)
		}
		return scalar
	}), true
}

// narrowest makes an integer of a whole number, such as 1.0 or -0, that an int64 holds.
func narrowest(text string, float float64) any {
	if integer, isWhole := jsonvalue.Number(text).(int64); isWhole {
		return integer
	}
	return float
}
