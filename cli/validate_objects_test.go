package cli

import (
	"testing"
)

const validate = "validate -f -"

func rendering(spec, text string) string {
	return templateDoc("t", spec, text) + instanceDoc("name: one", "t", "")
}

func workload(metadata, container, spec string) string {
	return doc("apps/v1", "Deployment", metadata, "spec: {selector: {matchLabels: {app: web} }, "+
		"template: {metadata: {labels: {app: web} }, spec: {containers: [{"+container+"}]} }, "+spec+"}")
}

func TestValidateFailsNamesRequiredFieldsAndKinds(t *testing.T) {
	misspelt, digitFirst := doc("v1", "Servce", "name: s", ""), doc("v1", "Service", "name: 1st", "spec: {clusterIP: None}")
	withImage := workload("name: web", `name: main, image: "{{ .parameters.image }}"`, "")
	fails := func(name, stdin string, holds ...string) scenario {
		return scenario{name: name, command: validate, stdin: stdin, code: 1, holds: holds}
	}
	runScenarios(t, []scenario{
		fails("a bad name", rendering("", workload("name: My_Web", "name: main, image: web", "")), `metadata.name: Invalid value: "My_Web"`),
		fails("a bad namespace", rendering("", doc("v1", "ConfigMap", "name: c, namespace: a.b", "")), "metadata.namespace"),
		fails("a bad label", rendering("", doc("v1", "ConfigMap", "name: c, labels: {a: b c}", "")), "metadata.labels"),
		fails("a bad key", rendering("", doc("v1", "ConfigMap", "name: c", "data: {a/b: c}")), `data: Invalid value: "a/b"`),
		fails("a bad container", rendering("", workload("name: web", "name: Main, image: web", "")), "containers[0].name"),
		fails("a digit first", rendering("", digitFirst), "--kube-version"),
		{name: "a digit first, where that is allowed", command: validate + " --kube-version 1.36", stdin: rendering("", digitFirst)},
		{name: "a role may have colons", command: validate, stdin: rendering("", doc("rbac.authorization.k8s.io/v1", "Role", `name: "a:B"`, ""))},
		fails("no image", rendering("", workload("name: web", "name: main", "")), "spec.template.spec.containers[0].image: Required value"),
		fails("no spec", rendering("", doc("apps/v1", "Deployment", "name: web", "")), "spec.selector: Required value", "containers: Required value"),
		fails("a misspelt kind", rendering("", misspelt), "v1 Servce is unknown"),
		fails("a kind of another group", rendering("", doc("v1", "Deployment", "name: d", "")), "v1 Deployment is unknown"),
		fails("a misspelt group", rendering("", doc("app/v1", "Deployment", "name: d", "")), "app/v1 Deployment is unknown"),
		fails("a version that never was", rendering("", doc("apps/v2", "Deployment", "name: d", "")), "apps/v2 Deployment is unknown"),
		fails("a misspelt kind in the input", misspelt+rendering("", doc("v1", "ConfigMap", "name: c", "")), "<stdin>:2:", "v1 Servce is unknown"),
		fails("a misspelt kind in a source", echo(".parameters.p")+echoFrom("objectFieldRef: {apiVersion: v1, kind: Servce, name: s, jsonPath: .spec}"), "v1 Servce is unknown"),
		fails("a misspelt kind in an output", templateDoc("t", `outputs: [{name: o, fromAll: {apiVersion: v1, kind: Servce}, fields: [{name: f, jsonPath: "{.a}"}]}]`, "#"), "v1 Servce is unknown"),
		fails("a bad name of a custom kind", rendering("", doc("example.com/v1", "Pie", "name: My_Pie", "")), "metadata.name"),
		{name: "a kind without a CRD has its own names", command: validate + " --api-versions example.com/v1/Pie", stdin: rendering("", doc("example.com/v1", "Pie", "name: My_Pie", ""))},
		{name: "a kind that the cluster has", command: validate + " --api-versions v1/Servce", stdin: rendering("", misspelt), holds: []string{"warning"}},
		fails("a Template alone, with a misspelt kind", templateDoc("t", `parameters: [{name: p, value: ""}]`, misspelt), "v1 Servce is unknown"),
		fails("a Template alone, with a bad name", templateDoc("t", "parameters: [{name: p, value: x}]", doc("v1", "ConfigMap", "name: C", "")), "metadata.name"),
		{name: "a default that is left blank", command: validate, stdin: templateDoc("t", `parameters: [{name: image, value: ""}]`, withImage), holds: []string{"warning"}},
		fails("an instance that keeps it", rendering(`parameters: [{name: image, value: ""}]`, withImage), "image: Required value"),
		{
			name: "a default that no instance keeps", command: validate, holds: []string{"warning"},
			stdin: templateDoc("t", "parameters: [{name: p, value: SET_ME}]", doc("v1", "ConfigMap", "name: {{ .parameters.p }} ", "")) + instanceDoc("name: one", "t", "{name: p, value: c}"),
		},
		{
			name: "a value from a Secret is not quoted", command: validate, code: 1, holds: []string{"metadata.labels"}, lacks: []string{"b c"},
			stdin: templateDoc("echo", "parameters: [{name: p}]", doc("v1", "ConfigMap", "name: c, labels: {l: {{ substr 1 4 .parameters.p }} }", "")) +
				doc("v1", "Secret", "name: s", "stringData: {k: ab cdefghij}") + echoFrom("secretKeyRef: {name: s, key: k}"),
		},
		{name: "render still prints them", command: fromStdin, stdin: rendering("", misspelt+digitFirst), holds: []string{"Servce", "1st"}},
	})
}

