package instance

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine/dependencies"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// lookup is one question to dependencies.Instances.
type lookup struct {
	name types.NamespacedName
	// ofDependants is set when it asks who names that, and not what has that name.
	ofDependants bool
}

// neighbours is the dependencies.Instances of one pass. A change of what it has read wakes the instance.
type neighbours struct {
	reconciler *Reconciler
	reader     object.Key
}

func (n neighbours) Named(name types.NamespacedName) []*api.TemplateInstance {
	n.reconciler.readers.add(n.reader, lookup{name: name})
	return n.reconciler.config.Instances.Named(name)
}

func (n neighbours) Naming(name types.NamespacedName) []*api.TemplateInstance {
	n.reconciler.readers.add(n.reader, lookup{name: name, ofDependants: true})
	return n.reconciler.instances(n.reconciler.dependants.of(name))
}

func (p *pass) graph() dependencies.Graph {
	return dependencies.Graph{Instances: neighbours{reconciler: p.reconciler, reader: p.key}}
}

// wakeNeighbours tells those who have read an instance of a change in its standing.
func (r *Reconciler) wakeNeighbours(k object.Key) { r.wakeReaders(lookup{name: k.NamespacedName()}) }

func (r *Reconciler) wakeReaders(of lookup) {
	for _, reader := range r.readers.of(of) {
		r.ApplyQueue.Add(reader)
	}
}

// relink follows an instance's dependsOn. The instance is nil once it has gone.
func (r *Reconciler) relink(k object.Key, instance *api.TemplateInstance) {
	named := dependencies.NamesIn(instance)
	for _, name := range slices.Concat(r.dependants.set(k, named...), named) {
		r.wakeReaders(lookup{name: name, ofDependants: true})
	}
	r.wakeNeighbours(k)
}

// awaitedDependencies comes before the sources are read, so that those are no older than what it has found.
func (p *pass) awaitedDependencies() *dependencies.Wait {
	if len(p.instance.Spec.DependsOn) == 0 || !dependencies.IsNew(p.instance) {
		return nil
	}
	wait := p.graph().Awaited(p.instance)
	// A dependency has turned healthy a moment ago, and the watch of a source may have yet to show what it made.
	p.world.sources.CatchUp = wait == nil
	return wait
}

// holdForDependencies reports a wait, unless the parameters have a fault that no dependency could mend.
func (p *pass) holdForDependencies(wait *dependencies.Wait) {
	problems, _ := errors.AsType[resolve.Problems](p.found.Evaluation.Err)
	if own := slices.DeleteFunc(slices.Clone(problems), func(problem resolve.Problem) bool { return problem.OfSource }); len(own) > 0 {
		p.found.Evaluation.Err = own
	} else {
		p.found.Hold, p.found.Wait = report.AwaitingDependencies, wait
	}
}

// announceCycle tells of an edit that closes a cycle among instances that run. That holds nothing back, so no condition shows it.
func (p *pass) announceCycle() {
	found := &p.instance.Status
	isEdit := found.ObservedGeneration != p.instance.Generation && p.instance.DeletionTimestamp == nil
	if !isEdit || p.found.Wait != nil {
		return
	}
	if cycle := p.graph().Cycle(p.instance); cycle != "" {
		p.announce(corev1.EventTypeWarning, api.ReasonDependencyCycle, cycle)
	}
}

// holders describes the dependants that a deletion would wait for, and watches for each other way in which that wait may end.
func (p *pass) holders() string {
	if hasEnded := p.status.DeletionWait != nil && !dependencies.IsHeld(&p.status); hasEnded {
		return ""
	}
	holders := p.graph().Holders(p.instance)
	if holders == "" || p.world.Terminating(p.key.Namespace) {
		return ""
	}
	for _, resource := range p.definingResources() {
		// The deletion of a CRD brings no event for an instance that is being deleted already.
		_, _ = p.world.inputs.Named(object.DefinitionOf(object.Resource{GroupVersionResource: resource}))
	}
	return holders
}

// outlastDependants reports whether the objects may go now.
func (p *pass) outlastDependants(holders string) (goOn bool) {
	if p.found.Holders = holders; holders != "" {
		return false
	}
	if p.mayMissDependants() {
		p.found.Pause = inASecond
		return false
	}
	if !dependencies.IsHeld(&p.status) {
		return true
	}
	status := p.status
	status.DeletionWait = &api.DeletionWait{EndedAt: new(conditions.Now())}
	p.restartAfter(p.store(status))
	return false
}

// listingTime is how long after the start any deletion waits for the objects of every kind.
const listingTime = 30 * time.Second

// mayMissDependants reports whether a kind that cannot be listed is worth waiting for. One that
// stays broken holds up only the deletions that have had dependants.
func (p *pass) mayMissDependants() bool {
	isHeld, isStarting := dependencies.IsHeld(&p.status), time.Since(p.reconciler.startedAt) < listingTime
	return (isHeld || isStarting) && slices.ContainsFunc(p.reconciler.config.Instances.Caches(), func(kind *ownapi.InstanceCache) bool {
		err := kind.Err()
		return err != nil && (isHeld || isPending(err))
	}) && !p.world.Terminating(p.key.Namespace)
}
