package e2e

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const appParameters = `parameters: [
  {name: name, type: string, required: true, exposeInStatus: true},
  {name: replicas, type: number, value: "2"},
  {name: tlsEnabled, type: bool, value: "true"},
  {name: dbPassword, type: string, required: true, disableOverride: false},
  {name: imageRegistry, type: string, value: registry.example.com/team, disableOverride: true}]`

// dump renders every parameter as JSON into the ConfigMap named after the instance.
func dump() string { return configMap("{{ .instance.name }}", "all: {{ toJson .parameters | quote }}") }

func TestParametersAreValidated(t *testing.T) {
	s := parallel(t)
	s.template("app", appParameters, dump())
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: db-credentials}, stringData: {password: %s}}", canary)
	const valid = "{name: name, value: my-app}, {name: dbPassword, valueFrom: {secretKeyRef: {name: db-credentials, key: password}}}"
	for name, c := range map[string]struct{ parameters, reason, message string }{
		"number": {valid + `, {name: replicas, value: two}`, "InvalidParameter", `parameter "replicas" type mismatch: expected number, got "two"`},
		"bool":   {valid + `, {name: tlsEnabled, value: "yes"}`, "InvalidParameter", `parameter "tlsEnabled" type mismatch: expected bool, got "yes"`},
		"locked": {valid + `, {name: imageRegistry, value: mine}`, "OverrideNotAllowed", `parameter "imageRegistry" cannot be overridden by this instance`},
		"unknown": {valid + `, {name: colour, value: red}`, "InvalidParameter",
			`parameter "colour" is unknown: the Template does not declare it (it has name, replicas, tlsEnabled, dbPassword, imageRegistry)`},
		"missing": {"", "InvalidParameter",
			`parameter "name" is required, and the instance does not set it; parameter "dbPassword" is required, and the instance does not set it`},
		"unquoted": {"{name: name, value: 1.10}, {name: dbPassword, value: x}", "InvalidParameter",
			`parameter "name" has the unquoted value 1.1, which YAML may have altered: quote it`},
		"source": {"{name: name, value: a}, {name: dbPassword, valueFrom: {secretKeyRef: {name: none, key: k}}}", "ParameterResolutionFailed",
			`parameter "dbPassword" cannot be resolved: Secret $NS/none not found`},
		"composite": {"{name: dbPassword, value: x}, {name: name, valueFrom: {objectFieldRef: {apiVersion: v1, kind: Namespace, name: $NS, jsonPath: .spec.finalizers}}}",
			"InvalidParameter", `parameter "name" type mismatch: expected string, got a list`},
	} {
		s.instance(name, "app", "parameters: ["+c.parameters+"]")
		same(s, s.expand(c.message), s.failed(name, "ParametersValid", c.reason))
		s.absent("ConfigMap " + name)
	}

	s.instance("number", "app", "parameters: ["+valid+`, {name: replicas, value: "-2.5e10"}, {name: tlsEnabled, value: "0"}]`)
	s.ready("number")
	s.expect("number", "ParametersValid=True/AllParametersResolved")
	s.field("ConfigMap number", ".data.all",
		`{"dbPassword":"`+canary+`","imageRegistry":"registry.example.com/team","name":"my-app","replicas":"-2.5e10","tlsEnabled":"0"}`)
	s.field("TemplateInstance number", ".status.resolvedParameters", `[{"name":"name","value":"my-app"},{"name":"replicas"},{"name":"tlsEnabled"},`+
		`{"name":"dbPassword","valueFrom":{"secretKeyRef":{"key":"password","name":"db-credentials"}}},{"name":"imageRegistry"}]`)
}

