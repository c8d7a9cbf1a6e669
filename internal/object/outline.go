package object

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// versionOutline is one version of a CRD, without all that has no say in what is stored.
type versionOutline struct {
	Served bool          `json:"s,omitempty"`
	Root   *fieldOutline `json:"r,omitempty"`
}

// fieldOutline is the part of a schema that the API server prunes by.
type fieldOutline struct {
	Properties map[string]*fieldOutline `json:"p,omitempty"`
	// Values is additionalProperties.
	Values *fieldOutline `json:"v,omitempty"`
	Items  *fieldOutline `json:"i,omitempty"`
	// Open is x-kubernetes-preserve-unknown-fields.
	Open bool `json:"o,omitempty"`
	// Resource is set where apiVersion, kind and metadata are kept, whatever the schema says.
	Resource bool `json:"r,omitempty"`
}

func outlineOf(crd map[string]any) map[string]versionOutline {
	outline := map[string]versionOutline{}
	found, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
	versions, _ := found.([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		name, _ := version["name"].(string)
		schema, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema")
		root := fieldOutlineOf(schema, false)
		root.Resource = true
		outline[name] = versionOutline{Served: version["served"] == true, Root: root}
	}
	return outline
}

// fieldOutlineOf lets the items of an open list be open too, as the server's pruning does.
func fieldOutlineOf(value any, inOpenList bool) *fieldOutline {
	schema, _ := value.(map[string]any)
	field := &fieldOutline{
		Open:       inOpenList || schema["x-kubernetes-preserve-unknown-fields"] == true,
		Resource:   schema["x-kubernetes-embedded-resource"] == true,
		Properties: map[string]*fieldOutline{},
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		field.Properties[name] = fieldOutlineOf(property, false)
	}
	if values := schema["additionalProperties"]; values != nil && values != false {
		field.Values = fieldOutlineOf(values, false)
	}
	if items := schema["items"]; items != nil {
		field.Items = fieldOutlineOf(items, field.Open)
	}
	return field
}

// DroppedBy names the versions and fields that the CRD would lose by an update to a rendered one.
func (d Definition) DroppedBy(rendered Rendered) (dropped []string) {
	var live map[string]versionOutline
	var content map[string]any
	if json.Unmarshal([]byte(d.outline), &live) != nil || json.Unmarshal(rendered.JSON, &content) != nil {
		return nil
	}
	next := outlineOf(content)
	for _, name := range slices.Sorted(maps.Keys(live)) {
		was := live[name]
		if is, stays := next[name]; !stays || was.Served && !is.Served {
			dropped = append(dropped, "version "+name)
		} else {
			dropped = append(dropped, was.Root.droppedBy(is.Root, name+" ")...)
		}
	}
	return dropped
}

// droppedBy names the outermost fields that f keeps and next prunes. "*" stands for those that f does not name.
func (f *fieldOutline) droppedBy(next *fieldOutline, path string) (dropped []string) {
	compare := func(name string, was, is *fieldOutline) {
		if is != nil {
			dropped = append(dropped, was.droppedBy(is, path+name)...)
		} else if !next.Open {
			dropped = append(dropped, path+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		if next.Resource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
			continue
		}
		if is, named := next.Properties[name]; named {
			compare("."+name, f.Properties[name], is)
		} else {
			compare("."+name, f.Properties[name], next.Values)
		}
	}
	switch {
	case f.Items != nil:
		compare("[*]", f.Items, next.Items)
	case f.Values != nil:
		compare(".*", f.Values, next.Values)
	case f.Open:
		compare(".*", &fieldOutline{Open: true}, next.Values)
	}
	return dropped
}
