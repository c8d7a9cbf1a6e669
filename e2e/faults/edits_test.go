package faults

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const maxInstances = 8

// edits has each edit as often as it should be drawn.
var edits = []func(*run){
	(*run).togglePart, (*run).togglePart, (*run).revisePart, (*run).replaceOrphan, (*run).toggleOutput, (*run).breakOrMend,
	(*run).createInstance, (*run).createInstance, (*run).deleteInstance, (*run).changeParameters, (*run).changeParameters,
	(*run).changeSource, (*run).changeSource, (*run).flicker,
	(*run).changeChildStatus, (*run).changeChildStatus, (*run).tamper, (*run).tamper, (*run).deleteChild,
	(*run).addStranger, (*run).addCopy,
}

// edit makes a few random edits, spaced so that they meet the controller at different points of a pass.
func (r *run) edit() {
	count := 2 + r.random.IntN(4)
	workloadsAt := r.random.IntN(count)
	for i := range count {
		if i == workloadsAt {
			r.moveWorkloads()
		}
		pick(r, edits)(r)
		time.Sleep(time.Duration(r.random.IntN(40)) * time.Millisecond)
	}
}

func (r *run) togglePart() {
	t := pick(r, r.templates)
	// A released orphan is nobody's, and a tenant could not take it back.
	p := pick(r, t.parts[:len(t.parts)-1])
	p.dropped = !p.dropped
	r.note("Template %s: part %s dropped=%t", t.name, p.name, p.dropped)
	r.putTemplate(t)
}

func (r *run) revisePart() {
	t := pick(r, r.templates)
	p := pick(r, t.parts)
	p.revision, p.optional = r.serial(), r.coin()
	r.note("Template %s: part %s revision=%d optional=%t", t.name, p.name, p.revision, p.optional)
	r.putTemplate(t)
}

func (r *run) replaceOrphan() {
	t := pick(r, r.templates)
	p := t.parts[len(t.parts)-1]
	t.retired = append(t.retired, *p)
	p.name = fmt.Sprint("keep", r.serial())
	r.note("Template %s: the orphan is now %s", t.name, p.name)
	r.putTemplate(t)
}

func (r *run) toggleOutput() {
	t, o := pick(r, r.templates), pick(r, outputCatalogue)
	declared := slices.Contains(t.outputs, o)
	if t.outputs = without(t.outputs, o); !declared {
		t.outputs = append(t.outputs, o)
	}
	r.note("Template %s: output %s declared=%t", t.name, o.spec.Name, !declared)
	r.putTemplate(t)
}

func (r *run) breakOrMend() { r.toggleSyntaxError(pick(r, r.templates)) }

func (r *run) toggleSyntaxError(t *template) {
	t.broken = !t.broken
	r.note("Template %s: broken=%t", t.name, t.broken)
	r.putTemplate(t)
}

// createInstance reuses the names of instances that are known to be gone.
func (r *run) createInstance() {
	for slot := range maxInstances {
		name := fmt.Sprint("app", slot)
		if r.leaving[name] || slices.ContainsFunc(r.instances, func(i *instance) bool { return i.name == name }) {
			continue
		}
		i := &instance{
			namespace: homes[slot%len(homes)], name: name, template: pick(r, r.templates),
			birth: r.serial(), colour: "white", shards: r.random.IntN(4), hasFallback: r.coin(),
		}
		r.instances = append(r.instances, i)
		r.note("create %s of %s, shards=%d fallback=%t", i.id(), i.template.name, i.shards, i.hasFallback)
		r.putInstance(i)
		return
	}
}

func (r *run) deleteInstance() {
	others := without(r.instances, r.pilot)
	if len(others) < 2 {
		return
	}
	i := pick(r, others)
	r.instances, r.leaving[i.name] = without(r.instances, i), true
	r.note("delete %s", i.id())
	r.remove(i.id())
	r.followModel()
}

