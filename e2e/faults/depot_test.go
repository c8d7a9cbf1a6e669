package faults

import (
	"fmt"

	"github.com/templet-io/templet/api"
)

const (
	depots = "depots"
	// maxHeld keeps a depot from only growing.
	maxHeld = 2
)

var (
	depotInstance = id{api.KindInstance, depots, "depot"}
	depotTemplate = templateOf(depotInstance, "depot")
)

// depot models held prunes. Each version of its Template renames a claim, a Secret with a password and a ConfigMap.
type depot struct {
	*run
	rendered stock
	// held are the versions whose data awaits consent.
	held   []stock
	heldID string
}

// stock is the name of one version's objects.
type stock string

func (s stock) plain() id { return id{configMap, depots, string(s)} }

func (s stock) data() []id { return []id{{claim, depots, string(s)}, {secret, depots, string(s)}} }

func newDepot(r *run) *depot {
	d := &depot{run: r}
	d.render(d.newStock())
	r.put(depotInstance, instanceOf(depotTemplate, nil))
	return d
}

func (d *depot) newStock() stock { return stock(fmt.Sprint("stock", d.serial())) }

func (d *depot) render(next stock) {
	if d.rendered != "" {
		d.held = append(without(d.held, next), d.rendered)
		d.allowDeletionOf(d.rendered.plain())
	}
	d.rendered = next
	name := string(next)
	d.put(depotTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncRevert},
		GoTemplate: document(claim, name, claimSpec) + document(secret, name, "stringData: {password: "+drawnPassword+" }") + document(configMap, name, ""),
	}})
}

func (d *depot) heldData() (objects []id) {
	for _, s := range d.held {
		objects = append(objects, s.data()...)
	}
	return objects
}

// consent gives the objects that may now go.
func (d *depot) consent() []id {
	objects := d.heldData()
	d.held = nil
	d.allowDeletionOf(objects...)
	return objects
}

func (d *depot) move() {
	switch choice := d.random.IntN(5); {
	case len(d.held) == 0, choice == 0 && len(d.held) < maxHeld:
		d.moved(depotTemplate, "rename the objects")
		d.render(d.newStock())
	case choice <= 1:
		d.moved(depotTemplate, "go back to held objects")
		d.render(d.held[0])
	case choice == 2:
		d.moved(depotInstance, "approve on the instance")
		d.consent()
		d.approve(depotInstance, d.heldID)
	case choice == 3:
		d.moved(depotTemplate, "approve on the Template")
		d.consent()
		d.annotate(depotTemplate, api.AnnotationApprovePrunes, d.heldID)
	default:
		d.moved(depotInstance, "give the held objects the policy Delete")
		for _, at := range d.consent() {
			d.annotate(at, api.AnnotationDeletionPolicy, api.PolicyDelete)
		}
	}
}

func (d *depot) objects() []id {
	return append(append(d.heldData(), d.rendered.data()...), d.rendered.plain())
}

func (d *depot) check(a *audit) {
	a.expectTemplate(depotTemplate)
	live := a.expectInstance(depotInstance, api.PhaseReady)
	a.expectSeen(live, depotTemplate)
	a.expectHeld(depotInstance, live, len(d.heldData()))
	a.expectValuesOf(depotInstance)
	for _, at := range d.objects() {
		if at.kind == secret {
			a.expectChild(at, depotInstance, map[string]string{passwordKey: somePassword})
		} else {
			a.expectMarks(at, depotInstance)
		}
	}
}

func (d *depot) agree(a *audit) {
	d.heldID = heldBy(typed[api.TemplateInstance](a, depotInstance)).ID
	a.protect(d.objects()...)
}

// judge has nothing to add, because a wrong deletion lasts until the audit.
func (*depot) judge(write) error { return nil }

func (d *depot) end() {
	d.remove(depotInstance)
	d.remove(depotTemplate)
}
