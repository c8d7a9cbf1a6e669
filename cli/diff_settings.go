package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/settings"
)

const (
	flagTrustedNamespaces = "trusted-namespaces"
	flagDefaultPruneLimit = "default-prune-limit"
)

// controllerFlags say where the controller is, and stand in for its own flags.
type controllerFlags struct {
	namespace string
	given     settings.Settings
}

func (f *controllerFlags) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.namespace, "controller-namespace", settings.DefaultNamespace, "the controller's namespace, where it keeps its settings and records")
	flags.StringSliceVar(&f.given.TrustedNamespaces, flagTrustedNamespaces, nil, `namespaces whose instances are not tenants; "*" is all (default: the controller's)`)
	flags.StringVar(&f.given.DefaultPruneLimit, flagDefaultPruneLimit, "", "sync.pruneLimit for Templates that set none (default: the controller's)")
}

// resolve takes from the cluster what no flag gives. The notes say what had to be assumed.
func (f *controllerFlags) resolve(ctx context.Context, cluster *live.Cluster, isGiven func(flag string) bool) (_ settings.Settings, notes []string) {
	resolved, err := cluster.Settings(ctx, f.namespace)
	if err != nil {
		resolved = settings.Settings{TrustedNamespaces: []string{"*"}}
	}
	var assumed, remedies []string
	if isGiven(flagTrustedNamespaces) {
		resolved.TrustedNamespaces = f.given.TrustedNamespaces
	} else {
		assumed, remedies = append(assumed, "every instance counts as trusted"), append(remedies, "--"+flagTrustedNamespaces)
	}
	if isGiven(flagDefaultPruneLimit) {
		resolved.DefaultPruneLimit = f.given.DefaultPruneLimit
	} else {
		assumed, remedies = append(assumed, "no default prune limit applies"), append(remedies, "--"+flagDefaultPruneLimit)
	}
	if err != nil && len(assumed) > 0 {
		notes = append(notes, fmt.Sprintf("the controller's settings cannot be read (%v), so %s; pass %s as the controller has them",
			err, strings.Join(assumed, " and "), strings.Join(remedies, " and ")))
	}
	return resolved, notes
}
