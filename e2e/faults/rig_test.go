package faults

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// rig is the cluster, and the controller's replicas behind their proxy. The test's own
// requests go straight to the server.
type rig struct {
	*cluster.Stack
	proxy    *cluster.Proxy
	witness  witness
	replicas []*cluster.Controller
	// rescuer is an administrator whom the policy of strict lets through.
	rescuer *cluster.Client
}

func startRig(t *testing.T) *rig {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	stack, err := cluster.StartStack(t.ArtifactDir(), cluster.Options{})
	must(err)
	t.Cleanup(stack.Stop)
	setup, err := os.ReadFile("testdata/setup.yaml")
	must(err)
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	must(stack.Admin.Apply(ctx, "", string(setup)))
	must(stack.Admin.AwaitGrant(ctx, resources[widget].Group, resources[widget].Resource))

	r := &rig{Stack: stack}
	r.rescuer, err = stack.Admin.As("rescuer", "system:masters", "templet:break-glass")
	must(err)
	r.proxy, err = stack.NewProxy()
	must(err)
	t.Cleanup(r.proxy.Close)
	r.proxy.Emulate(r.witness.observe)
	t.Cleanup(func() {
		for _, replica := range r.replicas {
			// This ends it with its goroutines in its log, which -artifacts keeps.
			replica.Signal(syscall.SIGQUIT)
			<-replica.Exited()
		}
	})
	return r
}

func (r *rig) client(of id) dynamic.ResourceInterface {
	user := r.Admin
	if of.namespace == guards {
		user = r.rescuer
	}
	return user.Resource(resourceOf(of.kind)).Namespace(of.namespace)
}

// snapshot is every object that the test or the controller may have made.
type snapshot map[id]*unstructured.Unstructured

func (r *rig) snapshot(ctx context.Context) (snapshot, error) {
	live := snapshot{}
	for kind, resource := range resources {
		list, err := r.Admin.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i, u := range list.Items {
			if !strings.HasPrefix(u.GetNamespace(), "kube-") && u.GetName() != "kube-root-ca.crt" {
				live[id{kind, u.GetNamespace(), u.GetName()}] = &list.Items[i]
			}
		}
	}
	return live, nil
}
