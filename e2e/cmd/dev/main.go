// Command dev runs templet on a local control plane, until it is interrupted or,
// with -demo, for a short tour. The cluster outlives the controller, so that restarts can be tried.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const howToStop = "Ctrl-C stops the cluster and removes its data."

func main() {
	demo := flag.Bool("demo", false, "show the examples at work, then exit")
	dir := flag.String("dir", "", "keep the kubeconfig and the logs in this new folder, instead of a temporary one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *dir, *demo)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, dir string, demo bool) (err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "templet-")
	} else if err = os.Mkdir(dir, 0o700); errors.Is(err, os.ErrExist) {
		err = fmt.Errorf("%s exists: stop the cluster that uses it, or remove it", dir)
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Println("Starting a control plane on loopback, with a node that kwok simulates, and installing manifests/")
	stack, err := cluster.StartStack(dir, cluster.Options{Durable: true, Pods: true})
	if err != nil {
		return err
	}
	defer stack.Stop()
	fmt.Println("Starting templet as ServiceAccount templet-system/templet")
	controller, err := stack.Run(nil, "--trusted-namespaces="+cluster.TrustedNamespace)
	if err != nil {
		return err
	}
	defer controller.Stop()
	if demo {
		return tour{Stack: stack, controller: controller}.run(ctx)
	}
	stopCharts, err := cluster.ServeExampleCharts(stack.Root, filepath.Join(dir, "charts"))
	if err != nil {
		return err
	}
	defer stopCharts()

	fmt.Printf("\nReady. In another terminal:\n\n  export KUBECONFIG=%s PATH=%s:$PATH\n\nThen follow docs/tutorial.md, or the example in README.md.\n\n",
		stack.Kubeconfig, os.Getenv("KUBEBUILDER_ASSETS"))
	fmt.Printf("Charts:  http://%s\nMetrics: http://%s/metrics\nLogs:    %s\n", cluster.ExampleRepository, controller.MetricsAddress, filepath.Join(dir, "templet-*", "log"))
	fmt.Printf("To try a restart, end the controller with `kill %d`; the cluster stays.\n%s\n", controller.PID(), howToStop)
	select {
	case <-ctx.Done():
	case <-controller.Exited():
		fmt.Printf("\nThe controller exited. The end of its log:\n\n%s\n\n", controller.LogTail(20))
		fmt.Printf("The cluster is still running. To start the controller again as its ServiceAccount, run this in another terminal:\n\n  %s\n\n%s\n",
			controller.CommandLine(), howToStop)
		<-ctx.Done()
	}
	return nil
}
