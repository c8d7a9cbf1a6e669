package scaffold

import (
	"encoding/json"
	"errors"
	"flag"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/helm"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// failer is a test, or one run of a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// packed is a chart's archive.
type packed []byte

const showsValues = `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {values: {{ toJson .Values | quote }}, printed: {{ print .Values | quote }}}}`

// chartWith packs a chart that shows its values. Pairs of a name and a text give its other files.
func chartWith(t *testing.T, values string, more ...string) packed {
	files := map[string]string{"Chart.yaml": charttest.ChartYAML("shop", "1.0.0"), "values.yaml": values, "templates/values.yaml": showsValues}
	for ; len(more) > 0; more = more[2:] {
		files[more[0]] = more[1]
	}
	return charttest.Pack(t, files)
}

func base() *api.Template {
	return &api.Template{
		TypeMeta: metav1.TypeMeta{APIVersion: api.GroupVersion, Kind: api.KindTemplate}, ObjectMeta: metav1.ObjectMeta{Name: "shop"},
		Spec: api.TemplateSpec{
			API:  &api.API{Group: "example.com", Kind: "Shop"},
			Helm: &api.Helm{Chart: api.HelmChart{Repository: api.ChartRepository{URL: "https://charts.example.com", Name: "shop", Version: "1.0.0"}}},
		},
	}
}

func (c packed) render(inputs *engine.Inputs) (render.Result, error) {
	input := inputs.RenderInput()
	input.Chart.Archive = c
	result, failure := render.Run(input)
	if failure != nil {
		return result, failure
	}
	return result, nil
}

func (c packed) draft(expose ...string) (Result, error) {
	contents, err := helm.ReadContents(c, func(string) ([]byte, error) { return nil, errors.New("offline") })
	if err != nil {
		return Result{}, err
	}
	return New(Request{Base: base(), Contents: contents, Expose: expose, Render: c.render})
}

// offer returns the Template as kubectl reads what is printed.
func (c packed) offer(t failer, expose ...string) (template *api.Template, text string) {
	t.Helper()
	drafted, err := c.draft(expose...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	printed, err := Print(drafted.Template)
	if err != nil {
		t.Fatalf("%v", err)
	}
	asJSON, err := yaml.YAMLToJSON(printed)
	if err = errors.Join(err, json.Unmarshal(asJSON, &template)); err != nil {
		t.Fatalf("%v in\n%s", err, printed)
	}
	return template, string(printed)
}

// order renders for a tenant that sets some parameters, and returns the data of each ConfigMap.
func (c packed) order(template *api.Template, set map[string]any) (data []map[string]string, err error) {
	instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "mine"}}
	for name, value := range set {
		instance.Spec.Parameters = append(instance.Spec.Parameters, api.Parameter{Name: name, Value: encoded(value)})
	}
	inputs, err := engine.Compile(template).Resolve(instance, true, nil, engine.Generated{})
	if err != nil {
		return nil, err
	}
	result, err := c.render(inputs)
	for _, rendered := range result.Objects {
		var configMap struct{ Data map[string]string }
		if err := json.Unmarshal(rendered.JSON, &configMap); err != nil {
			return nil, err
		}
		if rendered.Name == instance.Name {
			data = append([]map[string]string{configMap.Data}, data...)
		} else if configMap.Data != nil {
			data = append(data, configMap.Data)
		}
	}
	return data, err
}

// valueSeen returns what the top chart has got at a path, as JSON.
func valueSeen(data []map[string]string, at path) string {
	values, _ := jsonvalue.Decode([]byte(data[0]["values"]))
	value := at.in(values)
	return string(encoded(value).Raw)
}
