package ignore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// widgetSchema has every kind of container that server-side apply tells apart.
const widgetSchema = `{
	"type": "object", "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
	"properties": {
		"apiVersion": {"type": "string"}, "kind": {"type": "string"},
		"metadata": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
		"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
			"map": {"type": "object", "additionalProperties": {"type": "string"}},
			"atomicMap": {"type": "object", "x-kubernetes-map-type": "atomic", "additionalProperties": {"type": "string"}},
			"ports": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"], "items": {
				"type": "object", "x-kubernetes-preserve-unknown-fields": true,
				"properties": {"port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"}}}}}}}}`

func decodeJSON(t failer, text string) any {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(text))
	if err != nil {
		t.Fatalf("decoding %s: %v", text, err)
	}
	return value
}

// widget is one object under the API server's own field manager.
type widget struct {
	t       failer
	server  managedfieldstest.TestFieldManager
	ignored Paths
	memory  Memory
}

func newWidget(t failer, ignored Paths) *widget {
	var definition spec.Schema
	if err := definition.UnmarshalJSON([]byte(widgetSchema)); err != nil {
		t.Fatalf("%v", err)
	}
	types, err := managedfields.NewTypeConverter(map[string]*spec.Schema{"Widget": &definition}, false)
	if err != nil {
		t.Fatalf("%v", err)
	}
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	return &widget{t: t, server: managedfieldstest.NewTestFieldManager(types, kind), ignored: ignored}
}

func widgetWith(content any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "a"}, "spec": runtime.DeepCopyJSONValue(content),
	}}
}

func (w *widget) live() *unstructured.Unstructured {
	return w.server.Live().(*unstructured.Unstructured)
}

func (w *widget) digest() string {
	ours, _ := fieldtree.Split(w.live().GetManagedFields())
	Drop(ours, w.ignored, w.live().Object)
	return jsonvalue.Text(ours)
}

// withDefaults does what the rest of a real server would.
func withDefaults(u *unstructured.Unstructured) *unstructured.Unstructured {
	ports, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "ports")
	items, _ := ports.([]any)
	for _, item := range items {
		if port := item.(map[string]any); port["protocol"] == nil {
			port["protocol"] = "TCP"
		}
	}
	return u
}

func (w *widget) apply(content any) any {
	body := widgetWith(content)
	w.memory = Preserve(body, withDefaults(w.live().DeepCopy()), w.ignored, w.memory)
	if err := w.server.Apply(body, api.FieldManager, true); err != nil {
		w.t.Fatalf("applying %v: %v", body, err)
	}
	ours, _ := fieldtree.Split(w.live().GetManagedFields())
	w.memory.Rendered.AddTree(ours)
	return w.live().Object["spec"]
}

func (w *widget) edit(content any) {
	edited := w.live()
	edited.Object["spec"] = runtime.DeepCopyJSONValue(content)
	if err := w.server.Update(edited, "someone"); err != nil {
		w.t.Fatalf("%v", err)
	}
}

