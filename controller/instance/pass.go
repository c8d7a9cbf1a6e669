package instance

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

var errPanic = errors.New("internal error; the controller's log has the stack")

// pass is one run of the apply path over one instance.
type pass struct {
	reconciler *Reconciler
	ctx        context.Context
	key        object.Key
	instance   *api.TemplateInstance
	state      *state
	memory     *memory
	world      *world
	executor   execute.Executor

	// status is the instance's as the pass found it, or as it last stored it.
	status api.InstanceStatus
	found  findings
	// rotatesFrozen is set while a frozen instance applies a rotation.
	rotatesFrozen bool
	// redrawn are the objects whose lost values the render replaces.
	redrawn []object.Ref
	// valuesSaved is set once the records have what the evaluation needs, and valuesFixed once they have its immutable parameters.
	valuesSaved, valuesFixed bool
	// needsHealth is set when the status may not be written before the health of every object is known.
	needsHealth bool
	// finishedJobs are those whose results the pass has taken into its inventory.
	finishedJobs map[object.ID]*object.Live
}

// findings adds to what is reported the parts that steer the pass.
type findings struct {
	report.Findings
	following following
	// awaitsRender is set by a pause behind a slow render, and finalized once the instance is no longer ours to keep.
	awaitsRender, finalized bool
}

// A pass that has nothing to report yet pauses. These say when the next one is due.
var (
	// untilWoken waits for a cache, a chart or a render process, each of which wakes the instance.
	untilWoken = &work.Next{}
	// atOnce starts again from what has changed: an output, the event of the hooks, or the revision.
	atOnce = &work.Next{After: time.Millisecond}
	// inASecond slows an instance that changes too often, or gives a new CRD a moment to be served.
	inASecond = &work.Next{After: time.Second}
	// withBackOff follows a write to the instance that failed, as when it changed during the pass.
	withBackOff = &work.Next{Retry: true}
)

// findings returns all that is to be reported so far.
func (p *pass) findings() report.Findings {
	found, f := p.found.Findings, p.found.following
	found.Generated = p.world.records.Saved(p.status.Generated)
	found.Turn, found.TurnIsNew, found.UnknownRevision = f.turn, f.isNew, f.unknown
	found.AwaitsTurn, found.NeedsOwnApproval = f.awaitsTurn(), f.needsOwnApproval(p.instance)
	return found
}

func (r *Reconciler) newPass(ctx context.Context, k object.Key, state *state, instance *api.TemplateInstance) *pass {
	// The cache shares its instance, and migrate changes this one.
	instance = new(*instance)
	p := &pass{reconciler: r, ctx: ctx, key: k, instance: instance, state: state, memory: state.memoryOf(instance), status: instance.Status}
	p.found.StoresOldVersions = p.status.StoresOldVersions
	p.world = r.newWorld(ctx, k, state, state.inputs, instance, &p.status, p.memory)
	p.executor = execute.Executor{Client: r.config.ApplyClient, Cluster: p.world, Finder: r.config.NewFinder(), AdmitsConfigMaps: r.config.AdmitsConfigMaps}
	return p
}

func (p *pass) runSafely() {
	defer func() {
		if recover() != nil {
			p.reconciler.ApplyQueue.NotePanic(p.key)
			p.found = findings{Findings: report.Findings{Refusal: errPanic}}
		}
	}()
	p.found.following = p.reconciler.follow(p.instance)
	p.status.OrderedFrom = engine.FindInstance(p.world.Instance).OrderedFrom(p.instance)
	p.migrate()
	p.notePassedOver()
	p.world.template = p.found.following.template
	switch {
	case !p.endTakeOver():
	case p.instance.DeletionTimestamp != nil:
		if p.settleHandOver() {
			p.finalize()
		}
	case p.takeOver():
		p.run()
		p.keepWatchingOrphaning()
	}
}

// migrate gives the pass a status in today's form. It is stored with whatever the pass writes first.
func (p *pass) migrate() {
	var frozen *migrate.Frozen
	if template := p.found.following.template; template != nil && template.IsOff() {
		spec := engine.SpecOf(p.instance, template)
		frozen = &migrate.Frozen{
			Spec: spec.String(), InstanceSpec: spec.Instance, Revision: template.Revision, Generation: template.Generation, InstanceGeneration: p.instance.Generation,
		}
	}
	p.needsHealth = migrate.Status(&p.status, frozen, conditions.Now())
	if template := p.found.following.template; template != nil {
		migrate.Release(&p.status, template.Template)
		template.NoteSwitchOfNames(p.instance, &p.status)
		// A frozen instance may already use the names of the coming revision.
		if p.found.following.current.NoteSwitchOfNames(p.instance, &p.status); p.found.following.unknown == nil {
			template.NoteAppliedValues(p.instance, &p.status)
		}
	}
	p.instance.Status = p.status
}

