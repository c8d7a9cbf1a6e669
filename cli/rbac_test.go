package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/internal/testing/charttest"
)

const rbacAPI = "rbac.authorization.k8s.io/v1"

// granted gives each resource of a printed role as RESOURCE[NAMES]=VERBS, where "render" and "read" stand for their verbs.
func granted(t *testing.T, printed string) string {
	t.Helper()
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(printed), &role); err != nil {
		t.Fatal(err)
	}
	short := strings.NewReplacer("get,list,watch,create,patch,delete", "render", "get,list,watch", "read")
	var grants []string
	for _, rule := range role.Rules {
		for _, resource := range rule.Resources {
			if len(rule.ResourceNames) > 0 {
				resource += fmt.Sprint(rule.ResourceNames)
			}
			grants = append(grants, resource+"="+short.Replace(strings.Join(rule.Verbs, ",")))
		}
	}
	slices.Sort(grants)
	return strings.Join(grants, " ")
}

func bindingDoc(kind, name string) string {
	return doc(rbacAPI, "RoleBinding", "name: b", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: "+kind+", name: "+name+" }")
}

func crdDoc(kind, plural string) string {
	return doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: "+plural+".example.com",
		"spec: {group: example.com, scope: Namespaced, names: {kind: "+kind+", plural: "+plural+"}, versions: [{name: v1, served: true, storage: true}]}")
}