func TestPreserve(t *testing.T) {
	const tcp, udp = `"port":53,"protocol":"TCP"`, `"port":53,"protocol":"UDP"`
	deep := func(leaf string) string { return strings.Repeat(`{"a":`, 40) + leaf + strings.Repeat("}", 40) }
	for name, c := range map[string]struct{ ignored, first, edit, second, want string }{
		"untouched, it follows the template": {"spec.a", `{"a":1}`, `{"a":1}`, `{"a":3}`, `{"a":3}`},
		"once set, it stays":                 {"spec.a", `{"a":1,"b":1}`, `{"a":2,"b":2}`, `{"a":3,"b":3}`, `{"a":2,"b":3}`},
		"no longer rendered":                 {"spec.a", `{"a":1}`, `{"a":2}`, `{"b":1}`, `{"a":2,"b":1}`},
		"dropped while only ours":            {"spec.a", `{"a":1}`, `{"a":1}`, `{"b":1}`, `{"a":1,"b":1}`},
		"dropped with its parent":            {"spec.map.a", `{"map":{"a":"1","b":"1"}}`, `{"map":{"a":"1","b":"1"}}`, `{"c":1}`, `{"c":1,"map":{"a":"1"}}`},
		"removed by someone":                 {"spec.a", `{"a":1,"b":1}`, `{"b":1}`, `{"a":3,"b":3}`, `{"b":3}`},
		"new in the render":                  {"spec.a", `{"b":1}`, `{"b":1}`, `{"a":3,"b":3}`, `{"a":3,"b":3}`},
		"an item dropped from an ignored list": {"spec.ports", `{"ports":[{` + tcp + `},{` + udp + `}]}`, `{"ports":[{` + tcp + `},{` + udp + `}]}`,
			`{"ports":[{` + udp + `}]}`, `{"ports":[{` + tcp + `},{` + udp + `}]}`},
		"a deep subtree":                 {"spec", deep("1"), deep("2"), deep("3"), deep("2")},
		"one item of an atomic list":     {"spec.l[1]", `{"l":[1,1]}`, `{"l":[2,2]}`, `{"l":[3,3,3]}`, `{"l":[3,2,3]}`},
		"all items of an atomic list":    {"spec.l[*]", `{"l":[1]}`, `{"l":[2,2]}`, `{"l":[3]}`, `{"l":[2,2]}`},
		"a list added in an atomic list": {"spec.l[*].a[*]", `{"l":[{}]}`, `{"l":[{"a":[2]}]}`, `{"l":[{"b":3}]}`, `{"l":[{"a":[2],"b":3}]}`},
		"removed from an atomic map":     {"spec.atomicMap.a", `{"atomicMap":{"a":"1"}}`, `{"atomicMap":{"b":"2"}}`, `{"atomicMap":{"a":"3"}}`, `{"atomicMap":{}}`},
		"reordered items": {"spec.ports[*].a", `{"ports":[{"a":1,` + tcp + `},{"a":1,` + udp + `}]}`, `{"ports":[{"a":2,` + udp + `},{"a":1,` + tcp + `}]}`,
			`{"ports":[{"a":3,` + tcp + `},{"a":3,` + udp + `}]}`, `{"ports":[{"a":3,` + tcp + `},{"a":2,` + udp + `}]}`},
		"a defaulted key": {"spec.ports[*].a", `{"ports":[{"a":1,"port":53}]}`, `{"ports":[{"a":2,"port":53}]}`,
			`{"ports":[{"a":3,"port":53}]}`, `{"ports":[{"a":2,"port":53}]}`},
		"our neighbour of a defaulted key": {"spec.ports[*].a", `{"ports":[{"a":1,"port":53},{"a":1,` + udp + `}]}`, `{"ports":[{"a":1,"port":53},{"a":2,` + udp + `}]}`,
			`{"ports":[{"a":3,"port":53},{"a":3,` + udp + `}]}`, `{"ports":[{"a":3,"port":53},{"a":2,` + udp + `}]}`},
		"their neighbour of a defaulted key": {"spec.ports[*].a", `{"ports":[{"a":1,"port":53}]}`, `{"ports":[{"a":1,"port":53},{"a":2,` + udp + `}]}`,
			`{"ports":[{"a":3,"port":53}]}`, `{"ports":[{"a":3,"port":53},{"a":2,` + udp + `}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWidget(t, mustParse(t, c.ignored))
			w.apply(decodeJSON(t, c.first))
			w.edit(decodeJSON(t, c.edit))
			for pass := range 3 {
				if got := jsonvalue.Text(w.apply(decodeJSON(t, c.second))); got != c.want {
					t.Fatalf("apply %d gave %s, want %s", pass+1, got, c.want)
				}
			}
		})
	}
}

func TestTheirEmptyMapClaimsNoMember(t *testing.T) {
	w := newWidget(t, mustParse(t, "spec.map.a"))
	w.apply(decodeJSON(t, `{"map":{"a":"1"}}`))
	if err := w.server.Apply(widgetWith(decodeJSON(t, `{"map":{}}`)), "someone", false); err != nil {
		t.Fatal(err)
	}
	if got := jsonvalue.Text(w.apply(decodeJSON(t, `{"map":{"a":"2"}}`))); got != `{"map":{"a":"2"}}` {
		t.Errorf("got %s", got)
	}
}

// leaf is a string in a widget's spec.
type leaf struct {
	at path
	// atomic is set inside a container that has one owner for all of it.
	atomic bool
}

func drawLeaves(t *rapid.T) (leaves []leaf) {
	add := func(atomic bool, format string, args ...any) {
		leaves = append(leaves, leaf{mustParse(t, "spec."+fmt.Sprintf(format, args...))[0], atomic})
	}
	keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "a.b/c", `"] || ["`, "f:a", "é"}), 1, 2, rapid.ID)
	for _, key := range keys.Draw(t, "keys") {
		key = escapeKey(key)
		add(false, "map.%s", key)
		add(false, "free.%s.%[1]s", key)
		add(true, "atomicMap.%s", key)
		for i := range 2 {
			add(false, "ports[%d].%s", i, key)
			add(true, "list[%d].%s", i, key)
		}
	}
	return leaves
}

func specOf(leaves []leaf, value func(i int) string) any {
	content := map[string]any{"list": []any{map[string]any{}, map[string]any{}}, "ports": []any{map[string]any{"port": int64(1)}, map[string]any{"port": int64(2)}}}
	for i, leaf := range leaves {
		var parent any = content
		for _, step := range leaf.at[1 : len(leaf.at)-1] {
			if step.isItem {
				parent = parent.([]any)[step.index]
				continue
			}
			members := parent.(map[string]any)
			if members[step.key] == nil {
				members[step.key] = map[string]any{}
			}
			parent = members[step.key]
		}
		parent.(map[string]any)[leaf.at[len(leaf.at)-1].key] = value(i)
	}
	return content
}

func drawIgnored(t *rapid.T, leaves []leaf) (ignored Paths) {
	for _, leaf := range rapid.SliceOfN(rapid.SampledFrom(leaves), 0, 3).Draw(t, "ignored") {
		p := slices.Clone(leaf.at[:max(len(leaf.at)-rapid.IntRange(0, 2).Draw(t, "cut"), 2)])
		if len(p) > 2 && p[2].isItem && rapid.Bool().Draw(t, "any item") {
			p[2].index = anyIndex
		}
		ignored = append(ignored, p)
	}
	return ignored
}

func (l leaf) isIn(ignored Paths) bool {
	return slices.ContainsFunc(ignored, func(p path) bool {
		return slices.EqualFunc(p, l.at[:min(len(p), len(l.at))], func(a, b Step) bool { return a == b || a.index == anyIndex && b.isItem })
	})
}

func TestAdmissionAndRepairAgree(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		leaves := drawLeaves(t)
		ignored := drawIgnored(t, leaves)
		allows, rendered := rule(t, ignored), specOf(leaves, func(int) string { return "ours" })
		for range 2 {
			wantAllowed, inAtomic := true, false
			edited := map[int]bool{}
			// Left to chance, almost every edit would touch a field that is not ignored.
			onlyIgnored := rapid.Bool().Draw(t, "only ignored")
			for i, leaf := range leaves {
				if edited[i] = (leaf.isIn(ignored) || !onlyIgnored) && rapid.IntRange(0, 2).Draw(t, "edit") == 0; edited[i] {
					wantAllowed, inAtomic = wantAllowed && leaf.isIn(ignored), inAtomic || leaf.atomic
				}
			}
			theirs := func(keeps func(leaf) bool) any {
				return specOf(leaves, func(i int) string {
					return map[bool]string{true: "theirs", false: "ours"}[edited[i] && keeps(leaves[i])]
				})
			}
			w := newWidget(t, ignored)
			w.apply(rendered)
			digest, edit := w.digest(), theirs(func(leaf) bool { return true })
			w.edit(edit)
			if got := allows(widgetWith(rendered).Object, widgetWith(edit).Object); got != wantAllowed {
				t.Fatalf("admission allows %v: %t", edit, got)
			}
			// An edit in an atomic container takes all of it, so only an apply can tell what changed.
			if moved := w.digest() != digest; moved == wantAllowed && (!moved || !inAtomic) {
				t.Fatalf("the digest moved for %v: %t", edit, moved)
			}
			for range 2 {
				if diff := cmp.Diff(theirs(func(l leaf) bool { return l.isIn(ignored) }), w.apply(rendered)); diff != "" || w.digest() != digest {
					t.Fatalf("after a repair, the digest is back: %t (-want +got):\n%s", w.digest() == digest, diff)
				}
			}
		}
	})
}
