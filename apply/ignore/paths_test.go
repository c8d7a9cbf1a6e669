package ignore

import (
	"reflect"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/celtest"
)

type failer = celtest.Failer

func mustParse(t failer, texts ...string) (paths Paths) {
	t.Helper()
	for _, text := range texts {
		parsed, err := Parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		paths = append(paths, parsed...)
	}
	return paths
}

func escapeKey(key string) string {
	return strings.NewReplacer(`\`, `\\`, ".", `\.`, "[", `\[`).Replace(key)
}

func TestParsePath(t *testing.T) {
	for text, want := range map[string]path{
		"spec.replicas":   keyPath("spec", "replicas"),
		".spec":           keyPath("spec"),
		`a.b\.io/c\[0]\\`: keyPath("a", `b.io/c[0]\`),
		"a[*].b[0][12]":   {{key: "a"}, {isItem: true, index: anyIndex}, {key: "b"}, {isItem: true}, {isItem: true, index: 12}},
	} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, Paths{want}) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	for want, texts := range map[string][]string{
		"a key is empty":       {"", ".", "a.", "a..b", "[0]", "a.[0]"},
		"brackets must hold *": {"a[", "a[]", "a[*", "a[-1]", "a['b']", "a[99999999999]"},
		"a dot must follow ]":  {"a[0]b"},
		"steps":                {strings.Repeat(".a", maxPathSteps+1), "a" + strings.Repeat("[0]", maxPathSteps)},
	} {
		for _, text := range texts {
			if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}
