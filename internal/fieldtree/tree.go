// Package fieldtree reads managedFields, where the API server notes which
// writer set which field of an object.
package fieldtree

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// Tree is one entry of managedFields. A child named "f:NAME" is a map member,
// "k:{...}" and "v:..." are list items, and "." is the node itself. A node
// without children is owned whole.
type Tree map[string]Tree

// Parse reads FieldsV1 JSON. It gives nil for no text.
func Parse(text string) (tree Tree) {
	_ = json.Unmarshal([]byte(text), &tree)
	return tree
}

// IsOurs reports whether an entry holds the fields that we applied.
func IsOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == api.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// Split returns the fields that we applied, and those of all other writers together.
func Split(managers []metav1.ManagedFieldsEntry) (ours, theirs Tree) {
	return union(managers, IsOurs), union(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != api.FieldManager })
}

// Others returns the fields that would outlive our apply. Unlike Split, it counts our own rare updates.
func Others(managers []metav1.ManagedFieldsEntry) Tree {
	return union(managers, func(entry metav1.ManagedFieldsEntry) bool { return !IsOurs(entry) })
}

func union(managers []metav1.ManagedFieldsEntry, counts func(metav1.ManagedFieldsEntry) bool) (tree Tree) {
	for _, entry := range managers {
		if entry.FieldsV1 == nil || !counts(entry) {
			continue
		}
		if tree == nil {
			tree = Tree{}
		}
		tree.Merge(Parse(entry.FieldsV1.GetRawString()))
	}
	return tree
}

// OwnedWhole reports whether the node is owned, with all that is below it.
func (t Tree) OwnedWhole() bool { return t != nil && len(t) == 0 }

// Beside returns our node as it counts beside the other writers'. One that looks
// owned whole is only an emptied map or list if they own something inside it.
func (t Tree) Beside(theirs Tree) Tree {
	if t.OwnedWhole() && len(theirs) > 0 {
		return Tree{".": {}}
	}
	return t
}

// Member returns the node of a map member. Inside a node that is owned whole, so is each member.
func (t Tree) Member(key string) Tree {
	if t.OwnedWhole() {
		return t
	}
	return t["f:"+key]
}

// Merge adds the fields of another tree.
func (t Tree) Merge(other Tree) {
	for name, child := range other {
		if t[name] == nil {
			t[name] = Tree{}
		}
		t[name].Merge(child)
	}
}

// Names reports whether a list item is the one that a child's name stands for.
// A key that the item leaves to its default, such as a port's protocol, matches.
func Names(name string, item any) bool {
	kind, text, _ := strings.Cut(name, ":")
	if kind != "k" && kind != "v" {
		return false
	}
	identity, err := jsonvalue.Decode([]byte(text))
	if err != nil || kind == "v" {
		return err == nil && jsonvalue.Text(identity) == jsonvalue.Text(item)
	}
	keys, _ := identity.(map[string]any)
	fields, _ := item.(map[string]any)
	for key, want := range keys {
		if have, set := fields[key]; set && jsonvalue.Text(have) != jsonvalue.Text(want) {
			return false
		}
	}
	return true
}
