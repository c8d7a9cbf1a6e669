package cli

import (
	"github.com/spf13/cobra"

	"github.com/templet-io/templet/cli/catalogue"
	"github.com/templet-io/templet/cli/display"
)

func newDescribeCommand() *cobra.Command {
	var flags clusterFlags
	var everywhere bool
	command := &cobra.Command{
		Use:   "describe [NAME]",
		Short: "List the Templates that you can see, or show what one takes and gives",
		Long: `Without a name, list the Templates that you may read: in all namespaces, or in the one given with -n.

With a Template's name, or that of the kind that it is served as, show its parameters and outputs, and an instance to start from.
During a rollout, those are of the stable revision, which a new instance gets.`,
		Example: `  templet describe
  templet describe -n platform
  templet describe database
  templet describe platform/web`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			viewer := catalogue.Viewer{
				Cluster: cluster, OneNamespace: command.Flags().Changed("namespace") && !everywhere,
				Out: display.NewPrinter(command.OutOrStdout()), Notes: display.NewPrinter(command.ErrOrStderr()), JSON: flags.wantsJSON(),
			}
			if len(args) == 0 {
				return viewer.List(command.Context())
			}
			return viewer.Describe(command.Context(), args[0])
		},
	}
	flags.bind(command)
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "look in every namespace that you can, as is the default without -n")
	return command
}
