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
	"path/filepath"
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
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	controller := &supervisor{engine: tool, pod: pod, ctx: ctx, abort: abort}
	socket := filepath.Join(dir, "restarts")
	restarts, err := cluster.ServeRestarts(socket, controller)
	if err != nil {
		return err
	}
	defer restarts.Close()
	if err = controller.Start(nil); err == nil {
		err = runSuite(ctx, stack.Kubeconfig, socket, command)
	}
	if err = errors.Join(err, controller.Stop()); err != nil {
		return fmt.Errorf("%w\nThe end of the controller's log:\n%s", err, controller.lastWords)
	}
	fmt.Println("The controller stayed within its memory limit, and stopped cleanly and only when asked.")
	return nil
}

func runSuite(ctx context.Context, kubeconfig, socket string, command []string) error {
	suite := exec.CommandContext(ctx, command[0], command[1:]...)
	suite.Env = append(os.Environ(), "TEMPLET_E2E_KUBECONFIG="+kubeconfig, "TEMPLET_E2E_LOOPBACK=true", cluster.RestartSocket+"="+socket)
	suite.Stdout, suite.Stderr = os.Stdout, os.Stderr
	cluster.CancelAsGroup(suite)
	if err := suite.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return nil
}
