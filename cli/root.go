// Package cli is the command line.
package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/render/pool"
)

// Main runs the command line and returns the exit code. The file system holds the CRDs.
func Main(crds fs.FS) int {
	root := newRootCommand(crds)
	serveKubectl(root, os.Args)
	return execute(root)
}

// serveKubectl goes by the names under which kubectl runs a plugin, and its completion.
func serveKubectl(root *cobra.Command, args []string) {
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl-templet":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl templet"}
		for _, command := range append(root.Commands(), root) {
			command.Example = strings.ReplaceAll(command.Example, " templet ", " kubectl templet ")
		}
	case "kubectl_complete-templet":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
}

func execute(root *cobra.Command) int {
	command, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return 1
	}
	fmt.Fprintln(root.ErrOrStderr(), "templet:", err)
	if command.Name() == diffCommandName {
		return 2
	}
	return 1
}

func newRootCommand(crds fs.FS) *cobra.Command {
	root := &cobra.Command{
		Use:   "templet",
		Short: "Render Kubernetes resources from Templates, and keep their runtime values in status",
		Example: `  # Find a Template, and see what it takes
  templet describe
  templet describe platform/web

  # Write a Template that offers a Helm chart as a kind
  templet new --chart URL --name NAME --version VERSION --group GROUP --kind KIND --expose PATH,...

  # Check Templates and instances, and see what they would apply
  templet validate -f deploy/
  templet render -f deploy/

  # Hold test cases against their golden files
  templet test -f deploy/ tests/

  # Grant the controller what they need
  templet rbac -f deploy/ | kubectl apply -f -

  # See what an edit would do to the cluster, and follow it
  templet diff -f deploy/
  templet status tpl/web --watch

  # Run the controller against a cluster
  templet run --kubeconfig ~/.kube/config

  # Complete commands and flags in this shell
  source <(templet completion bash)`,
		Version:       currentVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("templet {{.Version}}\n")
	root.AddCommand(newRunCommand(), newRenderCommand(crds), newValidateCommand(crds), newDiffCommand(crds), newStatusCommand(), newApproveCommand())
	root.AddCommand(newRotateCommand(), newConvertCommand(), newDescribeCommand(), newNewCommand(crds), newTestCommand(crds), newRBACCommand(crds))
	root.AddCommand(newVersionCommand(), &cobra.Command{
		Use:    pool.WorkerCommand,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return pool.ServeWorker() },
	})
	return root
}
