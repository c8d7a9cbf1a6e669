package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/controller"
	"github.com/templet-io/templet/internal/settings"
)

// maxVerbosity is the last level at which client-go logs no request body.
const maxVerbosity = 7

func newRunCommand() *cobra.Command {
	var options controller.Options
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	logging := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logging)
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Example: `  # In a Pod, as one of several replicas
  templet run --leader-elect

  # From a workstation, with a platform namespace that may read and adopt anywhere
  templet run --kubeconfig ~/.kube/config --trusted-namespaces platform`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			defer klog.Flush()
			if err := checkVerbosity(logging); err != nil {
				return err
			}
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, nil).ClientConfig()
			if clientcmd.IsEmptyConfig(err) {
				return errors.New("no cluster to connect to: pass --kubeconfig, set KUBECONFIG, or run in a Pod")
			} else if err != nil {
				return fmt.Errorf("loading the kubeconfig: %w", err)
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			paceCollections()
			return controller.Run(ctx, config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "", "path to a kubeconfig; defaults to KUBECONFIG, ~/.kube/config or the Pod's ServiceAccount")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", ":8080", `address of /metrics, or "0" for none`)
	flags.StringVar(&options.HealthAddress, "health-probe-bind-address", ":8081", `address of /healthz and /readyz, or "0" for none`)
	flags.StringVar(&options.PprofAddress, "pprof-bind-address", "", "address of /debug/pprof/; off by default")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "work only while holding the lease, so that several replicas can run")
	flags.StringVar(&options.LeaseNamespace, "leader-election-namespace", settings.DefaultNamespace, "the controller's namespace, for its lease, its settings and its records of random values")
	flags.StringSliceVar(&options.TrustedNamespaces, "trusted-namespaces", nil, `namespaces whose instances may read and adopt anywhere; "*" is all`)
	flags.StringSliceVar(&options.StrictExemptUsers, "strict-exempt-users", nil, "users whose edits strict mode does not refuse, such as a platform's own controllers")
	flags.StringSliceVar(&options.StrictExemptGroups, "strict-exempt-groups", nil, "groups whose edits strict mode does not refuse")
	flags.BoolVar(&options.EmptyListOutputs, "empty-list-outputs", false, "give [] for a list query that matches nothing, instead of leaving it unresolved")
	flags.StringVar(&options.DefaultPruneLimit, "default-prune-limit", "", "sync.pruneLimit for Templates that set none, such as 10 or 20%; off by default")
	flags.StringSliceVar(&options.PlainHTTPRegistries, "plain-http-registries", nil, "OCI registries (host:port) to reach without TLS")
	flags.IntVar(&options.ApplyWorkers, "apply-workers", 6, "instances of one Template and namespace applied at a time; two more are kept for others")
	flags.IntVar(&options.OutputWorkers, "output-workers", 16, "outputs written at a time")
	flags.IntVar(&options.RenderWorkers, "render-workers", 2, "render processes; each may take 384 MiB")
	flags.Float32Var(&options.QPS, "kube-api-qps", 1000, "requests a second for applies, and as many again for outputs")
	flags.AddGoFlagSet(logging)
	return command
}

var verbosityLevel = regexp.MustCompile(`(?:^|=)(\d+)(?:,|$)`)

func checkVerbosity(logging *flag.FlagSet) error {
	for _, name := range []string{"v", "vmodule"} {
		for _, match := range verbosityLevel.FindAllStringSubmatch(logging.Lookup(name).Value.String(), -1) {
			if level, _ := strconv.Atoi(match[1]); level > maxVerbosity {
				return fmt.Errorf("--%s is at most %d: above that, client-go logs request bodies, and with them Secrets", name, maxVerbosity)
			}
		}
	}
	return nil
}
