package engine

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// Caches is the cluster as a plan sees it.
type Caches interface {
	plan.Caches
	InstanceKinds() object.InstanceKinds
	// ExistingCRD returns the CRD of a rendered one's name, whoever it belongs to, or nil.
	ExistingCRD(rendered object.Rendered) (*object.Live, error)
}

// Planning builds the planner's input, for a pass and for a preview alike.
type Planning struct {
	Instance *api.TemplateInstance
	// Status is the instance's newest.
	Status *api.InstanceStatus
	// Evaluation is nil for a deletion.
	Evaluation *Evaluation
	// Last is the Template that the inventory came from, or nil.
	Last   *Template
	Caches Caches
}

// ObserveOptions is what only a running controller knows of an instance.
type ObserveOptions struct {
	// Hooks is the event that the status has under way.
	Hooks  plan.HookRun
	Memory plan.Memory
	// RestoreUntil is set for an instance that comes from a backup.
	RestoreUntil time.Time
	// PruneLimit is for a Template that has none.
	PruneLimit *intstr.IntOrString
	// NeedsApproval holds every prune and recreation for a person, and OnProbation every prune for the rollout.
	NeedsApproval, OnProbation bool
	// Approvals are the IDs of held prunes on the Template.
	Approvals string
}

// Observe compares the inventory with the caches.
func (p Planning) Observe(goal plan.Goal, options ObserveOptions) *plan.Snapshot {
	settings := plan.Settings{
		Goal: goal, Owner: marks.OwnerOf(p.Instance, ""), Hooks: options.Hooks, Memory: options.Memory,
		AppliedInputs: p.Status.InputsDigest, WasIgnored: ignore.ParseAll(p.Status.IgnoredFields),
		Now: time.Now(), Timeout: plan.Timeout(p.Status),
		RestoreUntil: options.RestoreUntil, InstanceRestored: !options.RestoreUntil.IsZero(),
		HasValues: HasValues(p.Status), ClaimsSurvive: p.Status.ClaimsSurvive,
	}
	settings.Owner.Kinds = p.Caches.InstanceKinds()
	if deleted := p.Instance.DeletionTimestamp; deleted != nil {
		settings.DeletedAt = cmp.Or(ptr.Deref(p.Status.DeletionWait, api.DeletionWait{}).EndedAt, deleted).Time
	}
	var last *api.Template
	if p.Last != nil {
		last, settings.Helm3 = p.Last.Template, p.Last.IsHelm3()
	}
	if e := p.Evaluation; e != nil && e.Passed >= AdmitNamespace {
		template := e.Template
		settings.Tenant, settings.Ignored, settings.Helm3 = e.Tenant, template.Ignored, template.IsHelm3()
		settings.ModeKnown, settings.Owner.StrictMark = true, marks.Strict(template.Template)
		health := ptr.Deref(template.Spec.Health, api.Health{})
		settings.Timeout = plan.Timeout(&api.InstanceStatus{HealthTimeout: health.Timeout})
		allowed := cmp.Or(template.Spec.Sync.PruneLimit, options.PruneLimit)
		if options.NeedsApproval {
			allowed = new(intstr.FromInt(0))
		}
		settings.Pruning = plan.Pruning{
			Limit: plan.PruneLimitOf(&p.Instance.Status, allowed, settings.Now), Unplanned: options.NeedsApproval,
			Approvals: p.Instance.Annotations[api.AnnotationApprove] + "," + options.Approvals,
			HeldSince: plan.HeldSince(&p.Instance.Status, settings.Now), AwaitsHealth: template.WaitsForHealth(), AwaitsRollout: options.OnProbation,
		}
	}
	snapshot := plan.Observe(settings, migrate.Inventory(p.Status.RenderedResources, last), p.Caches)
	migrate.Hashes(snapshot)
	return snapshot
}

// SetRender makes the evaluation's render the snapshot's goal. The error is object.ErrPending.
// The caller sets only what neither the evaluation nor the status tells: Hooks, MayBeInstalled, LookFirst, Suspended, NoRepairs, Consents and NewRules.
func (p Planning) SetRender(snapshot *plan.Snapshot, render plan.Render) error {
	objects, err := p.withoutSharedCRDs()
	if err != nil {
		return err
	}
	objects, lossy, err := p.withoutLossyUpdates(objects)
	if err != nil {
		return err
	}
	e := p.Evaluation
	distinct, _ := object.Distinct(objects, render.Hooks.Event)
	render.Objects, render.Salts = objects, e.Inputs.Salts(distinct)
	render.Inputs, render.SameInputs = e.Inputs.Digest, p.Status.InputsDigest == e.Inputs.Digest
	render.ReadsOutputs = slices.ContainsFunc(e.Read, func(read api.LiveValue) bool { return !read.Missing })
	render.ValuesChanged = e.valuesChanged() || !slices.Equal(p.Status.LiveValues, e.Read)
	_, render.Paused = AwaitedValue(e.Read)
	if e.Past != nil {
		render.Absent, render.FormerSalts = e.Past.absent, e.Past.formerSalts()
	}
	render.Random, render.ReadBack = e.withRandomValues(), e.readBack()
	render.OwnEdit = e.Template.isOwnEdit(p.Instance) || render.SameInputs && p.Status.EmptiedByEdit
	render.NoRepairs, render.HadSkips = render.NoRepairs || e.Template.Thaws(p.Instance), p.Status.SkippedResources > 0
	render.LooksUp, render.HelmRelease = len(e.Inputs.Lookups()) > 0, e.Inputs.helmRelease()
	render.Once, render.First = e.Template.IsOff(), p.Status.FirstAppliedAt == nil
	snapshot.SetRender(render, p.Caches)
	e.LossyUpdates = leaveCRDs(snapshot, lossy)
	return nil
}

// HasValues reports whether an instance has generated, random or immutable values, which last as long as its data.
func HasValues(status *api.InstanceStatus) bool {
	return len(status.Generated) > 0 || status.Recording != nil && status.Recording.Fingerprint != "" || AppliedValuesIn(status).Recorded != ""
}

func (e *Evaluation) withRandomValues() map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, i := range e.Random.Irreplaceable {
		ids[e.Objects[i].ID()] = true
	}
	return ids
}

// readBack returns the rendered Secrets that the render has also found by a lookup, as a chart does to keep a password.
func (e *Evaluation) readBack() map[object.ID]bool {
	ids := map[object.ID]bool{}
	for query, answer := range e.Inputs.input.Answers.Lookups {
		if query.Kind != "Secret" || len(answer) == 0 {
			continue
		}
		for _, rendered := range e.Objects {
			if Asks(object.Ref(query), rendered.Ref) {
				ids[rendered.ID()] = true
			}
		}
	}
	return ids
}

// withoutSharedCRDs leaves out what a chart's crds/ holds that exists already, and is not this instance's.
// The instance uses those as they are.
func (p Planning) withoutSharedCRDs() (objects []object.Rendered, pending error) {
	applied := sync.OnceValue(func() []api.RenderedResource { return inventory.Applied(p.Status.RenderedResources) })
	objects = slices.DeleteFunc(slices.Clone(p.Evaluation.Objects), func(rendered object.Rendered) bool {
		if !rendered.FromChartCRDs || inventory.Lists(applied(), rendered.ID()) {
			return false
		}
		// Where it cannot be read, the apply says what is missing.
		live, err := p.Caches.ExistingCRD(rendered)
		if errors.Is(err, object.ErrPending) {
			pending = err
		}
		return live != nil && live.InstanceUID != p.Instance.UID
	})
	return objects, pending
}
