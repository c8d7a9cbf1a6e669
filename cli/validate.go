package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
)

func newValidateCommand(crds fs.FS) *cobra.Command {
	in := &offlineInput{crds: crds}
	command := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check Templates and their instances, without a cluster",
		Long: `Check the input against the CRDs' schemas and rules, as the API server would,
and then check and render it as the controller would. An object of a Template's own kind
is checked against the CRD that templet would write for it. Rendered objects are checked
against Kubernetes' own kinds and the CRDs in the input.

Each problem goes to standard error as FILE:LINE: message. Warnings alone leave
the exit code at 0.`,
		Example: `  # Check a folder in CI
  templet validate -f deploy/

  # Check what kustomize builds, and the instances that it renders
  kubectl kustomize overlays/prod | templet validate -f - --recursive`,
		RunE: func(command *cobra.Command, _ []string) error { return validateInput(command, in) },
	}
	in.bind(command)
	return command
}

func validateInput(command *cobra.Command, in *offlineInput) error {
	session, problems, err := in.open(command)
	if err != nil {
		return err
	}
	defer session.Close()
	found, unchecked := session.Validate(command.Context())
	if err := printProblems(command.ErrOrStderr(), append(problems, found...)); err != nil {
		return err
	}
	templates, instances := session.Count()
	if templates+len(instances) == 0 {
		return errors.New("the input holds no Template and no TemplateInstance, so there is nothing to validate; " + kindNeedsTemplate)
	}
	summary := "valid: " + describeCounts(templates, instances) + "\n"
	for _, what := range unchecked {
		summary += "not checked: " + what + "\n"
	}
	_, err = fmt.Fprint(command.OutOrStdout(), summary)
	return err
}

func describeCounts(templates int, instances map[string]int) string {
	counts := []string{display.Count(templates, api.KindTemplate)}
	if plain := instances[api.KindInstance]; plain > 0 || len(instances) == 0 {
		counts = append(counts, display.Count(plain, api.KindInstance))
	}
	for _, kind := range slices.Sorted(maps.Keys(instances)) {
		if kind != api.KindInstance {
			counts = append(counts, display.Count(instances[kind], kind+" object"))
		}
	}
	return strings.Join(counts, ", ")
}
