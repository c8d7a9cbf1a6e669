package faults

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/templet-io/templet/api"
)

const freezers = "freezers"

var (
	freezerInstance = id{api.KindInstance, freezers, "frozen"}
	freezerTemplate = templateOf(freezerInstance, "frozen")
	// Both have the Template's version, and only the first has the instance's parameter.
	personal, common = id{configMap, freezers, "personal"}, id{configMap, freezers, "common"}
)

// freezer models the mode off, in which only an edit of the instance writes, and only what renders differently.
type freezer struct {
	*run
	// version is the Template's, and applied the one that the instance's last edit met.
	version, applied int
	contents         map[id]map[string]string
}

func newFreezer(r *run) *freezer {
	f := &freezer{run: r, contents: map[id]map[string]string{}}
	f.editTemplate()
	f.editInstance()
	return f
}

func (f *freezer) editTemplate() {
	f.version = f.serial()
	f.put(freezerTemplate, fields{"spec": api.TemplateSpec{
		Parameters: []api.ParameterDefinition{{Name: "edition", Required: true}},
		GoTemplate: document(configMap, personal.name, fmt.Sprintf(`data: {version: "%d", edition: {{ quote .parameters.edition }} }`, f.version)) +
			document(configMap, common.name, fmt.Sprintf(`data: {version: "%d"}`, f.version)),
	}})
}

func (f *freezer) editInstance() {
	edition := strconv.Itoa(f.serial())
	f.contents[personal] = map[string]string{"version": strconv.Itoa(f.version), "edition": edition}
	if f.applied != f.version {
		f.applied, f.contents[common] = f.version, atVersion(f.version)
	}
	f.put(freezerInstance, instanceOf(freezerTemplate, fields{"edition": edition}))
}

func (f *freezer) move() {
	switch at, choice := pick(f.run, []id{personal, common}), f.random.IntN(7); {
	case choice < 2:
		f.moved(freezerTemplate, "edit the Template")
		f.editTemplate()
	case choice < 4 && f.contents[at] != nil:
		f.moved(at, "overwrite an object")
		f.contents[at]["version"] = tampered
		f.patch(at, content(configMap, "version", tampered))
	case choice == 4:
		f.moved(at, "delete an object")
		delete(f.contents, at)
		f.remove(at)
	default:
		f.moved(freezerInstance, "edit the instance")
		f.editInstance()
	}
}

func (f *freezer) check(a *audit) {
	a.expectTemplate(freezerTemplate)
	a.expectSeen(a.expectInstance(freezerInstance, api.PhaseReady), freezerTemplate)
	for at, want := range f.contents {
		a.expectChild(at, freezerInstance, want)
	}
}

func (f *freezer) agree(a *audit) { a.protect(sortedIDs(f.contents)...) }

func (f *freezer) judge(w write) error {
	if got := renderedFields(w.object); (w.at == personal || w.at == common) && !maps.Equal(got, f.contents[w.at]) {
		return fmt.Errorf("it got %v, although it is frozen at %v", got, f.contents[w.at])
	}
	return nil
}

func (f *freezer) end() {
	f.remove(freezerInstance)
	f.remove(freezerTemplate)
}
