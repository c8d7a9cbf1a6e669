// Package rollout takes a Template's instances from its stable revision to a new one.
//
// What lasts is in the cluster: the phase and the approvals in the Template's status, each
// instance's turn in its own, and the revisions in ControllerRevisions. Memory has only the
// previews, which a restart makes again, and the offers of a turn. An instance stores its
// turn before it applies anything, so an offer that is lost has had no effect.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
)

// Instances is what a rollout asks of the instances' reconciler.
type Instances interface {
	// Preview returns what the Template's revision would do to an instance and its children, and a function that has the server try that.
	Preview(ctx context.Context, instance *api.TemplateInstance, template *engine.Template, reads *informers.Subscription) (
		_ *preview.Lineage, dryRun func(), _ error)
	// Wake makes an instance due, and TemplateChanged all those of a Template.
	Wake(instance object.Key)
	TemplateChanged(template object.Key)
}

// Config is what Rollouts works with.
type Config struct {
	Client    dynamic.Interface
	Hub       *informers.Hub
	Templates *informers.Cache[engine.Template]
	Instances *ownapi.Instances
	Metrics   *metrics.Metrics
	// WakeTemplate makes a Template due.
	WakeTemplate func(object.Key)
}

// Rollouts serves every Template. Its owner sets Reconciler, and runs the workers of PlanQueue.
type Rollouts struct {
	Reconciler Instances
	// PlanQueue has the Templates whose instances await a preview.
	PlanQueue *work.Queue

	config Config
	states *work.States[state]
	// stocked has the keys of the Templates that may have revisions. It outlasts their states, until those are removed.
	stocked sync.Map
}

// state is what is remembered of a Template that has a rollout.
type state struct {
	shelf shelf
	// previewReads keeps the watches that only the new revision needs. An instance would let go of them at its next pass.
	previewReads *informers.Subscription
	// mu guards campaign and all that it holds. It is not held during a request or a render.
	mu       sync.Mutex
	campaign *campaign
}

// campaign is the rollout of one revision from one stable revision.
type campaign struct {
	uid            types.UID
	revision, from string
	previews       map[object.Key]*previewed
	shapes         map[string]*shape
	// due lists the instances that await a preview, and queued has the same as a set.
	due    []object.Key
	queued map[object.Key]bool
	// underWay is the instance that has left due and is being previewed.
	underWay object.Key
	offers   map[object.Key]offer
}

// New returns Rollouts.
func New(config Config) *Rollouts {
	r := &Rollouts{config: config}
	open := func(k object.Key) *state {
		wakeAll := func(informers.Change) {
			config.WakeTemplate(k)
			r.Reconciler.TemplateChanged(k)
		}
		return &state{previewReads: config.Hub.Subscribe(func(informers.Change) {}), shelf: shelf{
			own: config.Hub.Subscribe(func(informers.Change) { config.WakeTemplate(k) }), followed: config.Hub.Subscribe(wakeAll),
			compiled: map[string]compiledRevision{},
		}}
	}
	r.states = work.NewStates(open, func(s *state) {
		s.previewReads.Close()
		s.shelf.own.Close()
		s.shelf.followed.Close()
	})
	r.PlanQueue = work.NewQueue("plans", 30*time.Second, 20, config.Metrics, r.planSome)
	return r
}

// state is nil for a Template that neither has a rollout, nor has revisions left from one.
func (r *Rollouts) state(k object.Key) *state {
	return r.states.Of(k, func() bool {
		template := r.config.Templates.Get(k)
		return template != nil && (template.Spec.Rollout != nil || template.Status.Rollout != nil)
	})
}

// Forget drops what is remembered of a Template that no longer has a rollout.
func (r *Rollouts) Forget(k object.Key) { r.state(k) }

// Fleet is a Template with its instances.
type Fleet struct {
	Template   *engine.Template
	Instances  []*api.TemplateInstance
	Namespaces engine.Namespaces
	// Invalid is set when the Template has failed its checks.
	Invalid bool
	// Restored is set when the Template may come from a backup.
	Restored bool
}

