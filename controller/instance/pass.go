package instance

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// restoreGrace is how long after its creation a restored instance waits for missing objects.
const restoreGrace = 15 * time.Second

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
	// finishedJobs are those whose results the pass has taken into its inventory.
	finishedJobs map[object.ID]*object.Live
}

func (r *Reconciler) newPass(ctx context.Context, k object.Key, state *state, instance *api.TemplateInstance) *pass {
	p := &pass{reconciler: r, ctx: ctx, key: k, instance: instance, state: state, memory: state.memoryOf(instance), status: instance.Status}
	p.world = r.newWorld(ctx, k, state, state.inputs, instance, &p.status, p.memory)
	p.executor = execute.Executor{Client: r.config.ApplyClient, Cluster: p.world, Finder: r.config.NewFinder()}
	return p
}

func (p *pass) runSafely() (found findings) {
	defer func() {
		if recover() != nil {
			p.reconciler.ApplyQueue.NotePanic(p.key)
			found = findings{refusal: errPanic}
		}
	}()
	p.found.following = p.reconciler.follow(p.instance)
	if p.world.template = p.found.following.template; p.instance.DeletionTimestamp != nil {
		p.finalize()
	} else {
		p.run()
	}
	return p.found
}

func (p *pass) run() {
	evaluation := engine.Evaluate(p.instance, p.reconciler.config.TrustedNamespaces, p.world)
	evaluation.History.Installed = p.memory.predecessor != plan.NoPredecessor || appliedByVendor(&p.status)
	p.found.evaluation, p.found.hooks = evaluation, p.status.Hooks
	p.found.generated = p.world.generated
	admitted := p.evaluate(engine.AdmitNamespace)
	snapshot := p.observe(plan.CorrectMarks)
	snapshot.BackOff(p.memory.backOff.mayRepair)
	defer func() {
		p.found.objectsUnwatched = snapshot.Unwatched()
		if p.found.outcome != nil {
			p.memory.backOff.repaired(p.found.outcome.Rewritten)
			p.memory.backOff.forgetUnserved(p.found.outcome.Unapplied)
		}
		p.found.contested, p.found.recheck = p.memory.backOff.summary()
	}()
	if p.awaitsFirstHealth() || isPending(p.found.following.unknown) {
		p.found.pause = pausedForCache
	}
	if p.found.pause != notPaused || !p.carryOut(snapshot) || !admitted {
		return
	}
	if p.found.hold = holdOf(p.instance, p.found.following); p.found.hold != notHeld {
		p.hold(snapshot)
		return
	}
	evaluation.History.Restored = snapshot.InstanceRestored && snapshot.TookBack()
	if !p.resolve() {
		return
	}
	if snapshot.Pending() {
		p.found.pause = pausedForCache
		return
	}
	if !p.evaluate(engine.CheckBlockers) {
		return
	}
	if p.found.matched = p.isSettled(snapshot); !p.found.matched && p.evaluate(engine.CheckPolicies) {
		p.converge(snapshot)
	}
	if p.found.matched {
		p.keepFinalizer()
		p.keepGenerated(snapshot)
	}
}

// awaitsFirstHealth lets an older release's status get Healthy in the one write that an upgrade takes.
func (p *pass) awaitsFirstHealth() bool {
	if len(p.status.Conditions) == 0 || meta.FindStatusCondition(p.status.Conditions, api.ConditionHealthy) != nil {
		return false
	}
	_, pending := summarizeHealth(p.found.evaluation.Template, p.instance, &p.status, p.state)
	return isPending(pending)
}

// evaluate runs the checks up to last, and pauses the pass if one of them only has to wait.
func (p *pass) evaluate(last engine.Check) bool {
	passed := p.found.evaluation.Through(p.ctx, last)
	p.pauseFor(p.found.evaluation.Err)
	return passed
}

func (p *pass) pauseFor(err error) {
	if errors.Is(err, object.ErrPending) {
		p.found.pause = pausedForCache
	} else if errors.Is(err, render.ErrBusy) {
		p.found.pause = pausedForRender
	}
}

// announceWaitForRender explains a wait once. The status stays that of the last pass that ended.
func (p *pass) announceWaitForRender(found findings) {
	waits := found.pause == pausedForRender
	if waits && !p.memory.awaitsRender {
		p.announce(corev1.EventTypeNormal, "RenderQueued", "Waiting for a slow render. A Template renders for one instance of a namespace at a time, "+
			"and slow renders leave one process free")
	}
	p.memory.awaitsRender = waits
}

func (p *pass) resolve() bool {
	start := time.Now()
	passed := p.evaluate(engine.ResolveParameters)
	if p.found.sourcesUnwatched = p.world.sources.Unwatched; p.found.pause == notPaused {
		p.reconciler.config.Metrics.ParameterResolution.Observe(time.Since(start).Seconds())
	}
	return passed
}

// isSettled reports whether the objects are what the inputs give, which takes no render to tell.
func (p *pass) isSettled(snapshot *plan.Snapshot) bool {
	evaluation := p.found.evaluation
	_, paused := engine.AwaitedValue(p.status.LiveValues)
	return !paused && snapshot.Hooks.Event == "" && engine.StillRead(p.status.LiveValues, evaluation.Inputs.Outputs()) && snapshot.Intact() &&
		p.status.InputsDigest == evaluation.Inputs.Digest && p.status.SkippedResources == 0 &&
		slices.Equal(p.status.IgnoredFields, evaluation.Template.Spec.Sync.IgnoreFields)
}
