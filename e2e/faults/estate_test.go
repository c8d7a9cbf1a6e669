package faults

import (
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
)

// estates is trusted, since its instances render cluster-scoped objects.
const estates = "estates"

// estate models Namespaces and CRDs, whose deletion takes their contents along. It has one plot after another.
type estate struct {
	*run
	plot
	// keepers has those that are still to come, so that even a short run meets each.
	keepers []keeper
	// heldID is what the instance last asked to have approved.
	heldID string
}

func newEstate(r *run, in enclosure) *estate {
	e := &estate{run: r, plot: plot{enclosure: in}}
	e.plant()
	return e
}

func (e *estate) nextKeeper() (next keeper) {
	if e.enclosure == inChartCRD {
		return stranger
	}
	if len(e.keepers) == 0 {
		e.keepers = []keeper{nobody, releasedFirst, releasedWithIt, stranger}
		e.random.Shuffle(len(e.keepers), func(i, j int) { e.keepers[i], e.keepers[j] = e.keepers[j], e.keepers[i] })
	}
	next, e.keepers = e.keepers[0], e.keepers[1:]
	return next
}

func (e *estate) plant() {
	e.plot = newPlot(e.enclosure, e.nextKeeper(), e.serial())
	e.note("%s: render %s, with %s", e.instance, e.container, e.keeper)
	e.put(e.template, fields{"spec": e.spec(e.t)})
	e.put(e.instance, instanceOf(e.template, nil))
}

func (e *estate) move() {
	switch {
	case e.awaitsConsent:
		e.moved(e.instance, "approve the prune of "+string(e.enclosure))
		e.awaitsConsent = false
		e.allowDeletion()
		e.approve(e.instance, e.heldID)
	case e.cleared:
		e.end()
		for _, at := range []id{e.precious, e.container} {
			e.remove(at)
		}
		e.plant()
	case !e.disturbed && e.keeper == releasedFirst:
		e.moved(e.instance, "drop the orphan in "+string(e.enclosure))
		e.disturbed = true
		e.put(e.template, fields{"spec": e.spec(e.t)})
	case !e.disturbed && e.keeper == nobody && e.enclosure == inCRD:
		e.moved(e.instance, "delete the CRD from outside")
		e.disturbed = true
		e.allowDeletionOf(e.plain)
		e.remove(e.container)
	default:
		e.clear()
	}
}

func (e *estate) clear() {
	e.moved(e.instance, fmt.Sprintf("clear %s with %s", e.enclosure, e.keeper))
	if e.keeper == stranger {
		body := content(e.precious.kind, "owner", "stranger")
		// Only a chart's CRD stays for an object that does not ask to be kept.
		if e.enclosure != inChartCRD {
			body["metadata"] = fields{"annotations": fields{"helm.sh/resource-policy": "keep"}}
		}
		e.protected[e.precious] = e.put(e.precious, body).GetUID()
	}
	e.cleared, e.instanceDeleted = true, e.enclosure == inChartCRD || e.coin()
	if e.instanceDeleted {
		e.allowDeletion()
		e.remove(e.instance)
	} else {
		// The render becomes empty.
		e.awaitsConsent = true
		e.put(e.template, fields{"spec": e.spec(e.t)})
	}
}

func (e *estate) allowDeletion() {
	e.allowDeletionOf(e.plain)
	if e.keeper == nobody {
		e.allowDeletionOf(e.container)
	}
}

func (e *estate) check(a *audit) {
	a.expectTemplate(e.template)
	if !e.instanceDeleted {
		if held := heldBy(a.expectInstance(e.instance, api.PhaseReady)); (held.Count > 0) != e.awaitsConsent {
			a.report(e.instance, "holds back %+v; want a hold: %t", held, e.awaitsConsent)
		}
	}
	for _, at := range []id{e.container, e.plain, e.precious} {
		switch {
		case slices.Contains(e.rendered(), at), slices.Contains(e.held(), at):
			a.expectMarks(at, e.instance)
		case slices.Contains(e.released(), at):
			if live := a.expect(at); live != nil && live.GetLabels()[api.LabelInstanceUID] != "" {
				a.report(at, "is kept, but still has its marks")
			}
		case at == e.precious && e.keeper == stranger && e.cleared:
			a.expect(at)
		case a.get(at) != nil:
			a.report(at, "should be gone")
		}
	}
}

func (e *estate) agree(a *audit) {
	e.heldID = heldBy(typed[api.TemplateInstance](a, e.instance)).ID
	a.protect(e.rendered()...)
}

// judge has nothing to add, because a wrong deletion lasts until the audit.
func (*estate) judge(write) error { return nil }

func (e *estate) end() {
	e.remove(e.instance)
	e.remove(e.template)
}
