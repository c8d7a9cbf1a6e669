package instance

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/instance/writer"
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
	if err := writer.CheckInventory(p.instance, status); err != nil {
		return err
	}
	if snapshot.TookBack() {
		if err := p.world.records.CheckTakeBack(); err != nil {
			return err
		}
	}
	if err := p.setFinalizer(true); err != nil {
		return err
	}
	if snapshot.Goal == plan.MatchRender && !snapshot.Render.Suspended || p.world.records.HasDrafts() {
		if err := p.saveRecords(snapshot, planned); err != nil {
			return err
		}
	}
	status = p.withInventory(snapshot, planned)
	status.Generated = p.world.records.Saved(status.Generated)
	return p.storeRecord(snapshot, status)
}

func (p *pass) storeRecord(snapshot *plan.Snapshot, status api.InstanceStatus) error {
	if err := p.storePlanned(status); err != nil {
		return writer.ErrOutdated
	}
	if p.wasDeletedMeanwhile() {
		// The render may be of a Template that was edited after the deletion.
		return writer.ErrOutdated
	}
	snapshot.Recorded()
	return nil
}

// wasDeletedMeanwhile is exact just after a write of the status, which the server takes only for the cached version.
func (p *pass) wasDeletedMeanwhile() bool {
	latest := p.reconciler.config.Instances.Get(p.key)
	return p.instance.DeletionTimestamp == nil && (latest == nil || latest.DeletionTimestamp != nil)
}

// withInventory is the status of a pass that has not ended: a new inventory under the old conditions.
func (p *pass) withInventory(snapshot *plan.Snapshot, outcome plan.Outcome) api.InstanceStatus {
	status := p.status
	if report.NoteOutcome(&status, outcome); snapshot.Goal == plan.EndHolds {
		report.NotePrunes(&status, &p.instance.Status, outcome)
	}
	if snapshot.Goal == plan.MatchRender && !snapshot.Render.Suspended {
		p.findings().NoteRender(&status, &p.status, outcome)
		if p.found.Hold == report.NotHeld {
			// Under a hold, an object that is about to be created would count as missing.
			status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), conditions.ReportsHold)
		}
	}
	return status
}

func (p *pass) store(status api.InstanceStatus) error {
	status.TrackedGVKs = trackedKinds(status.RenderedResources)
	err := p.state.writer.Store(p.ctx, writer.Update{UID: p.instance.UID, Basis: p.status.RenderedResources, Status: &status})
	if err != nil {
		p.logError(err, "Could not write status")
		return err
	}
	p.status = status
	return nil
}

// storePlanned stores a status whose inventory comes from a plan. Only that has the results of the Jobs that have finished.
func (p *pass) storePlanned(status api.InstanceStatus) error {
	err := p.store(status)
	if err == nil {
		p.state.finished.forget(p.finishedJobs)
	}
	return err
}

func (p *pass) storeReport(found report.Findings) error {
	status := report.Status(p.instance, p.status, found)
	if found.Outcome == nil {
		return p.store(status)
	}
	return p.storePlanned(status)
}

// storeResults stores how Jobs have ended before the pass goes on to a render, which may take long or have to wait.
// The Jobs stay in memory until the pass has read their outputs.
func (p *pass) storeResults(snapshot *plan.Snapshot) (stored bool) {
	status := p.withInventory(snapshot, *p.found.Outcome)
	isNews := func(job object.ID) bool {
		return writer.HasFinished(&status, job) && !writer.HasFinished(&p.status, job)
	}
	// An upgrade takes one write.
	if p.needsHealth || !slices.ContainsFunc(slices.Collect(maps.Keys(p.finishedJobs)), isNews) {
		return true
	}
	if p.store(status) != nil {
		p.found.Pause = withBackOff
	}
	return p.found.Pause == nil
}

func (p *pass) setFinalizer(present bool) error {
	return p.state.writer.SetFinalizer(p.ctx, writer.Update{UID: p.instance.UID, Basis: p.status.RenderedResources}, present)
}

// keepFinalizer puts back a finalizer that someone removed from a settled instance.
func (p *pass) keepFinalizer() {
	if p.found.FinalizerErr = p.setFinalizer(true); p.found.FinalizerErr != nil {
		p.logError(p.found.FinalizerErr, "Could not add the finalizer")
	}
}

// keepWatchingOrphaning does the same for the trace of an orphaning delete, which even a frozen or failing instance needs.
func (p *pass) keepWatchingOrphaning() {
	hasFinalizer := slices.Contains(p.instance.Finalizers, api.FinalizerInstance)
	if hasFinalizer && !ownapi.WatchesOrphaning(&p.instance.ObjectMeta) && p.found.Pause == nil && p.found.FinalizerErr == nil {
		p.keepFinalizer()
	}
}

func (p *pass) logError(err error, message string) {
	if writer.IsFault(p.ctx, err) {
		klog.ErrorS(errors.New(p.redact(err.Error())), message, "instance", p.key)
	}
}

func (p *pass) redact(text string) string { return p.findings().Redact(text) }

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