func TestValidateExcusesOnlyWhatABlankCauses(t *testing.T) {
	deployment := func(metadata, body string) string { return doc("apps/v1", "Deployment", metadata, body) }
	const p, sound = "{{ .parameters.p }}", "name: main, image: web"
	var scenarios []scenario
	for _, c := range []struct {
		name, definition, object string
		code                     int
	}{
		{"a bad name beside an empty string", `value: ""`, workload("name: My_App", sound, ""), 1},
		{"a bad name beside a zero", "value: 0", workload("name: My_App", sound, "replicas: "+p), 1},
		{"a bad name beside a blank that takes a number", `value: ""`, workload("name: My_App", sound, "replicas: "+p+" "), 1},
		{"a bad name that no value mends", `value: ""`, workload("name: My_App"+p+" ", sound, ""), 1},
		{"a bad name beside a label", "value: a", workload("name: My_App, labels: {{ toJson .instance.labels }} ", sound, ""), 1},
		{"no spec beside an empty map", "value: {}", deployment("name: web, labels: {{ toJson .parameters.p }} ", ""), 1},
		{"no selector beside a zero", "value: 0", deployment("name: web", "spec: {replicas: "+p+" }"), 1},
		{"a locked blank", `value: "", disableOverride: true`, workload("name: web", `name: main, image: "`+p+`"`, ""), 1},
		{"a name that a value completes", `value: "", pattern: "[a-c]*"`, workload("name: web-"+p+" ", sound, ""), 0},
		{"a port of zero", "value: 0", workload("name: web", sound+", ports: [{containerPort: "+p+" }]", ""), 0},
		{"a spec from a map", "value: {}", deployment("name: web", "spec: {{ toJson .parameters.p }}"), 0},
		{"ports from a list", "value: []", doc("v1", "Service", "name: s", "spec: {ports: {{ toJson .parameters.p }} }"), 0},
		{"an image from a map", `value: {image: ""}`, workload("name: web", `name: main, image: "{{ .parameters.p.image }}"`, ""), 0},
		{"an image from a label", "value: a", workload("name: web", `name: main, image: "{{ index .instance.labels "a.io/image" }}"`, ""), 0},
	} {
		scenarios = append(scenarios, scenario{
			name: c.name, command: validate, code: c.code, holds: []string{"the server would refuse"},
			stdin: templateDoc("t", "parameters: [{name: p, "+c.definition+"}]", c.object),
		})
	}
	runScenarios(t, scenarios)
}

