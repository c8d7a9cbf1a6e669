package drawn

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// value is one field of a document.
type value struct {
	// first, second and live are the field in the two renders and in the live object. Nil is absent.
	first, second, live any
	drawn               bool
	// untouched is set when managedFields shows that the live value is the one that we applied.
	untouched bool
	// ignored is set when an apply leaves the field as others have set it.
	ignored bool
	// encoded is set in a Secret's data, which is base64.
	encoded bool
	// set changes the field in the document.
	set     func(any)
	settled bool
}

func (v *value) settle(to any) {
	v.set(to)
	v.settled = true
}

// text gives a scalar as the template drew it.
func (v *value) text(scalar any) string {
	text := jsonvalue.Text(scalar)
	if decoded, err := base64.StdEncoding.DecodeString(text); v.encoded && err == nil {
		return string(decoded)
	}
	return text
}

// fromText is the reverse of text.
func (v *value) fromText(text string) any {
	if _, isString := v.first.(string); !isString {
		if decoded, err := jsonvalue.Decode([]byte(text)); err == nil {
			return decoded
		}
	}
	if v.encoded {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text
}

func (v *value) firstText() string { return v.text(v.first) }

func equal(a, b any) bool { return jsonvalue.Text(a) == jsonvalue.Text(b) }

// place is one spot in the two renders and the live object.
type place struct {
	first, second, live any
	ours, theirs        fieldtree.Tree
	ignored             ignore.Paths
	encoded             bool
	set                 func(any)
}

// compareWith finds the document's values.
func (d *document) compareWith(holder Holder) {
	d.holder, d.values = holder, nil
	root := place{first: d.content, second: d.twin, live: holder.Content, ours: holder.Ours, theirs: holder.Theirs, ignored: holder.Ignored}
	if d.original.ID().Is("", "Secret") {
		root = asRenderedSecret(root, holder.Theirs)
	}
	for key := range d.content {
		if at := root.member(key); key != "status" {
			at.encoded = key == "data" && d.original.ID().Is("", "Secret")
			if key == "stringData" {
				at.ignored = root.ignored.Member("data")
			}
			d.compare(at)
		}
	}
	d.recallName()
}

// recallName takes a drawn name from the inventory, which knows it even when the object is gone.
func (d *document) recallName() {
	for _, v := range d.drawn() {
		if d.holder.Applied && equal(v.first, d.original.Name) {
			v.live, v.untouched = d.holder.Ref.Name, true
		}
	}
}

// asRenderedSecret gives a live Secret the stringData that the template wrote.
func asRenderedSecret(root place, theirs fieldtree.Tree) place {
	live, _ := root.live.(map[string]any)
	data, _ := live["data"].(map[string]any)
	plain, owned := map[string]any{}, fieldtree.Tree{".": {}}
	for key, encoded := range data {
		decoded, _ := base64.StdEncoding.DecodeString(jsonvalue.Text(encoded))
		plain[key] = string(decoded)
		// A server-side apply of stringData changes a key and leaves it ours.
		if root.ours["f:data"]["f:"+key] != nil && theirs["f:stringData"]["f:"+key] == nil {
			owned["f:"+key] = fieldtree.Tree{}
		}
	}
	unfolded, ours := map[string]any{"stringData": plain}, fieldtree.Tree{}
	maps.Copy(unfolded, live)
	maps.Copy(ours, root.ours)
	ours["f:data"], ours["f:stringData"] = owned, owned
	root.live, root.ours = unfolded, ours
	return root
}

func (d *document) compare(at place) {
	switch first := at.first.(type) {
	case map[string]any:
		if second, ok := at.second.(map[string]any); ok && sameKeys(first, second) {
			for key := range first {
				d.compare(at.member(key))
			}
			return
		}
	case []any:
		if second, ok := at.second.([]any); ok && len(first) == len(second) {
			for index := range first {
				d.compare(at.item(index))
			}
			return
		}
	}
	v := &value{
		first: at.first, second: at.second, live: at.live, encoded: at.encoded, ignored: at.ignored.Whole(), set: at.set,
		drawn: !equal(at.first, at.second), untouched: at.live != nil && at.ours != nil,
	}
	if v.drawn || at.first != nil && !equal(at.first, at.live) {
		d.values = append(d.values, v)
	}
}

func sameKeys(a, b map[string]any) bool {
	return maps.EqualFunc(a, b, func(any, any) bool { return true })
}

func (p place) member(key string) place {
	first := p.first.(map[string]any)
	second, _ := p.second.(map[string]any)
	live, _ := p.live.(map[string]any)
	return place{
		first: first[key], second: second[key], live: live[key], ours: p.ours.Beside(p.theirs).Member(key), theirs: p.theirs["f:"+key],
		ignored: p.ignored.Member(key), encoded: p.encoded, set: func(to any) { first[key] = to },
	}
}

func (p place) item(index int) place {
	first, second := p.first.([]any), p.second.([]any)
	at := place{first: first[index], second: second[index], ignored: p.ignored.Item(index), set: func(to any) { first[index] = to }}
	// A list that is built from a map's keys has another order in each render.
	if twin := slices.IndexFunc(second, func(other any) bool { return sameItem(at.first, other) }); twin >= 0 && !sameItem(at.first, at.second) {
		at.second = second[twin]
	}
	live, _ := p.live.([]any)
	if found := liveIndex(at, index, live, p.ours); found >= 0 {
		at.live = live[found]
		at.ours = p.ours.Beside(p.theirs).Item(at.live)
		at.theirs = p.theirs.Item(at.live)
	}
	return at
}

// liveIndex finds an item by its key, or by its place where it has no key that lasts.
func liveIndex(item place, index int, live []any, ours fieldtree.Tree) int {
	for name := range ours {
		if fieldtree.NamesExactly(name, item.first) {
			return fieldtree.IndexIn(live, name)
		}
	}
	if index < len(live) && sameItem(item.first, live[index]) {
		return index
	}
	if found := slices.IndexFunc(live, func(other any) bool { return sameItem(item.first, other) }); found >= 0 {
		return found
	}
	if nameLasts := nameOf(item.first) != nil && sameItem(item.first, item.second); nameLasts && !ours.OwnedWhole() || index >= len(live) {
		return -1
	}
	return index
}

func nameOf(item any) any {
	fields, _ := item.(map[string]any)
	return fields["name"]
}

func sameItem(a, b any) bool {
	if name := nameOf(a); name != nil {
		return equal(name, nameOf(b))
	}
	return equal(a, b)
}
