package faults

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
)

const chains = "chains"

var baseTemplate, dependantTemplate = id{api.KindTemplate, chains, "base"}, id{api.KindTemplate, chains, "dependant"}

// chain models dependsOn, with one pair of instances after another.
type chain struct {
	*run
	base, dependant id
	stage           chainStage
}

type chainStage int

const (
	baseStarts chainStage = iota
	bothRun
	baseIsHeld
	baseIsGone
)

func newChain(r *run) *chain {
	const name = "{{ .instance.name }}"
	r.put(baseTemplate, fields{"spec": api.TemplateSpec{
		Sync: api.Sync{Mode: api.SyncRevert}, Health: healthOfWidgets("self.status.phase == 'Up'", ""), GoTemplate: document(widget, name, "spec: {role: base}"),
	}})
	r.put(dependantTemplate, fields{"spec": api.TemplateSpec{Sync: api.Sync{Mode: api.SyncRevert}, GoTemplate: document(configMap, name, "")}})
	c := &chain{run: r}
	c.begin()
	return c
}

func (c *chain) begin() {
	number := c.serial()
	c.base, c.dependant, c.stage = id{api.KindInstance, chains, fmt.Sprint("base", number)}, id{api.KindInstance, chains, fmt.Sprint("dependant", number)}, baseStarts
	c.dependOn(api.Dependency{Name: c.base.name})
	c.put(c.base, instanceOf(baseTemplate, nil))
}

func (c *chain) dependOn(dependencies ...api.Dependency) {
	c.put(c.dependant, fields{"spec": api.InstanceSpec{TemplateRef: api.TemplateReference{Name: dependantTemplate.name}, DependsOn: dependencies}})
}

func (c *chain) baseObject() id      { return id{widget, chains, c.base.name} }
func (c *chain) dependantObject() id { return id{configMap, chains, c.dependant.name} }

func (c *chain) move() {
	switch {
	case c.stage == baseStarts:
		c.moved(c.base, "the dependency turns healthy")
		c.stage = bothRun
		c.patch(c.baseObject(), fields{"status": fields{"phase": "Up"}}, "status")
	case c.stage == bothRun:
		c.moved(c.base, "delete the dependency")
		c.stage = baseIsHeld
		c.remove(c.base)
	case c.stage == baseIsHeld && c.coin():
		c.moved(c.dependant, "stop depending")
		c.stage = baseIsGone
		c.allowDeletionOf(c.baseObject())
		c.dependOn()
	default:
		c.moved(c.dependant, "delete the dependant")
		c.allowDeletionOf(c.baseObject(), c.dependantObject())
		c.remove(c.dependant)
		c.begin()
	}
}

// objects gives the owner of each object that must exist.
func (c *chain) objects() map[id]id {
	owners := map[id]id{}
	if c.stage != baseIsGone {
		owners[c.baseObject()] = c.base
	}
	if c.stage != baseStarts {
		owners[c.dependantObject()] = c.dependant
	}
	return owners
}

func (c *chain) check(a *audit) {
	a.expectTemplate(baseTemplate)
	a.expectTemplate(dependantTemplate)
	a.expectInstance(c.dependant, readyIf(c.stage != baseStarts))
	if c.stage == baseIsHeld {
		a.expectReason(c.base, api.ReasonDeletionBlocked)
	} else if c.stage != baseIsGone {
		a.expectInstance(c.base, api.PhaseReady)
	}
	for at, owner := range c.objects() {
		a.expectMarks(at, owner)
	}
}

func (c *chain) agree(a *audit) { a.protect(sortedIDs(c.objects())...) }

func (c *chain) judge(w write) error {
	if w.at == c.dependantObject() && c.stage == baseStarts {
		return errors.New("its dependency is not healthy yet")
	}
	return nil
}

func (c *chain) end() {
	for _, at := range []id{c.base, c.dependant, baseTemplate, dependantTemplate} {
		c.remove(at)
	}
}
