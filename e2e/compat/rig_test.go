package compat

import (
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const patience = time.Minute

// rig is the cluster and the controller's proxy. The test's own requests go straight to the server.
type rig struct {
	*testing.T
	plane    *cluster.ControlPlane
	admin    *cluster.Client
	proxy    *cluster.Proxy
	sentinel *cluster.Sentinel
	// controller is the one that runs now.
	controller *cluster.Controller
}

func startRig(t *testing.T) rig {
	r := rig{T: t}
	var err error
	r.plane, err = cluster.Start(t.TempDir(), cluster.Options{})
	r.must(err)
	t.Cleanup(r.plane.Stop)
	r.admin, err = cluster.NewClient(r.plane.Kubeconfig)
	r.must(err)
	r.sentinel = cluster.NewSentinel(r.admin, schema.GroupVersionKind{Group: groups["Widget"], Version: "v1", Kind: "Widget"})
	r.proxy, err = r.plane.NewProxy()
	r.must(err)
	t.Cleanup(r.proxy.Close)
	return r
}

// deploy applies the manifests of the source tree at root, and replaces the controller with its binary.
// As in a real upgrade, the old controller still runs when the manifests change.
func (r *rig) deploy(root, binary string) (requests func() []cluster.Request) {
	r.Helper()
	r.must(r.admin.Install(root))
	if r.controller != nil {
		if code := r.controller.Stop(); code != 0 {
			r.Fatalf("the release exited with %d", code)
		}
	}
	requests = r.proxy.Record()
	controller, err := r.plane.StartController(r.admin, cluster.Launch{
		Binary: binary, Args: []string{"run", "--trusted-namespaces=" + cluster.TrustedNamespace, "-v=1"}, Proxy: r.proxy,
	})
	r.must(err)
	r.Cleanup(func() {
		controller.Kill()
		if r.Failed() {
			r.Logf("the log of %s ends:\n%s", binary, controller.LogTail(30))
		}
	})
	r.controller = controller
	return requests
}

func (r rig) step(name string, run func(rig)) bool {
	return r.Run(name, func(t *testing.T) {
		inner := r
		inner.T = t
		run(inner)
	})
}

// sideBySide runs steps that share no instance, all at once.
func sideBySide[Case any](r rig, cases map[string]Case, run func(rig, Case)) {
	var finished sync.WaitGroup
	for name, c := range cases {
		finished.Go(func() { r.step(name, func(r rig) { run(r, c) }) })
	}
	finished.Wait()
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) eventually(check func() error) {
	r.Helper()
	r.must(cluster.AwaitWithin(r.Context(), patience, check))
}
