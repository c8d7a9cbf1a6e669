package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/object"
)

// clusterFlags is what the commands that talk to a cluster share.
type clusterFlags struct {
	config *genericclioptions.ConfigFlags
	output string
}

func (f *clusterFlags) bind(command *cobra.Command) {
	f.config = genericclioptions.NewConfigFlags(false)
	// Nothing is cached on disk.
	f.config.CacheDir = nil
	f.config.AddFlags(command.Flags())
	command.Flags().StringVarP(&f.output, "output", "o", "", `"json", to print for a program`)
	command.ValidArgsFunction = cobra.NoFileCompletions
}

func (f *clusterFlags) wantsJSON() bool { return f.output == "json" }

func (f *clusterFlags) connect() (*live.Cluster, error) {
	if f.output != "" && !f.wantsJSON() {
		return nil, fmt.Errorf(`--output is %q, and must be "json" or left out`, f.output)
	}
	return live.Connect(f.config)
}

// connectTo also reads the KIND/NAME in a command's arguments.
func (f *clusterFlags) connectTo(args []string) (*live.Cluster, object.Ref, error) {
	cluster, err := f.connect()
	if err != nil {
		return nil, object.Ref{}, err
	}
	ref, err := cluster.Name(args)
	return cluster, ref, err
}
