package render

import (
	"flag"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/jsonvalue"
)

func TestMain(m *testing.M) {
	// Pass -rapid.seed=0 to explore.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// withValue gives source the untrusted parameter x, also as $x, and a harmless one.
func withValue(source string, x any) Input {
	return Input{
		Source:     "{{ $x := .parameters.x }}" + source,
		Parameters: []Parameter{{Name: "x", Data: x, Untrusted: true}, {Name: "other", Data: "a b", Untrusted: true}},
		Instance:   Instance{Name: "web", Namespace: "shop"},
	}
}

func decoded(t failer, text string) any {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(text))
	if err != nil {
		t.Fatalf("decoding %s: %v", text, err)
	}
	return value
}

// bodyOf returns the only object's fields, less those of the header.
func bodyOf(t failer, result Result) map[string]any {
	t.Helper()
	if len(result.Objects) != 1 {
		t.Fatalf("got %d objects, want 1", len(result.Objects))
	}
	fields := decoded(t, string(result.Objects[0].JSON)).(map[string]any)
	delete(fields, "apiVersion")
	delete(fields, "kind")
	delete(fields, "metadata")
	return fields
}

func mustRender(t failer, in Input) Result {
	t.Helper()
	result, failure := Run(in)
	if failure != nil {
		t.Fatalf("rendering %q: %v", in.Source, failure)
	}
	return result
}

func mustFail(t failer, in Input, want string) Error {
	t.Helper()
	result, failure := Run(in)
	if failure == nil || !strings.Contains(failure.Message, want) {
		t.Fatalf("rendering %q gave %s and %v, want an error with %q", in.Source, result.Objects, failure, want)
	}
	return *failure
}
