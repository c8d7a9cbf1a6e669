package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

// beside is the member of a Template's spec that gives its chart a gotemplate.
func beside(text string) string { return fmt.Sprintf("gotemplate: %q, ", text) }

// patching is the member of helm that has one patch.
func patching(target, patch string) string {
	return fmt.Sprintf("patches: [{target: {%s}, patch: %q}], ", target, patch)
}

func TestAChartWithMore(t *testing.T) {
	stories(t, map[string]func(scenario){
		"joins a gotemplate, and leaves it" + inBothForms:     chartJoinsAndLeaves,
		"gives the gotemplate a live value" + inBothForms:     chartGivesALiveValue,
		"has its objects and its hooks patched" + inBothForms: chartIsPatched,
		"shows no Secret through a patch":                     patchShowsNoSecret,
	})
}

func chartJoinsAndLeaves(s scenario) {
	ran, own := s.jobRuns(), randomSecret("own")
	alone := revert + ", parameters: [{name: v, value: one}]"
	s.installWith(alone, own)
	password, stays := s.steady("Secret own", ".data.password"), s.surviving("Secret own")
	chart := testChart{text: needsItsSecret() + asHook("pre-install", namedJob("install", "")) + asHook("pre-upgrade", namedJob("upgrade", "")), spec: beside(own)}
	s.publish(chart)
	s.inProgress("the pre-install hook Job $NS/install")
	s.endJobNamed("install", "Complete")
	s.settlesAt("ConfigMap app", fieldValues{".data.release": "1 true false"})
	chartsPassword := s.steady("Secret db", ".data.password")

	chart.spec = beside(own + configMap("app", ""))
	s.publish(chart)
	s.failed("i", "Rendered", "TemplateExecutionFailed", "duplicate object: ConfigMap $NS/app is already in app/templates/objects.yaml")

	chart.spec = beside(own + serviceWith("extra", "ports: [{port: 80}], sort: unknown"))
	s.publish(chart)
	s.runHook("pre-upgrade", "upgrade", "Complete")
	s.failed("i", "Applied", "ApplyFailed", "sort")

	s.edit(alone, own+randomSecret("db"))
	s.gone("ConfigMap app")
	s.ready("i")
	ran("install upgrade")
	s.must(allOf([]func() error{password, chartsPassword, stays})())
}

func chartGivesALiveValue(s scenario) {
	const onlyOnce = `{{ if and .Release.IsInstall (lookup "v1" "ConfigMap" .Release.Namespace "app") }}{{ fail "it is there already" }}{{ end }}` + "\n"
	ran := s.jobRuns()
	s.publish(testChart{
		text: onlyOnce + configMap("app", "v: {{ .Values.v }}") + randomSecret("db") + asHook(afterwards, namedJob("check", "")),
		spec: beside(configMap("client", `address: {{ output "address" "app" }}`)) +
			`outputs: [{name: app, from: {apiVersion: v1, kind: ConfigMap, name: app}, fields: [{name: address, jsonPath: "{.data.address}"}]}]`,
	})
	s.setValue("one")
	s.expect("i", "Rendered=Unknown/Progressing", "address")
	password := s.steady("Secret db", ".data.password")
	ran("")
	s.patch("ConfigMap app", "{data: {address: here}}")
	s.runHook("post-install", "check", "Complete")
	s.settlesAt("ConfigMap client", fieldValues{".data.address": "here"})
	s.patch("ConfigMap app", "{data: {address: there}}")
	s.settlesAt("ConfigMap client", fieldValues{".data.address": "there"})
	ran("check")
	s.must(password())
}

func chartIsPatched(s scenario) {
	const neverPull = "{kind: Job, metadata: {name: any}, spec: {template: {spec: {containers: [{name: main, imagePullPolicy: Never}]}}}}"
	labelled := func(team string) string {
		return fmt.Sprintf(`patches: [{target: {kind: Job}, patch: %q}, {target: {}, patch: "{kind: Any, metadata: {name: any, labels: {team: %s}}}"}]`, neverPull, team)
	}
	chart := testChart{
		text: configMap("app", `version: "16.10"`) + randomSecret("db") + "{{ if .Release.IsInstall }}\n" + asHook("pre-install", namedJob("install", "")) + "{{ end }}",
		helm: labelled("red"),
	}
	s.publish(chart)
	s.setValue("one")
	s.field("Job install", ".spec.template.spec.containers[0].imagePullPolicy", "Never")
	s.runHook("pre-install", "install", "Complete")
	s.settlesAt("ConfigMap app", fieldValues{".metadata.labels.team": "red", ".data.version": "16.10"})
	password := s.steady("Secret db", ".data.password")

	file := document(api.GroupVersion, api.KindTemplate, "t", fmt.Sprintf(`spec: {parameters: [{name: v, value: one}], %s,
  helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}, valuesTemplate: "v: {{ quote .parameters.v }}", %s}}`,
		revert, s.value(theTemplate, ".spec.helm.chart.repository.url"), labelled("blue")))
	s.templet(file, diffOfInput, 1, "team: blue")
	s.apply("%s", file)
	s.settlesAt("Secret db", fieldValues{".metadata.labels.team": "blue"})

	unchanged := s.unchanged("ConfigMap app", "Secret db")
	chart.helm = patching("kind: Deployment", "[{op: remove, path: /spec}]")
	s.publish(chart)
	s.failed("i", "Rendered", "TemplateExecutionFailed", "helm.patches[0] (kind Deployment) matches no object")
	chart.helm = patching("", "[{op: drop}]")
	s.publish(chart)
	s.expectCondition(theTemplate, "Valid=False/ValidationFailed", "helm.patches[0]: line 1: op must be")
	s.field(theTemplate, ".status.phase", api.PhaseInvalid)
	s.must(allOf([]func() error{password, unchanged})())
}

func patchShowsNoSecret(s scenario) {
	output := func(name string) string {
		return fmt.Sprintf(`{name: %s, from: {apiVersion: v1, kind: ConfigMap, name: %[1]s}, fields: [{name: %[1]sShown, jsonPath: "{.data.shown}"}, {name: %[1]sPlain, jsonPath: "{.data.plain}"}]}`, name)
	}
	s.apply("%s", secret("source", "k: hunter2hunter2"))
	chart := testChart{
		text: configMap("app", "plain: a, hidden: {{ upper .Values.v }}"),
		helm: patching("name: app", "[{op: copy, from: /data/hidden, path: /data/shown}]"),
		spec: beside(configMap("extra", "plain: b, shown: {{ upper .parameters.v }}")) + "outputs: [" + output("app") + ", " + output("extra") + "]",
	}
	s.publish(chart)
	s.instance("i", "t", fromSecret("k"))
	s.field("ConfigMap app", ".data.shown", "HUNTER2HUNTER2")
	s.outputs("i", "{appPlain: {app: a}, extraPlain: {extra: b}}")

	chart.helm = patching("name: app", "{kind: Any, metadata: {name: any}, data: [a]}")
	s.publish(chart)
	s.failed("i", "Rendered", "TemplateExecutionFailed", "helm.patches[0] (name app) cannot be applied to ConfigMap app: data has another type")
	if status := s.value(theInstance, ".status"); strings.Contains(strings.ToLower(status), "hunter2") {
		s.Errorf("the status shows the Secret: %s", status)
	}
}
