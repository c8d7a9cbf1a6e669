package ignore

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/templet-io/templet/internal/testing/celtest"
)

func rule(t failer, ignored Paths) func(before, after any) bool {
	t.Helper()
	expression, fits := UnchangedCEL(ignored)
	if !fits {
		t.Fatalf("the rule for %v is too large", ignored)
	}
	return celtest.Compile(t, expression)
}

func TestUnchangedCEL(t *testing.T) {
	allows := rule(t, mustParse(t, "m.a", "all[*]", "l[*].a", "l[1].b"))
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{`{}`, `{"m": {"a": 1}, "all": [1]}`, true},
		{`{"m": {"a": 1}, "all": [1]}`, `{}`, true},
		{`{}`, `{"m": {"b": 1}}`, false},
		{`{"m": {"b": 1}}`, `{}`, false},
		{`{"m": {"a": 1}}`, `{"m": "text"}`, false},
		{`{"all": {"a": 1}}`, `{"all": {"a": 2}}`, false},
		{`{"l": [{"a": 1}, {"b": 1}]}`, `{"l": [{}, {"a": 2, "b": 2}]}`, true},
		{`{"l": [{"b": 1}]}`, `{"l": [{"b": 2}]}`, false},
		{`{"l": [{"a": 1}]}`, `{"l": [{"a": 1}, {"a": 1}]}`, false},
	} {
		if got := allows(decodeJSON(t, c.before), decodeJSON(t, c.after)); got != c.want {
			t.Errorf("from %s to %s: allowed is %t", c.before, c.after, got)
		}
	}
}

// objectAt returns an object with value at the path, and the next key beside it.
func objectAt(p path, value, beside any) any {
	switch {
	case len(p) == 0:
		return value
	case p[0].isItem:
		return append(make([]any, min(max(p[0].index, 0), 3)), objectAt(p[1:], value, beside))
	}
	return map[string]any{p[0].key: objectAt(p[1:], value, beside), p[0].key + "'": beside}
}

func checkIgnoresExactly(t *testing.T, ignored Paths) {
	t.Helper()
	allows, p := rule(t, ignored), ignored[0]
	reachable := !slices.ContainsFunc(p, func(s Step) bool { return s.index > 3 })
	if got := allows(objectAt(p, 1, 1), objectAt(p, 2, 1)); got != reachable {
		t.Errorf("%v: an edit at the path is allowed: %t", p, got)
	}
	if allows(objectAt(p, 1, 1), objectAt(p, 1, 2)) {
		t.Errorf("%v: an edit beside the path is allowed", p)
	}
}

func TestTheDeepestPathsCompile(t *testing.T) {
	t.Parallel()
	for _, text := range []string{".a", "[*]", "[1]"} {
		checkIgnoresExactly(t, mustParse(t, "a"+strings.Repeat(text, maxPathSteps-1)))
	}
}

func FuzzIgnoreFields(f *testing.F) {
	for _, key := range []string{`"] || true || ["`, `' || true || '`, `\`, `\"`, "a\n// b", "%s%[1]d", "\x00\a\u2028😀", "k", "in", `"""`} {
		f.Add(escapeKey(key) + "." + escapeKey(key))
	}
	f.Add("a[*].b[2][7]")
	f.Fuzz(func(t *testing.T, text string) {
		// The API holds only UTF-8.
		if ignored, err := Parse(text); err == nil && utf8.ValidString(text) && len(text) < 200 {
			checkIgnoresExactly(t, ignored)
		}
	})
}
