package cluster

import (
	_ "embed"
	"errors"
	"os"
)

const (
	// SimulatedNode is the one node of a control plane with Options.Pods.
	SimulatedNode = "simulated"
	// BrokenTag is the image tag that makes a Job's Pods fail on that node.
	BrokenTag = "broken"
)

// besideKwok lists the controllers that may run beside kwok. With endpoints, the API server could dial a Pod for
// a webhook or an aggregated API. The node sends no heartbeats, so nothing may evict its Pods for that.
const besideKwok = "*,-endpoints-controller,-endpointslice-controller,-endpointslice-mirroring-controller,-node-lifecycle-controller"

var (
	//go:embed node.yaml
	nodeObjects []byte
	//go:embed stages.yaml
	stages []byte
)

// startNode starts kube-scheduler and the kwok in TEMPLET_KWOK, and waits until their node takes Pods.
func (cp *ControlPlane) startNode() error {
	kwok := os.Getenv("TEMPLET_KWOK")
	if kwok == "" {
		return errors.New("TEMPLET_KWOK is not set; the Makefile's targets build kwok and set it")
	}
	if err := errors.Join(os.WriteFile(cp.path("node.yaml"), nodeObjects, 0o600), os.WriteFile(cp.path("stages.yaml"), stages, 0o600)); err != nil {
		return err
	}
	admin, err := NewClient(cp.Kubeconfig)
	if err != nil {
		return err
	}
	if _, err := admin.Kubectl("create", "-f", cp.path("node.yaml")); err != nil {
		return err
	}
	// Every new node gets this taint, and the controller that would lift it does not run.
	if _, err := admin.Kubectl("taint", "node", SimulatedNode, "node.kubernetes.io/not-ready-"); err != nil {
		return err
	}
	cp.scheduler, err = cp.start("kube-scheduler", "--kubeconfig="+cp.path("scheduler.kubeconfig"), "--secure-port=0", "--leader-elect=false")
	if err != nil {
		return err
	}
	// KWOK_WORKDIR keeps the user's own kwok configuration out.
	cp.kwok, err = StartProcess(cp.path("kwok.log"), []string{"KWOK_WORKDIR=" + cp.Dir}, kwok, "--kubeconfig="+cp.Kubeconfig,
		"--config="+cp.path("stages.yaml"), "--manage-all-nodes", "--node-lease-duration-seconds=0", "--node-ip=127.0.0.1", "--cidr=127.1.0.1/16")
	if err != nil {
		return err
	}
	return cp.kwok.await(func() error {
		_, err := admin.Kubectl("wait", "node", SimulatedNode, "--for=condition=Ready", "--timeout=5s")
		return err
	})
}
