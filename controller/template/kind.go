package template

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/controller/serving"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// serveKind also removes a kind that the Template no longer asks for.
func (v *validation) serveKind(leaving bool) {
	request := serving.Request{Key: v.key, Template: v.template, Leaving: leaving, Reads: v.state.inputs}
	if v.state.arrivedUsed {
		request.RestoreUntil = v.template.CreationTimestamp.Add(ownapi.RestoreGrace)
	}
	if stable := v.template.StableRevision(); v.template.Spec.API != nil && stable != v.template.Revision {
		_, unknown := v.config.Rollouts.At(v.template, stable)
		request.OlderPending = errors.Is(unknown, object.ErrPending)
		request.Older = v.config.Rollouts.InUse(rollout.Fleet{Template: v.template, Instances: v.config.Users(v.key)})[1:]
	}
	v.kind = v.config.Kinds.Sync(v.ctx, request)
	v.next.Merge(v.kind.Next)
}

// reportKind is pending while a step in serving the kind takes its moment.
func (v *validation) reportKind() error {
	refusal, refused := errors.AsType[*serving.Refusal](v.kind.Err)
	switch v.status.ServedKind = v.kind.Served; {
	case refused:
		v.conditions.Fail(api.ConditionKindServed, refusal.Reason, refusal.Message)
	case v.kind.Err != nil:
		return v.kind.Err
	case v.kind.Served == nil:
		v.conditions.Remove(api.ConditionKindServed)
	default:
		v.conditions.Pass(api.ConditionKindServed, api.ReasonServed, fmt.Sprintf("served as %s of %s", v.kind.Served.Kind, v.kind.Served.GVK().GroupVersion()))
	}
	return nil
}

// kindRefusesRevision reports whether the newest revision cannot be served, and so must not be rolled out.
func (v *validation) kindRefusesRevision() bool {
	refusal, refused := errors.AsType[*serving.Refusal](v.kind.Err)
	return refused && kinds.BlamesRevision(refusal.Reason)
}

// announceFrozenKind warns once for each edit. Older versions stored "off" in every Template that named no mode.
func (v *validation) announceFrozenKind() {
	if isEdit := v.template.Status.ObservedGeneration != v.status.ObservedGeneration; isEdit && v.template.Spec.API != nil && v.template.IsOff() {
		v.config.Events.Announce(v.template, corev1.EventTypeWarning, "KindFrozen", kinds.FrozenWarning)
	}
}
