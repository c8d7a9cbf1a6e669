package scaffold

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/internal/chartsafe"
)

var (
	oddKeys    = []string{"a", "b", "no", "on", "80", "x.y", "x-y", "a b", "{{ k }}", "é", `q"`, "null", "password"}
	oddScalars = []any{
		nil, true, false, 0, 7, -1.5, 1000000, int64(1) << 60, 1e21, "", "no", "16.10", "3", "true", "null", "~", "a: b", "{{ .Release.Name }}", "}}",
		"one\ntwo\n", " lead", "a\r\nb", "`", `\n"`, "<&>", "\u2028", "2001-01-01",
	}
)

func randomValue(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom(oddScalars)
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.SliceOfN(randomValue(depth-1), 0, 2).AsAny(), randomMap(depth-1, 0).AsAny())
}

func randomMap(depth, minKeys int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom(oddKeys), randomValue(depth), minKeys, 4)
}

func TestAnyValuesKeepTheirDefaultsAndCanBeSet(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		values := randomMap(2, 1).Draw(r, "values")
		var all []path
		walk(nil, values, func(at path, _ any) { all = append(all, at) })
		exposed := rapid.SliceOfNDistinct(rapid.SampledFrom(all), 1, 4, path.String).Draw(r, "exposed")
		var expose []string
		for i, at := range exposed {
			expose = append(expose, fmt.Sprintf("p%d=%s", i, at))
		}
		// YAML reads JSON, which escapes what YAML would fold.
		c := chartWith(t, string(encoded(values).Raw))
		template := expectChartsDefaults(r, c, expose...)

		definition := template.Spec.Parameters[0]
		value, isScalar := map[string]any{"string": "16.20", "integer": 5, "number": 2.5, "bool": true}[string(definition.Type)]
		if !isScalar || definition.Reference != "" {
			return
		}
		data, err := c.order(template, map[string]any{definition.Name: value})
		if err != nil || valueSeen(data, exposed[0]) != string(encoded(value).Raw) {
			r.Fatalf("after setting %s to %v, the chart has %v: %v", exposed[0], value, data, err)
		}
	})
}

func TestAPatternAdmitsOnlyWhatTheSchemaAndATenantMay(t *testing.T) {
	pieces := []string{"^", "$", "a", "b+", "[a-c]*", "|", ".", `\S`, `\s`, "[^a]", `\{`, "(a|b)", "(?m)", "(?i)"}
	rapid.Check(t, func(r *rapid.T) {
		written := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(r, "pieces"), "")
		original := regexp.MustCompile(written)
		pattern := wholePattern(shape{&jsonschema.Schema{Pattern: original}})
		if pattern == "" {
			return
		}
		whole := regexp.MustCompile("^(?:" + pattern + ")$")
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("aabbx{\n")), 0, 4, -1), 20, 20).Draw(r, "texts") {
			isPlain := !strings.Contains(text, "{") && !chartsafe.Unsafe(text)
			if want := isPlain && original.MatchString(text); whole.MatchString(text) != want {
				r.Fatalf("%s from %s: want %t for %q", pattern, written, want, text)
			}
		}
	})
}
