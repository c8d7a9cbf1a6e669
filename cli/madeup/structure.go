package madeup

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
)

// value makes one for a schema. The serial tells the items of a list apart.
func (m *maker) value(s schema, shape *Shape, serial int) any {
	if m.nodes++; m.nodes > maxNodes {
		return nil
	}
	shape = cmp.Or(shape, &Shape{})
	merged := m.withBranches(s)
	isUntyped := s.Type == "" && !s.XIntOrString
	switch {
	case len(merged.Enum) > 0:
	case isUntyped && m.forms[shape] != nil:
		return m.forms[shape]
	case s.Type == "object", isUntyped && len(shape.Fields) > 0:
		return m.object(merged, shape, serial)
	case s.Type == "array", isUntyped && shape.Each != nil:
		return m.list(merged, shape, serial)
	}
	options := m.scalarsOf(s, merged, serial)
	if len(options) == 0 {
		return nil
	}
	if isUntyped && len(options) > 2 && len(merged.Enum)+len(m.definition.Enum) == 0 && m.definition.Pattern == "" {
		// The template may print it with toYaml, where a list or a map belongs.
		options = slices.Insert(slices.Clone(options), 2, compositesOf(options[0])...)
	}
	return options[m.pick(len(options))]
}

// withBranches adds to a schema all of its allOf, and one each of its anyOf and oneOf.
func (m *maker) withBranches(s schema) schema {
	branches := slices.Clone(s.AllOf)
	for _, choices := range [][]schema{s.AnyOf, s.OneOf} {
		if len(choices) > 0 {
			branches = append(branches, choices[m.pick(len(choices))])
		}
	}
	if len(branches) == 0 {
		return s
	}
	merged := s.DeepCopy()
	for _, branch := range branches {
		branch = m.withBranches(branch)
		for name, demands := range branch.Properties {
			if property, declared := merged.Properties[name]; declared {
				property.AllOf = append(property.AllOf, demands)
				merged.Properties[name] = property
			}
		}
		branch.Required = slices.Concat(merged.Required, branch.Required)
		branch.Type, branch.Properties, branch.Items = "", nil, nil
		// Decoding over a schema replaces only the keywords that the branch has.
		keywords, _ := json.Marshal(branch)
		_ = json.Unmarshal(keywords, merged)
	}
	return *merged
}

// wantsOptional reports whether something that may be left out is put in.
func (m *maker) wantsOptional() bool {
	if m.dice != nil {
		return m.dice.IntN(2) == 0
	}
	return !m.hints.Least
}

func (m *maker) object(s schema, shape *Shape, serial int) map[string]any {
	members := map[string]any{}
	least := int(min(ptr.Deref(s.MinProperties, 0), maxNodes))
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		// Items that must differ cannot all keep their defaults.
		if property.Default == nil && (slices.Contains(s.Required, name) || m.wantsOptional() || len(members) < least) || property.Default != nil && serial > 0 {
			members[name] = m.value(property, shape.Fields[name], serial)
		}
	}
	if s.XEmbeddedResource {
		members["apiVersion"], members["kind"], members["metadata"] = "v1", "ConfigMap", map[string]any{"name": m.hints.Word}
	}
	if m.takesAnyKey(s) {
		m.addFreeKeys(members, s, shape, least)
	}
	maps.DeleteFunc(members, func(_ string, member any) bool { return member == nil })
	return members
}

func (m *maker) takesAnyKey(s schema) bool {
	return m.definition.Schema == nil || s.Type == "" || s.AdditionalProperties != nil || ptr.Deref(s.XPreserveUnknownFields, false)
}

func (m *maker) addFreeKeys(members map[string]any, s schema, shape *Shape, least int) {
	keys := slices.Clone(s.Required)
	if m.wantsOptional() {
		// Some mistakes of indentation show only from the second line on.
		keys = slices.Concat(keys, slices.Sorted(maps.Keys(shape.Fields)), []string{Key, Key + "-2"})
	}
	for i := len(members); i < least; i++ {
		keys = append(keys, Key+"-"+strconv.Itoa(i+1))
	}
	for _, key := range keys {
		_, declared := s.Properties[key]
		if !declared && members[key] == nil && int64(len(members)) < ptr.Deref(s.MaxProperties, maxNodes) {
			members[key] = m.value(memberSchema(s, key), cmp.Or(shape.Fields[key], shape.Each), 0)
		}
	}
}

func memberSchema(s schema, key string) schema {
	if property, declared := s.Properties[key]; declared || s.AdditionalProperties == nil || s.AdditionalProperties.Schema == nil {
		return property
	}
	return *s.AdditionalProperties.Schema
}

func itemSchema(s schema) schema {
	if s.Items == nil || s.Items.Schema == nil {
		return schema{}
	}
	return *s.Items.Schema
}

func (m *maker) list(s schema, shape *Shape, serial int) []any {
	length := max(ptr.Deref(s.MinItems, 0), 0)
	if length > maxNodes {
		return []any{}
	} else if m.dice != nil {
		length += int64(m.pick(orderlyRounds / 2))
	} else if m.wantsOptional() {
		length = max(length, 1)
	}
	items := []any{}
	for i := range int(min(length, ptr.Deref(s.MaxItems, maxNodes), maxNodes)) {
		items = append(items, m.value(itemSchema(s), shape.Each, serial+i))
	}
	return items
}

// fill copies a default with made-up values where it is blank.
func (m *maker) fill(data any, s schema, shape *Shape) any {
	shape = cmp.Or(shape, &Shape{})
	if isBlank(data) {
		if s.Type == "" {
			s.Type = typeOfBlank(data)
		}
		return m.value(s, shape, 0)
	}
	switch data := data.(type) {
	case map[string]any:
		filled := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			filled[key] = m.fill(data[key], memberSchema(s, key), shape.Fields[key])
		}
		return filled
	case []any:
		var filled []any
		for _, item := range data {
			filled = append(filled, m.fill(item, itemSchema(s), shape.Each))
		}
		return filled
	}
	return data
}

func typeOfBlank(data any) string {
	switch data.(type) {
	case map[string]any:
		return string(api.TypeObject)
	case []any:
		return string(api.TypeArray)
	case int64:
		return string(api.TypeInteger)
	}
	return ""
}
