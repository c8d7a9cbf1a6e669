package cli

import (
	"github.com/spf13/cobra"

	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/status"
)

func newStatusCommand() *cobra.Command {
	var flags clusterFlags
	var follow bool
	command := &cobra.Command{
		Use:   "status KIND/NAME",
		Short: "Show an instance's objects and outputs, or a Template's instances and rollout",
		Long: `Show an instance's tree of objects and children, with their health and its outputs. For an object
that is not healthy it gives the cause, from its Pods, claims and Warning Events. Or show
a Template's instances, its plan and how far its rollout has come.

With --watch it follows until the instance is healthy or the rollout is complete, and exits
with 1 if either fails.`,
		Example: `  templet status database/shop
  templet status tpli/shop
  templet status tpl/web -n platform --watch`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, ref, err := flags.connectTo(args)
			if err != nil {
				return err
			}
			viewer := status.Viewer{Cluster: cluster, Ref: ref, Out: display.NewPrinter(command.OutOrStdout()), JSON: flags.wantsJSON()}
			if follow {
				return viewer.Follow(command.Context())
			}
			return viewer.Show(command.Context())
		},
	}
	flags.bind(command)
	command.Flags().BoolVarP(&follow, "watch", "w", false, "follow it to the end")
	return command
}
