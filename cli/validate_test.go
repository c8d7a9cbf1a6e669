package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const admissionCases = "admission/testdata/"

func TestValidateAcceptsTheAdmissionCases(t *testing.T) {
	if got := templet("", "validate -f "+admissionCases+"accepted"); got.code != 0 {
		t.Error(got)
	}
}

func TestValidateRefusesTheAdmissionCases(t *testing.T) {
	got := templet("", "validate -f "+admissionCases+"refused")
	paths, _ := filepath.Glob(admissionCases + "refused/*.yaml")
	if got.code != 1 || len(paths) == 0 {
		t.Fatalf("%d cases:\n%s", len(paths), got)
	}
	for _, path := range paths {
		want, _, _ := strings.Cut(strings.TrimPrefix(readFile(t, path), "# want: "), "\n")
		if !regexp.MustCompile(regexp.QuoteMeta(path) + `:\d+: Template.*` + regexp.QuoteMeta(want)).MatchString(got.stderr) {
			t.Errorf("no error in %s holds %q", path, want)
		}
	}
}

func TestValidate(t *testing.T) {
	const command = "validate -f -"
	source := echo(".parameters.p")
	unquotedPort := templateDoc("t", "", doc("v1", "ConfigMap", "name: c", "data: {port: 80}"))
	runScenarios(t, []scenario{
		{
			name: "a key that a source lacks is an error", command: command, code: 1, holds: []string{`has no key "k"`}, lacks: []string{"warning"},
			stdin: source + doc("v1", "ConfigMap", "name: site", "data: {}") + echoFrom("configMapKeyRef: {name: site, key: k}"),
		},
		{
			name: "a bad path is an error without its source", command: command, code: 1, holds: []string{"jsonPath"}, lacks: []string{"warning"},
			stdin: source + echoFrom(`objectFieldRef: {apiVersion: v1, kind: Service, name: web, jsonPath: ".spec[x"}`),
		},
		{
			name: "a kind that the input lacks is a warning", command: command, holds: []string{"warning", "matches nothing"},
			stdin: source + echoFrom(`objectFieldRef: {apiVersion: v1, kind: Service, namespace: default, jsonPath: ".items[*].spec"}`),
		},
		{
			name: "a dry run needs no labels", command: command, holds: []string{"valid: 1 Template, 0 TemplateInstances"},
			stdin: templateDoc("t", "", doc("v1", "ConfigMap", "name: {{ .instance.labels.team }}", "")),
		},
		{
			name: "a refusal of the defaults is an error", command: command, code: 1, holds: []string{"<stdin>:2: Template default/t: the server would refuse"},
			stdin: unquotedPort,
		},
		{
			name: "a refusal of an instance's object is an error", command: command, code: 1, holds: []string{"<stdin>:2: TemplateInstance default/one: the server would refuse"},
			stdin: unquotedPort + instanceDoc("name: one", "t", ""),
		},
		{
			name: "a namespace without labels", command: "validate -f testdata/app/template.yaml -f -", code: 1, holds: []string{"does not define Namespace default"},
			stdin: instanceDoc("name: one", "app, namespace: platform", ""),
		},
		{
			name: "a broken file hides no other", command: "validate -f - -f testdata/mistakes", code: 1, stdin: "a: [",
			holds: []string{"<stdin>:1:", "nosuchfunction"},
		},
	})
}