func TestWhatARoleGrants(t *testing.T) {
	one := func(apiVersion, kind string) string { return doc(apiVersion, kind, "name: a", "") }
	plain := func(gotemplate string) string { return templateDoc("t", "", gotemplate) }
	taking := func(parameter, gotemplate string) string {
		return templateDoc("t", "parameters: [{name: p, "+parameter+"}]", gotemplate)
	}
	const nodeSource = "valueFrom: {objectFieldRef: {apiVersion: v1, kind: Node, name: a, jsonPath: .spec.podCIDR}}"
	asAccount := strings.Replace(instanceDoc("name: i", "t", "{name: p, defaultValue: x, "+nodeSource+"}"), "spec: {", "spec: {serviceAccountRef: {name: reader}, ", 1)
	const lookups = `{{ if .parameters.p }}{{ $a := lookup "v1" "Pod" "a" "" }}{{ $b := lookup "apps/v1" "Deployment" "a" "b" }}{{ end }}` +
		`{{ $c := lookup "v1" "Secret" "a" "b" }}{{ $d := lookup "policy/v1beta1" "PodSecurityPolicy" "" "" }}`
	const piped = `{{ printf "apiVersion: v1\nkind: %s\nmetadata: {name: a}" .parameters.p }}`
	const fromValue = "takes its kind from a value"
	for name, test := range map[string]struct{ input, want, warning string }{
		"no instance":         {input: plain(one("v1", "Endpoints") + one("networking.k8s.io/v1", "Ingress")), want: "endpoints=render ingresses=render"},
		"a required value":    {input: taking("required: true, enum: [Pod, Service]", piped), want: "pods=render services=render", warning: fromValue},
		"a branch":            {input: taking("value: a", `{{ if eq (sha1sum .parameters.p) "x" }}`+"\n"+one("batch/v1", "Job")+"{{ end }}"), want: "jobs=render"},
		"an instance's own":   {input: taking("value: Pod", piped) + instanceDoc("name: i", "t", "{name: p, value: Service}"), want: "pods=render services=render", warning: fromValue},
		"a rendered Template": {input: plain(templateDoc("inner", "", one("v1", "Pod"))), warning: "it renders a Template"},
		"no render at all":    {input: plain("{{ fail `no` }}\n" + one("v1", "Pod")), want: "pods=render", warning: "only the kinds that its text names"},
		"a failed instance":   {input: plain(one("v1", "Pod")) + instanceDoc("name: i", "t", "{name: q, value: a}"), want: "pods=render", warning: `parameter "q" is unknown`},
		"an instance that lacks a source": {
			input: templateDoc("t", "parameters: [{name: p, value: Pod}, {name: q}]", piped) +
				instanceDoc("name: i", "t", "{name: p, value: Service}, {name: q, valueFrom: {secretKeyRef: {name: absent, key: a}}}"),
			want: "pods=render services=render", warning: fromValue,
		},
		"below a pause": {
			input: templateDoc("t", "outputs: [{name: o, from: {apiVersion: v1, kind: Service, name: a}, fields: [{name: ip, jsonPath: '{.spec.clusterIP}'}]}]",
				one("v1", "Service")+"---\n{{ $ip := output `ip` `a` }}\n{{ print `{apiVersion: v1, kind: Pod, metadata: {name: a}}` }}"),
			want: "pods=render services=render", warning: fromValue,
		},
		"a list": {
			input: plain("apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Pod, metadata: {name: a}}]"), want: "pods=render", warning: fromValue,
		},
		"a generated value":   {input: taking("type: string, generate: {}", one("v1", "Pod")), want: "pods=render secrets=render"},
		"a child":             {input: plain(instanceDoc("name: c", "elsewhere", "{name: p, "+nodeSource+"}")), want: "nodes=read"},
		"a source":            {input: taking("", "#") + instanceDoc("name: i", "t", "{name: p, defaultValue: x, "+nodeSource+"}"), want: "nodes=read"},
		"a Template's source": {input: taking(nodeSource, "#"), want: "nodes=read"},
		"a shipped right":     {input: taking("valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, name: a, jsonPath: .data.a}}", "#")},
		"lookups":             {input: taking(`value: ""`, lookups), want: "deployments=get pods=list"},
		"an account's reads":  {input: taking(`value: ""`, lookups) + asAccount},
		"a literal role":      {input: plain(one(rbacAPI, "Role") + bindingDoc("Role", "a")), want: "rolebindings=render roles=render roles[a]=bind roles[a]=escalate"},
		"a role by an enum":   {input: taking("value: view, enum: [view, edit]", bindingDoc("ClusterRole", "{{ .parameters.p }}")), want: "clusterroles[edit view]=bind rolebindings=render"},
		"a locked role":       {input: taking("value: view, disableOverride: true", bindingDoc("ClusterRole", "{{ .parameters.p }}")), want: "clusterroles[view]=bind rolebindings=render"},
		"a role by any text": {
			input: taking("value: view", bindingDoc("ClusterRole", "{{ .parameters.p }}")), want: "clusterroles=bind rolebindings=render", warning: "bind is granted on every ClusterRole",
		},
		"a role for each instance": {
			input: plain(one(rbacAPI, "Role")+doc(rbacAPI, "Role", "name: {{ .instance.name }} ", "")) + instanceDoc("name: i", "t", ""),
			want:  "roles=render,escalate", warning: "escalate is granted on every Role",
		},
		"a CRD in the input": {input: plain(one("example.com/v1", "Mouse")) + crdDoc("Mouse", "mice"), want: "mice=render"},
		"a rendered CRD":     {input: plain(crdDoc("Mouse", "mice")), want: "customresourcedefinitions=render mice=list"},
		"no CRD":             {input: plain(one("example.com/v1", "Gateway")), want: "gateways=render", warning: "Gateway.example.com is taken to be gateways"},
		"a misspelt kind":    {input: plain(one("v1", "Servce")), want: "servces=render", warning: "check its spelling"},
		"a wildcard":         {input: taking("valueFrom: {objectFieldRef: {apiVersion: '*/v1', kind: Secret, name: a, jsonPath: .data}}", "#"), warning: "nothing is granted"},
		"a served kind":      {input: plain(one("example.com/v1", "Store")) + templateDoc("store", "api: {group: example.com, kind: Store}", one("v1", "Pod")), want: "pods=render"},
		"a policy's parameters": {
			input: plain(doc("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "name: a", "spec: {paramKind: {apiVersion: v1, kind: Node}}")),
			want:  "nodes=get validatingadmissionpolicies=render",
		},
		"a Pod's own claim": {
			input: plain(doc("apps/v1", "Deployment", "name: a", "spec: {template: {spec: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {} } }]} } }")),
			want:  "deployments=render pods=list replicasets=list",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := templet(test.input, "rbac -f -")
			if got.code != 0 || granted(t, got.stdout) != test.want || !strings.Contains(got.stderr, test.warning) || test.warning == "" && got.stderr != "" {
				t.Errorf("want %q and the warning %q:\n%s", test.want, cmp.Or(test.warning, "none"), got)
			}
		})
	}
}

func TestTheRoleForAChart(t *testing.T) {
	when := func(condition, apiVersion, kind string) string {
		return "{{ if " + condition + " }}\n" + doc(apiVersion, kind, "name: a", "") + "{{ end }}\n"
	}
	server := charttest.NewRepository(t, charttest.Auth{})
	server.Add(charttest.Pack(t, map[string]string{
		"Chart.yaml":     charttest.ChartYAML("app", "1.0.0"),
		"crds/mice.yaml": crdDoc("Mouse", "mice"),
		"templates/all.yaml": when("true", "example.com/v1", "Mouse") + bindingDoc("ClusterRole", "view") +
			doc("batch/v1", "Job", "name: a, annotations: {helm.sh/hook: pre-delete}", "") + when(".Release.IsUpgrade", "v1", "Pod") +
			when(`and .Values.public (eq .Values.size "large")`, "networking.k8s.io/v1", "Ingress") + when("gt (int .Values.replicas) 1", "policy/v1", "PodDisruptionBudget") +
			when(".Values.unexposed", "apps/v1", "DaemonSet") + when(`lookup "v1" "Node" "" "a"`, "v1", "Pod"),
	}))
	template := doc("templates.v2.stakater.com/v2alpha1", "Template", "name: chart", `spec: {parameters: [`+
		`{name: public, type: bool, value: false}, {name: size, required: true, enum: [small, large]}, {name: replicas, type: integer, value: 1}, `+
		`{name: locked, value: a, disableOverride: true}, {name: unset, type: string, pattern: a+}, {name: password, type: string, generate: {}}], `+
		`helm: {valuesTemplate: "{{ toYaml .parameters }}", chart: {repository: {url: `+server.URL+`, name: app, version: 1.0.0}}}}`)
	const want = "clusterroles[view]=bind customresourcedefinitions=read,create,patch ingresses=render jobs=render mice=render " +
		"nodes=get poddisruptionbudgets=render pods=render rolebindings=render secrets=render"
	if got := templet(template, "rbac -f -"); got.code != 0 || granted(t, got.stdout) != want || !strings.Contains(got.stderr, "are not granted: DaemonSet;") {
		t.Errorf("want %q:\n%s", want, got)
	}
	server.Fail()
	if got := templet(template, "rbac -f -"); got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, "503") {
		t.Errorf("want no role without the chart:\n%s", got)
	}
}

