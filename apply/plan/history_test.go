package plan_test

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

var renderable = []object.Ref{namespace, crd, account, role, operator, settings, stock, widget, gadget, event}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func anyRender(t *rapid.T) (objects []object.Rendered) {
	for _, ref := range renderable {
		if !pick(t, "has "+ref.Name, true, true, true, false) {
			continue
		}
		if ref == event {
			ref = pick(t, "group", event, eventAlias)
		}
		policy := pick(t, "policy", "", "", "", api.PolicyOrphan, api.PolicyDelete)
		objects = append(objects, rendered(ref, policy, map[string]any{"key": pick(t, "value", "a", "b")}))
	}
	return objects
}

// runHistory mixes passes with all that may happen between them, and calls afterPass after each.
func runHistory(t *rapid.T, in *instance, afterPass func()) {
	in.want(anyRender(t))
	for range rapid.IntRange(3, 10).Draw(t, "passes") {
		for range rapid.IntRange(0, 3).Draw(t, "events") {
			disturb(t, in)
		}
		if pick(t, "caches catch up", true, false) {
			in.catchUp()
		}
		in.pass()
		t.Logf("wrote %q", in.writes)
		afterPass()
		if pick(t, "another instance releases", false, false, true) {
			in.putReleased(pick(t, "like", stock, widget))
		}
		switch next := pick(t, "next", "render", "render", "delete", "delete", "retry", "orphan", "restore"); {
		case in.deleted() && len(in.inventory) == 0:
			in.recreate()
		case in.deleted():
		case next == "render":
			in.want(anyRender(t))
		case next == "delete":
			in.delete(plan.DeleteAll)
		case next == "orphan":
			in.delete(plan.ReleaseAll)
		case next == "restore":
			in.restore(rapid.Bool().Draw(t, "with status"))
		}
	}
}

func disturb(t *rapid.T, in *instance) {
	ref := pick(t, "object", append(renderable, widget, stock, namespace)...)
	switch pick(t, "event", "refuse", "refuse", "crash", "keep", "lose label", "foreign", "drift", "remove", "heal", "restart", "slow kind", "finalize", "time", "vendor") {
	case "refuse":
		in.refused[storedAs(ref)] = pick(t, "verb", plan.Delete, plan.Release, plan.Update, plan.Create, plan.Read, plan.Mark, plan.Inspect)
	case "heal":
		clear(in.refused)
	case "crash":
		in.crashAt = rapid.IntRange(1, 10).Draw(t, "round")
	case "restart":
		in.unsynced = true
	case "slow kind":
		in.unknownFor = rapid.IntRange(1, 3).Draw(t, "lookups")
	case "keep":
		in.edit(ref, keep)
	case "lose label":
		in.edit(ref, loseLabel)
	case "drift":
		in.edit(ref, drift)
	case "vendor":
		in.edit(settings, addVendorFinalizer)
	case "remove":
		in.remove(storedAs(ref))
	case "foreign":
		if in.remove(storedAs(ref)); in.get(ref) == nil && !in.Terminating(ref.Namespace) {
			in.putForeign(ref)
		}
	case "finalize":
		in.runFinalizers()
	case "time":
		in.now = in.now.Add(pick(t, "time", time.Second, timeout))
	}
}

func addVendorFinalizer(live *unstructured.Unstructured) {
	live.SetFinalizers(slices.Compact(append(live.GetFinalizers(), object.VendorFinalizer)))
}

// putForeign makes an object as someone else would. Its UID tells it from ours.
func (in *instance) putForeign(ref object.Ref) {
	live := decode(plain(ref)[0])
	in.put(storedAs(ref), live)
	live.SetUID("foreign-" + live.GetUID())
}

// putReleased leaves an object that is in no cache or inventory, so that only an inspection finds it.
func (in *instance) putReleased(ref object.Ref) {
	if ref.Name = "released"; in.get(namespace) != nil && !in.Terminating(namespace.Name) {
		live := decode(plain(ref)[0])
		annotate(live, object.AnnotationReleasedFrom, "home/other")
		in.put(storedAs(ref), live)
	}
}
