package faults

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
)

const (
	shelves    = "shelves"
	shelfSize  = 7
	pruneLimit = 2
)

var shelfTemplate = id{api.KindTemplate, shelves, "shelf"}

// shelf models the prune limit with an instance that renders fewer and fewer
// objects. A new one follows each hold, long before the limit's ten minutes are over.
type shelf struct {
	*run
	instance id
	// The first rendered objects are in the render, and the first standing ones must exist. The rest of those are held.
	rendered, standing int
	// heldID is what the instance last asked to have approved.
	heldID string
	spent  bool
}

func newShelf(r *run) *shelf {
	r.put(shelfTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncRevert, PruneLimit: new(intstr.FromInt32(pruneLimit))},
		Parameters: []api.ParameterDefinition{{Name: "count", Required: true}},
		GoTemplate: "{{ range $i := until (atoi .parameters.count) }}\n" +
			document(configMap, `"{{ $.instance.name }}-{{ $i }}"`, "data: {kind: item}") + "{{ end }}\n",
	}})
	s := &shelf{run: r}
	s.begin()
	return s
}

func (s *shelf) begin() {
	*s = shelf{run: s.run, instance: id{api.KindInstance, shelves, fmt.Sprint("shelf", s.serial())}, standing: shelfSize}
	s.render(shelfSize)
}

func (s *shelf) item(i int) id { return id{configMap, shelves, fmt.Sprint(s.instance.name, "-", i)} }

func (s *shelf) render(count int) {
	s.rendered = count
	s.put(s.instance, instanceOf(shelfTemplate, fields{"count": strconv.Itoa(count)}))
}

// allowDownTo lets the controller delete all objects but the first count.
func (s *shelf) allowDownTo(count int) {
	for ; s.standing > count; s.standing-- {
		s.allowDeletionOf(s.item(s.standing - 1))
	}
}

func (s *shelf) move() {
	switch choice := s.random.IntN(4); {
	case s.spent:
		s.moved(s.instance, "replace the instance")
		s.allowDownTo(0)
		s.remove(s.instance)
		s.begin()
	case s.rendered == s.standing:
		s.shrink(s.rendered - 1 - s.random.IntN(3))
	case choice == 0:
		s.moved(s.instance, "render the held objects again")
		s.spent = true
		s.render(s.standing)
	case choice == 1 && s.rendered > 0:
		s.moved(s.instance, "hold one more, and approve the earlier hold")
		s.render(s.rendered - 1)
		s.approve(s.instance, s.heldID)
	default:
		s.moved(s.instance, "approve the hold")
		s.spent = true
		s.allowDownTo(s.rendered)
		s.approve(s.instance, s.heldID)
	}
}

func (s *shelf) shrink(count int) {
	if shelfSize-count <= pruneLimit {
		s.moved(s.instance, "prune within the limit")
		s.allowDownTo(count)
	} else {
		s.moved(s.instance, "prune past the limit")
	}
	s.render(count)
}

func (s *shelf) check(a *audit) {
	a.expectTemplate(shelfTemplate)
	for i := range s.standing {
		a.expectChild(s.item(i), s.instance, map[string]string{"kind": "item"})
	}
	held, phase := s.standing-s.rendered, api.PhaseReady
	if held > 0 {
		phase = api.PhaseFailed
	}
	a.expectHeld(s.instance, a.expectInstance(s.instance, phase), held)
}

func (s *shelf) agree(a *audit) {
	s.heldID = heldBy(typed[api.TemplateInstance](a, s.instance)).ID
	for i := range s.standing {
		a.protect(s.item(i))
	}
}

// judge has nothing to add, because a wrong deletion lasts until the audit.
func (*shelf) judge(write) error { return nil }

func (s *shelf) end() {
	s.remove(s.instance)
	s.remove(shelfTemplate)
}
