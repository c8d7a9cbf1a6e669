package pool

import (
	"fmt"
	"os"
	"testing"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == WorkerCommand {
		if err := ServeWorker(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

// withValue gives source an untrusted parameter, as $x.
func withValue(source string, x any) render.Input {
	return render.Input{
		Source:     "{{ $x := .parameters.x }}" + source,
		Parameters: []render.Parameter{{Name: "x", Data: x, Untrusted: true}},
		Instance:   render.Instance{Name: "web", Namespace: "shop"},
	}
}

func decoded(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(text))
	if err != nil {
		t.Fatalf("decoding %s: %v", text, err)
	}
	return value
}
