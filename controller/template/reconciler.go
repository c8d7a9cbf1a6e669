// Package template reconciles Templates: it validates them, counts their instances, drives
// their rollouts, has their kinds served, and holds their deletion while they are in use.
package template

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/policy"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/controller/serving"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/dependencies"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// Config is what a Reconciler works with.
type Config struct {
	Client    dynamic.Interface
	Hub       *informers.Hub
	Templates *informers.Cache[engine.Template]
	Renderer  renders.Renderer
	Rollouts  *rollout.Rollouts
	Enforcer  *policy.Enforcer
	Kinds     *serving.Server
	Events    events.Recorder
	// TrustedNamespaces decide what a Template's own sources may read.
	TrustedNamespaces []string
	// Users returns the instances that name a Template.
	Users func(object.Key) []*api.TemplateInstance
	// WakeUsers makes those due, and Wake the Template, after a delay.
	WakeUsers func(object.Key)
	Wake      func(object.Key, time.Duration)
}

// Reconciler keeps the status and the finalizer of each Template.
type Reconciler struct {
	config Config
	states *work.States[state]
}

// state is what is remembered of a Template. None of it is needed after a restart.
type state struct {
	// arrivedUsed is set if the Template of this UID had our finalizer at first sight, as one from a backup does.
	uid         types.UID
	arrivedUsed bool
	// released is set once its revisions have been removed.
	released    bool
	inputs      *informers.Subscription
	lastFailure renders.LastFailure
	// passed is the digest of the last dry run that succeeded.
	passed string
	// writes coalesces the status to one write a second.
	writes *rate.Limiter
	// restUntil is when the instances may be looked at again.
	restUntil atomic.Pointer[time.Time]
}

// NewReconciler returns a Reconciler.
func NewReconciler(config Config) *Reconciler {
	open := func(k object.Key) *state {
		return &state{inputs: config.Hub.Subscribe(func(informers.Change) { config.Wake(k, 0) }), writes: rate.NewLimiter(1, 2)}
	}
	return &Reconciler{config: config, states: work.NewStates(open, func(s *state) { s.inputs.Close() })}
}

// state is nil for a Template that is gone.
func (r *Reconciler) state(k object.Key) *state {
	return r.states.Of(k, func() bool { return r.config.Templates.Get(k) != nil })
}

// InstanceMoved makes a Template due, as soon as the size of its fleet allows.
func (r *Reconciler) InstanceMoved(k object.Key) {
	state := r.state(k)
	if state == nil {
		return
	}
	var rest time.Duration
	if until := state.restUntil.Load(); until != nil {
		rest = time.Until(*until)
	}
	r.config.Wake(k, rest)
}

// validation is one pass over one Template. No instance waits for its result.
type validation struct {
	config     *Config
	ctx        context.Context
	key        object.Key
	template   *engine.Template
	state      *state
	status     api.TemplateStatus
	conditions conditions.List
	kind       serving.Standing
	next       work.Next
	// hadFinalizer is set unless this pass is the first to see the Template. One from a backup comes with the finalizer.
	hadFinalizer bool
}

// Sync makes one pass over a Template.
func (r *Reconciler) Sync(ctx context.Context, k object.Key) work.Next {
	state := r.state(k)
	template := r.config.Templates.Get(k)
	if state == nil || template == nil {
		// Someone else may have taken the finalizer off.
		next := r.config.Kinds.Sync(ctx, serving.Request{Key: k}).Next
		next.Retry = r.config.Rollouts.Release(ctx, k) != nil || next.Retry
		return next
	}
	if state.uid != template.UID {
		state.uid, state.arrivedUsed, state.released = template.UID, slices.Contains(template.Finalizers, api.FinalizerTemplate), false
	}
	v := &validation{config: &r.config, ctx: ctx, key: k, template: template, state: state, status: api.Clone(template.Status)}
	v.conditions = conditions.Of(&v.status.Conditions, template.Generation)
	state.inputs.Begin()
	err := v.run()
	switch {
	case err == nil:
		state.inputs.End()
	case errors.Is(err, object.ErrPending), errors.Is(err, render.ErrBusy), apierrors.IsNotFound(err):
	case !apierrors.IsConflict(err) && ctx.Err() == nil:
		klog.ErrorS(err, "Could not update a Template", "template", k)
		fallthrough
	default:
		v.next.Retry = true
	}
	return v.next
}

