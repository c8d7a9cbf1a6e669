package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
)

// editFromOutside makes one random edit. Each carries the version that it read, so none
// brings back a field that the controller has just removed.
func (m *editModel) editFromOutside(object string) {
	m.serial++
	way, seed := oneOf(m.random, "patch", "update", "client-side apply", "server-side apply", "replace", "scale"), m.random.Uint64()
	if way == "scale" {
		object, count := oneOf(m.random, editedObjects[:2]...), fmt.Sprint(oneOf(m.random, 0, 0, 1, 5))
		m.Logf("scale %s to %s", object, count)
		scaledTo(count)(m.scenario, object)
		m.objects[object].kept[".spec.replicas"] = count
		return
	}
	m.eventually(func() error {
		live, err := m.tryGet(object)
		if err != nil {
			return err
		}
		// A generator of its own keeps retries from changing the edits that follow.
		c := outsideChange{random: rand.New(rand.NewPCG(seed, 0)), serial: m.serial, edited: live.DeepCopy(), kept: map[string]string{}}
		what := c.make()
		err = m.send(way, object, live, c.edited)
		// An apply merges with what is there, so it cannot make every change. A repeated node port is an internal error.
		if way == "server-side apply" && (apierrors.IsInvalid(err) || apierrors.IsInternalError(err)) {
			way = "update"
		}
		if err == nil {
			m.Logf("%s %s: %s", way, object, what)
			maps.Copy(m.objects[object].kept, c.kept)
		}
		return err
	})
}

func (m *editModel) send(way, object string, live, edited *unstructured.Unstructured) error {
	client, name, err := m.locate(object)
	if err != nil {
		return err
	}
	manager := "outsider"
	switch way {
	case "replace":
		edited.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		fallthrough
	case "update":
		_, err = client.Update(m.Context(), edited, metav1.UpdateOptions{FieldManager: manager})
		return err
	case "server-side apply":
		edited.SetManagedFields(nil)
		_, err = client.Apply(m.Context(), name, edited, metav1.ApplyOptions{FieldManager: "applier", Force: true})
		return err
	case "client-side apply":
		// This is what kubectl sends. kubectl itself would take seconds to give up on each conflict.
		manager = "kubectl-client-side-apply"
		config := edited.DeepCopy()
		config.SetManagedFields(nil)
		config.SetAnnotations(nil)
		text, err := json.Marshal(config)
		m.must(errors.Join(err, unstructured.SetNestedField(edited.Object, string(text), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)))
	}
	live.SetResourceVersion("")
	before, beforeErr := json.Marshal(live)
	after, afterErr := json.Marshal(edited)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, after, before)
	m.must(errors.Join(beforeErr, afterErr, err))
	_, err = client.Patch(m.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	return err
}

// outsideChange alters an object in memory. The names that the Template renders start with "own-".
type outsideChange struct {
	random *rand.Rand
	serial int
	edited *unstructured.Unstructured
	// kept gets the values that must stay, by path.
	kept map[string]string
}

// make picks one of the changes that suit the kind, and says what it did.
func (c outsideChange) make() string {
	theirs := fmt.Sprint("theirs-", c.serial)
	object := c.edited.Object
	spec := memberAt(object, "spec")
	changes := []func() string{func() string { return c.inMap(memberAt(object, "metadata", "labels"), ".metadata.labels", theirs) }}
	switch c.edited.GetKind() {
	case "Deployment", "StatefulSet":
		pod := memberAt(spec, "template", "spec")
		main := pod["containers"].([]any)[0].(map[string]any)
		changes = append(changes,
			func() string { return c.inList(pod, "initContainers", map[string]any{"image": theirs}) },
			func() string { return c.inList(main, "env", map[string]any{"value": theirs, "valueFrom": nil}) },
			func() string {
				return c.addItem(main, "env", podPath+".containers[main].env["+theirs+"]", map[string]any{"name": theirs})
			},
			func() string {
				main["image"], main["readinessProbe"] = theirs, map[string]any{"exec": map[string]any{"command": []any{theirs}}}
				return "change the image and the probe's handler"
			})
	case "Service":
		port := int64(10000 + c.serial)
		changes = append(changes,
			func() string { return c.inList(spec, "ports", map[string]any{"port": port}) },
			func() string { return c.inList(spec, "ports", map[string]any{"port": port}) },
			func() string {
				return c.addItem(spec, "ports", fmt.Sprintf(".spec.ports[%d]", port), map[string]any{"name": theirs, "port": port})
			},
			func() string { spec["type"] = "LoadBalancer"; return "change the type" })
	case "Secret":
		data := memberAt(object, "data")
		changes = append(changes,
			func() string { return c.inMap(data, ".data", inBase64(theirs)) },
			func() string { return c.keep(data, ".data", "token", inBase64(theirs)) })
	case "RoleBinding":
		changes = append(changes, func() string { return c.inList(object, "subjects", map[string]any{"kind": "Group"}) })
	case "Widget":
		changes = append(changes,
			func() string { return c.inMap(memberAt(spec, "limits"), ".spec.limits", theirs) },
			func() string { return c.inList(spec, "items", map[string]any{"size": theirs}) },
			func() string { return c.keep(spec, ".spec", "note", theirs) })
	}
	return oneOf(c.random, changes...)()
}

func memberAt(object map[string]any, path ...string) map[string]any {
	for _, key := range path {
		object, _ = object[key].(map[string]any)
	}
	return object
}

func (c outsideChange) keep(members map[string]any, path, key, value string) string {
	members[key], c.kept[path+"."+key] = value, value
	return "set " + path + "." + key
}

// inMap adds a key, or changes or removes a rendered one.
func (c outsideChange) inMap(members map[string]any, path, value string) string {
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(key string) bool { return !strings.HasPrefix(key, "own-") })
	action := c.random.IntN(3)
	if action == 0 || len(own) < 2 {
		return c.keep(members, path, fmt.Sprint("theirs-", c.serial), value)
	}
	key := oneOf(c.random, own...)
	if action == 1 {
		members[key] = value
		return "change " + path + "." + key
	}
	delete(members, key)
	return "remove " + path + "." + key
}

// inList reverses a list, or changes or removes a rendered item. A nil in change removes that member.
func (c outsideChange) inList(parent map[string]any, list string, change map[string]any) string {
	items := parent[list].([]any)
	at := slices.IndexFunc(items, func(item any) bool { return strings.HasPrefix(item.(map[string]any)["name"].(string), "own-") })
	action := c.random.IntN(5)
	if action < 2 || at < 0 {
		slices.Reverse(items)
		return "reverse " + list
	}
	item := items[at].(map[string]any)
	if action == 2 && len(items) > 1 {
		parent[list] = slices.Delete(items, at, at+1)
		return fmt.Sprint("remove ", item["name"], " from ", list)
	}
	maps.Copy(item, change)
	maps.DeleteFunc(item, func(_ string, value any) bool { return value == nil })
	return fmt.Sprint("change ", item["name"], " in ", list)
}

func (c outsideChange) addItem(parent map[string]any, list, path string, item map[string]any) string {
	items := parent[list].([]any)
	parent[list], c.kept[path+".name"] = slices.Insert(items, c.random.IntN(len(items)+1), any(item)), item["name"].(string)
	return "add " + path
}