// changeParameters draws from few values, so that inputs often return to an earlier state.
func (r *run) changeParameters() {
	i := pick(r, without(r.instances, r.pilot))
	i.colour, i.shards = pick(r, []string{"white", "red", "blue"}), r.random.IntN(4)
	r.note("%s: colour=%s shards=%d", i.id(), i.colour, i.shards)
	r.putInstance(i)
}

func (r *run) changeSource() {
	switch s := pick(r, r.sources); {
	case s.deleted:
		r.note("restore %s", s.id)
		r.putSource(s)
	case r.coin():
		s.deleted = true
		r.note("delete %s", s.id)
		r.remove(s.id)
	default:
		r.changeSourceValue(s)
	}
}

// flicker undoes an edit while the controller may still be at work on it.
func (r *run) flicker() {
	t, s, pause := pick(r, r.templates), pick(r, r.sources), time.Duration(r.random.IntN(200))*time.Millisecond
	if s.deleted || r.coin() {
		r.toggleSyntaxError(t)
		time.Sleep(pause)
		r.toggleSyntaxError(t)
		return
	}
	r.note("delete %s for %s", s.id, pause)
	r.remove(s.id)
	time.Sleep(pause)
	r.putSource(s)
}

func (r *run) changeSourceValue(s *source) {
	if s.value = fmt.Sprint("region", r.serial()); s.kind == secret {
		s.value = fmt.Sprint(tokenPrefix, r.serial())
	}
	r.note("%s holds %s", s.id, s.value)
	r.putSource(s)
}

func (r *run) anyChild() id { return pick(r, sortedIDs(r.children())) }

func (r *run) changeChildStatus() {
	at := pick(r, slices.DeleteFunc(sortedIDs(r.children()), func(at id) bool { return at.kind != widget }))
	for range 1 + r.random.IntN(3) {
		ports := []fields{}
		for i := range r.random.IntN(3) {
			ports = append(ports, fields{"name": fmt.Sprint("port", i), "number": r.serial()})
		}
		status := fields{"phase": pick(r, []any{"Up", "Down", nil}), "load": pick(r, []any{0, r.serial(), nil}), "ports": ports}
		r.note("%s: status %v", at, status)
		r.patch(at, fields{"status": status}, "status")
	}
}

func (r *run) tamper() {
	at := r.anyChild()
	changes := []fields{content(at.kind, "colour", tampered), {contentKey(at.kind): fields{"revision": nil}}}
	// Without its label, only its digest in the inventory shows whose an object is, and a new one may have none yet.
	if r.kept[at] != "" {
		changes = append(changes, fields{"metadata": fields{"labels": fields{api.LabelInstanceUID: nil}}})
	}
	change := pick(r, changes)
	r.note("%s: outside edit %v", at, change)
	r.patch(at, change)
}

func (r *run) deleteChild() {
	at := r.anyChild()
	r.note("%s: outside delete", at)
	r.remove(at)
}

// addStranger puts an unlabelled object beside a rendered one.
func (r *run) addStranger() {
	at := r.anyChild()
	at.name = fmt.Sprint(at.name, "-stranger", r.serial())
	r.note("create %s", at)
	r.putBystander(at, content(at.kind, "colour", "theirs"))
}

// addCopy acts as a controller that passes an object's labels and annotations on to its own.
func (r *run) addCopy() {
	original := r.anyChild()
	at := id{original.kind, original.namespace, fmt.Sprint(original.name, "-copy", r.serial())}
	live, err := r.client(original).Get(r.t.Context(), original.name, metav1.GetOptions{})
	if err != nil {
		r.note("no copy of %s: %v", original, err)
		return
	}
	body := content(at.kind, "colour", "theirs")
	body["metadata"] = fields{"labels": live.GetLabels(), "annotations": live.GetAnnotations()}
	r.note("create %s", at)
	r.putBystander(at, body)
}
