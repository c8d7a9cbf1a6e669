package plan_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

var errRefused = errors.New("refused")

// cluster is a server, its caches, and what package execute does with them. A new verb goes into carryOut.
type cluster struct {
	objects map[object.ID]*unstructured.Unstructured
	// cache lags behind objects until catchUp.
	cache  map[object.ID]*object.Live
	serial int
	now    time.Time
	// refused has the verb that fails on an object.
	refused map[object.ID]plan.Verb
	// unsynced is set after a restart, until catchUp.
	unsynced bool
	// unknownFor is how many more lookups miss the kind Gadget, whose CRD is being installed.
	unknownFor int
	// beforeWrite sees each write that the server accepts. The live object is nil for a create.
	beforeWrite func(action plan.Action, live *unstructured.Unstructured)
}

// storedAs resolves the aliases: an Event has two groups, and a Gadget has no namespace.
func storedAs(ref object.Ref) object.ID {
	id := ref.ID()
	switch id.Kind {
	case "Event":
		id.Group = ""
	case "Gadget":
		id.Namespace = ""
	}
	return id
}

func (c *cluster) get(ref object.Ref) *unstructured.Unstructured { return c.objects[storedAs(ref)] }

func (c *cluster) ids() []object.ID {
	return slices.SortedFunc(maps.Keys(c.objects), object.ID.Compare)
}

func (c *cluster) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	if kind.Kind == "Gadget" && c.unknownFor > 0 {
		c.unknownFor--
		return object.Resource{}, object.ErrUnknownKind
	}
	return object.Resource{Namespaced: !slices.Contains([]string{"Namespace", "CustomResourceDefinition", "Gadget"}, kind.Kind)}, nil
}

func (c *cluster) Rendered(ref object.Ref) (*object.Live, error) {
	switch {
	case c.unsynced:
		return nil, object.ErrPending
	case ref.Namespace != storedAs(ref).Namespace:
		return nil, nil
	}
	return c.cache[storedAs(ref)], nil
}

func (c *cluster) Terminating(name string) bool {
	live := c.objects[object.ID{Kind: "Namespace", Name: name}]
	return live != nil && live.GetDeletionTimestamp() != nil
}

func (c *cluster) catchUp() {
	c.cache, c.unsynced = map[object.ID]*object.Live{}, false
	for id, live := range c.objects {
		if live.GetLabels()[api.LabelInstanceUID] != "" {
			c.cache[id] = object.NewRenderedLive(live.DeepCopy())
		}
	}
}

func (c *cluster) put(id object.ID, live *unstructured.Unstructured) {
	c.serial++
	live.SetResourceVersion(strconv.Itoa(c.serial))
	live.SetUID(cmp.Or(live.GetUID(), types.UID(fmt.Sprint("uid-", c.serial))))
	c.objects[id] = live
}

// edit changes an object, if it exists.
func (c *cluster) edit(ref object.Ref, change func(*unstructured.Unstructured)) {
	if live := c.get(ref).DeepCopy(); live != nil {
		change(live)
		c.put(storedAs(ref), live)
	}
}

// contents returns what a delete of the object would take with it.
func (c *cluster) contents(container object.ID) []object.ID {
	return slices.DeleteFunc(c.ids(), func(id object.ID) bool {
		inside := container.Kind == "Namespace" && id.Namespace == container.Name || container == crd.ID() && id.Kind == "Widget"
		return !inside
	})
}

func (c *cluster) remove(id object.ID) {
	if live := c.objects[id].DeepCopy(); live != nil && live.GetDeletionTimestamp() == nil {
		live.SetDeletionTimestamp(&metav1.Time{Time: c.now})
		c.put(id, live)
		for _, inner := range c.contents(id) {
			c.remove(inner)
		}
	}
	c.collect()
}

// collect ends each deletion that neither a finalizer nor contents hold up.
func (c *cluster) collect() {
	for _, id := range c.ids() {
		if live := c.objects[id]; live.GetDeletionTimestamp() != nil && len(live.GetFinalizers()) == 0 && len(c.contents(id)) == 0 {
			delete(c.objects, id)
			c.collect()
			return
		}
	}
}

