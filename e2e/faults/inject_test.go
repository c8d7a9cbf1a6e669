package faults

import (
	"errors"
	"net/http"
	"syscall"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// fault is one way to hurt the controller. Inject makes edits while it lasts, and reports whether it hit anything.
type fault struct {
	kind   string
	inject func(*run) bool
}

var (
	controllerKill = fault{"leader killed", (*run).killController}
	controllerStop = fault{"leader shut down", (*run).stopController}
	serverRestart  = fault{"API server restarted", (*run).restartServer}
	coldServer     = fault{"403s of a starting server", (*run).coldStart}
	backupRestore  = fault{"restored from a backup", (*run).restore}
	etcdRestore    = fault{"etcd restored from a snapshot", (*run).restoreEtcd}
	leaseWithheld  = fault{"leader cut off from its Lease", (*run).withholdLease}
	unseenWrite    = fault{"500 after the write landed, unseen by the watch", (*run).hideWrite}
)

func proxyFaults() []fault {
	return []fault{
		{"409", refusing(cluster.Fault{Status: http.StatusConflict}, writeTargets)},
		{"429", refusing(cluster.Fault{Status: http.StatusTooManyRequests}, allTargets)},
		{"500", refusing(cluster.Fault{Status: http.StatusInternalServerError}, allTargets)},
		{"500 after the write landed", refusing(lostAnswer, writeTargets)},
		{"watches dropped", (*run).dropWatches},
		{"watches dropped and refused", (*run).blind},
	}
}

func allFaults() []fault {
	return append(proxyFaults(), controllerKill, controllerStop, serverRestart, coldServer, backupRestore, etcdRestore, leaseWithheld, unseenWrite)
}

var lostAnswer = cluster.Fault{Status: http.StatusInternalServerError, Lands: true}

func refusing(answer cluster.Fault, targets []target) func(*run) bool {
	return func(r *run) bool {
		return r.ambush(pick(r, targets), 1+r.random.IntN(8), func() cluster.Fault { return answer })
	}
}

// killController strikes as a write arrives, so that a pass is always cut short.
func (r *run) killController() bool {
	return r.replaceController(func(victim *cluster.Controller) cluster.Fault {
		victim.Kill()
		return cluster.Fault{Status: http.StatusInternalServerError}
	})
}

// stopController asks it to end in the middle of a pass, as an upgrade does.
func (r *run) stopController() bool {
	return r.replaceController(func(victim *cluster.Controller) cluster.Fault {
		victim.Signal(syscall.SIGTERM)
		return cluster.Fault{}
	})
}

func (r *run) replaceController(end func(*cluster.Controller) cluster.Fault) bool {
	victim := r.awaitLeader()
	hit := r.ambush(pick(r, writeTargets), 1, func() cluster.Fault { return end(victim) })
	if !hit {
		r.must(errors.New("the controller made no write to be ended at"))
	}
	r.retire(victim)
	r.edit()
	return hit
}

func (r *run) restartServer() bool {
	r.edit()
	hit := len(r.proxy.Watches()) > 0
	r.KillAPIServer()
	r.must(r.StartAPIServer())
	r.note("the API server is back")
	r.establishDefinitions()
	r.edit()
	return hit
}

// establishDefinitions makes up for a gap in the API server. It establishes a CRD only on an update
// event, so one that the crash caught with its names just accepted would wait five minutes for a resync.
func (r *run) establishDefinitions() {
	r.await("listing the CRDs", func() error {
		list, err := r.client(id{kind: crd}).List(r.t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for i := range list.Items {
			definition, err := cluster.Convert[apiextensionsv1.CustomResourceDefinition](&list.Items[i])
			r.must(err)
			if !apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established) {
				r.note("touch %s, which is not established", definition.Name)
				r.annotate(id{kind: crd, name: definition.Name}, "example.com/touched", time.Now().String())
			}
		}
		return nil
	})
}
