// Command image runs the controller's image against a local control plane, as the shipped Deployment
// would. It then runs its arguments as a command, with TEMPLET_E2E_KUBECONFIG set to that cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func main() {
	tool := flag.String("tool", "", "docker or podman, with any flags of its own")
	image := flag.String("image", "", "the image, which the tool must already hold")
	flag.Parse()
	if strings.TrimSpace(*tool) == "" || *image == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: image -tool TOOL -image IMAGE COMMAND...")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, strings.Fields(*tool), *image, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, tool engine, image string, command []string) (err error) {
	dir, err := os.MkdirTemp("", "templet-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("Starting a control plane on loopback, and installing manifests/")
	stack, err := cluster.StartStack(dir, cluster.Options{})
	if err != nil {
		return err
	}
	defer stack.Stop()

	pod, err := shippedPod(stack, image)
	if err != nil {
		return err
	}
	controller, err := tool.create(pod)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, controller.remove()) }()
	if err = controller.start(ctx); err == nil {
		fmt.Printf("The container %s is ready: %s\n", controller.name, strings.Join(pod.createArgs(), " "))
		err = runSuite(ctx, controller, stack.Kubeconfig, command)
	}
	if err = errors.Join(err, controller.stop()); err != nil {
		return fmt.Errorf("%w\nThe end of the controller's log:\n%s", err, controller.logTail())
	}
	fmt.Println("The controller ran throughout, stayed within its memory limit and stopped cleanly.")
	return nil
}

// runSuite ends the command early if the container exits, because every later test would only time out.
func runSuite(ctx context.Context, controller *container, kubeconfig string, command []string) error {
	ctx, cancel := controller.whileRunning(ctx)
	defer cancel()
	suite := exec.CommandContext(ctx, command[0], command[1:]...)
	suite.Env = append(os.Environ(), "TEMPLET_E2E_KUBECONFIG="+kubeconfig, "TEMPLET_E2E_LOOPBACK=true")
	suite.Stdout, suite.Stderr = os.Stdout, os.Stderr
	cluster.CancelAsGroup(suite)
	if err := suite.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return nil
}
