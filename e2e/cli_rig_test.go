package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// plainBinary is built without the race detector, where the suite has such a build.
func plainBinary() string {
	if plain := os.Getenv("TEMPLET_PLAIN_BINARY"); plain != "" {
		return plain
	}
	return suite.binary
}

func (s scenario) templetArgs(commandLine string) []string {
	args := strings.Fields(s.expand(commandLine))
	for i, argument := range args {
		if name, isInstance := strings.CutPrefix(argument, "tpli/"); isInstance && s.isDatabase(api.KindInstance+" "+name) {
			args[i] = s.instanceArgument(name)
		}
	}
	return append(args, "--kubeconfig", suite.kubeconfig, "-n", s.ns)
}

// templet runs a command against the cluster, and checks its exit code and that it prints each part, in order.
func (s scenario) templet(stdin, commandLine string, code int, parts ...string) (stdout string) {
	s.Helper()
	if strings.HasPrefix(commandLine, diffOfInput) {
		stdin = s.inForm(stdin)
	}
	var out, stderr bytes.Buffer
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, plainBinary(), s.templetArgs(commandLine)...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(s.expand(stdin)), &out, &stderr
	_ = command.Run()
	printed := out.String() + stderr.String()
	if got := command.ProcessState.ExitCode(); got != code {
		s.Fatalf("templet %s exited with %d, want %d:\n%s", commandLine, got, code, printed)
	}
	s.checkPrinted("templet "+commandLine, printed, parts)
	return out.String()
}

func (s scenario) checkPrinted(command, printed string, parts []string) {
	s.Helper()
	rest := printed
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, s.expand(part)); !found {
			s.Fatalf("%s did not print %q, or not in order:\n%s", command, part, printed)
		}
	}
	if slices.ContainsFunc(canaryForms(), func(form string) bool { return strings.Contains(printed, form) }) {
		s.Fatalf("%s printed a Secret:\n%s", command, printed)
	}
	s.Log(printed)
}

// startTemplet runs a command in the background, and waits until it has printed something.
func (s scenario) startTemplet(commandLine string) *cluster.Process {
	s.Helper()
	command, err := cluster.StartProcess(filepath.Join(s.TempDir(), "printed"), nil, plainBinary(), s.templetArgs(commandLine)...)
	s.must(err)
	s.Cleanup(command.Kill)
	s.eventually(func() error {
		if command.Log() == "" {
			return errors.New("templet " + commandLine + " has printed nothing")
		}
		return nil
	})
	return command
}

func stillRuns(command *cluster.Process) func() error {
	return func() error {
		select {
		case <-command.Exited():
			return fmt.Errorf("%s has ended:\n%s", command.CommandLine(), command.Log())
		default:
			return nil
		}
	}
}

func (s scenario) awaitExit(process *cluster.Process) {
	s.Helper()
	s.eventually(func() error {
		if stillRuns(process)() == nil {
			return fmt.Errorf("%s still runs:\n%s", process.CommandLine(), process.LogTail(20))
		}
		return nil
	})
}

// exits waits for a command from startTemplet to end by itself, and checks it as templet does.
func (s scenario) exits(command *cluster.Process, code int, parts ...string) {
	s.Helper()
	s.awaitExit(command)
	if got := command.Stop(); got != code {
		s.Fatalf("%s exited with %d, want %d:\n%s", command.CommandLine(), got, code, command.Log())
	}
	s.checkPrinted(command.CommandLine(), command.Log(), parts)
}

func templateFile(name, spec, text string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: Template, metadata: {name: %s}, spec: {gotemplate: %q, %s}}\n", api.GroupVersion, name, text, spec)
}

func instanceFile(name, template, spec string) string {
	return document(api.GroupVersion, api.KindInstance, name, "spec: {templateRef: {name: "+template+"}, "+spec+" }")
}
