package yamlvalue

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	kubectl "sigs.k8s.io/yaml"

	"github.com/templet-io/templet/internal/jsonvalue"
)

func values(text string, keys Keys) (all []any, err error) {
	for root, err := range Documents(text) {
		if err != nil {
			return nil, err
		}
		value, err := Value(root, keys)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"a\n--- # b\n---\n\uFEFFc\r\n":   `["a",null,"c"]`,
		"{no: 1, 004: 2, 1.10: 3, ~: 4}": `[{"004":2,"1.10":3,"no":1,"~":4}]`,
		"[9007199254740993, +99_999_999_999_999_999_999, 123456789012345678901234567890]": `[[9007199254740993,99999999999999999999,123456789012345678901234567890]]`,
		"[&a {b: 1, c: 1}, {c: 2, <<: [*a, {b: 3, d: 3}]}]":                               `[[{"b":1,"c":1},{"b":1,"c":2,"d":3}]]`,
		"[&a <<, {*a : {b: 1}}]": `[["<<",{"<<":{"b":1}}]]`,
		"a: 1\na: 2":             `line 2: key "a" is repeated`,
		"a: 1\n[b]: 2":           "line 2: a mapping key must be a scalar",
		"a: [\n":                 "line 1: did not find expected node content",
		"<<: a":                  "line 1: << merges mappings only",
		"\n- .inf":               "line 2: JSON has no NaN or infinity; quote the value",
		"!!int private":          "line 1: the value does not fit its tag !!int",
		"a\n---\nb: c: d":        "line 3: mapping values are not allowed in this context",
		"a\n---\nb:\n  c: 1\n  d:\n    e: 1\n   f: 1\ng: 1": "line 7: did not find expected key",
		"a: 1\nb: [c\nd: 1":            "line 2: did not find expected ',' or ']'",
		"a:\n  b: 1\n\n\tc: 2":         "line 4: found a tab character that violates indentation",
		"a: 1\n---\nb: 1\nc: *d\ne: 1": "line 4: unknown anchor 'd' referenced",
		"a: 1\nb: 2\n- c":              "line 3: did not find expected key",
	} {
		all, err := values(text, UniqueKeys)
		got := jsonvalue.Text(all)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if got, err := values("a: 1\na: 2", LastKeyWins); jsonvalue.Text(got) != `[{"a":2}]` {
		t.Errorf("the last key should win: got %v, %v", got, err)
	}
}

func TestScalarsReadAsInKubectl(t *testing.T) {
	for _, text := range strings.Fields(`NO on y "no" true ~ 004 089 0x1F 0o17 0b11 1_000 1e3 1.10 .5 -0 1:30 2026-01-02 2026-01-02T03:04:05Z = 1e`) {
		want, _ := kubectl.YAMLToJSON([]byte("[" + text + " ]"))
		if got, err := values(text, UniqueKeys); jsonvalue.Text(got) != string(want) {
			t.Errorf("%s: got %s, %v; want %s", text, jsonvalue.Text(got), err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(depth int, leaf string) string {
		return strings.Repeat("[", depth) + leaf + strings.Repeat("]", depth)
	}
	long := strings.Repeat("a", 1<<20)
	for _, c := range []struct {
		text  string
		limit bool
	}{
		{nest(maxDepth, "&a b, *a"), false},
		{nest(maxDepth+1, ""), true},
		{"&a {<<: *a}", true},
		{"[&a " + long + strings.Repeat(", *a", 33) + "]", true},
		{"[&a " + long + strings.Repeat(", {*a : 1}", 33) + "]", true},
		{"[&a {? " + long + " : 1}" + strings.Repeat(", *a", 33) + "]", true},
	} {
		_, err := values(c.text, UniqueKeys)
		if fault, _ := errors.AsType[*Error](err); (err != nil) != c.limit || err != nil && !fault.Limit {
			t.Errorf("%.20s...%s: got %v", c.text, c.text[len(c.text)-10:], err)
		}
	}
}

func checkRoundTrip(t rapid.TB, value any) {
	t.Helper()
	text, err := Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	back, err := values("v:\n    "+strings.ReplaceAll(text, "\n", "\n    "), UniqueKeys)
	if diff := cmp.Diff([]any{map[string]any{"v": value}}, back); err != nil || diff != "" {
		t.Fatalf("%q: %v (-want +got):\n%s", text, err, diff)
	}
}

func TestMarshalReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "n", "o", "0", "1", "e", ".", "_", "~", "<<", " ", "\t", "\n", "\r", "\u0085", "\u2028", "\uFEFF", "---", ":", "#", "-", "'", "😀"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		checkRoundTrip(t, text.Draw(t, "scalar"))
		checkRoundTrip(t, rapid.MapOf(text, rapid.OneOf(text.AsAny(), rapid.SliceOf(text.AsAny()).AsAny())).Draw(t, "map"))
	})
}

func FuzzStream(f *testing.F) {
	for _, seed := range []string{"a: [1, {b: 2.5}]\n---\n- &a {c: no}\n- <<: *a\n", "\uFEFF--- |+\r\n a\r\n\r\n...", "? !!binary /w==\n: 1e30", "%YAML 1.1\n---"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkRoundTrip(t, []any{text})
		all, err := values(text, LastKeyWins)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line < 1) {
			t.Fatalf("the error has no line: %v", err)
		}
		for _, value := range all {
			data, err := jsonvalue.Encode(value)
			if err != nil {
				t.Fatalf("%#v is not JSON: %v", value, err)
			}
			// Beyond this, it could be nested to the limit or take long.
			if len(data) < 2*maxDepth-2 {
				checkRoundTrip(t, value)
			}
		}
	})
}