func TestValidateChecksRenderedObjects(t *testing.T) {
	deployment := func(spec string) string { return workload("name: web", "name: main, image: web", spec) }
	crd := doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: pies.example.com", "spec: {group: example.com, scope: Cluster, "+
		"names: {kind: Pie, plural: pies}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "+
		"{type: object, properties: {spec: {type: object, properties: {slices: {type: integer, maximum: 8} } } } } } }]}")
	pie := func(version, spec string) string {
		return doc("example.com/"+version, "Pie", "name: p", "spec: {"+spec+"}")
	}
	runScenarios(t, []scenario{
		{name: "a sound object", command: validate, stdin: rendering("", deployment("replicas: 2")), lacks: []string{"warning", "not checked"}},
		{name: "an unknown field", command: validate, stdin: rendering("", deployment("replicass: 2")), code: 1, holds: []string{`unknown field "spec.replicass"`}},
		{name: "a wrong type", command: validate, stdin: rendering("", deployment(`replicas: "2"`)), code: 1, holds: []string{"spec.replicas must be an integer"}},
		{name: "a number out of range", command: validate, stdin: rendering("", deployment("replicas: 99999999999")), code: 1, holds: []string{"fits in 32 bits"}},
		{
			name: "no way to render it", command: validate, stdin: templateDoc("t", "parameters: [{name: p, required: true, enum: [a], pattern: b}]", deployment("replicass: 2")),
			holds: []string{"not checked: what Template default/t renders", "add an instance"}, lacks: []string{"warning"},
		},
		{name: "a child", command: validate, stdin: rendering("", instanceDoc("name: child", "none", "")), holds: []string{"not checked", "--recursive"}},
		{name: "render still prints it", command: "render -f -", stdin: rendering("", deployment("replicass: 2")), holds: []string{"replicass: 2"}},
		{
			name: "the defaults alone", command: validate, stdin: templateDoc("t", "", deployment("replicass: 2")),
			code: 1, holds: []string{`unknown field "spec.replicass"`},
		},
		{name: "a removed version", command: validate, stdin: rendering("", doc("batch/v1beta1", "CronJob", "name: c", "")), holds: []string{"serving it in 1.25"}},
		{name: "a kind without its CRD", command: validate, stdin: rendering("", pie("v1", "")), holds: []string{"warning", "add its CRD"}},
		{name: "a sound custom resource", command: validate, stdin: crd + rendering("", pie("v1", "slices: 8")), lacks: []string{"warning"}},
		{name: "a CRD in the input", command: validate, stdin: crd + rendering("", pie("v1", "slices: 9")), code: 1, holds: []string{"spec.slices"}},
		{name: "a CRD in the render", command: validate, stdin: rendering("", crd+pie("v1", "slice: 1")), code: 1, holds: []string{`unknown field "spec.slice"`}},
		{
			name: "a value from a Secret is not quoted", command: validate, code: 1, holds: []string{"spec.slices"}, lacks: []string{"987"},
			stdin: crd + templateDoc("echo", "parameters: [{name: p}]", pie("v1", "slices: {{ substr 2 5 .parameters.p }} ")) +
				doc("v1", "Secret", "name: s", "stringData: {k: ab987cdefgh}") + echoFrom("secretKeyRef: {name: s, key: k}"),
		},
		{name: "a version that is not served", command: validate, stdin: crd + rendering("", pie("v2", "")), code: 1, holds: []string{"use example.com/v1"}},
	})
}

func TestValidateWarnsOfRisks(t *testing.T) {
	const revert, list = "sync: {mode: revert}", ", parameters: [{name: teams, type: array}]"
	secret := func(value string) string {
		return doc("v1", "Secret", "name: s", "stringData: {p: {{ "+value+" | quote }} }")
	}
	namespaces := "{{ range .parameters.teams }}\n" + doc("v1", "Namespace", "name: {{ . }} ", "") + "{{ end }}"
	runScenarios(t, []scenario{
		{name: "a random password lasts", command: validate, stdin: rendering(revert, secret("randAlpha 20")), lacks: []string{"warning"}},
		{name: "an empty list", command: validate, stdin: rendering(revert+list, namespaces), holds: []string{"renders nothing"}, lacks: []string{"pruneLimit"}},
	})
}

