package faults

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// restoredNamespaces lose their instances and objects in a restore. Their Templates stay.
var restoredNamespaces = []string{vaults, shelves, fleets, freezers, guards, depots}

// restore creates instances and their objects anew while the controller is down. Another fault strikes as it takes them back.
func (r *run) restore() bool {
	r.unblock()
	r.converge()
	r.stopReplicas()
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
	err := r.replenish()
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
	var created *unstructured.Unstructured
	// Kubernetes may have given a claim its finalizer again.
	r.await("restoring "+at.String(), func() (err error) {
		created, err = r.client(at).Create(r.t.Context(), cluster.ForRestore(saved), metav1.CreateOptions{FieldManager: "restorer"})
		return err
	})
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

// restoreEtcd takes a snapshot under a busy controller, and goes back to it under the same replicas.
func (r *run) restoreEtcd() bool {
	r.edit()
	r.judgeWrites()
	snapshot := filepath.Join(r.Dir, "snapshot")
	r.must(r.SaveSnapshot(snapshot))
	r.note("a snapshot of etcd is saved")
	r.makeDoomedEdits()
	r.must(r.LoseEtcd())
	r.must(r.RestoreSnapshot(snapshot))
	r.note("etcd is back at the snapshot")
	// A Job that began after the snapshot has the right to run again, and a password to be drawn again.
	r.witness.take()
	r.establishDefinitions()
	r.edit()
	return true
}

// makeDoomedEdits uses the generations that later edits will use again. The model never hears of them.
func (r *run) makeDoomedEdits() {
	for _, t := range r.templates {
		r.put(t.id(), (&template{parts: []*part{{name: "doomed", kind: configMap}}}).manifest())
	}
	for _, i := range r.instances {
		doomed := *i
		doomed.colour = "doomed"
		r.put(i.id(), r.instanceManifest(&doomed))
	}
	r.await("the controller applies a doomed edit", func() error {
		live, err := r.client(id{widget, r.pilot.namespace, ""}).Get(r.t.Context(), r.pilot.name+"-main", metav1.GetOptions{})
		if err == nil && renderedFields(live)["colour"] != "doomed" {
			return fmt.Errorf("the pilot's Widget holds %v", renderedFields(live))
		}
		return err
	})
}
