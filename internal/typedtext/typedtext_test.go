package typedtext

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

func TestParse(t *testing.T) {
	const misfit = "no fit"
	for of, cases := range map[api.ParameterType]map[string]string{
		"":              {"007": "007", "": ""},
		api.TypeString:  {"[ 1 ]": "[ 1 ]"},
		api.TypeInteger: {"007": "7", "-0": "0", "9007199254740993": "9007199254740993", "9223372036854775808": misfit, "1.0": misfit, " 1": misfit, "": misfit},
		api.TypeNumber: {
			"1.50": "1.5", "1e3": "1000", "-0.0": "0", "9007199254740993": "9007199254740993", "1e21": "1000000000000000000000",
			"NaN": misfit, "Inf": misfit, "1e400": misfit, "1Gi": misfit,
		},
		api.TypeBool:   {"True": "true", "0": "false", "yes": misfit},
		api.TypeArray:  {`[ 1.0, -0.0, 0.5, null, "<" ]`: `[1,0,0.5,null,"<"]`, "{}": misfit, "null": misfit, "[] []": misfit, "[a]": misfit},
		api.TypeObject: {`{"b": 9007199254740993, "a": {}}`: `{"a":{},"b":9007199254740993}`, "[]": misfit, "null": misfit},
	} {
		for text, want := range cases {
			value, fits := Parse(text, of)
			got := jsonvalue.Text(value)
			if again, _ := Parse(got, of); fits != (want != misfit) || fits && (got != want || jsonvalue.Text(again) != got) {
				t.Errorf("%q as %s: got %s and %t, want %s", text, of, got, fits, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"007", "-0.0", "1e21", "0x1p-2", "True", `[1.0, 1e400]`, `{"a": {"b": 9007199254740993}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, of := range []api.ParameterType{api.TypeInteger, api.TypeNumber, api.TypeBool, api.TypeArray, api.TypeObject} {
			value, fits := Parse(text, of)
			// An output whose text changed by being stored would be written for ever.
			if again, fitsAgain := Parse(jsonvalue.Text(value), of); fits && (!fitsAgain || jsonvalue.Text(again) != jsonvalue.Text(value)) {
				t.Errorf("%q as %s is %s, and then %s", text, of, jsonvalue.Text(value), jsonvalue.Text(again))
			}
		}
	})
}
