package plan_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// checkWrites shows rule every write of one verb, in many histories. Each of them also fails if a pass does not end.
func checkWrites(t *testing.T, verb plan.Verb, rule func(in *instance, ref object.Ref, live *unstructured.Unstructured)) {
	t.Helper()
	seen := 0
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		in.check = func(action plan.Action, live *unstructured.Unstructured) {
			if action.Verb == verb {
				seen++
				rule(in, action.Object.Ref, live)
			}
		}
		runHistory(t, in, func() {})
	})
	if seen == 0 {
		t.Errorf("no history had a %s", verb)
	}
}

func (in *instance) holds(id object.ID) bool {
	return !in.deleted() && slices.ContainsFunc(in.render.Objects, func(r object.Rendered) bool { return storedAs(r.Ref) == id })
}

func (in *instance) lists(id object.ID) bool {
	return slices.ContainsFunc(in.inventory, func(entry api.RenderedResource) bool { return storedAs(object.RefOf(entry)) == id })
}

func TestNothingRenderedIsDeleted(t *testing.T) {
	checkWrites(t, plan.Delete, func(in *instance, ref object.Ref, _ *unstructured.Unstructured) {
		for _, id := range append(in.contents(ref.ID()), storedAs(ref)) {
			if in.holds(id) {
				in.t.Fatalf("deleting %s takes %v, which is rendered", ref, id)
			}
		}
	})
}

func TestNothingKeptOrForeignIsDeleted(t *testing.T) {
	checkWrites(t, plan.Delete, func(in *instance, ref object.Ref, live *unstructured.Unstructured) {
		found := object.MarksOf(live)
		foreign := strings.HasPrefix(string(live.GetUID()), "foreign") && found.Policy != api.PolicyDelete
		if foreign || found.HelmKeep || found.Policy == api.PolicyOrphan || in.settings.Goal == plan.ReleaseAll {
			in.t.Fatalf("deleted %s, with UID %s and marks %+v", ref, live.GetUID(), found)
		}
	})
}

func TestNothingIsDeletedAfterAFailedApply(t *testing.T) {
	checkWrites(t, plan.Delete, func(in *instance, ref object.Ref, _ *unstructured.Unstructured) {
		if in.applyFailed {
			in.t.Fatalf("deleted %s", ref)
		}
	})
}

func TestNoContainerOfAKeptObjectIsDeleted(t *testing.T) {
	checkWrites(t, plan.Delete, func(in *instance, ref object.Ref, _ *unstructured.Unstructured) {
		for _, id := range in.contents(ref.ID()) {
			if isKept(in.objects[id]) {
				in.t.Fatalf("deleting %s takes %v, which is kept", ref, id)
			}
		}
	})
}

func TestCustomResourcesAreGoneFirst(t *testing.T) {
	checkWrites(t, plan.Delete, func(in *instance, ref object.Ref, _ *unstructured.Unstructured) {
		if !slices.Contains([]object.Ref{operator, account, role, crd, namespace}, ref) {
			return
		}
		for _, id := range []object.ID{storedAs(widget), storedAs(gadget)} {
			live := in.objects[id]
			if live == nil || !in.lists(id) || in.holds(id) {
				continue
			}
			found, since := object.MarksOf(live), in.settings.DeletedAt
			if deleted := live.GetDeletionTimestamp(); deleted != nil && (since.IsZero() || deleted.Time.Before(since)) {
				since = deleted.Time
			}
			ours := live.GetLabels()[api.LabelInstanceUID] == string(in.settings.Owner.UID)
			stays := found.HelmKeep || found.Adopted || found.Policy == api.PolicyOrphan
			if timedOut := !since.IsZero() && in.now.Sub(since) >= timeout; ours && !stays && !timedOut {
				in.t.Fatalf("deleted %s before %v was gone", ref, id)
			}
		}
	})
}

func TestNothingIsCreatedBeforeItIsListed(t *testing.T) {
	checkWrites(t, plan.Create, func(in *instance, ref object.Ref, _ *unstructured.Unstructured) {
		if !slices.ContainsFunc(in.inventory, func(entry api.RenderedResource) bool { return object.RefOf(entry).ID() == ref.ID() }) {
			in.t.Fatalf("created %s, which %v lacks", ref, in.inventory)
		}
	})
}

func TestACleanPassLeavesNothingToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		runHistory(t, in, func() {
			in.catchUp()
			outcome := in.pass()
			if len(outcome.Unapplied)+len(outcome.Unremoved)+len(outcome.Unmarked)+len(outcome.Awaited)+outcome.Skipped > 0 {
				return
			}
			in.catchUp()
			in.unknownFor = 0
			if again := in.pass(); in.requests > 0 || !slices.Equal(again.Inventory, outcome.Inventory) {
				t.Fatalf("%d more requests wrote %q, and the inventory went from\n%v to\n%v", in.requests, in.writes, outcome.Inventory, again.Inventory)
			}
		})
	})
}

func TestADeletionEndsOnceNothingIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		runHistory(t, in, func() {})
		if clear(in.refused); !in.deleted() {
			in.delete(plan.DeleteAll)
		}
		for range 2 {
			in.catchUp()
			in.pass()
			in.now = in.now.Add(timeout)
		}
		if len(in.inventory) > 0 {
			t.Fatalf("still listed: %v", in.inventory)
		}
	})
}
