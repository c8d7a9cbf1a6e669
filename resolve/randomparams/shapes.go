package randomparams

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/constraints"
)

// shape is a schema that can make values.
type shape apiextensionsv1.JSONSchemaProps

var (
	scalarTypes = []string{"string", "integer", "number", "boolean"}
	// The fields are few, so that two schemas often share some.
	fieldNames = []string{"a", "b", "max-c"}
)

// shape gives a parameter its schema, if it is to have one.
func (m *Maker) shape(p *Parameter) shape {
	switch p.Type {
	case api.TypeBool:
		return shape{Type: "boolean"}
	case api.TypeArray, api.TypeObject:
	default:
		scalar := shape{Type: string(cmp.Or(p.Type, api.TypeString))}
		p.noteGap(scalar, false)
		return scalar
	}
	if m.oneIn(4) {
		member := shape{Type: pick(m, scalarTypes...)}
		p.noteGap(member, true)
		filled := collection(string(p.Type), member)
		filled.MinItems = new(int64(1))
		return filled
	}
	schema := m.node(p, string(p.Type), 2, false)
	p.Schema = encode(apiextensionsv1.JSONSchemaProps(schema))
	return schema
}

func collection(of string, member shape) shape {
	schema, node := shape{Type: of}, new(apiextensionsv1.JSONSchemaProps(member))
	if of == "array" {
		schema.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: node}
	} else {
		schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: node}
	}
	return schema
}

// noteGap finds the constraints that no CRD can hold: a pattern on a number, and a range on a text inside a list or a map without a limit.
func (p *Parameter) noteGap(scalar shape, unlimited bool) {
	isNumber, hasRange := scalar.Type == "integer" || scalar.Type == "number", p.Minimum != nil || p.Maximum != nil
	if len(p.Enum) == 0 && (isNumber && p.Pattern != "" || scalar.Type == "string" && hasRange && unlimited) {
		p.BeyondSchema = true
	}
}

// node makes a part of a schema.
func (m *Maker) node(p *Parameter, of string, depth int, unlimited bool) shape {
	child := func(unlimited bool) shape {
		if depth > 1 && m.oneIn(3) {
			return m.node(p, pick(m, "array", "object"), depth-1, unlimited)
		}
		return m.scalar(p, unlimited)
	}
	if of == "object" && !m.oneIn(4) {
		return m.object(p, func() shape { return child(unlimited) })
	}
	if m.oneIn(2) {
		return collection(of, child(true))
	}
	limited := collection(of, child(unlimited))
	if of == "array" {
		limited.MaxItems = new(int64(1 + m.IntN(3)))
	} else {
		limited.MaxProperties = new(int64(1 + m.IntN(3)))
	}
	return limited
}

func (m *Maker) scalar(p *Parameter, unlimited bool) shape {
	scalar := shape{Type: pick(m, scalarTypes...), Nullable: m.oneIn(6)}
	p.noteGap(scalar, unlimited)
	switch {
	case m.oneIn(2):
	case scalar.Type == "string":
		scalar.Pattern, scalar.MaxLength = pick(m, "", "b", "^[a-z]*$"), new(pick(m, int64(3), 10))
	case scalar.Type != "boolean":
		scalar.Minimum = new(pick(m, 0.0, 1))
	}
	return scalar
}

func (m *Maker) object(p *Parameter, child func() shape) shape {
	object := shape{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	for _, name := range fieldNames {
		if m.oneIn(3) {
			continue
		}
		property := child()
		if value := property.value(m); m.oneIn(3) && slices.Contains(scalarTypes, property.Type) && value != nil && constraints.Allows(p.ParameterDefinition, value) {
			property.Default = encode(value)
		}
		if m.oneIn(4) {
			object.Required = append(object.Required, name)
		}
		object.Properties[name] = apiextensionsv1.JSONSchemaProps(property)
	}
	a, hasA := object.Properties["a"]
	b, hasB := object.Properties["b"]
	if !hasA || !hasB || m.oneIn(2) {
		return object
	}
	p.BeyondSchema = p.BeyondSchema || a.Default != nil || b.Default != nil
	switch {
	case a.Type == "integer":
		// It ends in an error for a value without that field.
		object.XValidations = apiextensionsv1.ValidationRules{{Rule: "self.a > 0"}}
	case m.oneIn(2):
		object.XValidations = apiextensionsv1.ValidationRules{{Rule: "has(self.a) || !has(self.b)"}}
	default:
		object.OneOf = []apiextensionsv1.JSONSchemaProps{{Required: []string{"a"}}, {Required: []string{"b"}}}
	}
	return object
}

// value heeds the types and the names of the fields. With minItems, a list or a map has members.
func (s shape) value(m *Maker) any {
	count := m.IntN(4)
	if s.MinItems != nil {
		count = max(count, 1)
	}
	switch {
	case s.Nullable && m.oneIn(3):
		return nil
	case s.Type == "array":
		items := []any{}
		for range count {
			items = append(items, shape(*s.Items.Schema).value(m))
		}
		return items
	case s.Type != "object":
		return pick(m, scalars[s.Type]...)
	}
	members := map[string]any{}
	for i, name := range fieldNames {
		if property, declared := s.Properties[name]; declared && !m.oneIn(3) {
			members[name] = shape(property).value(m)
		} else if s.AdditionalProperties != nil && i < count {
			members[name] = shape(*s.AdditionalProperties.Schema).value(m)
		}
	}
	return members
}
