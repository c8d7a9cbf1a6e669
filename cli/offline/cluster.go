package offline

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// cluster is a set of objects, in the order in which they were added.
type cluster struct {
	entries []*entry
	index   map[object.ID]int
	scopes  scopes
	// statuses has an entry for each source without a status of its own. That of an instance comes to hold its outputs.
	statuses map[object.ID]map[string]any
}

func (c *cluster) clone() *cluster {
	return &cluster{entries: slices.Clone(c.entries), index: maps.Clone(c.index), scopes: maps.Clone(c.scopes), statuses: maps.Clone(c.statuses)}
}

func (c *cluster) put(e *entry) {
	if i, exists := c.index[e.ref.ID()]; exists {
		c.entries[i] = e
		return
	}
	c.index[e.ref.ID()] = len(c.entries)
	c.entries = append(c.entries, e)
	c.scopes.learn(e.stored)
}

func (c *cluster) find(ref object.Ref) *entry {
	if i, exists := c.index[ref.ID()]; exists {
		return c.entries[i]
	}
	return nil
}

func (c *cluster) templates() []*entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return !live.IsTemplate(e.ref) })
}

// instances returns those of every kind.
func (c *cluster) instances() []*entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return e.offering == nil && !e.ref.ID().Is(api.Group, api.KindInstance) })
}

// read gives copies of one object, or of a list when ref has no name.
func (c *cluster) read(ref object.Ref) (copies []*unstructured.Unstructured) {
	if e := c.find(ref); e != nil {
		return []*unstructured.Unstructured{e.copyToRead()}
	}
	if ref.Name != "" {
		return nil
	}
	for _, e := range c.entries {
		if engine.Asks(ref, e.ref) {
			copies = append(copies, e.stored.DeepCopy())
		}
	}
	return copies
}

// copyToRead shares the data, which no reader changes. A parameter for each key of a Secret would otherwise copy all of them.
func (e *entry) copyToRead() *unstructured.Unstructured {
	rest := maps.Clone(e.stored.Object)
	data, hasData := rest["data"]
	delete(rest, "data")
	copied := runtime.DeepCopyJSON(rest)
	if hasData {
		copied["data"] = data
	}
	return &unstructured.Unstructured{Object: copied}
}

func namespaceRef(name string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name}
}

// implyNamespaces adds the namespaces that objects live in and none defines.
func (c *cluster) implyNamespaces() {
	for _, e := range c.entries {
		if ref := namespaceRef(e.ref.Namespace); ref.Name != "" && c.find(ref) == nil {
			namespace := &unstructured.Unstructured{}
			namespace.SetGroupVersionKind(ref.GVK())
			namespace.SetName(ref.Name)
			admission.LabelWithName(namespace)
			c.put(&entry{ref: ref, stored: namespace})
		}
	}
}

// implied reports whether the object only stands in for a Namespace.
func (e *entry) implied() bool { return e.document == nil }