func TestARoleIsTheSameInAnyOrder(t *testing.T) {
	a, b := templateDoc("a", "", doc("v1", "Pod", "name: a", "")), templateDoc("b", "", doc("v1", "Service", "name: a", "")+doc("example.com/v1", "Box", "name: a", ""))
	const want = `# The resource boxes.example.com is a guess from the kind Box.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mine
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [example.com]
    resources: [boxes]
    verbs: [get, list, watch, create, patch, delete]
`
	if got := templet(b+a, "rbac -f - --name mine"); got.stdout != want {
		t.Error(got)
	}
	nameOf := func(input string) string {
		return strings.Split(templet(input, "rbac -f -").stdout, "name: ")[1][:len("templet-a-12345678")]
	}
	if nameOf(a+b) != nameOf(b+a) || nameOf(a+b) == nameOf(a) {
		t.Errorf("the names are %s, %s and %s", nameOf(a+b), nameOf(b+a), nameOf(a))
	}
}

func TestNoRoleFromAFaultyInput(t *testing.T) {
	noRole := []string{"kind: ClusterRole"}
	runScenarios(t, []scenario{
		{name: "no Template", stdin: doc("v1", "ConfigMap", "name: a", ""), command: "rbac -f -", code: 1, holds: []string{"holds no Template"}, lacks: noRole},
		{name: "a missing one", stdin: echo("1") + instanceDoc("name: i", "t", ""), command: "rbac -f -", code: 1, holds: []string{"default/t is not in the input"}, lacks: noRole},
		{name: "a broken one", stdin: templateDoc("t", "", "{{ if }}"), command: "rbac -f -", code: 1, holds: []string{"missing value for if"}, lacks: noRole},
		{name: "a bad name", stdin: echo("1"), command: "rbac -f - --name a/b", code: 1, holds: []string{`--name "a/b"`}, lacks: noRole},
	})
}
