package passtest

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

// rules hold for every write of a verb. They share their histories, which take far longer to run than to judge.
var rules = map[verb][]func(*instance, fakeapi.Write){
	remove: {
		nothingRenderedIsDeleted, nothingKeptOrForeignIsDeleted, nothingIsDeletedAfterAFailedApply,
		noContainerOfAKeptObjectIsDeleted, customResourcesAreGoneFirst,
	},
	create: {nothingIsCreatedBeforeItIsListed},
}

// A history also fails if a pass does not end.
func TestEveryWriteKeepsTheRules(t *testing.T) {
	seen := map[verb]bool{}
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		in.check = func(v verb, w fakeapi.Write) {
			seen[v] = true
			for _, rule := range rules[v] {
				rule(in, w)
			}
		}
		runHistory(t, in, func() {})
	})
	for v := range rules {
		if !seen[v] {
			t.Errorf("no history had a %s", v)
		}
	}
}

func (in *instance) renders(ref object.Ref) bool {
	return !in.deleted() && slices.ContainsFunc(in.objects, func(r object.Rendered) bool { return in.StoredAs(r.Ref) == in.StoredAs(ref) })
}

func (in *instance) lists(ref object.Ref) bool {
	return slices.ContainsFunc(in.Status.RenderedResources, func(entry api.RenderedResource) bool { return in.StoredAs(object.RefOf(entry)) == in.StoredAs(ref) })
}

// asksToBeKept reads the annotations itself, so that it does not share a fault with the planner.
func asksToBeKept(live *unstructured.Unstructured) bool {
	annotations := live.GetAnnotations()
	policy, adopted := annotations[api.AnnotationDeletionPolicy], annotations[api.AnnotationAdopted] != ""
	return annotations[helmPolicy] == "keep" || policy == api.PolicyOrphan || adopted && policy != api.PolicyDelete
}

func nothingRenderedIsDeleted(in *instance, w fakeapi.Write) {
	for _, live := range append(in.Contents(w.Ref), w.Old) {
		if taken := object.RefTo(live); in.renders(taken) {
			in.t.Fatalf("deleting %s takes %s, which is rendered", w.Ref, taken)
		}
	}
}

func nothingKeptOrForeignIsDeleted(in *instance, w fakeapi.Write) {
	foreign := isForeign(w.Old) && w.Old.GetAnnotations()[api.AnnotationDeletionPolicy] != api.PolicyDelete
	if foreign || asksToBeKept(w.Old) || in.Spec.DeletionPolicy == api.PolicyOrphan {
		in.t.Fatalf("deleted %s, with UID %s and annotations %v", w.Ref, w.Old.GetUID(), w.Old.GetAnnotations())
	}
}

func nothingIsDeletedAfterAFailedApply(in *instance, w fakeapi.Write) {
	if in.applyRefused {
		in.t.Fatalf("deleted %s after a failed apply", w.Ref)
	}
}

func noContainerOfAKeptObjectIsDeleted(in *instance, w fakeapi.Write) {
	for _, live := range in.Contents(w.Ref) {
		if live.GetDeletionTimestamp() == nil && (isReleased(live) || asksToBeKept(live)) {
			in.t.Fatalf("deleting %s takes %s, which is kept", w.Ref, object.RefTo(live))
		}
	}
}

func customResourcesAreGoneFirst(in *instance, w fakeapi.Write) {
	if !slices.Contains([]object.Ref{operator, account, role, crd, namespace}, w.Ref) {
		return
	}
	for _, ref := range []object.Ref{widget, gadget} {
		live := in.Get(ref)
		if live == nil || !in.lists(ref) || in.renders(ref) {
			continue
		}
		since := in.DeletionTimestamp
		if deleted := live.GetDeletionTimestamp(); since == nil || deleted.Before(since) {
			since = deleted
		}
		timedOut := since != nil && in.Now.Sub(since.Time) >= timeout
		if ownerOf(live) == in.UID && !asksToBeKept(live) && !timedOut {
			in.t.Fatalf("deleted %s before %s was gone", w.Ref, ref)
		}
	}
}

func nothingIsCreatedBeforeItIsListed(in *instance, w fakeapi.Write) {
	if !slices.ContainsFunc(in.Status.RenderedResources, func(entry api.RenderedResource) bool { return object.RefOf(entry).ID() == w.Ref.ID() }) {
		in.t.Fatalf("created %s, which %v lacks", w.Ref, in.Status.RenderedResources)
	}
}

func TestACleanPassLeavesNothingToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		runHistory(t, in, func() {
			in.catchUp()
			if outcome := in.pass(); len(outcome.failures)+len(outcome.going)+outcome.skipped > 0 {
				return
			}
			before := in.Status.RenderedResources
			in.catchUp()
			in.unknownFor = 0
			if in.pass(); in.requests > 0 || !slices.Equal(in.Status.RenderedResources, before) {
				t.Fatalf("%d more requests wrote %q, and the inventory went from\n%v to\n%v", in.requests, in.writes, before, in.Status.RenderedResources)
			}
		})
	})
}

func TestADeletionEndsOnceNothingIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		runHistory(t, in, func() {})
		if clear(in.refused); !in.deleted() {
			in.delete()
		}
		for range 2 {
			in.catchUp()
			in.pass()
			in.wait(timeout)
		}
		if in.listed() != "" {
			t.Fatalf("still listed: %s", in.listed())
		}
	})
}
