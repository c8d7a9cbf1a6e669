package faults

import (
	"errors"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const guards = "guards"

var (
	guardInstance = id{api.KindInstance, guards, "strict"}
	guardTemplate = templateOf(guardInstance, "strict")
	guarded       = id{configMap, guards, "guarded"}
)

// guard models the mode strict. An outsider's delete is refused whatever has become of the controller, and a rescuer's changes are undone.
type guard struct {
	*run
	version int
}

func newGuard(r *run) *guard {
	r.put(guardTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncStrict},
		Parameters: []api.ParameterDefinition{{Name: "version", Required: true}},
		GoTemplate: document(configMap, guarded.name, "data: {version: {{ quote .parameters.version }} }"),
	}})
	g := &guard{run: r}
	g.changeParameter()
	return g
}

func (g *guard) changeParameter() {
	g.version = g.serial()
	g.put(guardInstance, instanceOf(guardTemplate, fields{"version": strconv.Itoa(g.version)}))
}

func (g *guard) deleteAsOutsider(dryRun ...string) error {
	return g.Admin.Resource(resourceOf(guarded.kind)).Namespace(guards).Delete(g.t.Context(), guarded.name, metav1.DeleteOptions{DryRun: dryRun})
}

func (g *guard) move() {
	switch g.random.IntN(5) {
	case 0:
		g.moved(guardInstance, "change a parameter")
		g.changeParameter()
	case 1:
		g.moved(guarded, "a rescuer overwrites the object")
		g.patch(guarded, content(configMap, "version", tampered))
	case 2:
		g.moved(guarded, "a rescuer deletes the object")
		g.remove(guarded)
	default:
		g.moved(guarded, "an outsider tries to delete the object")
		if g.deleteAsOutsider() == nil {
			g.must(errors.New("an outsider has deleted an object that strict guards"))
		}
	}
}

func (g *guard) check(a *audit) {
	a.expectTemplate(guardTemplate)
	a.expectInstance(guardInstance, api.PhaseReady)
	a.expectChild(guarded, guardInstance, atVersion(g.version))
	if err := g.deleteAsOutsider(metav1.DryRunAll); err == nil || !strings.Contains(err.Error(), "templet-strict") {
		a.report(guarded, "is not guarded: a dry run of its deletion gives %v", err)
	}
}

func (*guard) agree(a *audit) { a.protect(guarded) }

// judge has nothing to add, because strict lets the controller write.
func (*guard) judge(write) error { return nil }

func (g *guard) end() {
	g.remove(guardInstance)
	g.remove(guardTemplate)
}
