package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
)

func TestABoolWrittenAsAStringIsTestedByItsValue(t *testing.T) {
	s := parallel(t)
	s.installWith(revert+`, parameters: [{name: tls, type: bool, value: "true"}]`,
		configMap("c", `scheme: {{ if .parameters.tls }}https{{ else }}http{{ end }}, compared: "{{ eq .parameters.tls "true" }}"`))
	s.field("ConfigMap c", ".data", `{"compared":"true","scheme":"https"}`)
	s.instance("i", "t", `parameters: [{name: tls, value: "false"}]`)
	s.field("ConfigMap c", ".data", `{"compared":"false","scheme":"http"}`)
}

func TestYAMLDoesNotAlterAString(t *testing.T) {
	s := parallel(t)
	s.installWith(revert+`, parameters: [{name: p, type: string, value: "16.10"}]`, configMap("c", "tag: {{ .parameters.p }} "))
	s.field("ConfigMap c", ".data.tag", "16.10")
	s.instance("i", "t", `parameters: [{name: p, valueFrom: {secretKeyRef: {name: source, key: k}}}]`)
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {k: '*a, b: "c\d" #'}}`)
	s.field("ConfigMap c", ".data", `{"tag":"*a, b: \"c\\d\" #"}`)

	s.template("unquoted", "parameters: [{name: p, type: string, value: 16.10}]", dump())
	s.expectCondition("Template unquoted", "Valid=False/ValidationFailed", "16.1", "quote it")
}

func TestTypesReachAChart(t *testing.T) {
	s := parallel(t)
	server := s.chartRepository()
	server.Add(charttest.Pack(t, map[string]string{
		"Chart.yaml":       charttest.ChartYAML("db", "1.0.0"),
		"templates/c.yaml": configMap("c", `image: "postgres:{{ .Values.tag }}", scheme: {{ if .Values.tls }}https{{ else }}http{{ end }} `),
	}))
	s.removeAfterwards(theTemplate)
	s.apply(`{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {parameters: [{name: p, type: string}, {name: tls, type: bool, value: "true"}],
		helm: {chart: {repository: {url: %q, name: db, version: 1.0.0}}, valuesTemplate: "tag: {{ .parameters.p }}\ntls: {{ toYaml .parameters.tls }}"}}}`,
		api.GroupVersion, server.URL)
	s.instance("i", "t", `parameters: [{name: p, value: "16.10"}, {name: tls, value: "false"}]`)
	s.field("ConfigMap c", ".data", `{"image":"postgres:16.10","scheme":"http"}`)
}

func TestAListQueryWithOneMatchGivesOneTurn(t *testing.T) {
	s := parallel(t)
	s.apply(widget("source", "ports: [{port: 80}]"))
	s.template("t", revert+", parameters: [{name: ports}]",
		configMap("c", `turns: "{{ range .parameters.ports }}({{ . }}){{ end }}", printed: {{ quote .parameters.ports }} `))
	s.instance("i", "t", `parameters: [{name: ports, valueFrom: {objectFieldRef: {apiVersion: e2e.example.com/v1, kind: Widget, name: source,
		jsonPath: ".spec.ports[*].port"}}}]`)
	s.field("ConfigMap c", ".data", `{"printed":"80","turns":"(80)"}`)
	s.patch("Widget source", "{spec: {ports: [{port: 80}, {port: 443}]}}")
	s.field("ConfigMap c", ".data.turns", "(80)(443)")
}

func TestASchemaRuleWithOldSelfIsRefused(t *testing.T) {
	s := parallel(t)
	s.begin(`parameters: [{name: p, type: object, schema: {properties: {size: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}]`, dump())
	s.expectCondition(theTemplate, "Valid=False/ValidationFailed", "oldSelf", "remove the rule")
	s.failed("i", "ParametersValid", "InvalidParameter", "oldSelf")
	s.absent("ConfigMap i")
}

func TestADefaultValueNeverReplacesASecretThatWasRead(t *testing.T) {
	s := exclusive(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {%s}}"
	s.template("t", revert+", parameters: [{name: password}, {name: note}]", dump())
	withNote := func(note string) {
		s.instance("i", "t", "parameters: [{name: note, value: "+note+"}, {name: password, valueFrom: {secretKeyRef: {name: db, key: password}}, defaultValue: changeme}]")
	}
	withNote("first")
	s.field("ConfigMap i", ".data.all", `{"note":"first","password":"changeme"}`)
	s.apply(secret, "password: real")
	s.settlesAt("ConfigMap i", fieldValues{".data.all": `{"note":"first","password":"real"}`})

	kept := s.unchanged("ConfigMap i")
	s.delete("Secret db")
	s.failed("i", "ParametersValid", "ParameterResolutionFailed", "not found", "restore the Secret")
	s.stop(true)
	withNote("second")
	s.apply(secret, "other: x")
	s.start()
	s.failed("i", "ParametersValid", "ParameterResolutionFailed", `no key "password"`, "restore the Secret")
	s.consistently(kept)

	s.apply(secret, "password: again")
	s.field("ConfigMap i", ".data.all", `{"note":"second","password":"again"}`)
}
