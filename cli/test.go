package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/golden"
)

func newTestCommand(crds fs.FS) *cobra.Command {
	in := &offlineInput{crds: crds}
	var update bool
	command := &cobra.Command{
		Use:   "test -f TEMPLATES DIR",
		Short: "Compare what test cases render with their golden files, without a cluster",
		Long: `Each NAME.yaml in DIR is a case: some instances, and the objects that stand in for a cluster.
Their objects and outputs, or their failure, must equal NAME.golden beside it.

A difference prints as a unified diff, and the exit code is 1. Random values and the time
do not vary. A Secret's value shows as a fingerprint, unless --show-secrets is given.`,
		Example: `  # Write the golden files, and read them before you commit them
  templet test -f templates/ tests/ --update

  # Check them in CI, with a chart from a folder in place of its repository
  templet test -f templates/ -f charts/postgres tests/`,
		RunE: func(command *cobra.Command, args []string) error { return runCases(command, in, args[0], update) },
	}
	in.bind(command)
	in.bindShown(command)
	command.Flags().BoolVar(&update, "update", false, "write the golden files that are missing or differ")
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("name one folder of cases, and put -f before each file or folder of Templates")
		}
		return in.check()
	}
	return command
}

func runCases(command *cobra.Command, in *offlineInput, folder string, update bool) error {
	suite, problems := golden.Find(folder, in.paths)
	if err := printProblems(command.ErrOrStderr(), problems); err != nil {
		return err
	}
	in.leaveOut = suite.IsCase
	session, problems, err := in.open(command)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := printProblems(command.ErrOrStderr(), slices.Concat(problems, session.Problems())); err != nil {
		return err
	}
	if templates, _ := session.Count(); templates == 0 {
		return errors.New("-f names no Template; every file in the folder of cases is a case, unless -f names that file itself")
	}
	out, counts, total := display.NewPrinter(command.OutOrStdout()), map[golden.Verdict]int{}, 0
	suite.Run(command.Context(), session, update, func(result golden.Result) {
		result.Print(out)
		if result.Verdict != golden.Passed {
			result.Problems = append(result.Problems, result.Notes...)
		}
		// The verdict has counted the errors.
		_ = printProblems(command.ErrOrStderr(), result.Problems)
		counts[result.Verdict]++
		total++
	})
	cases := display.Count(total, "case")
	switch failed := counts[golden.Differs] + counts[golden.Broken]; {
	case counts[golden.Differs] > 0:
		return fmt.Errorf("%d of %s failed; if the differences are right, run with --update", failed, cases)
	case failed > 0:
		return fmt.Errorf("%d of %s failed", failed, cases)
	case update:
		out.Line(display.Plain.Sprintf("%s, %s written", cases, display.Count(counts[golden.Written], "golden file")))
	default:
		out.Line(display.Plain.Sprintf("%s passed", cases))
	}
	return nil
}
