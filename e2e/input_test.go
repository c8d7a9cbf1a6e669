package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestSecretValuesLeakNowhere(t *testing.T) {
	s := parallel(t)
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: "%s \"quoted\"\nsecond: %[1]s"}}`, canary)
	const byKey, byField = "secretKeyRef: {name: s, key: k}", "objectFieldRef: {apiVersion: v1, kind: Secret, name: s, jsonPath: .data.k}"
	cases := map[string]struct{ definition, source, text, condition, cause string }{
		"type":     {"type: number", byKey, dump(), "ParametersValid=False/InvalidParameter", `parameter "p" type mismatch: expected number`},
		"pattern":  {"pattern: x", byField, dump(), "ParametersValid=False/InvalidParameter", `parameter "p" must match`},
		"fail":     {"", byKey, `{{ fail (print "too weak: " .parameters.p) }}`, "Rendered=False/TemplateExecutionFailed", "too weak"},
		"encoded":  {"", byKey, `{{ fail (printf "%q %s %s" .parameters.p (print "x" .parameters.p | b64enc) (upper .parameters.p)) }}`, "Rendered=False/TemplateExecutionFailed", "parameter p"},
		"decoded":  {"", byField, `{{ fail (b64dec .parameters.p) }}`, "Rendered=False/TemplateExecutionFailed", "parameter p"},
		"function": {"", byKey, `{{ mustToDate "2006" .parameters.p }}`, "Rendered=False/TemplateExecutionFailed", "mustToDate"},
		"yaml":     {"", byKey, "a: *{{ trunc 16 .parameters.p }}", "Rendered=False/TemplateExecutionFailed", "unknown anchor"},
		"key":      {"", byKey, configMap("k", "{{ quote .parameters.p }}: a, {{ quote .parameters.p }}: b"), "Rendered=False/TemplateExecutionFailed", "is repeated"},
		"inject":   {"", byKey, "a: {{ .parameters.p }}", "Rendered=False/TemplateExecutionFailed", `parameter "p"`},
		"server":   {"", byKey, configMap("c, labels: {a: {{ quote .parameters.p }} }", ""), "Applied=False/ApplyFailed", "a valid label"},
		"policy":   {"", byKey, annotated("c", api.AnnotationDeletionPolicy+": {{ quote .parameters.p }} "), "Applied=False/InvalidDeletionPolicy", "must be Delete or Orphan"},
		"output":   {"", byKey, dump(), "OutputsResolved=False/OutputResolutionFailed", "{.parameters.p}"},
	}
	for name, c := range cases {
		s.template(name, `outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: "{.parameters.p}"}, fields: [{name: f, jsonPath: "{.a}"}]}],
			parameters: [{name: p, exposeInStatus: true, `+c.definition+`}]`, c.text)
		s.instance(name, name, "parameters: [{name: p, valueFrom: {"+c.source+"}}]")
	}
	for name, c := range cases {
		s.expect(name, c.condition, c.cause)
	}
	s.event("InvalidDeletionPolicy", 1)
	s.event("ApplyFailed", 1)
	s.event("TemplateExecutionFailed", 7)
	s.leaksNothing()
}

// leaksNothing searches what the controller publishes for the canary. Its log is searched when the suite ends.
func (s scenario) leaksNothing() {
	s.Helper()
	published, err := yaml.Marshal([]any{s.list(api.KindInstance), s.list(api.KindTemplate), s.list("Event")})
	s.must(err)
	if suite.controller != nil {
		page, err := cluster.Fetch(suite.controller.MetricsAddress, "/metrics")
		s.must(err)
		published = append(published, page...)
	}
	for _, form := range canaryForms() {
		if at := strings.Index(string(published), form); at >= 0 {
			s.Errorf("the Secret shows in:\n%s", published[max(0, at-300):at+len(form)])
		}
	}
}

func TestARefusedDeleteQuotesNoSecret(t *testing.T) {
	s := parallel(t)
	s.removeAfterwards("ValidatingAdmissionPolicy $NS")
	s.removeAfterwards("ValidatingAdmissionPolicyBinding $NS")
	s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: %s}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {
	matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [DELETE]}]},
	validations: [{expression: "false", messageExpression: "'it holds ' + oldObject.data.all"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {policyName: $NS, validationActions: [Deny]}}`, canary)
	s.template("t", "parameters: [{name: p}]", dump())
	s.instance("i", "t", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: s, key: k}}}]")
	s.ready("i")
	s.eventually(func() error {
		if _, err := suite.admin.Kubectl("delete", "configmap", "i", "--dry-run=server", "--namespace", s.ns); err == nil || !strings.Contains(err.Error(), canary) {
			return fmt.Errorf("the policy does not quote the Secret yet")
		}
		return nil
	})
	s.delete("TemplateInstance i")
	if message := s.expect("i", "Ready=False/DisposalFailed", "ConfigMap $NS/i", "422").Message; strings.Contains(message, canary) {
		t.Errorf("the Secret shows in %q", message)
	}
}