func TestValidateLeavesRuntimeValuesToTheCluster(t *testing.T) {
	from := func(source string) string { return echo(".parameters.p") + echoFrom("objectFieldRef: {"+source+"}") }
	database := templateDoc("db", "", doc("v1", "Service", "name: db", "spec: {ports: [{port: 1}]}")) + instanceDoc("name: db", "db", "")
	const instance = "apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance, name: db, jsonPath: "
	reading := func(expression string) string {
		return rendering("", `{{ $db := lookup "v1" "Service" .instance.namespace "db" }}`+"\n"+doc("v1", "ConfigMap", "name: c", "data: {p: {{ "+expression+" }} }"))
	}
	runScenarios(t, []scenario{
		{name: "an object that is looked up", command: validate, stdin: reading("$db.spec.clusterIP"), holds: []string{"warning", "running cluster"}},
		{name: "render needs it", command: "render -f -", stdin: reading("$db.spec.clusterIP"), code: 1, holds: []string{"running cluster"}},
		{name: "a misspelt parameter beside a lookup", command: validate, stdin: reading(".parameters.none"), code: 1, holds: []string{"no entry for key"}},
		{name: "an output", command: validate, stdin: database + from(instance+".status.outputs.ip.db"), holds: []string{"warning", "running cluster"}},
		{
			name: "an assigned field", command: validate + " --recursive", holds: []string{"warning", "running cluster"},
			stdin: database + from("apiVersion: v1, kind: Service, name: db, jsonPath: .spec.clusterIP"),
		},
		{
			name: "a token", command: validate, holds: []string{"warning", "running cluster"},
			stdin: doc("v1", "Secret", "name: s", "type: kubernetes.io/service-account-token") + echo(".parameters.p") + echoFrom("secretKeyRef: {name: s, key: token}"),
		},
		{name: "a misspelt path", command: validate, stdin: database + from(instance+".spec.templateReff"), code: 1, holds: []string{"matches nothing"}},
	})
}

func TestADryRunNeedsNoKeyThatAnInstanceCanGive(t *testing.T) {
	reading := func(rules, expression string) string {
		return templateDoc("t", "parameters: [{name: db, type: object, value: {a: {}}"+rules+"}]", doc("v1", "ConfigMap", "name: c", "data: {p: "+expression+" }"))
	}
	const schema = ", schema: {properties: {a: {type: object, properties: {host: {type: string}}}}}"
	missing := []string{"no entry for key"}
	runScenarios(t, []scenario{
		{name: "a key", command: validate, stdin: reading("", "{{ .parameters.db.host }}"), holds: []string{"valid"}},
		{name: "a deeper key", command: validate, stdin: reading("", "{{ .parameters.db.a.host }}"), holds: []string{"valid"}},
		{name: "under with", command: validate, stdin: reading("", "{{ with .parameters.db }}{{ .host }}{{ end }}"), holds: []string{"valid"}},
		{name: "through a function", command: validate, stdin: reading("", `{{ index .parameters.db "host" | upper }}`), holds: []string{"valid"}},
		{name: "as an integer", command: validate, stdin: reading("", `{{ index .parameters.db "size" | until }}`), holds: []string{"valid"}},
		{name: "through required", command: validate, stdin: reading("", `{{ required "a host" (get .parameters.db "host") }}`), holds: []string{"valid"}},
		{name: "below index", command: validate, stdin: reading("", `{{ (index .parameters "db").host }}`), holds: []string{"valid"}},
		{name: "a locked parameter", command: validate, stdin: reading(", disableOverride: true", "{{ .parameters.db.host }}"), code: 1, holds: missing},
		{name: "a key of the schema", command: validate, stdin: reading(schema, "{{ .parameters.db.a.host }}"), holds: []string{"valid"}},
		{name: "a key that the schema lacks", command: validate, stdin: reading(schema, "{{ .parameters.db.a.hots }}"), code: 1, holds: missing},
		{name: "an undeclared parameter", command: validate, stdin: reading("", "{{ .parameters.bd.host }}"), code: 1, holds: missing},
		{name: "a misspelt root", command: validate, stdin: reading("", "{{ .parameterz.db }}"), code: 1, holds: missing},
	})
}
