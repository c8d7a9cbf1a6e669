package jsonvalue

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNumber(t *testing.T) {
	for text, want := range map[string]any{
		"1e6": int64(1000000), "+007": int64(7), "-0.0": int64(0), "9007199254740993": int64(9007199254740993), "0.5": 0.5,
		"9223372036854775808": json.Number("9223372036854775808"), "1e21": json.Number("1000000000000000000000"),
		"+099999999999999999999": json.Number("99999999999999999999"), "-099999999999999999999": json.Number("-99999999999999999999"),
	} {
		if got := Number(text); got != want {
			t.Errorf("%s: got %T %[2]v, want %T %[3]v", text, got, want)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{`"a"`, `"a"`}, {nil, "null"}, {false, "false"}, {1e21, "1000000000000000000000"}, {1e-7, "0.0000001"},
		{map[string]any{"b": []any{1e6}, "a": "<&>"}, `{"a":"<&>","b":[1000000]}`},
	} {
		if got := Text(c.value); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, text := range []string{"", "[", "1 2", "[]]", "{a: 1}", "NaN"} {
		if value, err := Decode([]byte(text)); err == nil {
			t.Errorf("%q gave %v", text, value)
		}
	}
}

func TestIntegersKeepEveryDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ReplaceAll(`[N,{"a":N}]`, "N", rapid.StringMatching(`-?[1-9][0-9]{0,40}`).Draw(t, "integer"))
		if value, err := Decode([]byte(text)); err != nil || Text(value) != text {
			t.Fatalf("got %s, %v", Text(value), err)
		}
	})
}
