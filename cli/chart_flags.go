package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/templet-io/templet/cli/offline"
)

// bindChartFlags adds the flags with which a chart is pulled and rendered without a cluster.
func bindChartFlags(command *cobra.Command, options *offline.Options) {
	bindPlainHTTP(command, &options.Charts.PlainHTTPRegistries)
	flags := command.Flags()
	flags.StringVar(&options.KubeVersion, "kube-version", "", "the Kubernetes version that charts see, and that names are checked for (default: Helm's own)")
	flags.StringSliceVar(&options.APIVersions, "api-versions", nil, "API versions, or GROUP/VERSION/KIND, that the cluster has besides the built-in ones")
}

func bindPlainHTTP(command *cobra.Command, registries *[]string) {
	command.Flags().StringSliceVar(registries, "plain-http-registries", nil, "OCI hosts, as HOST or HOST:PORT, that are reached without TLS")
}

func checkOptions(options offline.Options) error {
	if faults := validation.IsDNS1123Label(options.Namespace); len(faults) > 0 {
		return fmt.Errorf("--namespace %q: %s", options.Namespace, strings.Join(faults, "; "))
	}
	if _, err := utilversion.ParseGeneric(options.KubeVersion); err != nil && options.KubeVersion != "" {
		return fmt.Errorf("--kube-version: %w", err)
	}
	return nil
}
