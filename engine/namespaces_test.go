package engine

import (
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/render"
)

// inProcess is a Renderer for a gotemplate that reads nothing from outside.
type inProcess struct{}

func (inProcess) Render(_ context.Context, inputs *Inputs) (render.Result, error) {
	result, failure := render.Run(inputs.RenderInput())
	if failure != nil {
		return result, failure
	}
	return result, nil
}

func (inProcess) InstanceKinds() object.InstanceKinds { return nil }

func (inProcess) ClusterScoped(kind schema.GroupVersionKind) bool {
	return kind.Kind == "Namespace" || kind.Kind == "ClusterRole"
}

func (inProcess) Instance(object.Key) *api.TemplateInstance { return nil }

func TestWhichChosenNamespacesARenderMayHave(t *testing.T) {
	inChosen := func(kind string) string {
		return "---\n{apiVersion: v1, kind: " + kind + ", metadata: {name: a, namespace: {{ .parameters.p }} } }\n"
	}
	namespace := func(name string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + " } }\n"
	}
	for name, c := range map[string]struct {
		definition, text, value string
		trusted, refused        bool
	}{
		"another":                 {text: inChosen("ConfigMap"), value: "red", refused: true},
		"one that fits a pattern": {definition: "pattern: '[a-z]+'", text: inChosen("ConfigMap"), value: "red", refused: true},
		"beside another given":    {text: namespace("tan") + inChosen("ConfigMap"), value: "red", refused: true},
		"its own":                 {text: inChosen("ConfigMap"), value: "shop"},
		"one that it gives":       {text: inChosen("ConfigMap") + namespace("{{ .parameters.p }}"), value: "red"},
		"on a kind without one":   {text: inChosen("ClusterRole"), value: "red"},
		"from an enum":            {definition: "enum: [red], required: true", text: inChosen("ConfigMap"), value: "red"},
		"with anyNamespace":       {definition: "anyNamespace: true", text: inChosen("ConfigMap"), value: "red"},
		"of a trusted instance":   {text: inChosen("ConfigMap"), value: "red", trusted: true},
	} {
		t.Run(name, func(t *testing.T) {
			spec := yamltest.Parse[api.TemplateSpec](t, "parameters: [{name: p, "+c.definition+"}]")
			spec.GoTemplate = c.text
			template := Compile(&api.Template{Spec: spec})
			instance := yamltest.Parse[*api.TemplateInstance](t, "{metadata: {name: app, namespace: shop}, spec: {parameters: [{name: p, value: "+c.value+"}]}}")
			inputs, err := template.Resolve(instance, !c.trusted, nil, Generated{})
			if err != nil {
				t.Fatal(err)
			}
			e := &Evaluation{Instance: instance, Template: template, Inputs: inputs, Passed: CheckBlockers, renderer: inProcess{}}
			if passed := e.Through(t.Context(), RenderObjects); passed == c.refused {
				t.Fatalf("passed is %t, with %v", passed, e.Err)
			}
			if c.refused && (len(e.Objects) > 0 || !strings.Contains(e.Err.Error(), `namespace "red" depends on parameter "p"`)) {
				t.Errorf("got %v beside %d objects", e.Err, len(e.Objects))
			}
		})
	}
}
