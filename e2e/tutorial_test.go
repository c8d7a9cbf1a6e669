package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// tutorialStep is a block of commands, and the block right below it that shows what they print.
var tutorialStep = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")

// The pages take turns on one cluster like that of `make dev`.
func TestTheGuidesAndTheReadmeWorkAsWritten(t *testing.T) {
	needLocal(t)
	t.Parallel()
	s := scenario{T: t}
	stack, err := cluster.StartStack(t.TempDir(), cluster.Options{Pods: true})
	s.must(err)
	t.Cleanup(stack.Stop)
	controller, err := stack.Run(nil)
	s.must(err)
	t.Cleanup(controller.Kill)

	_, example, found := strings.Cut(s.readPage("README.md"), "\n## An example\n")
	if !found {
		t.Fatal("the README has no example")
	}
	stopCharts, err := cluster.ServeExampleCharts(suite.root, t.TempDir())
	s.must(err)
	t.Cleanup(stopCharts)
	for _, page := range []string{s.readPage("docs/tutorial.md"), example, s.readPage("docs/authoring.md")} {
		s.expectExcerpts(page)
		s.follow(page, stack.Kubeconfig)
	}
}

func (s scenario) readPage(path string) string {
	text, err := os.ReadFile(filepath.Join(suite.root, path))
	s.must(err)
	return string(text)
}

// expectExcerpts holds each YAML block of a page against the example that it quotes.
func (s scenario) expectExcerpts(page string) {
	var examples []string
	for _, file := range []string{"database.yaml", "consumer/database.yaml", "catalogue/templates/database.yaml", "catalogue/orders.yaml"} {
		examples = append(examples, s.readPage("examples/"+file))
	}
	for _, block := range yamlBlock.FindAllStringSubmatch(page, -1) {
		if !slices.ContainsFunc(examples, abridged(block[1]).MatchString) {
			s.Errorf("no example has:\n%s", block[1])
		}
	}
}

// follow runs a page's commands in one shell. Only one that is shown with an error may fail.
func (s scenario) follow(page, kubeconfig string) {
	const separator = "=== the next step ==="
	steps := tutorialStep.FindAllStringSubmatch(page, -1)
	script := ""
	for _, step := range steps {
		commands := step[1]
		if strings.HasPrefix(step[2], "Error") {
			commands = "if {\n" + commands + "}; then exit 1; fi\n"
		}
		// A reader is slow enough for the API server to have published the kind's schema.
		if strings.HasPrefix(commands, "kubectl explain") {
			commands = "until " + strings.TrimSpace(commands) + "; do sleep 0.2; done\n"
		}
		script += commands + "echo; echo " + separator + "\n"
	}
	ctx, cancel := context.WithTimeout(s.Context(), 4*patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	home := s.TempDir()
	shell.Dir, shell.WaitDelay = suite.root, quietPeriod
	shell.Env = []string{"HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("KUBEBUILDER_ASSETS") + ":" + os.Getenv("PATH")}
	out, err := shell.CombinedOutput()
	s.Log(string(out))
	s.must(err)
	printed := strings.Split(string(out), separator)
	for i, step := range steps {
		if !abridged(step[2]).MatchString(printed[i]) {
			s.Errorf("%s\nprinted:\n%s\nand the page shows:\n%s", step[1], printed[i], step[2])
		}
	}
}

// abridged matches a text as a page shows it: "..." stands for anything, and a table's columns may have any width.
func abridged(shown string) *regexp.Regexp {
	words := strings.Fields(regexp.QuoteMeta(shown))
	return regexp.MustCompile("(?s)" + strings.ReplaceAll(strings.Join(words, `\s+`), `\.\.\.`, ".*"))
}
