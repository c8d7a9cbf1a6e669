package e2e

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

var (
	editSeed      = flag.Uint64("edits.seed", 1, "the seed of the first instance that gets random edits; the others count up from it")
	editInstances = flag.Int("edits.instances", 6, "how many instances get random edits")
	editRounds    = flag.Int("edits.rounds", 3, "how many rounds of random edits each instance gets; repairs back off if there are many")
)

const editedSpec = "sync: {mode: revert, ignoreFields: [spec.replicas, data.token, spec.note]}"

var (
	editedObjects = []string{"Deployment d", "StatefulSet db", "Service web", "Secret s", "RoleBinding b", "Widget w"}
	ignoredLeaves = []string{".spec.replicas", ".data.token", ".spec.note"}
)

func TestRandomEditsEndAsRendered(t *testing.T) {
	seeds := map[string]uint64{}
	for i := range uint64(*editInstances) {
		seeds[fmt.Sprint("seed ", *editSeed+i)] = *editSeed + i
	}
	sideBySide(t, seeds, func(s scenario, seed uint64) {
		m := &editModel{scenario: s, random: rand.New(rand.NewPCG(seed, 0)), objects: map[string]*expectation{}}
		s.installWith(editedSpec, m.render())
		intact := s.surviving(editedObjects...)
		for range *editRounds {
			for range 6 {
				if m.random.IntN(4) == 0 {
					s.Log("edit the Template")
					s.template("t", editedSpec, m.render())
				} else {
					m.editFromOutside(oneOf(m.random, editedObjects...))
				}
				if m.random.IntN(4) == 0 {
					s.eventually(m.check)
				}
			}
			s.eventually(m.check)
		}
		s.ready("i")
		s.expect("i", "Synced=True/SyncActive")
		s.quiet()
		s.must(errors.Join(m.check(), intact()))
	})
}

// editModel knows what each object of one instance must end as.
type editModel struct {
	scenario
	random  *rand.Rand
	objects map[string]*expectation
	// serial makes each outside value a new one.
	serial int
}

type expectation struct {
	rendered flatObject
	// once holds every path that was ever rendered, and kept the values that are not the controller's to change.
	once, kept map[string]string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// someOf joins at least two of the items, in a random order.
func someOf(random *rand.Rand, items ...string) string {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return strings.Join(items[:2+random.IntN(len(items)-1)], ", ")
}

// render draws the text of a new Template, and expects it from now on.
func (m *editModel) render() string {
	r := m.random
	value := func() string { return fmt.Sprint("v", r.IntN(3)) }
	keys := func() string { return someOf(r, "own-a: "+value(), "own-b: "+value(), "own-c: "+value()) }
	items := func(rest func() string) string {
		return someOf(r, "{name: own-a, "+rest()+" }", "{name: own-b, "+rest()+" }", "{name: own-c, "+rest()+" }")
	}
	workload := func(kind, name, spec string) string {
		return document("apps/v1", kind, name, fmt.Sprintf("spec: {%s, selector: {matchLabels: {app: %s} }, template: {metadata: {labels: {app: %[2]s} }, spec: {"+
			"initContainers: [%s], containers: [{name: main, image: %s, env: [%s], readinessProbe: {%s: {port: 80} } }] } } }", spec, name,
			items(func() string { return "image: " + value() }), value(),
			items(func() string { return oneOf(r, "value: "+value(), fromPodName) }), oneOf(r, "httpGet", "tcpSocket")))
	}
	text := readerRole("r")
	for i, object := range []string{
		workload("Deployment", "d", "replicas: 2, paused: true, strategy: {type: "+oneOf(r, "RollingUpdate", "Recreate")+"}"),
		workload("StatefulSet", "db", "replicas: 0"),
		serviceWith("web", "type: "+oneOf(r, "ClusterIP", "NodePort")+", ports: ["+someOf(r, "{name: own-a, port: 80}", "{name: own-b, port: 81}", "{name: own-c, port: 82}")+"]"),
		secret("s", "token: first, "+keys()),
		bindingTo("b", "r", items(func() string { return "kind: User" })),
		widget("w", "note: first, limits: { "+keys()+" }, items: ["+items(func() string { return "size: " + value() })+"]"),
	} {
		object = withMetadata(object, "labels: { "+keys()+" }")
		m.expectRendered(editedObjects[i], object)
		text += object
	}
	return text
}

func (m *editModel) expectRendered(object, text string) {
	parsed, err := cluster.Parse(text)
	m.must(err)
	if m.objects[object] == nil {
		m.objects[object] = &expectation{once: map[string]string{}, kept: map[string]string{}}
	}
	e := m.objects[object]
	e.rendered = flattenObject(parsed[0])
	// Outsiders read and write a Widget in its other version.
	delete(e.rendered.leaves, ".apiVersion")
	for _, path := range ignoredLeaves {
		if value, rendered := e.rendered.leaves[path]; rendered && e.kept[path] == "" {
			e.kept[path] = value
		}
		delete(e.rendered.leaves, path)
	}
	maps.Copy(e.once, e.rendered.leaves)
}

func (m *editModel) check() error {
	var problems []error
	for _, object := range editedObjects {
		u, err := m.tryGet(object)
		if err != nil {
			return err
		}
		for _, difference := range m.objects[object].differences(flattenObject(u)) {
			problems = append(problems, fmt.Errorf("%s: %s", object, difference))
		}
	}
	return errors.Join(problems...)
}

func (e *expectation) differences(live flatObject) (found []string) {
	for _, values := range []map[string]string{e.rendered.leaves, e.kept} {
		for path, want := range values {
			if got := live.leaves[path]; got != want {
				found = append(found, fmt.Sprintf("%s is %q, want %q", path, got, want))
			}
		}
	}
	for path := range e.once {
		if e.rendered.leaves[path] == "" && live.leaves[path] != "" {
			found = append(found, path+" left the render, and is still there")
		}
	}
	for path, want := range e.rendered.lists {
		got := slices.DeleteFunc(live.lists[path], func(key string) bool { return !slices.Contains(want, key) })
		if !slices.Equal(got, want) {
			found = append(found, fmt.Sprintf("%s has the order %v, want %v", path, got, want))
		}
	}
	slices.Sort(found)
	return found
}

// flatObject holds an object's values, and the keys of its lists' items, by path.
type flatObject struct {
	leaves map[string]string
	lists  map[string][]string
}

func flattenObject(u *unstructured.Unstructured) flatObject {
	f := flatObject{leaves: map[string]string{}, lists: map[string][]string{}}
	for key, value := range u.Object {
		if key == "stringData" {
			for name, plain := range value.(map[string]any) {
				f.leaves[".data."+name] = inBase64(plain.(string))
			}
			continue
		}
		f.add("."+key, value)
	}
	return f
}

func (f flatObject) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			f.add(path+"."+key, member)
		}
	case []any:
		for _, item := range value {
			members, _ := item.(map[string]any)
			// Kubernetes knows a Service's port by its number, and the other items here by their names.
			key, isPort := members["port"]
			if !isPort {
				key = members["name"]
			}
			f.lists[path] = append(f.lists[path], fmt.Sprint(key))
			f.add(fmt.Sprintf("%s[%v]", path, key), item)
		}
	default:
		f.leaves[path] = fmt.Sprint(value)
	}
}
