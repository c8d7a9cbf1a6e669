// Package apply makes the cluster match a render: order, ownership, server-side
// apply, drift, pruning, and the admission policy behind strict mode.
//
// It is the entry point for other programs, over the same planner and executor
// that the controller uses. A Session has no way to list a cluster or to render
// twice. It therefore knows only the kept objects of its own inventory, and
// repairs an object with the drawn values of the render that it is given.
package apply

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/execute"
	"github.com/templet-io/templet/internal/apply/marks"
	"github.com/templet-io/templet/internal/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// Cluster is what the caches know. Its methods must be safe to call together.
type Cluster interface {
	// Resource returns object.ErrUnknownKind for a kind that is not served.
	Resource(kind schema.GroupVersionKind) (object.Resource, error)
	// AnyResource asks the server afresh, and accepts any version of the kind.
	AnyResource(kind schema.GroupVersionKind) (object.Resource, error)
	// Rendered returns an object that carries our label, or nil.
	Rendered(ref object.Ref) (*object.Live, error)
	// Applied hands the server's answer to the cache, which takes it over.
	Applied(ref object.Ref, answer *unstructured.Unstructured) *object.Live
	// Terminating reports whether a namespace is being deleted.
	Terminating(namespace string) bool
	// Instance returns the newest known version of an instance, or nil.
	Instance(namespace, name string) *api.TemplateInstance
}

// Session is one pass over one instance's objects.
type Session struct {
	Client   dynamic.Interface
	Cluster  Cluster
	Instance *api.TemplateInstance
	// Tenant instances adopt only what is stamped for them.
	Tenant bool
	// Ignored is the Template's ignoreFields; WasIgnored is what the inventory's digests were made with.
	Ignored, WasIgnored Paths
	StrictMark          string
}

// Desired is a render to bring the cluster to.
type Desired struct {
	// Objects have their namespaces, and are not repeated.
	Objects []object.Rendered
	// SameInputs says that the inventory came from the same inputs. An intact
	// object is then left alone, even if random values have changed its render.
	SameInputs bool
	// Record must store the inventory. It is called before anything is applied.
	Record func(inventory []api.RenderedResource, skipped int) error
	// MayRepair can put off the repair of a drifted object. Live is nil for a deleted one.
	MayRepair func(ref object.Ref, live *object.Live) bool
}

// Survey is how the inventory compares with the caches.
type Survey struct {
	// Pending is set while a cache cannot answer yet.
	Pending bool
	// Intact is set when every object that can be watched is as the last apply left it.
	Intact bool
}

// Survey makes no API call, and needs no render.
func (s *Session) Survey() Survey {
	snapshot := s.observe(plan.CorrectMarks)
	return Survey{Pending: snapshot.Pending(), Intact: snapshot.Intact()}
}

// Sync applies what changed or drifted, stage by stage, and prunes if all of
// that succeeded. The error is Record's, or says that a deletion policy is
// invalid; nothing was changed then.
func (s *Session) Sync(ctx context.Context, desired Desired) (Outcome, error) {
	if err := CheckPolicies(desired.Objects); err != nil {
		return Outcome{}, err
	}
	snapshot := s.observe(plan.CorrectMarks)
	snapshot.SetRender(plan.Render{Objects: desired.Objects, SameInputs: desired.SameInputs})
	if desired.MayRepair != nil {
		snapshot.BackOff(desired.MayRepair)
	}
	last := s.run(ctx, snapshot)
	if last.Needs == plan.NeedsRecord {
		planned := last.Outcome()
		if err := desired.Record(planned.Inventory, planned.Skipped); err != nil {
			return Outcome{}, err
		}
		last = s.runUnrecorded(ctx, snapshot)
	}
	return outcomeOf(last.Outcome()), nil
}

// DisposeAll deletes or releases every object in the inventory. Entries that
// remain in the outcome have a failure, or wait for one that has.
func (s *Session) DisposeAll(ctx context.Context) Outcome {
	return outcomeOf(s.runUnrecorded(ctx, s.observe(plan.DeletionGoal(s.Instance))).Outcome())
}

// Retouch changes marks only, so it is safe on a frozen instance and rotates no
// random value. It removes the vendor's finalizer, and with followMode it adds
// or removes the marks of strict mode.
func (s *Session) Retouch(ctx context.Context, followMode bool) []Failure {
	snapshot := s.observe(plan.CorrectMarks)
	snapshot.ModeKnown = followMode
	outcome := s.runUnrecorded(ctx, snapshot).Outcome()
	return failuresOf(slices.Concat(outcome.Unapplied, outcome.Unmarked))
}

func (s *Session) observe(goal plan.Goal) *plan.Snapshot {
	return plan.Observe(plan.Settings{
		Goal: goal, Owner: marks.OwnerOf(s.Instance, s.StrictMark), Tenant: s.Tenant,
		Ignored: s.Ignored.parsed(), WasIgnored: s.WasIgnored.parsed(), Now: time.Now(), Timeout: plan.Timeout(&s.Instance.Status),
	}, s.Instance.Status.RenderedResources, s.Cluster)
}

func (s *Session) run(ctx context.Context, snapshot *plan.Snapshot) plan.Plan {
	// Only a search can fail a run, and there is none without a Finder.
	last, _ := execute.Executor{Client: s.Client, Cluster: s.Cluster}.Run(ctx, snapshot)
	return last
}

// runUnrecorded goes on where the caller has no way, or no further need, to store the inventory first.
func (s *Session) runUnrecorded(ctx context.Context, snapshot *plan.Snapshot) plan.Plan {
	for {
		snapshot.Recorded()
		if last := s.run(ctx, snapshot); last.Needs != plan.NeedsRecord {
			return last
		}
	}
}
