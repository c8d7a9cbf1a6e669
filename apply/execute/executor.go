// Package execute carries out the actions of a plan. It makes every request of
// the apply path, and decides nothing.
package execute

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// Cluster is what the caches know. Its methods must be safe to call together.
type Cluster interface {
	plan.Caches
	// AnyResource asks the server afresh, and accepts any version of the kind.
	AnyResource(kind schema.GroupVersionKind) (object.Resource, error)
	// Applied hands the server's answer to the cache, which takes it over.
	Applied(ref object.Ref, answer *unstructured.Unstructured) *object.Live
	// Instance returns the newest known version of an instance, or nil.
	Instance(key object.Key) *api.TemplateInstance
	// Health judges a rendered object.
	Health(ref object.Ref, live *object.Live) verdict.Verdict
}

// Executor acts for one pass over one instance.
type Executor struct {
	Client  dynamic.Interface
	Cluster Cluster
	// Finder is not needed for a dry run.
	Finder *Finder
	// AdmitsConfigMaps reports whether no webhook and no policy is known to look at a new ConfigMap. It may be nil.
	AdmitsConfigMaps func() bool
}

// Run plans and acts until nothing is due. It returns the last plan, whose Needs
// may ask the caller for something and then for another Run. The error is that of a search.
func (e Executor) Run(ctx context.Context, snapshot *plan.Snapshot) (plan.Plan, error) {
	logged := decisions{}
	for {
		snapshot.JudgeHealth(e.Cluster.Health)
		current := plan.Make(snapshot)
		logged.note(snapshot.Owner.Key, current)
		if current.Needs == plan.NeedsSearch {
			found, err := e.Finder.marked(ctx, snapshot.Owner)
			if err != nil {
				return current, fmt.Errorf("searching for the objects of a restore: %w", err)
			}
			snapshot.Searched(found, e.Cluster)
			continue
		}
		due := current.Due()
		if len(due) == 0 {
			return current, nil
		}
		snapshot.Update(newBatch(e, snapshot).run(ctx, due))
	}
}

// HasPredecessor reports whether an earlier instance of the owner's name has left objects with its marks.
func (e Executor) HasPredecessor(ctx context.Context, owner marks.Owner) (bool, error) {
	found, err := e.Finder.marked(ctx, owner)
	return slices.ContainsFunc(found, func(one plan.Found) bool { return one.Marks.InstanceRef == owner.Ref() }), err
}

// DryRun asks the server about every change of a snapshot, whatever it waits for, and writes
// nothing. The snapshot then knows which changes are refused, and which need a recreation.
func (e Executor) DryRun(ctx context.Context, snapshot *plan.Snapshot) {
	for untried := plan.Untried(snapshot); len(untried) > 0; untried = plan.Untried(snapshot) {
		snapshot.Update(newBatch(e, snapshot).tryEach(ctx, untried))
	}
}

// FindRecreations tells a snapshot that is to be carried out which of its updates are recreations, and what those would lose.
// It leaves out failures, which may come from trying a change before its time.
func (e Executor) FindRecreations(ctx context.Context, snapshot *plan.Snapshot) {
	judged := map[*plan.Object]bool{}
	needsNoTry := func(a plan.Action) bool { return judged[a.Object] || a.Verb == plan.Create || !a.Object.MayRecreate() }
	for untried := slices.DeleteFunc(plan.Untried(snapshot), needsNoTry); len(untried) > 0; untried = slices.DeleteFunc(plan.Untried(snapshot), needsNoTry) {
		results := newBatch(e, snapshot).tryEach(ctx, untried)
		for _, result := range results {
			// A verdict may need a read first.
			judged[result.Action.Object] = result.Reading == nil
		}
		snapshot.Update(slices.DeleteFunc(results, func(result plan.Result) bool { return result.Reading == nil && result.Immutable == nil }))
	}
	e.Inspect(ctx, snapshot)
}

func (b batch) tryEach(ctx context.Context, actions []plan.Action) []plan.Result {
	return each(actions, func(action plan.Action) plan.Result {
		if action.Verb == plan.Read {
			return b.runOne(ctx, action)
		}
		return b.apply(ctx, action, true)
	})
}

// Inspect finds out which of a snapshot's deletions would take claims along. Where it fails, the snapshot stays as it was.
func (e Executor) Inspect(ctx context.Context, snapshot *plan.Snapshot) {
	inspections := newBatch(e, snapshot).run(ctx, plan.Uninspected(snapshot))
	snapshot.Update(slices.DeleteFunc(inspections, func(result plan.Result) bool { return result.Failure != nil }))
}

// decisions has what was last logged about each object.
type decisions map[*plan.Object]plan.Action

// note logs each decision that differs from the last. It leaves out failures' messages, which may quote values.
func (d decisions) note(instance object.Key, current plan.Plan) {
	log := klog.V(2)
	if !log.Enabled() {
		return
	}
	for _, a := range current.Actions {
		if next := (plan.Action{Verb: a.Verb, Reason: a.Reason, Hold: a.Hold}); next != d[a.Object] {
			d[a.Object] = next
			log.InfoS("Planned", "instance", instance, "object", a.Object.Ref, "verb", a.Verb, "reason", a.Reason, "hold", a.Hold)
		}
	}
}

// batch is one set of actions that are due together.
type batch struct {
	Executor
	snapshot *plan.Snapshot
	// served has the resources of the objects that are not rendered, by kind.
	served map[schema.GroupVersionKind]servedKind
}

type servedKind struct {
	resource object.Resource
	err      error
}

func newBatch(e Executor, snapshot *plan.Snapshot) batch {
	return batch{Executor: e, snapshot: snapshot, served: map[schema.GroupVersionKind]servedKind{}}
}

func (b batch) run(ctx context.Context, due []plan.Action) []plan.Result {
	if len(due) > 0 && slices.Contains([]plan.Verb{plan.Create, plan.Update, plan.Recreate}, due[0].Verb) {
		return b.applyStage(ctx, due)
	}
	for _, action := range due {
		kind := action.Object.Ref.GVK()
		if _, asked := b.served[kind]; !asked && action.Object.Rendered == nil {
			resource, err := b.Cluster.AnyResource(kind)
			b.served[kind] = servedKind{resource, err}
		}
	}
	return each(due, func(action plan.Action) plan.Result { return b.runOne(ctx, action) })
}

// target is the object of one action, with the way to it.
type target struct {
	plan.Action
	ref      object.Ref
	resource object.Resource
	client   dynamic.ResourceInterface
}

func (b batch) targetOf(action plan.Action) (target, error) {
	o := action.Object
	kind := servedKind{o.Resource, o.KindErr}
	if o.Rendered == nil {
		kind = b.served[o.Ref.GVK()]
	}
	t := target{Action: action, ref: o.Ref, resource: kind.resource}
	if t.client = b.Client.Resource(kind.resource.GroupVersionResource); kind.resource.Namespaced {
		t.client = b.Client.Resource(kind.resource.GroupVersionResource).Namespace(o.Ref.Namespace)
	}
	return t, kind.err
}

// each runs work on every item, several at a time when there are many. A panic
// is passed on to the caller, where it fails one instance only.
func each(items []plan.Action, work func(plan.Action) plan.Result) []plan.Result {
	const many, width = 16, 4
	results := make([]plan.Result, len(items))
	if len(items) < many {
		for i, item := range items {
			results[i] = work(item)
		}
		return results
	}
	var group errgroup.Group
	group.SetLimit(width)
	for i, item := range items {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%v", cause)
				}
			}()
			results[i] = work(item)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
	return results
}