func TestNativeValuesKeepTheirTypesAndDigits(t *testing.T) {
	s := parallel(t)
	s.template("t", `parameters: [{name: flag, type: bool, value: true}, {name: big, type: number, value: 1}, {name: list, type: array},
		{name: map, type: object}, {name: empty, value: x}, {name: tier, enum: [gold, silver], value: gold}],
		outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, fields: [{name: big, jsonPath: "{.spec.big}"}, {name: map, jsonPath: "{.spec.map}"}]}]`,
		dump()+widget("w", "big: {{ .parameters.big }}, map: {{ toJson .parameters.map }}, shown: {{ if .parameters.flag }}1{{ else }}0{{ end }}"))
	s.instance("i", "t", `parameters: [{name: flag, value: "false"}, {name: big, value: 9007199254740993}, {name: list, value: "[1000000]"},
		{name: map, value: {a: 1000000, b: 9007199254740993}}, {name: empty, value: ""}]`)
	s.field("ConfigMap i", ".data.all", `{"big":9007199254740993,"empty":"","flag":false,"list":[1000000],"map":{"a":1000000,"b":9007199254740993},"tier":"gold"}`)
	s.field("Widget w", ".spec.shown", "0")
	s.outputs("i", `{big: {w: "9007199254740993"}, map: {w: '{"a":1000000,"b":9007199254740993}'}}`)

	s.instance("bad", "t", `parameters: [{name: tier, value: tin}, {name: big, value: NaN}]`)
	s.failed("bad", "ParametersValid", "InvalidParameter", `"tier" must be one of`, `"big" type mismatch`)
}

func TestSourcesAreWatched(t *testing.T) {
	s := parallel(t)
	s.template("t", revert+", parameters: [{name: secret}, {name: map}, {name: field}, {name: names}]", dump())
	s.instance("i", "t", `parameters: [
		{name: secret, valueFrom: {secretKeyRef: {name: source, key: k}}},
		{name: map, valueFrom: {configMapKeyRef: {name: source, key: k}}, defaultValue: fallback},
		{name: field, valueFrom: {objectFieldRef: {apiVersion: e2e.example.com/v1, kind: Widget, name: b, jsonPath: .status.ip}}, defaultValue: none},
		{name: names, valueFrom: {objectFieldRef: {apiVersion: e2e.example.com/v1, kind: Widget, namespace: $NS, jsonPath: ".items[*].metadata.name"}}}]`)
	s.failed("i", "ParametersValid", "ParameterResolutionFailed", `"secret"`, `"names"`)

	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {k: one}}\n" + widget("b", ""))
	s.field("ConfigMap i", ".data.all", `{"field":"none","map":"fallback","names":["b"],"secret":"one"}`)
	s.field("TemplateInstance i", ".status.resolvedParameters[*].fallbackReason", "SourceNotFound ResolutionFailed")
	s.field("TemplateInstance i", ".status.resolvedParameters[*].usedDefault", "true true")
	s.expect("i", "ParameterWatchesActive=True/WatchesActive")

	s.apply(configMap("source", `k: ""`) + widget("a", ""))
	s.patch("Secret source", "{stringData: {k: two}}")
	s.setStatus("Widget b", "{ip: 10.0.0.1}")
	s.field("ConfigMap i", ".data.all", `{"field":"10.0.0.1","map":"","names":["a","b"],"secret":"two"}`)
	s.field("TemplateInstance i", ".status.resolvedParameters[*].usedDefault", "")
}

func TestNamespaceSelectorFollowsLabels(t *testing.T) {
	s := parallel(t)
	const instance = cluster.TrustedNamespace + "/$NS"
	s.template("t", revert+","+anywhere+", parameters: [{name: found}]",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: out, namespace: $NS}, data: {found: {{ toJson .parameters.found | quote }} } }")
	s.instance(instance, "t", `parameters: [{name: found, valueFrom: {objectFieldRef: {apiVersion: e2e.example.com/v1, kind: Widget,
		namespaceSelector: {matchLabels: {group: $NS}}, jsonPath: ".items[*].metadata.namespace"}}}]`)
	s.failed(instance, "ParametersValid", "NamespaceSelectorMatchedZero")

	for _, name := range []string{"$NS-b", "$NS-a"} {
		s.apply("{apiVersion: e2e.example.com/v1, kind: Widget, metadata: {name: w, namespace: %s}}", s.namespace(name, "{group: $NS}"))
	}
	s.field("ConfigMap out", ".data.found", `["$NS-a","$NS-b"]`)
	s.field("TemplateInstance "+instance, ".status.matchedNamespaces", `["$NS-a","$NS-b"]`)
	s.patch("Namespace $NS-a", "{metadata: {labels: {group: null}}}")
	s.field("ConfigMap out", ".data.found", `["$NS-b"]`)
}