func (c *cluster) runFinalizers() {
	for _, id := range c.ids() {
		if live := c.objects[id].DeepCopy(); live.GetDeletionTimestamp() != nil {
			live.SetFinalizers(nil)
			c.put(id, live)
		}
	}
	c.collect()
}

func isKept(live *unstructured.Unstructured) bool {
	found := object.MarksOf(live)
	return live.GetDeletionTimestamp() == nil && (found.ReleasedFrom != "" || found.HelmKeep || found.Policy == api.PolicyOrphan || found.Policy == "" && found.Adopted)
}

// run carries out one batch. As in package execute, the rest of a stage has a dry run before the first is applied.
func (c *cluster) run(s *plan.Snapshot, due []plan.Action) (results []plan.Result) {
	unchecked := slices.DeleteFunc(slices.Clone(due), func(a plan.Action) bool { return a.Object.Accepted || !applies(a) })
	if len(unchecked) == 0 {
		for _, action := range due {
			results = append(results, c.carryOut(s, action, false))
		}
		return results
	}
	for _, action := range unchecked[1:] {
		results = append(results, c.carryOut(s, action, true))
	}
	return append(results, c.carryOut(s, unchecked[0], slices.ContainsFunc(results, func(r plan.Result) bool { return !r.Accepted })))
}

func applies(action plan.Action) bool {
	return action.Verb == plan.Create || action.Verb == plan.Update
}

func (c *cluster) carryOut(s *plan.Snapshot, action plan.Action, dryRun bool) plan.Result {
	ref := action.Object.Ref
	id, live, result := storedAs(ref), c.get(ref), plan.Result{Action: action}
	switch {
	case c.refused[id] == action.Verb, action.Verb == plan.Create && id.Namespace == namespace.Name && c.get(namespace) == nil:
		result.Failure = &plan.Failure{Ref: ref, Reason: api.ReasonApplyFailed, Err: errRefused, Stops: plan.StopsStage}
	case action.Verb == plan.Inspect:
		for _, inner := range c.contents(id) {
			u := c.objects[inner]
			result.Occupants = append(result.Occupants, plan.Occupant{Ref: object.RefTo(u), Marks: object.MarksOf(u), Terminating: u.GetDeletionTimestamp() != nil})
		}
	case action.Verb == plan.Read || !meetsPreconditions(action, live):
		result.Reading = &plan.Reading{Object: live.DeepCopy()}
	case action.Verb == plan.Create && c.Terminating(id.Namespace):
		result.NamespaceGoing = true
	case dryRun:
		result.Accepted = true
	default:
		c.beforeWrite(action, live)
		return c.write(s, action)
	}
	return result
}

func meetsPreconditions(action plan.Action, live *unstructured.Unstructured) bool {
	if live == nil || action.Verb == plan.Create {
		return live == nil && action.Verb == plan.Create
	}
	o, sameUID := action.Object, live.GetUID() == action.UID
	switch action.Verb {
	case plan.Update:
		return sameUID && (o.Reading == nil || live.GetResourceVersion() == o.Live.ResourceVersion)
	case plan.Delete:
		return sameUID && (o.Reading != nil || live.GetResourceVersion() == o.Live.ResourceVersion)
	}
	return sameUID && object.MarksOf(live) == o.Live.Marks() && live.GetLabels()[api.LabelInstanceUID] == string(o.Live.InstanceUID)
}

func (c *cluster) write(s *plan.Snapshot, action plan.Action) plan.Result {
	ref, result := action.Object.Ref, plan.Result{Action: action}
	switch action.Verb {
	case plan.Create, plan.Update:
		result.Applied = &plan.Applied{Live: c.apply(s, action)}
	case plan.Mark:
		c.edit(ref, func(live *unstructured.Unstructured) { mark(live, s.Owner, action) })
		result.Reading = &plan.Reading{Object: c.get(ref).DeepCopy()}
	case plan.Release:
		c.edit(ref, func(live *unstructured.Unstructured) { release(live, s, action) })
	case plan.Delete, plan.Recreate:
		c.remove(storedAs(ref))
	default:
		panic("the model lacks the verb " + action.Verb)
	}
	return result
}

