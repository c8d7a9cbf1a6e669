package resolve

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

const gold = "namespaceSelector: {matchLabels: {tier: gold}}"

func key(kind, fields string) string { return "valueFrom: {" + kind + "KeyRef: {" + fields + "}}" }

func field(kind, jsonPath, fields string) string {
	return fmt.Sprintf("valueFrom: {objectFieldRef: {apiVersion: v1, kind: %s, jsonPath: %q, %s}}", kind, jsonPath, fields)
}

func TestSources(t *testing.T) {
	for _, c := range []struct{ definition, source, want string }{
		{"", key("secret", "name: db, key: password"), `"canary"`},
		{"", key("secret", "name: db, key: empty"), `""`},
		{"", key("configMap", "name: b, key: empty"), `""`},
		{"", key("configMap", "name: b, key: bytes"), `"hi"`},
		{"", key("configMap", "name: c, key: k, namespace: bank"), `"bank-c"`},
		{"", field("Node", ".metadata.name", "name: worker"), `"worker"`},
		{"", field("Service", ".metadata", "name: web"), `{"name":"web","namespace":"shop"}`},
		{"", field("Service", ".spec.ports[*].port", "name: web"), "[80,9007199254740993]"},
		{"type: number", field("Service", ".spec.ports[?(@.port<99)].port", "name: web"), "80"},
		{"type: array", field("Service", ".spec.ports[?(@.port<99)].port", "name: web"), "[80]"},
		{"", field("Service", ".spec.ports[?(@.port<99)].port", "name: web"), "[80]"},
		{"", field("Service", ".spec.ports[?(@.port<99)]", "name: web"), `[{"port":80}]`},
		{"", field("Service", ".spec.ports[0].port", "name: web"), "80"},
		{"type: object", field("Service", ".spec.ports[?(@.port<99)]", "name: web"), `{"port":80}`},
		{"type: string", field("Service", ".spec.ports", "name: web"), "InvalidParameter: type mismatch: expected string, got a list"},
		{"", field("ConfigMap", ".items[*].data.k", ""), `["bank-c","mall-a","shop-a","shop-b"]`},
		{"", field("ConfigMap", ".items[*].data.k", gold), `["bank-c","shop-a","shop-b"]`},
		{"", field("ConfigMap", ".items[0].data.k", "namespace: mall"), `["mall-a"]`},
		{"", field("Namespace", ".items[*].metadata.name", gold), `["bank","shop"]`},
		{"", field("Node", ".items", ""), `[{"apiVersion":"v1","kind":"Node","metadata":{"name":"worker"}}]`},
		{"", field("Pod", ".items", ""), "[]"},
	} {
		t.Run(c.source, func(t *testing.T) {
			expect(t, oneParameter(t, c.definition, c.source+", defaultValue: unused"), c.want)
		})
	}
}

func TestWhatADefaultValueCovers(t *testing.T) {
	const failed = "ParameterResolutionFailed: cannot be resolved: "
	for _, c := range []struct{ source, want, fallback string }{
		{key("secret", "name: absent, key: k"), failed + "Secret shop/absent not found", "SourceNotFound"},
		{key("secret", "name: db, key: k"), failed + `Secret shop/db has no key "k"`, "ResolutionFailed"},
		{field("Unknown", ".a", "name: a"), failed + "the cluster does not serve this kind", "SourceNotFound"},
		{field("Service", ".status", "name: web"), failed + `jsonPath ".status" matches nothing in Service shop/web`, "ResolutionFailed"},
		{field("Pod", ".items[*]", ""), failed + `jsonPath ".items[*]" matches nothing`, "ResolutionFailed"},
		{field("Pod", ".items", "namespaceSelector: {matchLabels: {a: b}}"), "NamespaceSelectorMatchedZero", "ResolutionFailed"},
		{field("Pod", ".items", "namespace: denied"), "ParameterAccessDenied", "AccessDenied"},
		{field("Pod", ".items", "namespace: slow"), failed + "Timeout", ""},
		{field("Pod", ".items", "namespace: pending"), "the cache has not synced", ""},
		{field("Pod", ".items", "namespace: noaccount"), "ServiceAccountNotFound", ""},
		{field("Pod", ".items[", ""), failed + "jsonPath", ""},
		{field("Node", ".items", gold), failed + "namespaceSelector needs a namespaced kind", ""},
	} {
		t.Run(c.source, func(t *testing.T) {
			expect(t, oneParameter(t, "", c.source), c.want)
			if c.fallback != "" {
				c.want = `"spare" ` + c.fallback
			}
			expect(t, oneParameter(t, "", c.source+", defaultValue: spare"), c.want)
		})
	}
	expect(t, oneParameter(t, "type: number", key("secret", "name: absent, key: k")+", defaultValue: spare"), "InvalidParameter: type mismatch")
}