func (v *validation) run() error {
	users, err := v.blockingUsers()
	if err != nil {
		return err
	}
	v.hadFinalizer = slices.Contains(v.template.Finalizers, api.FinalizerTemplate)
	deleting := v.template.DeletionTimestamp != nil
	if !deleting {
		if err := v.setFinalizer(true); err != nil {
			return err
		}
	}
	switch v.serveKind(deleting && users == 0); {
	case deleting && users > 0 && v.kind.Served != nil:
		v.conditions.Fail(api.ConditionDeleting, api.ReasonDeletionBlocked, fmt.Sprintf(
			"%d instance(s) still use this Template; deleting the CRD %s removes those of its kind, and keeps what they rendered", users, v.kind.Served.DefinitionName()))
	case deleting && users > 0:
		v.conditions.Fail(api.ConditionDeleting, api.ReasonDeletionBlocked, fmt.Sprintf("%d instance(s) still use this Template", users))
	case deleting && v.kind.Served != nil:
		v.conditions.Fail(api.ConditionDeleting, api.ReasonDeletionBlocked, "its kind has yet to be removed; the condition KindServed says why")
	case deleting:
		return v.letGo()
	}
	if err := v.recordCharts(); err != nil {
		return err
	}
	unchecked := errors.Join(v.validate(), v.reportEnforcement(), v.reportKind())
	if unchecked != nil {
		// The last verdict stands, and says which generation it is about.
		v.status = api.Clone(v.template.Status)
		// The default status has generation -1, which no condition may name.
		v.conditions = conditions.Of(&v.status.Conditions, max(v.status.ObservedGeneration, 0))
	} else {
		v.reportReady()
	}
	v.followFleet()
	v.reportRollout()
	return cmp.Or(v.store(), unchecked)
}

// letGo removes the revisions only once. The cache shows a Template for a moment after it has gone, and a restore may have brought them back by then.
func (v *validation) letGo() error {
	if !v.state.released {
		if err := v.config.Rollouts.Release(v.ctx, v.key); err != nil {
			return err
		}
		v.state.released = true
	}
	return v.setFinalizer(false)
}

func (v *validation) setFinalizer(present bool) error {
	answer, err := ownapi.SetFinalizer(v.ctx, v.client(), v.template.APIVersion, &v.template.ObjectMeta, api.FinalizerTemplate, present)
	if answer != nil && present {
		validated := *v.template
		validated.Template = ownapi.Decode[api.Template](answer)
		v.template = &validated
		v.config.Templates.Wrote(answer)
	}
	return err
}

// reportReady copies Valid, unless that is true and the Template's kind is not served as it asks.
func (v *validation) reportReady() {
	verdict := v.conditions.Get(api.ConditionValid)
	if served := v.conditions.Get(api.ConditionKindServed); verdict.Status == metav1.ConditionTrue && served.Status == metav1.ConditionFalse {
		verdict = served
	}
	v.conditions.Set(api.ConditionReady, verdict.Status, verdict.Reason, verdict.Message)
}

// blockingUsers counts the instances that hold up a deletion: those that may use the Template.
func (v *validation) blockingUsers() (count int, err error) {
	if v.template.DeletionTimestamp == nil {
		return 0, nil
	}
	for _, instance := range v.config.Users(v.key) {
		if instance.DeletionTimestamp != nil && !needsTemplateToGo(instance) {
			continue
		}
		refusal, err := v.template.Admits(instance.Namespace, ownapi.Namespaces{Subscription: v.state.inputs})
		if err != nil {
			return 0, err
		}
		if refusal == nil {
			count++
		}
	}
	return count, nil
}

// needsTemplateToGo is true for a deleted instance with delete hooks to render, or with dependants that
// may read its outputs. Until its first pass has ended, it may have those.
func needsTemplateToGo(instance *api.TemplateInstance) bool {
	status := &instance.Status
	hasHooks := status.Hooks != nil && status.Hooks.OnDelete
	isUnseen := status.ObservedGeneration != instance.Generation && slices.Contains(instance.Finalizers, api.FinalizerInstance)
	return hasHooks || dependencies.IsHeld(status) || isUnseen
}

func (v *validation) store() error {
	if equality.Semantic.DeepEqual(v.template.Status, v.status) {
		return nil
	}
	// The answer to an edit does not wait, since its author does.
	stored := &v.template.Status
	answersEdit := stored.ObservedGeneration != v.status.ObservedGeneration || stored.Revision != v.status.Revision
	if !v.state.writes.Allow() && !answersEdit {
		v.next.NotAfter(time.Duration((1 - v.state.writes.Tokens()) * float64(time.Second)))
		return nil
	}
	answer, err := ownapi.UpdateStatus(v.ctx, v.client(), v.template.TypeMeta, v.template.ObjectMeta, &v.status)
	if err != nil {
		return err
	}
	v.config.Templates.Wrote(answer)
	v.config.Events.AnnounceFailures(v.template, v.template.Status.Conditions, v.status.Conditions,
		api.ConditionValid, api.ConditionEnforcementActive, api.ConditionKindServed, api.ConditionDeleting, api.ConditionRolledOut)
	v.announceFrozenKind()
	v.afterRolloutStored()
	return nil
}

func (v *validation) client() dynamic.ResourceInterface {
	return v.config.Client.Resource(ownapi.Resource(api.ResourceTemplates)).Namespace(v.key.Namespace)
}