// Sync returns the status that the rollout is to have, and offers turns as far as the stored one allows.
func (r *Rollouts) Sync(ctx context.Context, fleet Fleet) (_ *api.RolloutStatus, next work.Next) {
	template := fleet.Template
	state := r.state(object.KeyOf(template))
	if state == nil {
		return nil, next
	}
	r.stocked.Store(object.KeyOf(template), true)
	if template.Spec.Rollout == nil {
		if next.Retry = r.Release(ctx, object.KeyOf(template)) != nil; next.Retry {
			return &api.RolloutStatus{Phase: api.PhaseComplete, StableRevision: template.Revision, Revision: template.Revision}, next
		}
		return nil, next
	}
	status, problem := begin(template, time.Now()), state.shelf.store(ctx, r.config.Client, template)
	if template.AwaitsFirstStatus() {
		return first(fleet, status, func() string { return oldestStored(ctx, r.config.Client, template) }), next
	}
	if status.Phase == api.PhaseComplete || HasStopped(status) {
		state.endCampaign()
	} else if problem == nil {
		_, unstored := r.At(template, status.StableRevision)
		if problem = unstored; !errors.Is(unstored, object.ErrPending) {
			next, problem = r.advance(state, fleet, status, unstored == nil)
		}
	}
	if problem == nil {
		problem = state.shelf.sweep(ctx, r.config.Client, template, revisionsInUse(fleet), &next)
	}
	if problem != nil && !errors.Is(problem, object.ErrPending) {
		status.Message, next.Retry = problem.Error(), true
	}
	if HasStopped(status) {
		fleet.followStop(status)
	}
	return status, next
}

// first returns the status of a Template that has had none. Its revision is stable at once, unless the instances, or else the
// revisions in its backup, show an earlier one: an edit may have overtaken the status, or a restore lost it.
func first(fleet Fleet, complete *api.RolloutStatus, oldestStored func() string) *api.RolloutStatus {
	template, counts := fleet.Template, map[string]int{}
	stable := template.Revision
	for _, instance := range fleet.Instances {
		if applied := instance.Status.AppliedRevision; applied != "" && IsUser(instance, template) && !template.Holds(instance) {
			if counts[applied]++; counts[applied] > counts[stable] {
				stable = applied
			}
		}
	}
	if len(counts) == 0 && fleet.Restored {
		stable = cmp.Or(oldestStored(), stable)
	}
	if stable == template.Revision {
		return complete
	}
	return &api.RolloutStatus{Phase: api.PhasePlanning, StableRevision: stable, Revision: template.Revision}
}

// revisionsInUse goes by what is stored, since that is what the instances follow.
func revisionsInUse(fleet Fleet) map[string]bool {
	template := fleet.Template
	inUse := map[string]bool{template.Revision: true, template.StableRevision(): true}
	for _, instance := range fleet.Instances {
		// A turn that was taken back counts until the instance has left it.
		if turn := instance.Status.Turn; turn != nil && !turn.TakenBack && turn.From == template.StableRevision() && template.IsResolvedIn(&instance.Status) {
			inUse[turn.Revision] = true
		}
	}
	return inUse
}

func (s *state) endCampaign() {
	s.previewReads.Begin()
	s.previewReads.End()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.campaign = nil
}

// campaignFor needs s.mu. It returns nil unless the campaign is that of the Template as it is now.
func (s *state) campaignFor(template *engine.Template) *campaign {
	if c := s.campaign; c != nil && c.uid == template.UID && c.revision == template.Revision && c.from == template.StableRevision() {
		return c
	}
	return nil
}

func newCampaign(template *engine.Template) *campaign {
	return &campaign{
		uid: template.UID, revision: template.Revision, from: template.StableRevision(),
		previews: map[object.Key]*previewed{}, shapes: map[string]*shape{}, queued: map[object.Key]bool{}, offers: map[object.Key]offer{},
	}
}