func TestWhatADefaultValueCoversOnceASourceHasBeenRead(t *testing.T) {
	const restore, grant = "restore the Secret", "grant the read again"
	for source, remedy := range map[string]string{
		key("secret", "name: absent, key: k"):                  restore,
		key("secret", "name: db, key: absent"):                 restore,
		field("Secret", ".data.password", "name: absent"):      restore,
		field("Secret", ".data.absent", "name: db"):            restore,
		field("Secret", ".items[*].data.k", "namespace: mall"): restore,
		key("secret", "name: db, key: k, namespace: denied"):   grant,
		key("configMap", "name: a, key: k, namespace: denied"): grant,
		field("Pod", ".items", "namespace: denied"):            grant,
		key("configMap", "name: absent, key: k"):               "",
		field("Service", ".status", "name: web"):               "",
	} {
		request := oneParameter(t, "", source+", defaultValue: spare")
		for _, usedDefault := range []bool{true, false} {
			request.Instance.Status.ResolvedParameters = []api.ResolvedParameter{{Name: "p", ValueFrom: request.Instance.Spec.Parameters[0].ValueFrom, UsedDefault: usedDefault}}
			result, err := Parameters(request)
			if covered := usedDefault || remedy == ""; covered && (err != nil || result.Values[0].Data != "spare") || !covered && !strings.Contains(fmt.Sprint(err), remedy) {
				t.Errorf("%s, after usedDefault %t: got %v, %v", source, usedDefault, result.Values, err)
			}
		}
	}
}

func TestOnlyTheSameSourceCountsAsRead(t *testing.T) {
	for before, want := range map[string]string{
		"{name: p}": `"spare" SourceNotFound`,
		"{name: p, " + key("secret", "name: other, key: k") + "}":                   `"spare" SourceNotFound`,
		"{name: p, " + key("secret", "name: absent, key: k, namespace: shop") + "}": "ParameterResolutionFailed",
		"{name: renamed, " + key("secret", "name: absent, key: k") + "}":            "ParameterResolutionFailed",
	} {
		request := oneParameter(t, "", key("secret", "name: absent, key: k")+", defaultValue: spare")
		request.Instance.Status.ResolvedParameters = yamltest.Parse[[]api.ResolvedParameter](t, "["+before+"]")
		expect(t, request, want)
	}
}

func TestOnlyAPathThatMatchesNothingIsNoMatch(t *testing.T) {
	for source, want := range map[string]bool{
		field("Service", ".status", "name: web"):        true,
		field("Pod", ".items[*]", ""):                   true,
		field("Service", ".status", "name: absent"):     false,
		key("secret", "name: db, key: matches nothing"): false,
	} {
		_, err := Parameters(oneParameter(t, "", source))
		if problems, _ := errors.AsType[Problems](err); len(problems) != 1 || problems[0].NoMatch != want {
			t.Errorf("%s: got %#v", source, err)
		}
	}
}

