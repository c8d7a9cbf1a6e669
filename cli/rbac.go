package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/templet-io/templet/cli/grants"
)

func newRBACCommand(crds fs.FS) *cobra.Command {
	in := &offlineInput{crds: crds}
	var name string
	command := &cobra.Command{
		Use:   "rbac -f FILE",
		Short: "Print the ClusterRole that the controller needs for Templates and instances",
		Long: `Print the ClusterRole that the controller needs, beside its shipped roles, for the Templates
and instances in the input. Its label adds it to the controller's rights.

It covers what they render, read and look up, in the branches that no instance takes too,
and bind and escalate for rendered roles. Add the CRDs of custom kinds to the input, or their
plurals are guessed. Each guess, and each kind that may be missing, is a warning.`,
		Example: `  # Grant what a folder needs
  templet rbac -f deploy/ | kubectl apply -f -

  # Keep the role in Git, with the plurals that the cluster has
  kubectl get crd -o yaml | templet rbac -f deploy/ -f - --name templet-catalogue > role.yaml`,
		RunE: func(command *cobra.Command, _ []string) error { return printRole(command, in, name) },
	}
	// A role must cover the children too, and whatever a trusted instance may read.
	in.options.Recursive, in.options.TrustedNamespaces = true, []string{"*"}
	in.bind(command)
	command.Flags().StringVar(&name, "name", "", "the ClusterRole's name (default: one made from the Templates' names)")
	return command
}

func printRole(command *cobra.Command, in *offlineInput, name string) error {
	if faults := content.IsPathSegmentName(name); len(faults) > 0 {
		return fmt.Errorf("--name %q: %s", name, strings.Join(faults, "; "))
	}
	session, problems, err := in.open(command)
	if err != nil {
		return err
	}
	defer session.Close()
	if problems.Errors() > 0 {
		return printProblems(command.ErrOrStderr(), problems)
	}
	survey, problems := session.Survey(command.Context())
	role, warnings := grants.Derive(survey)
	if problems.Errors() == 0 {
		problems = append(problems, warnings...)
	}
	// A role with a part missing would take rights away when it is applied over the last one.
	if err := printProblems(command.ErrOrStderr(), problems); err != nil {
		return err
	}
	if len(survey.Reaches) == 0 {
		return errors.New("the input holds no Template, so there is nothing to grant")
	}
	role.Name = cmp.Or(name, role.Name)
	return role.Print(command.OutOrStdout())
}
