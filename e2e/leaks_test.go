package e2e

import (
	"fmt"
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

func canaryForms() []string {
	forms := []string{canary, strings.ToUpper(canary), strings.ToLower(canary)}
	for offset := range 3 {
		forms = append(forms, inBase64(canary[offset:offset+12]))
	}
	return forms
}
