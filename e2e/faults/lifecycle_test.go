package faults

import (
	"fmt"
	"slices"
)

// populate gives a seed its starting point.
func (r *run) populate() {
	for _, namespace := range homes {
		for _, kind := range []string{configMap, secret} {
			s := &source{id: id{kind, namespace, "source"}}
			r.sources = append(r.sources, s)
			r.changeSourceValue(s)
		}
	}
	for _, name := range []string{"first", "second"} {
		t := &template{name: name, outputs: slices.Clone(outputCatalogue), parts: []*part{
			{name: "main", kind: widget},
			{name: "spare", kind: widget, inCommons: true},
			{name: "config", kind: configMap},
			{name: "shard", kind: configMap, sharded: true},
			{name: "login", kind: secret, optional: true},
			{name: "keep", kind: configMap, orphan: true},
		}}
		r.templates = append(r.templates, t)
		r.putTemplate(t)
	}
	steady := &template{name: "steady", outputs: outputCatalogue, parts: []*part{{name: "main", kind: widget}}}
	r.putTemplate(steady)
	r.pilotSource = &source{id: id{configMap, homes[0], "pilot-source"}, value: "unused"}
	r.putSource(r.pilotSource)
	r.pilot = &instance{namespace: homes[0], name: "pilot", template: steady, colour: "grey", hasFallback: true}
	r.instances = append(r.instances, r.pilot)
	r.putInstance(r.pilot)
	for range 4 {
		r.createInstance()
	}
	r.addStranger()
}

// unblock ends what keeps an instance from rendering, so that the model says what must exist.
func (r *run) unblock() {
	for _, t := range r.templates {
		if t.broken {
			r.toggleSyntaxError(t)
		}
	}
	for _, s := range r.sources {
		if r.blocks(s) {
			r.note("restore %s", s.id)
			r.putSource(s)
		}
	}
}

// provoke makes the controller write. It depends on timing, so it leaves the seed's sequence alone.
func (r *run) provoke() {
	r.note("recolour the pilot")
	r.pilot.colour = fmt.Sprint("grey", len(r.steps))
	r.putInstance(r.pilot)
}

// tearDown deletes the sources and Templates first: an instance must not need them to go.
func (r *run) tearDown() {
	r.note("delete everything")
	for _, s := range append(r.sources, r.pilotSource) {
		r.remove(s.id)
	}
	for _, t := range append(r.templates, r.pilot.template) {
		r.remove(t.id())
	}
	clear(r.protected)
	for _, w := range r.workloads {
		w.end()
	}
	r.workloads = nil
	instances := r.instances
	r.model = model{}
	r.followModel()
	for _, i := range instances {
		r.remove(i.id())
	}
	r.settle()
	for _, at := range sortedIDs(r.bystanders) {
		r.remove(at)
	}
}
