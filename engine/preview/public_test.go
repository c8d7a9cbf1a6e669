package preview

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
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

func TestAPlanSaysNothingOfAChildThatMayHoldAValue(t *testing.T) {
	instanceNamed := func(name string) Subject {
		return Subject{After: &engine.Evaluation{Instance: &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: name}}}}
	}
	child := &Preview{
		Subject: instanceNamed("acme-db"), Failure: &Failure{Reason: api.ReasonApplyFailed},
		Objects: []ObjectChange{{Verb: plan.Update, Ref: object.Ref{Kind: "ConfigMap"}, Fields: []string{"data.acme"}}},
	}
	parent := &Lineage{Preview: &Preview{Subject: instanceNamed("app")}, below: descendants{examples: []example{{Preview: child}}}}
	shown := jsonvalue.Text(Summarize("new", []Group{{Shape: parent.Shape(), Message: parent.PublicNote()}}))
	if strings.Contains(shown, "acme") || !strings.Contains(shown, "home/app: a child would fail") || !strings.Contains(shown, "update ConfigMap of a child") {
		t.Errorf("the plan is %s", shown)
	}
}

func TestAPlanForetellsAnInvalidPolicyUnderTheInstancesReason(t *testing.T) {
	misspelt := configMap("c", "")
	misspelt.JSON = []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c","annotations":{"` + api.AnnotationDeletionPolicy + `":"Keeep"}}}`)
	s := newSite(t)
	p := s.preview(Subject{After: s.evaluate(revision{text: "# after", objects: []object.Rendered{misspelt}})})
	if got := p.Shape().Failure; got != api.ReasonInvalidDeletionPolicy {
		t.Errorf("it would fail with %q", got)
	}
}
