package instance

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
)

var errPaced = errors.New("the instance changes too often")

// record stores the inventory before any object in it is created or changed.
func (p *pass) record(snapshot *plan.Snapshot, planned plan.Outcome) error {
	status := p.withInventory(snapshot, planned)
	changed := status.InputsDigest != p.status.InputsDigest || !slices.Equal(status.LiveValues, p.status.LiveValues)
	if changed && !p.memory.pace.Allow() {
		return errPaced
	}
	if err := checkInventory(p.instance, status); err != nil {
		return err
	}
	if p.mayHaveLostGenerated() && snapshot.TookBack() {
		return p.world.generated.lost(p.world.generated.unasked[0])
	}
	if p.world.generated.isUnchecked() && snapshot.TookBack() {
		return p.world.generated.cameTooSoon()
	}
	if err := p.setFinalizer(true); err != nil {
		return err
	}
	if err := p.world.generated.save(p.ctx, p.mayHaveLostGenerated() && snapshot.Render.Paused); err != nil {
		return err
	}
	status.Generated = p.world.generated.saved(status.Generated)
	return p.storeRecord(snapshot, status)
}

func (p *pass) storeRecord(snapshot *plan.Snapshot, status api.InstanceStatus) error {
	if err := p.store(status); err != nil {
		return errOutdated
	}
	snapshot.Recorded()
	return nil
}

// mayHaveLostGenerated reports whether an instance without a past is about to generate a
// value. If an earlier one of its name left objects, they hold the value that must not change.
func (p *pass) mayHaveLostGenerated() bool {
	return len(p.world.generated.unasked) > 0 && p.status.InputsDigest == ""
}

// keepGenerated stores a generated value that no object has needed yet.
func (p *pass) keepGenerated(snapshot *plan.Snapshot) {
	if len(p.world.generated.unsaved) > 0 && p.found.finalizerErr == nil {
		if err := p.record(snapshot, *p.found.outcome); err != nil {
			p.found.matched = false
			p.stop(err)
		}
	}
}

// withInventory is the status of a pass that has not ended: a new inventory under the old conditions.
func (p *pass) withInventory(snapshot *plan.Snapshot, outcome plan.Outcome) api.InstanceStatus {
	status := p.status
	if status.RenderedResources = outcome.Inventory; snapshot.Goal == plan.MatchRender && !snapshot.Render.Suspended {
		p.found.noteRender(&status, outcome)
		if p.found.hold == notHeld {
			// Under a hold, an object that is about to be created would count as missing.
			status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), reportsHold)
		}
	}
	return status
}

func (p *pass) store(status api.InstanceStatus) error {
	status.TrackedGVKs = trackedKinds(status.RenderedResources)
	r := p.reconciler
	err := r.writeStatus(p.ctx, r.config.ApplyClient, p.key, p.state, &update{uid: p.instance.UID, basis: p.status.RenderedResources, status: &status})
	if err != nil {
		p.logError(err, "Could not write status")
		return err
	}
	p.status = status
	p.state.finished.forget(p.finishedJobs)
	return nil
}

// keepFinalizer puts back a finalizer that someone removed from a settled instance.
func (p *pass) keepFinalizer() {
	if p.found.finalizerErr = p.setFinalizer(true); p.found.finalizerErr != nil {
		p.logError(p.found.finalizerErr, "Could not add the finalizer")
	}
}

// setFinalizer holds the status lock, so that our own writes do not conflict with it.
func (p *pass) setFinalizer(present bool) error {
	p.state.writing.Lock()
	defer p.state.writing.Unlock()
	config := &p.reconciler.config
	latest := config.Instances.Get(p.key)
	if latest == nil || latest.UID != p.instance.UID || !slices.Equal(latest.Status.RenderedResources, p.status.RenderedResources) ||
		present && latest.DeletionTimestamp != nil {
		return errOutdated
	}
	client := instancesIn(config.ApplyClient, p.key.Namespace)
	answer, err := ownapi.SetFinalizer(p.ctx, client, &latest.ObjectMeta, api.FinalizerInstance, present)
	if answer != nil && present {
		config.Instances.Wrote(answer)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errOutdated
	}
	if err != nil {
		return fmt.Errorf("changing the instance's finalizer: %w", err)
	}
	return nil
}

func (p *pass) logError(err error, message string) {
	if !errors.Is(err, errOutdated) && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && p.ctx.Err() == nil {
		klog.ErrorS(errors.New(p.redact(err.Error())), message, "instance", p.key)
	}
}

func (p *pass) redact(text string) string { return p.found.redact(text) }

func trackedKinds(inventory []api.RenderedResource) (kinds []string) {
	for i, entry := range inventory {
		if i == 0 || entry.Kind != inventory[i-1].Kind || entry.APIVersion != inventory[i-1].APIVersion {
			kinds = append(kinds, trackedKind(object.RefOf(entry)))
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// trackedKind gives the form that status.trackedGVKs has.
func trackedKind(ref object.Ref) string {
	kind := ref.GVK()
	return kind.Group + "/" + kind.Version + "/" + kind.Kind
}
