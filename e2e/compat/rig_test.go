package compat

import (
	"testing"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	patience = time.Minute
	// quietPeriod is how long the test watches for something that must not happen.
	quietPeriod = 2 * time.Second
)

// rig is the cluster and the controller's proxy. The test's own requests go straight to the server.
type rig struct {
	*testing.T
	plane *cluster.ControlPlane
	admin *cluster.Client
	proxy *cluster.Proxy
}

func startRig(t *testing.T) rig {
	r := rig{T: t}
	var err error
	r.plane, err = cluster.Start(t.TempDir(), cluster.Options{})
	r.must(err)
	t.Cleanup(r.plane.Stop)
	r.admin, err = cluster.NewClient(r.plane.Kubeconfig)
	r.must(err)
	r.proxy, err = r.plane.NewProxy()
	r.must(err)
	t.Cleanup(r.proxy.Close)
	return r
}

// deploy applies the manifests of the source tree at root, and runs its binary.
func (r rig) deploy(root, binary string) *cluster.Controller {
	r.Helper()
	r.must(r.admin.Install(root))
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
	return controller
}

func (r rig) step(name string, run func(rig)) bool {
	return r.Run(name, func(t *testing.T) {
		r.T = t
		run(r)
	})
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