func (c *cluster) apply(s *plan.Snapshot, action plan.Action) *object.Live {
	id, body := storedAs(action.Object.Ref), decode(*action.Object.Rendered)
	s.Owner.Mark(body, action.Adopted)
	if action.Object.Rendered.Hook != nil {
		annotate(body, object.AnnotationJobVersion, s.RunVersion(action.Object))
	}
	body.SetCreationTimestamp(metav1.NewTime(c.now))
	if live := c.objects[id]; live != nil {
		body.SetCreationTimestamp(live.GetCreationTimestamp())
		body.SetUID(live.GetUID())
		body.SetFinalizers(live.GetFinalizers())
		body.SetDeletionTimestamp(live.GetDeletionTimestamp())
		// An apply leaves what other writers have set.
		for _, key := range []string{helmPolicy, object.AnnotationReleasedFrom} {
			if value := live.GetAnnotations()[key]; value != "" {
				annotate(body, key, value)
			}
		}
	}
	own(body, slices.Collect(maps.Keys(body.Object["data"].(map[string]any)))...)
	c.put(id, body)
	c.cache[id] = object.NewRenderedLive(body.DeepCopy())
	return c.cache[id]
}

// own leaves us the manager of these keys of data, and of no others.
func own(live *unstructured.Unstructured, keys ...string) {
	data := fieldtree.Tree{".": {}}
	for _, key := range keys {
		data["f:"+key] = fieldtree.Tree{}
	}
	fields := metav1.NewFieldsV1(jsonvalue.Text(fieldtree.Tree{"f:data": data}))
	live.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: api.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: fields}})
}

func mark(live *unstructured.Unstructured, owner marks.Owner, action plan.Action) {
	if action.Reason == plan.TakenBack {
		owner.Mark(live, action.Adopted || object.MarksOf(live).Adopted)
		fields := metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:` + api.LabelInstanceUID + `":{}}}}`)
		live.SetManagedFields(append(live.GetManagedFields(), metav1.ManagedFieldsEntry{Manager: object.BookkeepingManager, FieldsV1: fields}))
	}
	unstructured.RemoveNestedField(live.Object, "metadata", "annotations", object.AnnotationReleasedFrom)
	dropVendorFinalizer(live)
}

func release(live *unstructured.Unstructured, s *plan.Snapshot, action plan.Action) {
	released := marks.Release{From: s.Owner.Ref(), Adopted: action.Adopted || object.MarksOf(live).Adopted}
	if s.Goal != plan.MatchRender && !action.Object.Entry.AwaitsApply() {
		released.Inputs = s.AppliedInputs
	}
	for _, key := range marks.AnnotationKeys() {
		unstructured.RemoveNestedField(live.Object, "metadata", "annotations", key)
	}
	annotate(live, object.AnnotationReleasedFrom, released.String())
	live.SetLabels(nil)
	live.SetManagedFields(nil)
	dropVendorFinalizer(live)
}

func dropVendorFinalizer(live *unstructured.Unstructured) {
	live.SetFinalizers(slices.DeleteFunc(live.GetFinalizers(), func(name string) bool { return name == object.VendorFinalizer }))
}

// search is the search by marks that follows a restore.
func (c *cluster) search(owner marks.Owner) (found []plan.Marked) {
	for _, id := range c.ids() {
		live := c.objects[id]
		if uid := live.GetLabels()[api.LabelInstanceUID]; uid != "" && uid != string(owner.UID) {
			ref := object.Ref{APIVersion: live.GetAPIVersion(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
			found = append(found, plan.Marked{Ref: ref, Marks: object.MarksOf(live)})
		}
	}
	return found
}
