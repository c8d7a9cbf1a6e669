package instance

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/instance/writer"
)

var errOtherFinalizers = errors.New("its objects are deleted or released, and it waits only for the rest of its metadata.finalizers")

// deletionProgress keeps each part of a deletion from being repeated. The cache shows an instance
// for a moment after it has gone, and what a restore brings back in that moment carries its marks.
type deletionProgress int

const (
	objectsRemain deletionProgress = iota
	objectsDisposedOf
	finalizerRemoved
)

// finalize needs the status and nothing else: the Template and the sources may be gone. Only delete hooks ask for them.
func (p *pass) finalize() {
	ownsNothing := !slices.Contains(p.instance.Finalizers, api.FinalizerInstance) && len(p.status.RenderedResources) == 0
	if ownsNothing || p.memory.deletion == finalizerRemoved {
		p.endDeletion()
		return
	}
	if p.memory.deletion == objectsRemain && !p.disposeOfObjects() {
		return
	}
	// This is noted first, because a request that fails may still have removed the finalizer.
	p.memory.deletion = objectsDisposedOf
	switch err := p.setFinalizer(false); {
	case err == nil:
		p.memory.deletion = finalizerRemoved
		p.endDeletion()
	case errors.Is(err, writer.ErrOutdated):
		p.found.Pause = withBackOff
	default:
		p.found.Refusal = err
	}
}

// endDeletion leaves a true status on an instance that someone else's finalizer will keep.
func (p *pass) endDeletion() {
	p.found.Pause, p.found.finalized = untilWoken, true
	shortLived := []string{api.FinalizerInstance, metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
	if !slices.ContainsFunc(p.instance.Finalizers, func(name string) bool { return !slices.Contains(shortLived, name) }) {
		return
	}
	status := report.Status(p.instance, p.status, report.Findings{Refusal: errOtherFinalizers})
	status.RenderedResources = nil
	if p.store(status) != nil {
		p.found.Pause, p.found.finalized = withBackOff, false
	}
}

// disposeOfObjects deletes or releases the rendered objects, and then the records.
func (p *pass) disposeOfObjects() (done bool) {
	if !p.noteOrphaning() {
		p.found.Pause = withBackOff
		return false
	}
	goal := plan.DeletionGoal(&api.TemplateInstance{Spec: p.instance.Spec, Status: p.status})
	snapshot := p.observe(goal)
	if snapshot.Pending() {
		p.found.Pause = untilWoken
		return false
	}
	if !p.runDeleteHooks(snapshot) || !p.carryOut(snapshot) || len(p.found.Outcome.Inventory) > 0 {
		return false
	}
	keep := goal == plan.ReleaseAll || p.status.KeepsGenerated || p.found.Outcome.KeptAny
	p.found.Refusal = p.world.records.Dispose(p.ctx, keep, p.world.Terminating(p.key.Namespace))
	return p.found.Refusal == nil
}

// noteOrphaning stores a delete with --cascade=orphan before any object is
// touched, because the instance itself shows it only for a moment.
func (p *pass) noteOrphaning() (stored bool) {
	orphaning := isOrphaning(p.instance) || p.state.writer.IsOrphaning(p.instance.UID)
	if p.status.Orphaning || !orphaning {
		return true
	}
	status := p.status
	status.Orphaning = true
	return p.store(status) == nil
}
