package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/localcharts"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/offline"
)

const kindNeedsTemplate = "an object of another kind counts only beside the Template that serves it"

// offlineInput is what the commands without a cluster share: the files, and the flags that stand in for a cluster.
type offlineInput struct {
	crds    fs.FS
	paths   []string
	options offline.Options
	// leaveOut picks the files of a folder that are no input.
	leaveOut func(path string) bool
}

// bind takes the defaults of --recursive and --trusted-namespaces from the options.
func (in *offlineInput) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&in.paths, "filename", "f", nil, "a file, a folder, a Helm chart, or - for standard input; may be repeated")
	flags.StringVarP(&in.options.Namespace, "namespace", "n", "default", "the namespace of input that names none")
	flags.BoolVar(&in.options.Recursive, "recursive", in.options.Recursive, "follow instances that render instances, and let rendered objects serve as sources")
	flags.StringSliceVar(&in.options.TrustedNamespaces, "trusted-namespaces", in.options.TrustedNamespaces, `namespaces whose instances are not tenants, as for run; "*" is all`)
	bindChartFlags(command, &in.options)
	// This fails only for a flag that does not exist.
	_ = command.MarkFlagFilename("filename", "yaml", "yml", "json", "tgz")
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: put -f before each file", args[0])
		}
		return in.check()
	}
}

// bindShown adds the flags of a command that prints objects and outputs.
func (in *offlineInput) bindShown(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&in.options.ShowSecrets, "show-secrets", false, "show the data of Secrets, and values that came from them")
	flags.BoolVar(&in.options.EmptyListOutputs, "empty-list-outputs", false, `give "[]" for an output's list query that matches nothing, as for run`)
}

func (in *offlineInput) check() error {
	if len(in.paths) == 0 {
		return errors.New("no input: name a file, a folder or - with -f")
	}
	return checkOptions(in.options)
}

// open also returns the problems of the files themselves. The caller closes the session.
func (in *offlineInput) open(command *cobra.Command) (*offline.Session, manifestfiles.Problems, error) {
	schemas, err := admission.Load(in.crds)
	if err != nil {
		return nil, nil, err
	}
	found := manifestfiles.Search(in.paths, command.InOrStdin(), in.leaveOut)
	charts, problems := localcharts.Load(found.Charts)
	in.options.LocalCharts = charts
	return offline.Open(command.Context(), found.Documents, schemas, in.options), append(found.Problems, problems...), nil
}

// printProblems returns an error unless all are warnings.
func printProblems(out io.Writer, problems manifestfiles.Problems) error {
	problems = problems.Sorted()
	for _, problem := range problems {
		fmt.Fprintln(out, problem)
	}
	if count := problems.Errors(); count > 0 {
		return errors.New(display.Count(count, "error"))
	}
	return nil
}