func TestTemplatesAreValidated(t *testing.T) {
	s := parallel(t)
	const output = `{name: %s, fromAll: {apiVersion: v1, kind: ConfigMap}, fields: [{name: f, jsonPath: "%s"}]}`
	for name, c := range map[string]struct{ spec, text, condition, message, phase string }{
		"good":      {`parameters: [{name: a, value: x}]`, dump(), "DryRunRendered=True/RenderSucceeded", "", api.PhaseValid},
		"no-values": {`parameters: [{name: a}]`, "{{ fail .parameters.a }}", "DryRunRendered=False/DryRunSkipped", "", api.PhaseValid},
		"labels":    {"", configMap("{{ .instance.labels.team }}", ""), "DryRunRendered=False/DryRunSkipped", "labels", api.PhaseValid},
		"syntax":    {"", "a\n{{ if }}", "Valid=False/ValidationFailed", "gotemplate:2", api.PhaseInvalid},
		"env":       {"", `{{ env "HOME" }}`, "Valid=False/ValidationFailed", `"env" not defined`, api.PhaseInvalid},
		"render":    {"", "{{ .parameters.nope }}", "DryRunRendered=False/RenderFailed", "nope", api.PhaseInvalid},
		"default": {`parameters: [{name: replicas, type: number, value: two}]`, dump(), "ParametersValid=False/InvalidParameter",
			`parameter "replicas" type mismatch: expected number, got "two"`, api.PhaseInvalid},
		"path": {"outputs: [" + s.expand(output, "a", "{.a[}") + "]", dump(), "Valid=False/ValidationFailed", "{.a[}", api.PhaseInvalid},
		"fields": {"outputs: [" + s.expand(output, "a", "{.a}") + "," + s.expand(output, "b", "{.b}") + "]", dump(),
			"Valid=False/ValidationFailed", `duplicate field name "f"`, api.PhaseInvalid},
	} {
		s.template(name, c.spec, c.text)
		s.expectCondition("Template "+name, c.condition, c.message)
		s.field("Template "+name, ".status.phase", c.phase)
	}
	// An instance that overrides the bad default never meets the fault.
	s.instance("overrides", "default", `parameters: [{name: replicas, value: "3"}]`)
	s.ready("overrides")
	s.instance("inherits", "default", "")
	s.failed("inherits", "ParametersValid", "InvalidParameter", `expected number, got "two"`)
}

func TestTemplateAndNamespaceAreFollowed(t *testing.T) {
	s := parallel(t)
	other := s.namespace("$NS-other", "{}") + "/i"
	s.instance(other, "t", "")
	s.failed(other, "TemplateResolved", "TemplateNotFound", "$NS/t")
	s.template("t", "", dump())
	s.failed(other, "TargetNamespaceAllowed", "NamespaceNotPermitted", "own namespace only")

	s.template("t", "targetNamespaces: {selector: {matchLabels: {tier: gold}}}", dump())
	s.failed(other, "TargetNamespaceAllowed", "NamespaceNotPermitted", "neither allows nor selects")
	s.patch("Namespace $NS-other", "{metadata: {labels: {tier: gold}}}")
	same(s, api.ResolvedTemplate{Name: "t", Namespace: s.ns, Generation: 2}, *s.ready(other).ResolvedTemplateRef)

	kept := s.unchanged("ConfigMap " + other)
	s.patch("Namespace $NS-other", "{metadata: {labels: {tier: null}}}")
	s.failed(other, "TargetNamespaceAllowed", "NamespaceNotPermitted")
	s.must(kept())
}

func TestColumnsShortNamesAndFieldDocs(t *testing.T) {
	s := parallel(t)
	s.template("t", "", dump())
	s.instance("i", "t", "")
	s.ready("i")
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
	for _, c := range [][]string{
		{"NAME PHASE REASON HEALTHY TEMPLATE AGE i Ready Reconciled True t", "get", "tpli"},
		{"t Valid ValidationSucceeded off", "get", "tpl"},
		{"templateinstance.templates.v2.stakater.com/i template.templates.v2.stakater.com/t", "get", "templet", "-o", "name"},
		{"Stop applying and repairing", "explain", "tpli.spec.suspend"},
	} {
		var out string
		// The category also has the kinds of other tests, which may go at this moment.
		s.eventually(func() (err error) {
			out, err = suite.admin.Kubectl(append(c[1:], "--namespace", s.ns, "--cache-dir", s.TempDir())...)
			return err
		})
		if !strings.Contains(strings.Join(strings.Fields(out), " "), c[0]) {
			t.Errorf("kubectl %v printed %q, want %q", c[1:], out, c[0])
		}
	}
}
