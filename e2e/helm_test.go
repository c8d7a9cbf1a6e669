package e2e

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
)

func appChart(t *testing.T) []byte {
	return charttest.Pack(t, map[string]string{
		"Chart.yaml":  charttest.ChartYAML("app", "1.0.0"),
		"values.yaml": "greeting: hello\nextra: true\n",
		"templates/objects.yaml": configMap("{{ .Release.Name }}", `greeting: {{ quote .Values.greeting }}, helm: {{ .Capabilities.HelmVersion.Version | trunc 2 }},
  widgets: "{{ .Capabilities.APIVersions.Has "e2e.example.com/v1/Widget" }}", found: "{{ lookup "v1" "Namespace" "" "absent" | len }}"`) +
			"{{- if .Values.extra }}\n" + configMap("{{ .Release.Name }}-extra", "") + "{{- end }}\n" +
			"{{- if .Values.runaway }}{{ until 500000000 | len }}{{ end }}",
	})
}

func (s scenario) chartTemplate(name, url, version, auth string) {
	s.Helper()
	s.apply(`{apiVersion: %s, kind: Template, metadata: {name: %s}, spec: {sync: {mode: revert},
		helm: {version: %s, chart: {repository: {url: %q, name: app, version: v1.0.0, %s}},
			valuesTemplate: "greeting: {{ .parameters.greeting }}\nextra: {{ .parameters.extra }}\nrunaway: {{ .parameters.runaway }}"},
		parameters: [{name: greeting, value: hi}, {name: extra, type: bool, value: true}, {name: runaway, type: bool, value: false}],
		outputs: [{name: c, from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}, fields: [{name: greeting, jsonPath: "{.data.greeting}"}]}]}}`,
		api.GroupVersion, name, version, url, auth)
}

func TestChartsWorkLikeGoTemplates(t *testing.T) {
	for version, serve := range map[string]func(testing.TB, charttest.Auth) *charttest.Server{"v3": charttest.NewRepository, "v4": charttest.NewRegistry} {
		t.Run(version, func(t *testing.T) {
			s := observed(t)
			server := serve(t, charttest.Auth{})
			server.Add(appChart(t))
			s.chartTemplate("t", server.URL, version, "")
			s.instance("a", "t", "")
			s.instance("b", "t", "")
			s.ready("b")
			s.field("ConfigMap a", ".data", fmt.Sprintf(`{"found":"0","greeting":"hi","helm":%q,"widgets":"true"}`, version))
			s.expectCondition("Template t", "SourceAccessible=True/RepositoryReachable")
			s.expectCondition("Template t", "DryRunRendered=True/RenderSucceeded")

			s.instance("a", "t", `parameters: [{name: greeting, value: changed}, {name: extra, value: "false"}]`)
			s.outputs("a", "{greeting: {a: changed}}")
			s.gone("ConfigMap a-extra")
			s.patch("ConfigMap a", "{data: {greeting: drifted}}")
			s.field("ConfigMap a", ".data.greeting", "changed")
			same(s, 1, server.Downloads())

			s.instance("a", "t", `parameters: [{name: greeting, value: "{{ .Release.Name }}"}]`)
			s.failed("a", "ParametersValid", "InvalidParameter", `"greeting"`, "pattern")
			s.instance("a", "t", `parameters: [{name: greeting, value: "x\"y: z"}]`)
			s.failed("a", "Rendered", "TemplateExecutionFailed", `parameter "greeting"`)
			s.instance("a", "t", `parameters: [{name: runaway, value: "true"}]`)
			s.failed("a", "Rendered", "RenderLimitExceeded")
			s.inventory("a", "a")
		})
	}
}

func TestAChartGoesOnlyToThoseWithItsCredential(t *testing.T) {
	s := observed(t)
	basic := charttest.Auth{Username: "user", Password: canary}
	repository, registry, bearer := charttest.NewRepository(t, basic), charttest.NewRegistry(t, basic), charttest.NewRepository(t, charttest.Auth{Token: canary})
	dockerConfig := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry.Host, inBase64("user:"+canary))
	for name, c := range map[string]struct {
		server *charttest.Server
		secret string
	}{
		"basic":  {repository, "username: user, password: " + canary},
		"token":  {bearer, "token: " + canary},
		"docker": {registry, fmt.Sprintf(".dockerconfigjson: %q", dockerConfig)},
	} {
		c.server.Add(appChart(t))
		s.chartTemplate(name, c.server.URL, "v3", "auth: {secretRef: {name: "+name+"}}")
		s.instance(name, name, "")
		s.failed(name, "Rendered", "TemplateExecutionFailed", "Secret $NS/"+name, "not found")
		s.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, c.secret)
		s.ready(name)

		s.chartTemplate(name+"-anonymous", c.server.URL, "v3", "")
		s.expectCondition("Template "+name+"-anonymous", "SourceAccessible=False/RepositoryUnreachable")
		s.field("Template "+name+"-anonymous", ".status.phase", api.PhaseError)
		s.delete("Template " + name + "-anonymous")
	}
}

func TestADeadRepositoryHoldsUpNothingAndHeals(t *testing.T) {
	s := observed(t)
	working, broken := charttest.NewRepository(t, charttest.Auth{}), charttest.NewRepository(t, charttest.Auth{})
	working.Add(appChart(t))
	broken.Add(appChart(t))
	s.chartTemplate("t", working.URL, "v3", "")
	const instances = 12
	for i := range instances {
		s.instance(fmt.Sprint("i", i), "t", "")
	}
	for i := range instances {
		s.ready(fmt.Sprint("i", i))
	}

	broken.Hang()
	s.chartTemplate("t", broken.URL, "v3", "")
	s.eventually(func() error {
		if broken.Hanging() == 0 {
			return fmt.Errorf("nothing waits for the repository")
		}
		return nil
	})
	s.template("other", "", dump())
	s.instance("other", "other", "")
	s.ready("other")
	s.patch("ConfigMap i0", "{data: {greeting: live}}")
	s.outputs("i0", "{greeting: {i0: live}}")

	broken.Fail()
	s.failed("i0", "Rendered", "TemplateExecutionFailed", "503")
	s.inventory("i0", "i0 i0-extra")
	broken.Recover()
	s.ready("i0")
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
}