func (p *pass) run() {
	if !p.noteRestore() {
		p.found.Pause = withBackOff
		return
	}
	evaluation := p.world.evaluate()
	evaluation.LooksForInstall = true
	p.found.Evaluation, p.found.Hooks = evaluation, p.status.Hooks
	if err := p.lookForRestoredObjects(); err != nil {
		p.logError(err, "Could not look for the objects of a restore")
		p.found.Pause = withBackOff
		return
	}
	admitted := p.evaluate(engine.AdmitNamespace)
	if err := p.loadOldVersions(); err != nil {
		p.stop(err)
		return
	}
	snapshot := p.observe(plan.CorrectMarks)
	snapshot.BackOff(p.memory.backOff.Allow)
	defer func() {
		p.found.ObjectsUnwatched = snapshot.Unwatched()
		if p.found.Outcome != nil {
			p.memory.backOff.Made(p.found.Outcome.Rewritten)
			p.memory.backOff.ForgetUnserved(p.found.Outcome.Unapplied)
		}
		p.found.Contested, p.found.Recheck = p.memory.backOff.Summary()
	}()
	if p.awaitsHealth() || isPending(p.found.following.unknown) {
		p.found.Pause = untilWoken
	}
	if p.found.Pause != nil || !p.carryOut(snapshot) {
		return
	}
	if !admitted || !p.storeResults(snapshot) {
		return
	}
	// The first apply after a restore may come much later, as for a frozen instance. With an edit, it is a change like any other.
	evaluation.Restored = snapshot.InstanceRestored && snapshot.TookBack() && !evaluation.Template.HasChangeFor(p.instance)
	evaluation.Past = p.past(snapshot)
	if p.found.Hold = holdOf(p.instance, p.found.following); !p.beginRotation() {
		return
	}
	if p.found.Hold != report.NotHeld {
		p.hold(snapshot)
		p.traceSecrets()
		return
	}
	if p.found.Thawed = evaluation.Template.Thaws(p.instance); !p.resolveOrHold(snapshot) {
		return
	}
	if snapshot.Pending() {
		p.found.Pause = untilWoken
		return
	}
	defer p.traceSecrets()
	if !p.evaluate(engine.CheckBlockers) {
		return
	}
	if p.found.Matched = p.isSettled(snapshot); !p.found.Matched && p.evaluate(engine.CheckPolicies) {
		p.converge(snapshot)
	}
	if p.found.Matched {
		p.keepFinalizer()
		p.keepValues(snapshot)
		p.review(snapshot)
		p.fixAppliedValues()
	}
}

// noteRestore stores that the instance came from a backup, which only its first sight shows.
// It does so again if the restore writes the old status afterwards.
func (p *pass) noteRestore() (stored bool) {
	if p.status.Restored || !p.memory.arrivedUsed {
		return true
	}
	status := p.status
	status.Restored = true
	return p.store(status) == nil
}

// lookForRestoredObjects tells a restored TemplateInstance of a Template with a kind from a new one that only claims to be.
func (p *pass) lookForRestoredObjects() (err error) {
	if template := p.world.template; template == nil || !p.status.Restored || !template.RequiresKind(p.instance) {
		return nil
	}
	p.found.Evaluation.TakesBack, err = p.executor.HasPredecessor(p.ctx, marks.OwnerOf(p.instance, ""))
	// No watch tells of objects that the restore has yet to bring.
	p.found.AwaitsRestore = !p.found.Evaluation.TakesBack && time.Since(p.instance.CreationTimestamp.Time) < ownapi.SlowRestore
	return err
}

func (p *pass) awaitsHealth() bool {
	if !p.needsHealth {
		return false
	}
	_, pending := p.state.writer.Health(p.found.Evaluation.Template, p.instance, &p.status)
	return isPending(pending)
}

// evaluate runs the checks up to last, and pauses the pass if one of them only has to wait.
func (p *pass) evaluate(last engine.Check) bool {
	passed := p.found.Evaluation.Through(p.ctx, last)
	p.pauseFor(p.found.Evaluation.Err)
	return passed
}

func (p *pass) pauseFor(err error) {
	if errors.Is(err, object.ErrPending) {
		p.found.Pause = untilWoken
	} else if errors.Is(err, render.ErrBusy) {
		p.found.Pause, p.found.awaitsRender = untilWoken, true
	}
}

// announceWaitForRender explains a wait once. The status stays that of the last pass that ended.
func (p *pass) announceWaitForRender() {
	waits := p.found.awaitsRender
	if waits && !p.memory.awaitsRender {
		p.announce(corev1.EventTypeNormal, "RenderQueued", "Waiting for a slow render. A Template renders for one instance of a namespace at a time, "+
			"and slow renders leave one process free")
	}
	p.memory.awaitsRender = waits
}

// resolveOrHold reports whether the parameters are resolved, and the instance need not wait.
func (p *pass) resolveOrHold(snapshot *plan.Snapshot) (goOn bool) {
	wait := p.awaitedDependencies()
	resolved := p.resolve()
	if wait != nil {
		p.holdForDependencies(wait)
	}
	if !resolved && p.found.Hold == report.NotHeld {
		p.holdForTurn(snapshot)
	}
	return resolved && wait == nil
}

func (p *pass) resolve() bool {
	start := time.Now()
	passed := p.evaluate(engine.ResolveParameters)
	if p.found.SourcesUnwatched = p.world.unwatchedSource(); p.found.Pause == nil {
		p.reconciler.config.Metrics.ParameterResolution.Observe(time.Since(start).Seconds())
	}
	return passed
}

// isSettled reports whether the objects are what the inputs give, which takes no render to tell.
func (p *pass) isSettled(snapshot *plan.Snapshot) bool {
	evaluation := p.found.Evaluation
	_, paused := engine.AwaitedValue(p.status.LiveValues)
	complete := !paused && snapshot.Hooks.Event == "" && p.status.SkippedResources == 0
	sameRender := p.status.InputsDigest == evaluation.Inputs.Digest && engine.StillRead(p.status.LiveValues, evaluation.Inputs.Outputs())
	sameIgnored := slices.Equal(p.status.IgnoredFields, evaluation.Template.Spec.Sync.IgnoreFields)
	unchanged := sameRender && sameIgnored
	return complete && unchanged && p.found.Rotation == nil && snapshot.Intact()
}
