package outputs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

const (
	liveObjects = `
- apiVersion: v1
  kind: Service
  metadata: {name: web, namespace: team-a, annotations: {example.com/url: "a?b<c&d"}}
  spec:
    clusterIP: 10.0.0.1
    ports: [{name: http, port: 80}, {name: https, port: 443}]
    groups: [{members: [{name: a}]}, {members: [{name: b}]}]
    values: {zero: 0, "no": false, blank: "", million: 1000000, big: 9007199254740993, none: [], nothing: null}
  status: {loadBalancer: {ingress: [{ip: 10.0.0.1}, {ip: 10.0.0.2}]}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team-a}, status: {availableReplicas: 3}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: worker, namespace: team-a}, status: {availableReplicas: 1}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team-b}}
- {apiVersion: v1, kind: Namespace, metadata: {name: team-b}}`
	service = "from: {apiVersion: v1, kind: Service, name: web}"
)

// newRequest has every live object in its inventory, and a ConfigMap that is gone.
func newRequest(t *testing.T) Request {
	status := &api.InstanceStatus{RenderedResources: []api.RenderedResource{{APIVersion: "v1", Kind: "ConfigMap", Namespace: "team-a", Name: "gone"}}}
	live := map[object.Ref]map[string]any{}
	for _, u := range yamltest.Parse[[]*unstructured.Unstructured](t, liveObjects) {
		entry := api.RenderedResource{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
		status.RenderedResources, live[object.RefOf(entry)] = append(status.RenderedResources, entry), u.Object
	}
	return Request{Namespace: "team-a", Status: status, Read: func(ref object.Ref) (map[string]any, error) { return live[ref], nil }}
}

func definition(source, jsonPath string) string {
	return fmt.Sprintf("- {name: o, %s, fields: [{name: f, jsonPath: %q}]}\n", source, jsonPath)
}

func compile(t *testing.T, definitions string) *Plan {
	return Compile(yamltest.Parse[[]api.Output](t, definitions))
}

func TestValues(t *testing.T) {
	for jsonPath, want := range map[string]string{
		"{.spec.clusterIP}":                          "10.0.0.1",
		"{.status.loadBalancer.ingress[*].ip}":       `["10.0.0.1","10.0.0.2"]`,
		"{.spec.ports[?(@.port==443)].name}":         `["https"]`,
		"{.spec.ports[0]}":                           `{"name":"http","port":80}`,
		"{.spec.values.zero}":                        "0",
		"{.spec.values.no}":                          "false",
		"{.spec.values.blank}":                       "",
		"{.spec.values.million}":                     "1000000",
		"{.spec.values.big}":                         "9007199254740993",
		"{.spec.values.none}":                        "[]",
		"{.spec.values.*}":                           `[9007199254740993,"",1000000,false,[],0]`,
		"{.metadata.annotations}":                    `{"example.com/url":"a?b<c&d"}`,
		"{.metadata.annotations['example.com/url']}": "a?b<c&d",
	} {
		result := compile(t, definition(service, jsonPath)).Extract(newRequest(t))
		if got, ok := result.Values["f"]["web"]; !ok || got != want || len(result.Unresolved) > 0 {
			t.Errorf("%s: got %+v, want %s", jsonPath, result, want)
		}
	}
}

func TestNoMatch(t *testing.T) {
	for jsonPath, isList := range map[string]bool{"{.absent}": false, "{.spec.values.nothing}": false, "{.spec.values.none[0]}": false, "{.spec.values.none[*]}": true} {
		plan := compile(t, fmt.Sprintf(`[{name: o, %s, fields: [{name: f, jsonPath: %q}, {name: g, jsonPath: %[2]q, default: ""}]}]`, service, jsonPath))
		request := newRequest(t)
		request.Status.Outputs = map[string]map[string]string{"f": {"web": "old"}}
		for _, request.EmptyLists = range []bool{false, true} {
			want, unresolved := `{"g":{"web":""}}`, []string{`output "o": field "f", key "web": ` + jsonPath + " matches nothing in Service team-a/web"}
			if isList && request.EmptyLists {
				want, unresolved = `{"f":{"web":"[]"},"g":{"web":""}}`, nil
			}
			if got := plan.Extract(request); jsonvalue.Text(got.Values) != want || !slices.Equal(got.Unresolved, unresolved) {
				t.Errorf("%s: got %+v, want %s and %q", jsonPath, got, want, unresolved)
			}
		}
	}
}

func TestIteration(t *testing.T) {
	const deployments, available = "apiVersion: apps/v1, kind: Deployment", "{.status.availableReplicas}"
	each := func(forEach, key string) string {
		return fmt.Sprintf("%s, forEach: %q, keyTemplate: %q", service, forEach, key)
	}
	for _, c := range []struct{ source, jsonPath, want, unresolved string }{
		{`from: {apiVersion: v1, kind: Service, name: "{.parameters.name}"}`, "{.spec.clusterIP}", `{"web":"10.0.0.1"}`, ""},
		{`from: {` + deployments + `, name: web, namespace: "team-{.instance.labels.team}"}`, "{.metadata.namespace}", `{"web":"team-b"}`, ""},
		{`from: {apiVersion: v1, kind: Service, name: "{.parameters.typo}"}`, "{.kind}", "null", `"{.parameters.typo}" names no rendered Service`},
		{"from: {apiVersion: apps/v2, kind: Deployment, name: web}", available, `{"web":"3"}`, ""},
		{"from: {apiVersion: v1, kind: Namespace, name: team-b}", "{.kind}", `{"team-b":"Namespace"}`, ""},
		{"from: {apiVersion: other/v1, kind: Service, name: web}", "{.kind}", "null", "Service team-a/web is not a rendered resource"},
		{"from: {apiVersion: v1, kind: ConfigMap, name: gone}", "{.kind}", "null", `ConfigMap team-a/gone is absent, so there is no value for ["f"]`},
		{service + `, keyTemplate: "{.absent}"`, "{.kind}", "null", "keyTemplate, for Service team-a/web: {.absent} matches nothing"},
		{"fromAll: {" + deployments + "}", available, `{"team-a/web":"3","team-a/worker":"1"}`, `key "team-b/web"`},
		{"fromAll: {" + deployments + `, namespace: team-a}, keyTemplate: "{.metadata.namespace}/{.metadata.name}"`, available, `{"team-a/web":"3","team-a/worker":"1"}`, ""},
		{"fromAll: {" + deployments + `}, keyTemplate: "{.metadata.name}"`, "{.metadata.namespace}", `{"web":"team-a","worker":"team-a"}`, `duplicate key "web"`},
		{"fromAll: {apiVersion: v1, kind: Namespace}", "{.kind}", `{"team-b":"Namespace"}`, ""},
		{"fromAll: {apiVersion: v1, kind: Pod}", "{.kind}", "null", ""},
		{each("{.spec.ports}", "{.__index}-{.name}"), "{.port}", `{"0-http":"80","1-https":"443"}`, ""},
		{each("{.spec.ports[?(@.port==80)]}", "{.name}"), "{@}", `{"http":"{\"name\":\"http\",\"port\":80}"}`, ""},
		{each("{.spec.groups[*].members}", "{.__index}"), "{.name}", `{"0":"a","1":"b"}`, ""},
		{each("{.spec.values.none}", "{.name}"), "{.port}", "null", ""},
		{each("{.absent}", "{.name}"), "{.port}", "null", ""},
		{each("{.spec}", "{.name}"), "{.port}", "null", "forEach does not give an array"},
		{each("{.spec.ports[:1].port}", "{.name}"), "{.port}", "null", "element 0 of forEach in Service team-a/web is not an object"},
	} {
		plan, request := compile(t, definition(c.source, c.jsonPath)), newRequest(t)
		request.Status.OutputSources = plan.Sources(yamltest.Parse[map[string]any](t, "{parameters: {name: web}, instance: {labels: {team: b}}}"))
		result := plan.Extract(request)
		got, unresolved := jsonvalue.Text(result.Values["f"]), strings.Join(result.Unresolved, "; ")
		if got != c.want || !strings.Contains(unresolved, c.unresolved) || (unresolved == "") != (c.unresolved == "") {
			t.Errorf("%s: got %s and %q, want %s and %q", c.source, got, unresolved, c.want, c.unresolved)
		}
	}
}

func TestALargeValueIsLeftOutAndNeverCut(t *testing.T) {
	for jsonPath, overhead := range map[string]int{"{.a[0]}": 0, "{.a[*]}": len(`["",1]`)} {
		for over := range 4 {
			request := newRequest(t)
			request.Read = func(object.Ref) (map[string]any, error) {
				return map[string]any{"a": []any{strings.Repeat("a", maxValueBytes-overhead+over), int64(1)}}, nil
			}
			result := compile(t, definition(service, jsonPath)).Extract(request)
			size, reported := len(result.Values["f"]["web"]), strings.Contains(fmt.Sprint(result.Unresolved), "32 KiB")
			if reported != (over > 0) || over == 0 && size != maxValueBytes || over > 0 && size != 0 {
				t.Errorf("%s, %d over: got %d bytes and %q", jsonPath, over, size, result.Unresolved)
			}
		}
	}
}

func TestAFailedReadKeepsThePreviousValues(t *testing.T) {
	request, broken := newRequest(t), errors.New("the watch failed")
	request.Status.Outputs = map[string]map[string]string{"f": {"old": "1"}, "removed": {"old": "1"}}
	read := request.Read
	request.Read = func(ref object.Ref) (map[string]any, error) {
		content, _ := read(ref)
		return content, map[string]error{"worker": broken, "gone": object.ErrPending}[ref.Name]
	}
	result := compile(t, `- {name: p, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: h, jsonPath: "{.kind}"}]}`+"\n"+
		definition("fromAll: {apiVersion: apps/v1, kind: Deployment}", "{.kind}")+
		`- {name: q, `+service+`, fields: [{name: g, jsonPath: "{.kind}"}]}`).Extract(request)
	if jsonvalue.Text(result.Values) != `{"f":{"old":"1"},"g":{"web":"Service"}}` || !errors.Is(result.ReadErr, broken) {
		t.Errorf("got %+v", result)
	}
}

func TestAFaultStopsItsOwnOutputOnly(t *testing.T) {
	const all = "fromAll: {apiVersion: v1, kind: Service}"
	for faulty, want := range map[string]string{
		definition("from: {apiVersion: v1, kind: Secret, name: a}", "{.data}"): "a Secret may not be an output source",
		definition("fromAll: {apiVersion: v1, kind: Secret}", "{.data}"):       "a Secret may not be an output source",
		definition(service+", "+all, "{.a}"):                                   "exactly one of from and fromAll",
		definition(service, ".a"):                                              "must be one query wrapped in {...}",
		definition(service+`, forEach: "{.a}"`, "{.a}"):                        "forEach requires keyTemplate",
		definition(all+`, forEach: "{.a}", keyTemplate: a`, "{.a}"):            "forEach requires from",
		definition(service+`, keyTemplate: "{"`, "{.a}"):                       `keyTemplate "{"`,
		definition(`from: {apiVersion: v1, kind: Pod, name: "{"}`, "{.a}"):     `source "{"`,
		`- {name: o, ` + service + `, fields: [{name: g, jsonPath: "{.a}"}]}`:  `duplicate field name "g", already used by output "good"`,
	} {
		plan := compile(t, `- {name: good, `+service+`, fields: [{name: g, jsonPath: "{.kind}"}]}`+"\n"+faulty)
		faults, result := plan.Faults(), plan.Extract(newRequest(t))
		if len(faults) != 1 || faults[0].Index != 1 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %v, want %q", faulty, faults, want)
		} else if jsonvalue.Text(result.Values) != `{"g":{"web":"Service"}}` || !slices.Equal(result.Unresolved, []string{faults[0].Message}) {
			t.Errorf("%s: got %+v", faulty, result)
		}
	}
}
