package engine

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/resolve"
)

// oneService is a Reader that holds a Service with one port.
type oneService struct{ resolve.Reader }

func (oneService) Namespaced(schema.GroupVersionKind) (bool, error) { return true, nil }

func (oneService) Get(object.Ref) (*unstructured.Unstructured, error) {
	port := map[string]any{"name": "http", "port": int64(80), "hosts": []any{"a"}}
	return &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"ports": []any{port}}}}, nil
}

func (s oneService) List(schema.GroupVersionKind, string) ([]*unstructured.Unstructured, error) {
	service, err := s.Get(object.Ref{})
	return []*unstructured.Unstructured{service}, err
}

func fromService(name, jsonPath string) string {
	return fmt.Sprintf("valueFrom: {objectFieldRef: {apiVersion: v1, kind: Service, name: %q, jsonPath: %q}}", name, jsonPath)
}

func resolveOne(t *testing.T, template *Template, override string) *Inputs {
	t.Helper()
	if override != "" {
		override = "{name: p, " + override + "}"
	}
	instance := yamltest.Parse[*api.TemplateInstance](t, "{metadata: {name: app, namespace: shop}, spec: {parameters: ["+override+"]}}")
	in, err := template.Resolve(instance, false, oneService{}, Generated{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// A release has stored these digests. With any other, an upgrade would apply every instance again.
func TestTheDigestsOfTypedValuesArePinned(t *testing.T) {
	for _, c := range []struct{ definition, override, want string }{
		{`type: bool, value: "true"`, "", "eZbKqgonbUPr8LJralPFzw N3YaiA 1db1704bc7d6a68bf0304413"},
		{`type: bool, value: "true"`, `value: "False"`, "z7sOBztxSGUPMC4d9FlVfg N3YaiA 1db1704bc7d6a68bf0304413"},
		{`type: bool, value: true`, `value: "0"`, "oLccpn4kCip50frnYAY6Fg suEttw a5dcdb37dfef11bb11624413"},
		{`type: bool`, "", "Wlv_1IAct2jdewzTkatMNA zbskWA 608df5facea0a907163c4413"},
		{`type: number, value: "2"`, `value: "1.50"`, "_4ICfu9pzmr0Vn7aMn6l1A MAXhlg 232966ed45b97665837c4413"},
		{`type: number, value: 2`, `value: "1.50"`, "FO6TgTL41SJDEDnLdKi7Fg caGxKA 91d434efecb3f25c0ea34413"},
		{`type: integer`, `value: "007"`, "rI8DcrSmirdgrt05y_Vjhw EiCsxA b91fd89e5494a04a52d44413"},
		{`type: string, value: "16.10"`, "", "eKOpU79rHpcMls6NxdJkvg 4qGwww 6806371acd440f6950394413"},
		{`type: string, value: 16`, "", "EtIUGcT5V2G1kcmnLDqpGw qv7wfg df0ade4af28801be76224413"},
		{`type: string`, fromService("web", ".spec.ports[*].port"), "bBLbwuzM0opCLrNWjjb4DQ iAwQMg 980e546396354f1556344413"},
		{`type: array`, fromService("web", ".spec.ports[*].port"), "1ZbiIZeYpg845wRt1wfBrg 2Y5fdw f0f64abd9a65cc5d37c04413"},
		{`type: array`, fromService("web", ".spec.ports[*].hosts"), "I1Nbhgvwye7QMNC8HTYqlg 2Y5fdw f0f64abd9a65cc5d37c04413"},
		{`type: object`, fromService("web", ".spec.ports[*]"), "3_1s3eUwOqDqskUZ9SUkSA xhpdaw 9d4d619724ea2a8528cc4413"},
		{"", fromService("web", ".spec.ports[*].port"), "bBLbwuzM0opCLrNWjjb4DQ rW_ifg f4e7c583b35c2fdcc8504413"},
		{"", fromService("web", ".spec.ports[*].name"), "fBVA27TgSBwYZVNB-VUsvQ rW_ifg f4e7c583b35c2fdcc8504413"},
		{"", fromService("web", ".spec.ports[*].hosts"), "I1Nbhgvwye7QMNC8HTYqlg rW_ifg f4e7c583b35c2fdcc8504413"},
		{"", fromService("web", ".spec.ports[*]"), "3_1s3eUwOqDqskUZ9SUkSA rW_ifg f4e7c583b35c2fdcc8504413"},
		{"", fromService("", ".items[*].spec.ports[*].port"), "1ZbiIZeYpg845wRt1wfBrg rW_ifg f4e7c583b35c2fdcc8504413"},
	} {
		template := compile(t, `{gotemplate: "{{ .parameters.p }}", parameters: [{name: p, `+c.definition+`}]}`)
		if got := resolveOne(t, template, c.override).Digest + " " + template.SourceDigest + " " + template.Revision; got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.definition, c.override, got, c.want)
		}
	}
}

func TestASoleMatchStillNamesAnOutputsObjectAndShowsInStatus(t *testing.T) {
	template := compile(t, `{parameters: [{name: p, exposeInStatus: true}], outputs: [{from: {name: "web-{.parameters.p}"}}]}`)
	in := resolveOne(t, template, fromService("web", ".spec.ports[*].name"))
	if name, shown := in.OutputSources(nil)["web-{.parameters.p}"], string(in.Status[0].Value.Raw); name != "web-http" || shown != `"http"` {
		t.Errorf("the output reads %q, and the status shows %s", name, shown)
	}
}
