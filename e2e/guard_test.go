package e2e

import (
	"fmt"
	"strings"
	"testing"
)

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