func TestValuesStayData(t *testing.T) {
	s := parallel(t)
	const pem = "-----BEGIN CERTIFICATE-----\nMIIB+a/b==\n-----END CERTIFICATE-----\n"
	s.template("t", "parameters: [{name: loose, value: fine}, {name: pem, value: x}]", "\uFEFF"+strings.ReplaceAll(`# only a comment
--- # after the separator
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .instance.name }}
  labels: {a: "NO", b: "on", c: "004", d: "1e3"}
data:
  loose: {{ .parameters.loose }}
  quoted: {{ .parameters.pem | quote }}
  separator: |
    ---
  indented: |
{{ .parameters.pem | indent 4 }}
`, "\n", "\r\n"))
	for name, value := range map[string]string{
		"key":      "x\n  admin: \"true\"",
		"document": "x\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: smuggled}}\n---\nx:",
	} {
		s.instance(name, "t", fmt.Sprintf("parameters: [{name: loose, value: %q}, {name: pem, value: %q}]", value, pem))
		if message := s.failed(name, "Rendered", "TemplateExecutionFailed", `parameter "loose"`); strings.Contains(message, `"pem"`) {
			t.Errorf("an innocent parameter is blamed: %s", message)
		}
	}
	s.instance("pem", "t", fmt.Sprintf("parameters: [{name: pem, value: %q}]", pem))
	s.field("ConfigMap pem", ".data['quoted','indented','separator']", pem+" "+pem+" ---\n")
	s.field("ConfigMap pem", ".metadata.labels['a','b','c','d']", "NO on 004 1e3")
	s.absent("ConfigMap smuggled")
}

func TestRunawayRendersHurtNobody(t *testing.T) {
	s := exclusive(t)
	// Only a build without the race detector has the memory limit that ships.
	s.stop(false)
	controller, err := suite.stack.StartController(suite.admin, cluster.Launch{Binary: plainBinary(), Args: []string{"run"}})
	s.must(err)
	suite.controller = controller
	t.Cleanup(controller.Kill)

	limits := map[string][2]string{
		"list":      {"{{ until 50000000 | len }}", "memory"},
		"doubling":  {`{{ $s := "x" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}`, "memory"},
		"recursion": {`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`, "nested"},
		"text":      {`{{ range 40 }}{{ repeat 1000000 "#" }}{{ end }}`, "32 MiB"},
		"objects":   {"{{ range 5001 }}\n" + configMap("c{{ . }}", "") + "{{ end }}", "5000 objects"},
		"nesting":   {widget("w", `a: {{ repeat 300 "[" }}{{ repeat 300 "]" }}`), "256"},
		"status":    {"{{ range 5000 }}\n" + configMap(`{{ repeat 240 "c" }}{{ . }}`, "") + "{{ end }}", "1.25 MiB"},
		"silent":    {"{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}", "10 s"},
	}
	for name, c := range limits {
		s.template(name, revert+", parameters: [{name: noDryRun}]", c[0])
		s.instance(name, name, "")
	}
	s.template("good", "", dump())
	s.instance("good", "good", "")
	s.ready("good")
	for name, c := range limits {
		s.failed(name, "Rendered", "RenderLimitExceeded", c[1])
	}
	s.absent("ConfigMap c0")

	const failures, busy = "templet_render_duration_seconds", "workqueue_longest_running_processor_seconds"
	s.metric(func(seconds float64) bool { return seconds == 0 }, busy)
	before := s.metrics().Value(failures, "result=failure")
	s.patch("TemplateInstance silent", "{metadata: {annotations: {touched: x}}}")
	s.consistently(func() error {
		if now := s.metrics(); now.Value(failures, "result=failure") != before || now.Value(busy) > 0.5 {
			return fmt.Errorf("a render past its limit was tried again")
		}
		return nil
	})
	s.delete("TemplateInstance silent")
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", controller.PID())); err == nil {
		peak, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
		if peak > 256<<10 {
			t.Errorf("the controller itself grew to %d MiB", peak>>10)
		}
	}
}
