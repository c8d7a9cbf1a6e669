// Package e2e tests the templet binary on a real control plane, under the shipped RBAC.
//
// By default the suite starts both. With TEMPLET_E2E_KUBECONFIG it uses that
// cluster and the controller that already runs there, and skips the tests that
// must see its requests, its metrics or its process. Those that serve charts or
// webhooks run only if TEMPLET_E2E_LOOPBACK says that it can reach them.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// canary is in every Secret value that must not leak.
const canary = "kZ7qCanaryXw9Jv4"

var suite struct {
	admin                    *cluster.Client
	root, binary, kubeconfig string
	sentinel                 *cluster.Sentinel
	// These are nil on an existing cluster.
	stack      *cluster.Stack
	proxy      *cluster.Proxy
	controller *cluster.Controller
	// deployed is set on an existing cluster whose controller can be restarted.
	deployed *deployed
	// started holds every controller so far, whose logs are checked at the end.
	started []*cluster.Controller
}

func TestMain(m *testing.M) {
	code, err := runSuite(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		code = 1
	}
	os.Exit(code)
}

func runSuite(m *testing.M) (code int, err error) {
	if suite.root, err = cluster.Root(); err != nil {
		return 0, err
	}
	suite.binary = os.Getenv("TEMPLET_BINARY")
	if suite.kubeconfig = os.Getenv("TEMPLET_E2E_KUBECONFIG"); suite.kubeconfig != "" {
		return runOnExistingCluster(m)
	}
	if os.Getenv("KUBEBUILDER_ASSETS") == "" && os.Getenv("CI") == "" {
		fmt.Println("Skipping the e2e suite: it needs a control plane, which `make test` provides.")
		return 0, nil
	}
	dir, err := os.MkdirTemp("", "templet-e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if suite.stack, err = cluster.StartStack(dir, cluster.Options{}); err != nil {
		return 0, err
	}
	defer suite.stack.Stop()
	suite.admin, suite.kubeconfig = suite.stack.Admin, suite.stack.Kubeconfig
	if suite.proxy, err = suite.stack.NewProxy(); err != nil {
		return 0, err
	}
	if err := setUp(); err != nil {
		return 0, err
	}
	if suite.controller, err = launch(); err != nil {
		return 0, err
	}
	code = m.Run()
	suite.controller.Stop()
	return code, checkLogs(code != 0)
}

func runOnExistingCluster(m *testing.M) (code int, err error) {
	if suite.admin, err = cluster.NewClient(suite.kubeconfig); err != nil {
		return 0, err
	}
	if err := setUp(); err != nil {
		return 0, err
	}
	if err := keepPodsPending(); err != nil {
		return 0, err
	}
	if suite.deployed, err = findDeployed(); err != nil {
		return 0, err
	}
	return m.Run(), tidyUp()
}

func setUp() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	// An existing cluster may lack the optional grant.
	if _, err := suite.admin.Kubectl("apply", "-f", filepath.Join("testdata", "setup.yaml"), "-f", filepath.Join(suite.root, "manifests", "kinds.yaml")); err != nil {
		return err
	}
	suite.sentinel = cluster.NewSentinel(suite.admin, schema.GroupVersionKind{Group: testGroup, Version: "v1", Kind: "Widget"})
	return suite.admin.AwaitGrant(ctx, testGroup, "widgets")
}

func launch(flags ...string) (*cluster.Controller, error) {
	controller, err := suite.stack.Run(suite.proxy, append([]string{"--v=4", "--trusted-namespaces=" + cluster.TrustedNamespace}, flags...)...)
	if err == nil {
		suite.started = append(suite.started, controller)
	}
	return controller, err
}

func checkLogs(showErrors bool) (err error) {
	for _, controller := range suite.started {
		err = errors.Join(err, controller.CheckLog(append(canaryForms(), "DATA RACE", "Recovered from a panic", "panic:")...))
		for line := range strings.Lines(controller.Log()) {
			if showErrors && strings.HasPrefix(line, "E") {
				fmt.Print("controller: ", line)
			}
		}
	}
	return err
}
