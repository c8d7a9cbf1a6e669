package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// tutorialStep is a block of commands, and the block right below it that shows what they print.
var tutorialStep = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")

// The commands run in one shell, on a cluster like that of `make dev`. In what they print, "..." stands for anything.
func TestTheTutorialWorksAsWritten(t *testing.T) {
	needLocal(t)
	t.Parallel()
	must := scenario{T: t}.must
	page, err := os.ReadFile(filepath.Join(suite.root, "docs", "tutorial.md"))
	must(err)
	stack, err := cluster.StartStack(t.TempDir(), cluster.Options{Pods: true})
	must(err)
	t.Cleanup(stack.Stop)
	controller, err := stack.Run(nil)
	must(err)
	t.Cleanup(controller.Kill)

	const separator = "=== the next step ==="
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	// A reader is slow enough for the built-in roles to have taken in templet's.
	script := "until kubectl get clusterrole edit -o yaml | grep templateinstances >/dev/null; do sleep 0.2; done\n"
	for _, step := range steps {
		script += step[1] + "echo; echo " + separator + "\n"
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	home := t.TempDir()
	shell.Dir, shell.WaitDelay = suite.root, quietPeriod
	shell.Env = []string{"HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + stack.Kubeconfig, "PATH=" + os.Getenv("KUBEBUILDER_ASSETS") + ":" + os.Getenv("PATH")}
	out, err := shell.CombinedOutput()
	if t.Log(string(out)); err != nil {
		t.Fatal(err)
	}
	printed := strings.Split(string(out), separator)
	for i, step := range steps {
		shown := regexp.MustCompile("(?s)" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(step[2])), `\.\.\.`, ".*"))
		if !shown.MatchString(printed[i]) {
			t.Errorf("%s\nprinted:\n%s\nand the tutorial shows:\n%s", step[1], printed[i], step[2])
		}
	}
}
