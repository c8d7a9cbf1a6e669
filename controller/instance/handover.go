package instance

import (
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// This file has the old side of a conversion. Its deletion touches no object: it leaves its status
// in its record, where the new side finds it at any later time. The rest is in takeover.go.

// handsOver reports whether a deletion is a hand-over. Nothing could take over in a namespace that goes, or after a delete hook.
func (p *pass) handsOver() bool {
	_, converts := engine.ConvertsTo(p.instance)
	hooksBegan := p.status.Hooks != nil && (p.status.Hooks.Event == object.PreDelete || p.status.Hooks.Event == object.PostDelete)
	return converts && !hooksBegan && !p.world.Terminating(p.key.Namespace)
}

// settleHandOver comes before finalize, and reports whether that goes on. A hand-over leaves it only the finalizer to remove.
func (p *pass) settleHandOver() (goOn bool) {
	isOurs := slices.Contains(p.instance.Finalizers, api.FinalizerInstance) || len(p.status.RenderedResources) > 0
	var err error
	switch {
	case !isOurs || p.memory.deletion != objectsRemain:
	case !p.handsOver():
		err = p.checkNobodyWaits()
	default:
		// An instance without a past leaves an earlier hand-over of its key as it is.
		if engine.HasPast(&p.status) {
			err = p.world.records.LeaveHandOver(p.ctx)
		}
		if err == nil {
			p.memory.deletion = objectsDisposedOf
		}
	}
	if err != nil {
		p.stop(err)
	}
	return err == nil
}

// checkNobodyWaits holds a deletion that was probably meant as a hand-over, and lacks only the annotation.
func (p *pass) checkNobodyWaits() error {
	_, hasAnswered := p.instance.Annotations[api.AnnotationConvertTo]
	heirs := p.reconciler.heirsOf(p.key)
	if hasAnswered || len(heirs) == 0 || p.world.Terminating(p.key.Namespace) {
		return nil
	}
	if err := p.noteOrphaning(); err != nil || p.status.Orphaning {
		return err
	}
	kind := engine.KindName(heirs[0])
	return fmt.Errorf("%s %s waits to take over, so nothing is deleted yet: annotate this instance with %s=%s to hand over, or with an empty value to refuse",
		kind, p.key.Name, api.AnnotationConvertTo, kind)
}

// heirsOf returns the instances that ask to take over from one.
func (r *Reconciler) heirsOf(giver object.Key) (heirs []object.Key) {
	for _, namesake := range r.config.Instances.Named(giver.NamespacedName()) {
		from, waits := engine.ConvertsFrom(namesake)
		if waits && from == giver && object.KeyOf(namesake) != giver && namesake.DeletionTimestamp == nil {
			heirs = append(heirs, object.KeyOf(namesake))
		}
	}
	return heirs
}

// wakeOtherSides tells of a change of an instance those that wait for it, and the one whose deletion it may have held.
func (r *Reconciler) wakeOtherSides(k object.Key, previous *api.TemplateInstance) {
	for _, heir := range r.heirsOf(k) {
		r.ApplyQueue.Add(heir)
	}
	if previous == nil {
		return
	}
	if giver, waited := engine.ConvertsFrom(previous); waited {
		r.ApplyQueue.Add(giver)
	}
}
