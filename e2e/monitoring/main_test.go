// Package monitoring tests the metrics, the dashboard and the alerts against two
// replicas of the controller and a real Prometheus.
package monitoring

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	manifests = "../../manifests/monitoring"
	manual    = "../../docs/monitoring.md"
	namespace = "default"
	patience  = time.Minute
)

// shared is set once, before any test runs.
var shared *installation

// installation is the shipped pair of replicas, with the leader behind a proxy.
type installation struct {
	*cluster.Stack
	proxy           *cluster.Proxy
	leader, standby *cluster.Controller
}

func TestMain(m *testing.M) {
	if os.Getenv("TEMPLET_E2E_KUBECONFIG") != "" {
		fmt.Println("skipped: these tests need a control plane of their own")
		return
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "templet-monitoring-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	in := &installation{}
	if in.Stack, err = cluster.StartStack(dir, cluster.Options{}); err != nil {
		return err
	}
	defer in.Stop()
	if in.proxy, err = in.NewProxy(); err != nil {
		return err
	}
	defer in.proxy.Close()
	if in.leader, err = in.Run(in.proxy, "--leader-elect"); err != nil {
		return err
	}
	defer in.leader.Kill()
	if in.standby, err = in.Run(nil, "--leader-elect"); err != nil {
		return err
	}
	defer in.standby.Kill()
	if err := in.applyWorkload(); err != nil {
		return err
	}
	shared = in
	m.Run()
	return nil
}

func (in *installation) applyWorkload() error {
	if _, err := in.Admin.Kubectl("apply", "--namespace="+namespace, "-f", filepath.Join("testdata", "workload.yaml")); err != nil {
		return err
	}
	const memo = "{apiVersion: monitoring.example.com/v1, kind: Memo, metadata: {name: served}}"
	if err := cluster.AwaitWithin(context.Background(), patience, func() error { return in.Admin.Apply(context.Background(), namespace, memo) }); err != nil {
		return err
	}
	return cluster.AwaitWithin(context.Background(), patience, func() error {
		scraped, err := in.leader.Scrape()
		if err == nil && scraped.Value("templet_instances", "phase=Ready") != 3 {
			err = errors.New("the workload is not Ready")
		}
		return err
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, cluster.AwaitWithin(t.Context(), patience, check))
}

func scrape(t *testing.T, controller *cluster.Controller) cluster.Metrics {
	t.Helper()
	scraped, err := controller.Scrape()
	must(t, err)
	return scraped
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// load reads a YAML or JSON file.
func load[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(readFile(t, path...)), &value))
	return value
}

// tool finds a program. CI must not pass by skipping.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not on PATH; install Prometheus to run this test", name)
	}
	must(t, err)
	return path
}
