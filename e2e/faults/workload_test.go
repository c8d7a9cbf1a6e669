package faults

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
)

// workload has its own Template and instances, and models one feature. It moves
// at most once after each check that passes, so it always knows where it starts from.
type workload interface {
	// move makes one change. It cannot wait for the controller, which may be dead.
	move()
	// check says where the last move must end.
	check(*audit)
	// agree takes in a cluster that has passed the check.
	agree(*audit)
	// judge says why the controller had no right to a write.
	judge(write) error
	// end deletes the Templates and instances.
	end()
}

func (r *run) startWorkloads() {
	r.workloads = []workload{
		newVault(r, "left"), newVault(r, "right"), newPipeline(r), newShelf(r), newFleet(r),
		newEstate(r, inNamespace), newEstate(r, inCRD), newEstate(r, inChartCRD),
	}
}

// moveWorkloads leaves some for the next edit, so that a move also meets the later of several faults.
func (r *run) moveWorkloads() {
	// A move may allow what was forbidden until now.
	r.judgeWrites()
	for _, w := range r.rested {
		if r.random.IntN(4) > 0 {
			r.rested = without(r.rested, w)
			w.move()
		}
	}
}

// converge waits until the cluster matches the model.
func (r *run) converge() {
	r.t.Helper()
	var passed *audit
	r.await("the cluster matches the model", func() (err error) {
		passed, err = r.audit()
		return err
	})
	r.agree(passed)
}

func (r *run) agree(passed *audit) {
	r.judgeWrites()
	for _, w := range r.workloads {
		w.agree(passed)
	}
	r.rested = r.workloads
}

// moved notes a workload's move, and counts it.
func (r *run) moved(subject id, move string) {
	r.note("%s: %s", subject, move)
	r.moves[subject.namespace+": "+move]++
}

// protect forbids the deletion of these very objects, until they are removed from protected.
func (a *audit) protect(objects ...id) {
	for _, at := range objects {
		a.protected[at] = a.get(at).GetUID()
	}
}

// checkProtected ends the run at once, because no wait brings an object back.
func (a *audit) checkProtected() {
	for _, at := range sortedIDs(a.protected) {
		var uid types.UID
		if live := a.get(at); live != nil {
			uid = live.GetUID()
		}
		if uid != a.protected[at] && a.unreadable == nil {
			a.must(fmt.Errorf("%s was deleted, although nothing allowed that", at))
		}
	}
}

func templateOf(instance id, name string) id { return id{api.KindTemplate, instance.namespace, name} }

// instanceOf gives the manifest of an instance with literal parameters.
func instanceOf(template id, parameters fields) fields {
	list := []fields{}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		list = append(list, fields{"name": name, "value": parameters[name]})
	}
	return fields{"spec": fields{"templateRef": fields{"name": template.name}, "parameters": list}}
}

// document gives one object of a Template. The metadata starts with its name.
func document(kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s }\n%s\n", resourceOf(kind).GroupVersion(), kind, metadata, rest)
}

func (r *run) approve(at id, planID string) {
	r.patch(at, fields{"metadata": fields{"annotations": fields{api.AnnotationApprove: planID}}})
}