func TestTheTenantLimit(t *testing.T) {
	const (
		outside   = "a tenant may not read kind"
		namespace = "a tenant may read no Namespace but its own"
		notInEdit = "a tenant reads only what the ClusterRole edit can"
		instance  = "valueFrom: {objectFieldRef: {apiVersion: " + api.GroupVersion + ", kind: TemplateInstance, jsonPath: .metadata.name, name: %s}}"
	)
	for _, c := range []struct{ definition, source, refusal string }{
		{source: key("secret", "name: db, key: password")},
		{source: field("ConfigMap", ".items", "namespace: shop")},
		{source: field("Service", ".spec", "name: web")},
		{source: field("Namespace", ".metadata", "name: shop")},
		{source: field("Namespace", ".items", ""), definition: "anyNamespace: true"},
		{source: field("Namespace", ".items", gold), definition: "anyNamespace: true"},
		{source: field("Namespace", ".metadata", "name: bank"), definition: "anyNamespace: true"},
		{source: field("Namespace", ".items", ""), refusal: namespace},
		{source: field("Namespace", ".items", gold), refusal: namespace},
		{source: field("Namespace", ".metadata", "name: bank"), refusal: namespace},
		{source: field("Namespace", ".metadata", "name: absent"), refusal: namespace},
		{source: field("ConfigMap", ".items", gold), refusal: namespace},
		{source: field("ConfigMap", ".items", "namespaceSelector: {matchLabels: {tier: absent}}"), refusal: namespace},
		{source: field("ConfigMap", ".items", gold), definition: "anyNamespace: true", refusal: outside},
		{source: key("configMap", "name: c, key: k, namespace: bank"), definition: "anyNamespace: true", refusal: outside},
		{source: key("secret", "name: absent, key: k, namespace: bank"), refusal: outside},
		{source: field("ConfigMap", ".items", ""), refusal: outside},
		{source: field("Node", ".metadata", "name: worker, namespace: shop"), refusal: outside},
		{source: field("Node", ".items", "namespace: shop"), refusal: outside},
		{source: field("Service", ".items", "namespace: shop"), refusal: notInEdit},
		{source: fmt.Sprintf(instance, "app"), refusal: notInEdit},
		{source: fmt.Sprintf(instance, "absent"), refusal: notInEdit},
	} {
		request := oneParameter(t, c.definition, c.source+", defaultValue: spare")
		if _, err := Parameters(request); err != nil {
			t.Errorf("trusted, %s: %v", c.source, err)
		}
		if request.Tenant = true; c.refusal != "" {
			expect(t, request, "ParameterAccessDenied: cannot be resolved: "+c.refusal)
			request.Instance.Spec.ServiceAccountRef = &api.LocalReference{Name: "reader"}
		}
		if _, err := Parameters(request); err != nil {
			t.Errorf("%s: %v", c.source, err)
		}
	}
}

func TestASecretsValueShowsNowhere(t *testing.T) {
	for _, source := range []string{key("secret", "name: db, key: password"), field("Secret", ".data.password", "name: db"), field("Secret", ".items", "")} {
		for _, definition := range []string{"exposeInStatus: true", "type: number", "type: object", "enum: [a]", "pattern: a", "minimum: 1"} {
			result, err := Parameters(oneParameter(t, definition, source))
			shown := fmt.Sprint(jsonvalue.Text(result.Status), err)
			if strings.Contains(shown, "canary") || strings.Contains(shown, "Y2FuYXJ5") || err == nil && !slices.Equal(result.Values[0].Secrets, []string{"db-uid"}) {
				t.Errorf("%s from %s shows %s", definition, source, shown)
			}
		}
	}
}

func TestMatchedNamespacesAreTheFirstHundred(t *testing.T) {
	source := field("Pod", ".items", "namespaceSelector: {}")
	request := newRequest(t, "[{name: a}, {name: b}]", "[{name: a, "+source+"}, {name: b, "+source+"}]")
	var namespaces cluster
	for i := 149; i >= 0; i-- {
		namespaces = append(namespaces, &unstructured.Unstructured{Object: map[string]any{"kind": "Namespace", "metadata": map[string]any{"name": fmt.Sprintf("%03d", i)}}})
	}
	request.Reader = namespaces
	result, err := Parameters(request)
	if got := result.MatchedNamespaces; err != nil || len(got) != 100 || got[0] != "000" || got[99] != "099" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnInstanceDoesNotSeeItsOwnBookkeeping(t *testing.T) {
	source := strings.Replace(field(api.KindInstance, ".items[0]['metadata','status']", ""), "v1", api.GroupVersion, 1)
	expect(t, oneParameter(t, "", source), `[{"name":"app","namespace":"shop"},{"phase":"Ready","renderedResources":[{"name":"c"}]}]`)
}
