package cli

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

func newFrom(url string) string {
	return "new --chart " + url + " --name app --version 1.0.0 --group example.com --kind App --expose greeting "
}

func TestNew(t *testing.T) {
	open := serveChart(t, charttest.NewRepository(t, charttest.Auth{}))
	locked := serveChart(t, charttest.NewRegistry(t, charttest.Auth{Username: "reader", Password: "correct-horse"}))
	login := doc("v1", "Secret", "name: login, namespace: platform", "stringData: {username: reader, password: correct-horse}")
	fromOpen := newFrom(open.URL)
	runScenarios(t, []scenario{
		{name: "defaults", command: fromOpen, holds: []string{"name: app\nspec:", "# targetNamespaces", "note: with the defaults, the controller must be granted ConfigMap"}},
		{name: "namespaces", command: fromOpen + "-n platform --target-namespaces a,b", holds: []string{"namespace: platform", "literal: [a, b]"}, lacks: []string{"# targetNamespaces"}},
		{name: "credentials", stdin: login, command: newFrom(locked.URL) + "-f -", holds: []string{"name: login", "namespace: platform"}, lacks: []string{"correct-horse"}},
		{name: "without credentials", command: newFrom(locked.URL), code: 1, holds: []string{"chart app 1.0.0 from oci://"}},
		{name: "no Secret", stdin: doc("v1", "ConfigMap", "name: a", ""), command: fromOpen + "-f -", code: 1, holds: []string{"must hold one Secret, and holds 0"}},
		{name: "credentials in the URL", command: newFrom(strings.Replace(open.URL, "//", "//reader:correct-horse@", 1)), code: 1, holds: []string{"put them in a Secret"}, lacks: []string{"correct-horse"}},
		{name: "an unknown value", command: fromOpen + "--expose greting", code: 1, holds: []string{"the nearest is greeting"}, lacks: []string{"kind: Template"}},
		{name: "an unknown version", command: fromOpen + "--version 2.0.0", code: 1, holds: []string{"chart app 2.0.0"}},
		{name: "a missing flag", command: "new --name app", code: 1, holds: []string{`"chart"`, `"kind"`}},
	})
}

func TestNewChecksItsFlagsBeforeItPulls(t *testing.T) {
	server := charttest.NewRepository(t, charttest.Auth{})
	var scenarios []scenario
	for flags, message := range map[string]string{
		"--version 1.x":                 "must be an exact SemVer version",
		"--chart ./app":                 "must start with http://",
		"--group apps.k8s.io":           "is reserved",
		"--group platform":              "at least one dot",
		"--kind My_App":                 "the kind cannot be served",
		"-n Shop":                       `--namespace "Shop"`,
		"--target-namespaces a,Team_B":  `--target-namespaces "Team_B"`,
		"--kube-version latest":         "--kube-version",
		"-f testdata/does-not-exist.md": "does-not-exist.md",
	} {
		scenarios = append(scenarios, scenario{name: flags, command: newFrom(server.URL) + flags, code: 1, holds: []string{message}})
	}
	if runScenarios(t, scenarios); server.Requests() > 0 {
		t.Errorf("%d requests", server.Requests())
	}
}

func TestANewTemplateIsValid(t *testing.T) {
	server := charttest.NewRepository(t, charttest.Auth{})
	server.Add(charttest.PackDir(t, "scaffold/testdata/shop"))
	drafted := templet("", "new --chart "+server.URL+" --name shop --version 1.0.0 --group example.com --kind Shop --expose replicas,image,auth,limits,routes,greeting")
	if got := templet(drafted.stdout, "validate -f -"); got.code != 0 || got.stderr != "" || strings.Contains(got.stdout, "not checked") {
		t.Errorf("%s\n%s", drafted, got)
	}
}
