package preview

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/apply/strict"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// DryRun has the server try the changes, which alone shows what is invalid or immutable.
// With asCaller, the client lacks the controller's rights. The result then says whether the server has judged every change.
func (p *Preview) DryRun(ctx context.Context, executor execute.Executor, asCaller bool) (complete bool) {
	if p.snapshot == nil || p.After == nil || p.Failure != nil {
		return true
	}
	executor.DryRun(ctx, p.snapshot)
	changes, complete := plan.Changes(p.snapshot), true
	for i, change := range changes {
		if asCaller && change.Verb == plan.Fail && refusesCaller(change.Failure.Err) {
			changes[i].Failure, complete = &plan.Failure{}, false
		}
	}
	p.describe(changes)
	return complete
}

func refusesCaller(err error) bool {
	return rbac.Denied(err) || strings.Contains(err.Error(), "ValidatingAdmissionPolicy '"+strict.PolicyName+"'")
}

// mayNotHappen reports whether a failure may only come from trying an object before those that it needs.
func (p *Preview) mayNotHappen(failure plan.Failure, changes []plan.Action) bool {
	if failure.Err == nil {
		return true
	}
	brings := func(matches func(object.ID) bool) bool {
		return slices.ContainsFunc(changes, func(change plan.Action) bool {
			return change.Object.Rendered != nil && change.Verb != plan.Fail && matches(change.Object.Ref.ID())
		})
	}
	failed := changes[slices.IndexFunc(changes, func(change plan.Action) bool { return change.Object.Ref == failure.Ref })]
	makesWay := func(change plan.Action) bool {
		return change.Object.Rendered != nil && change.Verb != plan.Fail && change.MakesWayFor(failure, failed.Object)
	}
	switch {
	case failure.Reason == api.ReasonOwnershipConflict:
		return false
	case errors.Is(failure.Err, object.ErrUnknownKind):
		return brings(p.snapshot.IsInstance)
	case failure.Stops <= plan.StopsPruning:
		return brings(p.snapshot.MayCureSibling)
	case failure.Stops != plan.StopsStage && slices.ContainsFunc(changes, makesWay):
		return true
	}
	return failure.Ref.ID().IsCustom() && brings(object.IsCRD)
}

func isOutage(err error) bool {
	if refusal, answered := errors.AsType[*apierrors.StatusError](err); answered {
		// A body that does not fit its schema gets the code of an internal error too.
		return refusal.ErrStatus.Code == http.StatusTooManyRequests ||
			refusal.ErrStatus.Code >= http.StatusInternalServerError && !strings.Contains(err.Error(), "typed patch")
	}
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable
}
