package faults

import (
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// restoredNamespaces lose their instances and objects in a restore. Their Templates stay.
var restoredNamespaces = []string{vaults, shelves, fleets}

// restore creates instances and their objects anew while the controller is down. Another fault strikes as it takes them back.
func (r *run) restore() bool {
	r.unblock()
	r.converge()
	r.controller.Stop()
	r.must(r.checkLog())
	var backup snapshot
	r.await("a backup", func() (err error) {
		backup, err = r.snapshot(r.t.Context())
		return err
	})
	vaultStatus, managedFields := r.coin(), r.coin()
	r.note("restore with the vaults' status=%t managedFields=%t", vaultStatus, managedFields)
	for _, at := range sortedIDs(backup) {
		if at.kind != api.KindTemplate && slices.Contains(restoredNamespaces, at.namespace) {
			// Only the status knows what a prune limit has counted.
			r.recreate(at, backup[at], vaultStatus || at.namespace != vaults, managedFields)
		}
	}
	// The workloads move again once everything has been taken back.
	r.rested = nil

	started := make(chan struct{})
	defer r.proxy.Intercept(func(q cluster.Request) cluster.Fault {
		if isWrite(q) {
			<-started
		}
		return cluster.Fault{}
	})()
	err := r.startController()
	close(started)
	r.must(err)
	return pick(r, []func(*run) bool{
		(*run).killController, refusing(lostAnswer, writeTargets), refusing(cluster.Fault{Status: http.StatusInternalServerError}, allTargets),
	})(r)
}

// recreate works as a backup tool does: it creates the object, and then patches in what a create drops.
func (r *run) recreate(at id, saved *unstructured.Unstructured, status, managedFields bool) {
	_, wasProtected := r.protected[at]
	r.patch(at, fields{"metadata": fields{"finalizers": nil}})
	r.remove(at)
	created, err := r.client(at).Create(r.t.Context(), cluster.ForRestore(saved), metav1.CreateOptions{FieldManager: "restorer"})
	r.must(err)
	if wasProtected {
		r.protected[at] = created.GetUID()
	}
	if managedFields {
		r.patch(at, fields{"metadata": fields{"managedFields": saved.GetManagedFields()}})
	}
	if status && at.kind == api.KindInstance {
		r.patch(at, fields{"status": saved.Object["status"]}, "status")
	}
}
