package instance

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// The handlers in this file run on a watch's goroutine, and make no request.

// TemplateChanged makes the instances of a Template due.
func (r *Reconciler) TemplateChanged(template object.Key) {
	for _, user := range r.users.of(template) {
		r.ApplyQueue.Add(user)
	}
}

// RevisionProposed makes those of them due whose parameters may suit only a new revision.
func (r *Reconciler) RevisionProposed(template object.Key) {
	for _, instance := range r.Users(template) {
		status := &instance.Status
		if status.ObservedGeneration != instance.Generation || meta.IsStatusConditionFalse(status.Conditions, api.ConditionParametersValid) {
			r.ApplyQueue.Add(object.KeyOf(instance))
		}
	}
}

// PrunesApproved makes those of them due that hold a prune.
func (r *Reconciler) PrunesApproved(template object.Key) {
	for _, instance := range r.Users(template) {
		if instance.Status.HeldPrune != nil {
			r.ApplyQueue.Add(object.KeyOf(instance))
		}
	}
}

// Changed takes an event of an instance. It returns the Templates whose users may have changed, or may count differently.
func (r *Reconciler) Changed(k object.Key, previous, current *api.TemplateInstance) (templates []object.Key) {
	if current != nil && ownapi.IsOrphaning(&current.ObjectMeta) {
		// The garbage collector takes its finalizer off again, often before a pass begins.
		if state := r.state(k); state != nil {
			state.writer.NoteOrphaning(current.UID)
		}
	}
	if previous != nil && current != nil && !concernsApply(previous, current) {
		// A write that we took for failed may have landed, and left older values. The same version comes again when its CRD has changed.
		if previous.ResourceVersion == current.ResourceVersion || !maps.EqualFunc(previous.Status.Outputs, current.Status.Outputs, maps.Equal) ||
			!slices.Equal(previous.Status.Conditions, current.Status.Conditions) {
			r.OutputsQueue.Add(k)
		}
		if writer.Moved(&previous.Status, &current.Status) {
			r.wakeNeighbours(k)
			return []object.Key{engine.TemplateKey(current)}
		}
		return nil
	}
	if current != nil {
		templates = []object.Key{engine.TemplateKey(current)}
	}
	templates = append(templates, r.users.set(k, templates...)...)
	r.relink(k, current)
	r.ApplyQueue.Add(k)
	r.wakeOtherSides(k, previous)
	if previous == nil && len(current.Status.RenderedResources) > 0 {
		// After a restart, outputs do not wait for the apply queue.
		r.OutputsQueue.Add(k)
	}
	return templates
}

func concernsApply(previous, current *api.TemplateInstance) bool {
	edited := previous.UID != current.UID || previous.Generation != current.Generation || !reflect.DeepEqual(previous.Spec, current.Spec)
	relabelled := !maps.Equal(previous.Labels, current.Labels) || !maps.Equal(previous.Annotations, current.Annotations)
	deleted := (previous.DeletionTimestamp == nil) != (current.DeletionTimestamp == nil)
	orphaned := ownapi.IsOrphaning(&previous.ObjectMeta) != ownapi.IsOrphaning(&current.ObjectMeta)
	lostWatch := ownapi.WatchesOrphaning(&previous.ObjectMeta) && !ownapi.WatchesOrphaning(&current.ObjectMeta)
	lostFinalizer := slices.Contains(previous.Finalizers, api.FinalizerInstance) && !slices.Contains(current.Finalizers, api.FinalizerInstance)
	// A restore writes the status after it has created the instance.
	restored := !reflect.DeepEqual(previous.Status.Hooks, current.Status.Hooks) || !slices.Equal(previous.Status.RenderedResources, current.Status.RenderedResources)
	return cmp.Or(edited, relabelled, deleted, orphaned, lostWatch, lostFinalizer, restored)
}

// renderedChanged sends every change down the outputs path, and down the apply
// path only one that could change a plan.
func (r *Reconciler) renderedChanged(k object.Key, state *state, change informers.Change) {
	replan := concernsPlan(change.Previous, change.Next)
	if last := cmp.Or(change.Next, change.Previous); replan && last != nil && last.Job.Finished() {
		state.finished.note(last)
	}
	r.backlog.Add(k)
	r.OutputsQueue.Add(k)
	if replan || state.concernsWait(change) {
		r.ApplyQueue.Add(k)
	}
}

func concernsPlan(previous, current *object.Live) bool {
	if previous == nil || current == nil {
		return true
	}
	replaced := previous.UID != current.UID || previous.InstanceUID != current.InstanceUID
	drifted := previous.OwnedFields != current.OwnedFields || previous.OwnedValues != current.OwnedValues || previous.OthersSpec != current.OthersSpec
	remarked := previous.StrictMark != current.StrictMark || previous.Marks() != current.Marks()
	going := previous.Terminating != current.Terminating || previous.VendorFinalizer != current.VendorFinalizer
	return cmp.Or(replaced, drifted, remarked, going, previous.Job != current.Job)
}
