// Package app lives with examples/application.yaml from install to deletion, under the
// shipped RBAC, on a control plane whose Pods are simulated.
package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const patience = 90 * time.Second

var suite struct {
	*cluster.Stack
	proxy *cluster.Proxy
	// controller is replaced only by a test that runs alone.
	controller *cluster.Controller
	// instance is the example's, which each test copies into a namespace of its own.
	instance *unstructured.Unstructured
}

func TestMain(m *testing.M) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" && os.Getenv("CI") == "" {
		fmt.Println("Skipping the application's tests: they need a control plane, which `make test` provides.")
		return
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "templet-app-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if suite.Stack, err = cluster.StartStack(dir, cluster.Options{Pods: true}); err != nil {
		return err
	}
	defer suite.Stop()
	if suite.proxy, err = suite.NewProxy(); err != nil {
		return err
	}
	if err := publish(); err != nil {
		return err
	}
	if suite.controller, err = suite.Run(suite.proxy); err != nil {
		return err
	}
	defer func() { suite.controller.Kill() }()
	if m.Run() != 0 {
		fmt.Print("The last controller's log:\n", suite.controller.Log())
	}
	return nil
}

// publish applies the examples' grants and the Template, and sets the instance aside.
func publish() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	examples := filepath.Join(suite.Root, "examples")
	if _, err := suite.Admin.Kubectl("apply", "-f", filepath.Join(examples, "00-setup.yaml")); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(examples, "application.yaml"))
	if err != nil {
		return err
	}
	objects, err := cluster.Parse(string(text))
	if err != nil {
		return err
	}
	if len(objects) != 2 {
		return fmt.Errorf("the example holds %d objects, want a Template and an instance", len(objects))
	}
	suite.instance = objects[1]
	if err := create(ctx, objects[0]); err != nil {
		return err
	}
	return suite.Admin.AwaitGrant(ctx, "batch", "jobs")
}
