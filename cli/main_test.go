package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/templet-io/templet/manifests/crds"
	"github.com/templet-io/templet/render/pool"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == pool.WorkerCommand {
		os.Exit(Main(nil))
	}
	os.Exit(m.Run())
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("# exit code %d\n# standard error\n%s# standard output\n%s", o.code, o.stderr, o.stdout)
}

// templet runs a command line, whose arguments hold no spaces.
func templet(stdin, commandLine string) outcome {
	var stdout, stderr strings.Builder
	root := newRootCommand(crds.Files)
	root.SetArgs(strings.Fields(commandLine))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := execute(root)
	return outcome{code: code, stdout: stdout.String(), stderr: stderr.String()}
}

// scenario is a command line and what its two streams, taken together, must hold and lack.
type scenario struct {
	name, stdin, command string
	code                 int
	holds, lacks         []string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			got := templet(s.stdin, s.command)
			if got.code != s.code {
				t.Errorf("want exit code %d", s.code)
			}
			for _, text := range s.holds {
				if !strings.Contains(got.stdout+got.stderr, text) {
					t.Errorf("want %q", text)
				}
			}
			for _, text := range s.lacks {
				if strings.Contains(got.stdout+got.stderr, text) {
					t.Errorf("do not want %q", text)
				}
			}
			if t.Failed() {
				t.Log(got)
			}
		})
	}
}

// The builders below give one-line documents, so that the nth is on line 2n.

func doc(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {%s}, %s}\n", apiVersion, kind, metadata, rest)
}

func templateDoc(name, spec, gotemplate string) string {
	return doc("templates.v2.stakater.com/v2alpha1", "Template", "name: "+name, fmt.Sprintf("spec: {gotemplate: %q, %s}", gotemplate, spec))
}

func instanceDoc(metadata, template, parameters string) string {
	return doc("templates.v2.stakater.com/v2alpha1", "TemplateInstance", metadata,
		fmt.Sprintf("spec: {templateRef: {name: %s}, parameters: [%s]}", template, parameters))
}

// echo is a Template whose ConfigMap holds one expression over the parameter p.
func echo(expression string) string {
	return templateDoc("echo", "parameters: [{name: p}]", doc("v1", "ConfigMap", "name: echo", "data: {p: {{ "+expression+" | quote }} }"))
}

func echoFrom(source string) string {
	return instanceDoc("name: one", "echo", "{name: p, valueFrom: {"+source+"}}")
}

func TestCommandLine(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "version", command: "version", holds: []string{"templet " + currentVersion() + "\n"}},
		{name: "help", command: "--help", holds: []string{"Examples:", "validate"}, lacks: []string{pool.WorkerCommand}},
		{name: "help of render", command: "render --help", holds: []string{"templet render -f", "--show-secrets"}},
		{name: "completion script", command: "completion zsh", holds: []string{"#compdef templet"}},
		{name: "completion of a flag", command: "__complete render --show", holds: []string{"--show-secrets"}},
		{name: "no input", command: "render", code: 1, holds: []string{"with -f"}},
		{name: "file without -f", command: "validate app.yaml", code: 1, holds: []string{`"app.yaml": put -f before`}},
		{name: "bad namespace", command: "render -f - -n Shop", code: 1, holds: []string{`--namespace "Shop"`}},
		{name: "bad version", command: "render -f - --kube-version latest", code: 1, holds: []string{"--kube-version"}},
		{name: "no instance", command: "render -f testdata/app/template.yaml", code: 1, holds: []string{"no TemplateInstance"}},
		{name: "nothing to validate", command: "validate -f -", code: 1, holds: []string{"nothing to validate"}},
	})
}
