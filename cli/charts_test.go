package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

func chartTemplate(url, helm, auth string) string {
	return doc("templates.v2.stakater.com/v2alpha1", "Template", "name: chart", fmt.Sprintf(
		`spec: {parameters: [{name: p, value: hello}], helm: {version: %s, valuesTemplate: "greeting: {{ .parameters.p }}", `+
			`chart: {repository: {url: %q, name: app, version: 1.0.0, %s}}}}`, helm, url, auth))
}

func serveChart(t *testing.T, server *charttest.Server) *charttest.Server {
	server.Add(charttest.Pack(t, map[string]string{
		"Chart.yaml": charttest.ChartYAML("app", "1.0.0"),
		"templates/settings.yaml": doc("v1", "ConfigMap", "name: {{ .Release.Name }}", `data: {greeting: {{ .Values.greeting }}, `+
			`kube: {{ .Capabilities.KubeVersion.Version }}, apis: "apps={{ .Capabilities.APIVersions.Has "apps/v1" }} `+
			`widgets={{ .Capabilities.APIVersions.Has "example.com/v1" }}"}`),
	}))
	return server
}

func TestCharts(t *testing.T) {
	open := serveChart(t, charttest.NewRepository(t, charttest.Auth{}))
	locked := serveChart(t, charttest.NewRegistry(t, charttest.Auth{Username: "reader", Password: "correct-horse"}))
	down := charttest.NewRepository(t, charttest.Auth{})
	down.Fail()
	one := instanceDoc("name: one", "chart", "")
	guarded := chartTemplate(locked.URL, "v4", "auth: {secretRef: {name: login}}")
	login := doc("v1", "Secret", "name: login", "stringData: {username: reader, password: correct-horse}")
	capabilities := []string{"kube: v1.31.2", "apps=true widgets=true"}
	const flags = " --kube-version 1.31.2 --api-versions example.com/v1"
	runScenarios(t, []scenario{
		{name: "defaults", stdin: chartTemplate(open.URL, "v3", "") + one, command: fromStdin, holds: []string{"greeting: hello", "apps=true widgets=false"}},
		{name: "capabilities in v3", stdin: chartTemplate(open.URL, "v3", "") + one, command: fromStdin + flags, holds: capabilities},
		{name: "capabilities in v4", stdin: guarded + login + one, command: fromStdin + flags, holds: capabilities},
		{
			name: "secret value", command: fromStdin, holds: []string{"greeting: '[redacted]'"}, lacks: []string{"correct-horse"},
			stdin: guarded + login + instanceDoc("name: one", "chart", "{name: p, valueFrom: {secretKeyRef: {name: login, key: password}}}"),
		},
		{name: "render without credentials", stdin: guarded + one, command: fromStdin, code: 1, holds: []string{"Secret default/login"}},
		{name: "validate without credentials", stdin: guarded + one, command: "validate -f -", holds: []string{"warning", "Secret default/login"}},
		{name: "repository down", stdin: chartTemplate(down.URL, "v3", "") + one, command: "validate -f -", code: 1, holds: []string{"<stdin>:2:", "503", "templet: 1 error"}},
	})
}

func TestAChartIsPulledOnce(t *testing.T) {
	server := serveChart(t, charttest.NewRepository(t, charttest.Auth{}))
	got := templet(chartTemplate(server.URL, "v3", "")+instanceDoc("name: one", "chart", "")+instanceDoc("name: two", "chart", ""), "validate -f -")
	if got.code != 0 || server.Downloads() != 1 {
		t.Errorf("%d downloads:\n%s", server.Downloads(), got)
	}
}

func TestHooksOffline(t *testing.T) {
	server := charttest.NewRepository(t, charttest.Auth{})
	hook := func(events string) string {
		return doc("v1", "ServiceAccount", `name: "{{ .Release.Name }}-setup", annotations: {helm.sh/hook: `+events+"}", "")
	}
	server.Add(charttest.Pack(t, map[string]string{"Chart.yaml": charttest.ChartYAML("app", "1.0.0"), "templates/hooks.yaml": hook("pre-delete") + hook("pre-install")}))
	running := chartTemplate(server.URL, "v3", "") + instanceDoc("name: one", "chart", "")
	skipping := strings.Replace(running, "helm: {", "helm: {hooks: Skip, ", 1)
	runScenarios(t, []scenario{
		{name: "validate warns of skipped ones", stdin: skipping, command: "validate -f -", holds: []string{"warning", "ServiceAccount one-setup", "helm.hooks"}},
		{name: "and of none that run", stdin: running, command: "validate -f -", lacks: []string{"warning:"}},
		{name: "render leaves skipped ones out", stdin: skipping, command: fromStdin, lacks: []string{"kind: ServiceAccount"}},
		{name: "and shows those that run", stdin: running, command: fromStdin, holds: []string{"helm.sh/hook: pre-install"}},
	})
}
