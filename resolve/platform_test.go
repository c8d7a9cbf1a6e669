package resolve

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
)

// withPlatform puts the Template in the namespace shop, and the instance in mall. Both have a ConfigMap "a".
func withPlatform(request Request, tenant bool) Request {
	request.Instance.Namespace, request.Tenant = "mall", true
	request.Platform = Platform{Namespace: "shop", Tenant: tenant, Reader: request.Reader}
	return request
}

func TestAPlatformValueComesFromTheTemplatesNamespace(t *testing.T) {
	const (
		fromA     = "valueFrom: {configMapKeyRef: {name: a, key: k}}"
		node      = "valueFrom: {objectFieldRef: {apiVersion: v1, kind: Node, name: worker, jsonPath: .metadata.name}}"
		elsewhere = "InvalidParameter: has a valueFrom that names other namespaces"
	)
	for name, c := range map[string]struct {
		definition, override, want string
		tenant                     bool
	}{
		"a ConfigMap":                {definition: fromA, want: `"shop-a"`},
		"a tenant's own":             {definition: fromA, tenant: true, want: `"shop-a"`},
		"its namespace spelled out":  {definition: "valueFrom: {configMapKeyRef: {name: a, key: k, namespace: shop}}", want: `"shop-a"`},
		"a Secret":                   {definition: "valueFrom: {secretKeyRef: {name: db, key: password}}", want: `"canary"`},
		"a list":                     {definition: `valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, jsonPath: ".items[*].data.k"}}`, want: `["shop-a","shop-b"]`},
		"a cluster-scoped object":    {definition: node, want: `"worker"`},
		"not for a tenant":           {definition: node, tenant: true, want: "ParameterAccessDenied: cannot be resolved: a Template may read Node only in a trusted namespace"},
		"another namespace":          {definition: "valueFrom: {configMapKeyRef: {name: c, key: k, namespace: bank}}", want: elsewhere},
		"a selector":                 {definition: "valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, namespaceSelector: {}, jsonPath: .items}}", want: elsewhere},
		"a bad query":                {definition: `valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, name: a, jsonPath: ".["}}`, want: "InvalidParameter: has an invalid valueFrom"},
		"a missing source":           {definition: "valueFrom: {configMapKeyRef: {name: none, key: k}}", want: "ParameterResolutionFailed: cannot be resolved: ConfigMap shop/none not found"},
		"a value that does not fit":  {definition: fromA + ", type: number", want: "InvalidParameter: does not accept the value of the Template's source"},
		"a literal overrides it":     {definition: fromA, override: "value: mine", want: `"mine"`},
		"a source reads the tenants": {definition: fromA, override: fromA, want: `"mall-a"`},
		"which cannot name its": {
			definition: fromA, override: "valueFrom: {configMapKeyRef: {name: b, key: k, namespace: shop}}", want: "ParameterAccessDenied: cannot be resolved: a tenant may not",
		},
		"a locked one": {definition: fromA + ", disableOverride: true", override: "value: mine", want: "OverrideNotAllowed"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, withPlatform(oneParameter(t, c.definition, c.override), c.tenant), c.want)
		})
	}
}

func TestAPlatformsSecretIsNotExposed(t *testing.T) {
	got, err := Parameters(withPlatform(oneParameter(t, "exposeInStatus: true, valueFrom: {secretKeyRef: {name: db, key: password}}", ""), false))
	want := Result{
		Values: []Value{{Name: "p", Data: "canary", FromPlatform: true, Secrets: []string{"db-uid"}}},
		Status: []api.ResolvedParameter{{Name: "p", ValueFrom: &api.ValueSource{SecretKeyRef: &api.KeyReference{Namespace: "shop", Name: "db", Key: "password"}}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestOnlyTheTemplateIsToldAValueThatDoesNotFit(t *testing.T) {
	request := withPlatform(oneParameter(t, "type: number, valueFrom: {configMapKeyRef: {name: a, key: k}}", ""), false)
	if _, err := Parameters(request); err == nil || strings.Contains(err.Error(), "shop-a") {
		t.Errorf("the instance is told %v", err)
	}
	if _, err := request.Platform.Values(request.Template.Parameters); err == nil || !strings.Contains(err.Error(), `expected number, got "shop-a"`) {
		t.Errorf("the Template is told %v", err)
	}
}
