package passtest

import (
	"time"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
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
		name := pick(t, "policy", "", "", "", api.PolicyOrphan, api.PolicyDelete)
		objects = append(objects, one(ref, policy(name), value(pick(t, "value", "a", "b")))...)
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
		case in.deleted() && len(in.Status.RenderedResources) == 0:
			in.recreate()
		case in.deleted():
		case next == "render":
			in.want(anyRender(t))
		case next == "delete":
			in.delete()
		case next == "orphan":
			in.orphan()
		case next == "restore":
			in.restore(rapid.Bool().Draw(t, "with status"))
		}
	}
}

func disturb(t *rapid.T, in *instance) {
	ref := pick(t, "object", append(renderable, widget, stock, namespace)...)
	switch pick(t, "event", "refuse", "refuse", "crash", "keep", "lose label", "foreign", "drift", "remove", "heal", "restart", "slow kind", "finalize", "time", "vendor") {
	case "refuse":
		in.refuse(pick(t, "verb", remove, release, update, create, read, mark, inspect), ref)
	case "heal":
		clear(in.refused)
	case "crash":
		in.crashAt = rapid.IntRange(1, 25).Draw(t, "request")
	case "restart":
		in.restart()
		in.unsynced = true
	case "slow kind":
		in.unknownFor = rapid.IntRange(1, 3).Draw(t, "lookups")
	case "keep":
		in.Edit(ref, keep)
	case "lose label":
		in.Edit(ref, loseLabel)
	case "drift":
		in.Edit(ref, drift)
	case "vendor":
		in.Edit(settings, addVendorFinalizer)
	case "remove":
		in.Remove(ref)
	case "foreign":
		if in.Remove(ref); in.Get(ref) == nil && (ref.Namespace != namespace.Name || in.shopIsOpen()) {
			in.putForeign(ref)
		}
	case "finalize":
		in.runFinalizers()
	case "time":
		in.wait(pick(t, "time", time.Second, timeout))
	}
}

func (c *cluster) shopIsOpen() bool { return c.Get(namespace) != nil && !c.Terminating(namespace.Name) }

// putReleased leaves an object that is in no cache or inventory, so that only an inspection finds it.
func (c *cluster) putReleased(ref object.Ref) {
	if ref.Name = "released"; c.shopIsOpen() {
		c.putForeign(ref, annotation(object.AnnotationReleasedFrom, "home/other"))
	}
}
