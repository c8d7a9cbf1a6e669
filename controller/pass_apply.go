package controller

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// establishWithin is how long a CRD of our own may take to be served before that is a failure.
const establishWithin = 5 * time.Second

func (p *pass) retouch(followMode bool) {
	p.noteTrouble(p.session.Retouch(p.ctx, followMode))
}

// isSettled reports whether the pass can end without a render: because the
// objects are what the inputs give, or because that cannot be told yet.
func (p *pass) isSettled() bool {
	survey := p.session.Survey()
	if survey.Pending {
		p.waiting = true
		return true
	}
	if p.template.IgnoredErr != nil {
		p.conditions.fail(api.ConditionApplied, api.ReasonApplyFailed, p.template.IgnoredErr.Error())
		return true
	}
	if !survey.Intact || p.status.InputsDigest != p.inputs.Digest || p.status.SkippedResources > 0 ||
		!slices.Equal(p.status.IgnoredFields, p.template.Spec.Sync.IgnoreFields) {
		return false
	}
	p.conditions.pass(api.ConditionRendered, api.ReasonSuccess, "")
	p.reportApplied(nil)
	return true
}

func (p *pass) render() bool {
	result, err := p.renderInputs(p.ctx, renderJob{
		template: p.template, inputs: p.inputs, memory: &p.memory.renders, generation: p.instance.Generation,
		subscription: p.state.inputs, waiter: "instance " + p.key.String(), wake: func() { p.applyQueue.Add(p.key) },
	})
	if err == nil {
		p.objects, err = engine.Place(result.Objects, engine.Placement{
			Namespace: p.instance.Namespace,
			Level:     engine.Level(p.instance, p.session.Cluster.Instance),
			ClusterScoped: func(kind schema.GroupVersionKind) bool {
				resource, err := p.state.inputs.Resource(kind)
				return err == nil && !resource.Namespaced || err != nil && p.wasClusterScoped(kind)
			},
		})
	}
	if err != nil {
		p.failRender(err)
		return false
	}
	if len(result.SkippedHooks) > 0 && p.status.InputsDigest != p.inputs.Digest {
		p.announce(api.KindInstance, &p.instance.ObjectMeta, corev1.EventTypeNormal, "HooksSkipped",
			"Left out the chart's hooks and tests: "+p.redact(someOf(result.SkippedHooks)))
	}
	p.conditions.pass(api.ConditionRendered, api.ReasonSuccess, "")
	return true
}

// wasClusterScoped keeps an object's identity while its API cannot be asked.
func (p *pass) wasClusterScoped(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(p.stored, func(entry api.RenderedResource) bool {
		return entry.Namespace == "" && object.RefOf(entry).ID().Is(kind.Group, kind.Kind)
	})
}

func (p *pass) failRender(err error) {
	if errors.Is(err, render.ErrBusy) {
		p.waiting = true
		p.next.notAfter(busyRetry)
		return
	}
	if p.wait(err) {
		return
	}
	reason := api.ReasonTemplateExecutionFailed
	failure, final := errors.AsType[*render.Error](err)
	if final && failure.Limit {
		reason = api.ReasonRenderLimitExceeded
	} else if !final || p.template.Spec.Helm != nil {
		// A chart can also fail for want of an API that the cluster gains later.
		p.next.retry = true
	}
	p.conditions.fail(api.ConditionRendered, reason, err.Error())
}

func (p *pass) sync() {
	start := time.Now()
	outcome, err := p.session.Sync(p.ctx, apply.Desired{
		Objects:    p.objects,
		SameInputs: p.status.InputsDigest == p.inputs.Digest,
		Record:     p.record,
		MayRepair:  p.memory.contests.mayRepair,
	})
	if err != nil {
		p.failBeforeApply(err)
		return
	}
	p.metrics.Apply.Observe(start, len(outcome.Failures) == 0)
	p.metrics.DriftRepairs.Add(float64(len(outcome.Repaired)))
	p.memory.contests.repaired(outcome.Repaired)
	p.announceOutcome(p.instance, outcome)
	p.status.RenderedResources, p.status.SkippedResources = outcome.Inventory, int32(outcome.Skipped)
	p.status.InputsDigest, p.status.IgnoredFields = p.inputs.Digest, p.template.Spec.Sync.IgnoreFields
	if p.awaitsOwnKind(outcome) {
		p.waiting = true
		p.next.notAfter(time.Second)
		_ = p.store(p.interim(withoutFailures(outcome.Inventory), outcome.Skipped))
		return
	}
	p.reportApplied(outcome.Failures)
}

var errPaced = errors.New("the instance changes too often")

// record stores the inventory before any object in it is created or changed.
func (p *pass) record(inventory []api.RenderedResource, skipped int) error {
	if p.status.InputsDigest != p.inputs.Digest && !p.memory.pace.Allow() {
		return errPaced
	}
	status := p.interim(inventory, skipped)
	if err := checkInventory(p.instance, status); err != nil {
		return err
	}
	if err := p.addFinalizer(); err != nil {
		return err
	}
	if err := p.store(status); err != nil {
		return errOutdated
	}
	p.status.RenderedResources = inventory
	return nil
}

// interim is the status of a pass that has not ended: a new inventory under the old conditions.
func (p *pass) interim(inventory []api.RenderedResource, skipped int) api.InstanceStatus {
	status := p.instance.Status
	status.IgnoredFields = p.template.Spec.Sync.IgnoreFields
	status.RenderedResources, status.SkippedResources, status.InputsDigest = inventory, int32(skipped), p.inputs.Digest
	return status
}

func (p *pass) failBeforeApply(err error) {
	if policy, invalid := errors.AsType[*apply.PolicyError](err); invalid {
		p.conditions.fail(api.ConditionApplied, api.ReasonInvalidDeletionPolicy, p.redact(policy.Error()))
	} else if _, tooLarge := errors.AsType[*render.Error](err); tooLarge {
		p.failRender(err)
	} else if errors.Is(err, errPaced) {
		p.waiting = true
		p.next.notAfter(time.Second)
	} else if p.waiting, p.next.retry = errors.Is(err, errOutdated), true; !p.waiting {
		p.conditions.fail(api.ConditionApplied, api.ReasonApplyFailed, p.redact(err.Error()))
	}
}

// awaitsOwnKind reports whether only a CRD that was just applied is not served yet.
func (p *pass) awaitsOwnKind(outcome apply.Outcome) bool {
	isCRD := func(ref object.Ref) bool { return ref.ID().Is("apiextensions.k8s.io", "CustomResourceDefinition") }
	if slices.ContainsFunc(outcome.Applied, isCRD) || slices.ContainsFunc(outcome.Repaired, isCRD) {
		p.memory.definedKindAt = time.Now()
	}
	otherFailure := func(failure apply.Failure) bool { return !errors.Is(failure.Err, object.ErrUnknownKind) }
	return len(outcome.Failures) > 0 && !slices.ContainsFunc(outcome.Failures, otherFailure) && time.Since(p.memory.definedKindAt) < establishWithin
}

func withoutFailures(inventory []api.RenderedResource) []api.RenderedResource {
	for i := range inventory {
		inventory[i].Status = ""
	}
	return inventory
}
