package controller

import (
	"errors"
	"slices"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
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
