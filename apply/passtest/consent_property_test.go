package passtest

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

// witness keeps its own account of what holds data and of who has consented, so that it shares no fault with the planner.
type witness struct {
	in *instance
	// consented has the objects that a person has seen listed, and let go, since they were last rendered.
	consented map[string]bool
	// deleted counts the deletions of data.
	deleted int
}

func (w *witness) holdsData(live *unstructured.Unstructured) bool {
	whenDeleted, _, _ := unstructured.NestedString(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	owns := func(claim *unstructured.Unstructured) bool {
		owners := claim.GetOwnerReferences()
		return len(owners) > 0 && owners[0].UID == live.GetUID()
	}
	switch live.GetKind() {
	case volume.Kind, disk.Kind, namespace.Kind, crd.Kind, child.Kind:
		return true
	case password.Kind:
		return hasRandomValue(live)
	}
	return whenDeleted == "Delete" || slices.ContainsFunc(w.in.All(), owns)
}

func (w *witness) check(v verb, write fakeapi.Write) {
	if v != remove && v != recreate || !w.holdsData(write.Old) {
		return
	}
	w.deleted++
	if write.Old.GetAnnotations()[api.AnnotationDeletionPolicy] != api.PolicyDelete && !w.consented[write.Ref.Name] {
		w.in.t.Fatalf("deleted %s without consent", write.Ref)
	}
}

func anyRenderWithData(t *rapid.T) (objects []object.Rendered) {
	if pick(t, "empty", false, false, false, true) {
		return nil
	}
	for _, ref := range []object.Ref{namespace, stock, volume, disk, password, store, database, child, settings} {
		if pick(t, "has "+ref.Name, true, true, false) {
			sort := pick(t, "sort", unfinalized, random, deletesItsClaims)
			if ref != store && ref != password {
				sort = unfinalized
			}
			objects = append(objects, one(ref, unfinalized, sort, policy(pick(t, "policy", "", "", "", "", api.PolicyDelete)))...)
		}
	}
	return objects
}

func (w *witness) act(t *rapid.T, renders *[][]object.Rendered) {
	in := w.in
	in.consents, in.onProbation = nil, false
	switch action := pick(t, "action", "edit", "source", "rollout", "rollback", "approve", "restore", "operator", "limit", "fault", "heal"); action {
	case "edit", "source", "rollout":
		in.bySource = action != "edit"
		*renders = append(*renders, anyRenderWithData(t))
		in.want((*renders)[len(*renders)-1])
		if action == "rollout" {
			in.consents, in.onProbation = []string{"delete " + pick(t, "listed", volume, password, store, child).Kind}, rapid.Bool().Draw(t, "probation")
		}
	case "rollback":
		in.bySource = true
		in.want(pick(t, "to", *renders...))
	case "approve":
		if held := in.Status.HeldPrune; held != nil {
			approves(in)
			for _, name := range held.Objects {
				w.consented[name] = true
			}
		}
	case "restore":
		in.restore(rapid.Bool().Draw(t, "with status"))
	case "operator":
		owning(database, named(volume, "owned"))(in)
	case "limit":
		limit(pick(t, "limit", "0", "2", "100%"))(in)
	case "fault":
		in.refuse(pick(t, "verb", remove, update, create, read), pick(t, "object", volume, password, store, database, settings))
	case "heal":
		heals(in)
	}
	for _, entry := range in.Status.RenderedResources {
		if slices.Contains(in.consents, "delete "+entry.Kind) && !in.renders(object.RefOf(entry)) {
			w.consented[entry.Name] = true
		}
	}
}

func TestNoDataIsPrunedWithoutConsent(t *testing.T) {
	deleted := 0
	rapid.Check(t, func(t *rapid.T) {
		in := newInstance(t)
		in.add(child.Name).install(plain(named(volume, "childs")))
		w := &witness{in: in, consented: map[string]bool{}}
		in.check = w.check
		renders := [][]object.Rendered{anyRenderWithData(t)}
		in.install(renders[0])
		for range rapid.IntRange(3, 15).Draw(t, "steps") {
			in.wait(time.Second)
			w.act(t, &renders)
			// A suspended instance has no pass, and meets several changes at once when it resumes.
			if suspended := pick(t, "suspended", false, false, false, true); suspended {
				continue
			}
			in.crashAt = pick(t, "crash", 0, 0, 0, 1, 2, 3, 5, 8)
			if in.pass(); pick(t, "caches catch up", true, true, false) {
				in.catchUp()
			}
			t.Logf("wrote %q", in.writes)
			for _, r := range in.objects {
				if in.Status.InputsDigest == in.inputs && in.lists(r.Ref) && !in.leaves(r.Ref) {
					delete(w.consented, r.Name)
				}
			}
		}
		deleted += w.deleted
	})
	if deleted == 0 {
		t.Error("no history had a deletion with consent")
	}
}

func (in *instance) leaves(ref object.Ref) bool {
	return slices.ContainsFunc(in.Status.RenderedResources, func(entry api.RenderedResource) bool {
		return entry.Name == ref.Name && inventory.Parse(entry).Leaving
	})
}
