package preview

import (
	"testing"

	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

func TestAPlanKeepsOnlyTheAuthorsPartOfAFailure(t *testing.T) {
	const place = `template: gotemplate:3:7: executing "gotemplate" at <fail (print .parameters.size " is too small")>`
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"an expression":         {&render.Error{Message: place + ": error calling fail: <tiny>: is too small"}, place},
		"a chart's line":        {&render.Error{Message: "execution error at (app/templates/a.yaml:3:7): tiny is too small"}, "execution error at (app/templates/a.yaml:3:7)"},
		"a value like a place":  {&render.Error{Message: "invalid value template: tiny:1"}, ""},
		"a parameter":           {resolve.Problems{{Parameter: "size", Message: `parameter "size" is "tiny"`}}, `parameter "size"`},
		"text of unknown parts": {&render.Error{Message: "duplicate object: ConfigMap tiny"}, ""},
	} {
		if got := whereEvaluationFails(&engine.Evaluation{Passed: engine.CheckBlockers, Err: c.err}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
