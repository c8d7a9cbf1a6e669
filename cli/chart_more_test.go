package cli

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

func TestAChartWithMoreOffline(t *testing.T) {
	server := serveChart(t, charttest.NewRepository(t, charttest.Auth{}))
	// The patch is in line 10, and the gotemplate's last line is 15.
	file := func(patch, last string) string {
		return fmt.Sprintf(`apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: chart}
spec:
  parameters: [{name: p, value: hello}]
  helm:
    chart: {repository: {url: %q, name: app, version: 1.0.0}}
    valuesTemplate: "greeting: {{ .parameters.p }}"
    patches:
      - %s
  gotemplate: |
    apiVersion: v1
    kind: Service
    metadata: {name: extra}
    %s
`, server.URL, patch, last)
	}
	copying := func(target string) string {
		return "{patch: '[{op: copy, from: /data/greeting, path: /data/again}]', target: {" + target + "}}"
	}
	const validate, ports = "validate -f -", "spec: {ports: [{port: 80}]}"
	fine, one := copying(""), instanceDoc("name: one", "chart", "")
	fromSecret := doc("v1", "Secret", "name: s", "stringData: {k: correct-horse}") + instanceDoc("name: one", "chart", "{name: p, valueFrom: {secretKeyRef: {name: s, key: k}}}")
	runScenarios(t, []scenario{
		{name: "both halves", stdin: file(fine, ports) + one, command: fromStdin, holds: []string{"again: hello", "name: extra"}},
		{name: "valid", stdin: file(fine, ports) + one, command: validate, lacks: []string{"warning:"}},
		{name: "a copied Secret", stdin: file(fine, ports) + fromSecret, command: fromStdin, holds: []string{"again: '[redacted]'"}, lacks: []string{"correct-horse"}},
		{name: "an unreadable patch", stdin: file("{patch: '[]', target: {}}", ports), command: validate, code: 1, holds: []string{"<stdin>:10:", "helm.patches[0]: the patch is empty"}},
		{name: "no match", stdin: file(copying("kind: Service"), ports) + one, command: validate, code: 1, holds: []string{"<stdin>:10:", "helm.patches[0] (kind Service) matches no object"}},
		{name: "a match for the instance alone", stdin: file(copying("name: one"), ports) + one, command: validate, lacks: []string{"matches no object"}},
		{name: "a line of the gotemplate", stdin: file(fine, "{{ nothing }}"), command: validate, code: 1, holds: []string{"<stdin>:15:", `"nothing" not defined`}},
		{name: "its warnings", stdin: file(fine, "{{ if false }}{{ .parameters.q }}{{ end }}"+ports), command: validate, holds: []string{"<stdin>:15:", `"q" is used but not declared`}},
		{name: "no leniency of Helm 3", stdin: file(fine, "spec: {ports: [{port: 80}], sort: a}") + one, command: validate, code: 1, holds: []string{"sort"}, lacks: []string{"Helm 3"}},
	})
}
