package kinds

import (
	"bytes"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

// widen returns a schema that accepts what the newer or the older one does. Where they differ in more
// than a field, a choice or a bound it accepts more, and the controller judges a value by its instance's revision.
func widen(newer, older props) props {
	older.Description = newer.Description
	switch {
	case equality.Semantic.DeepEqual(newer, older), isSource(&newer) != isSource(&older):
		return newer
	case newer.Type != older.Type || newer.XIntOrString != older.XIntOrString || membersDiffer(&newer, &older):
		either := anyValue()
		either.Description = newer.Description
		return either
	}
	wide := props{
		Type: newer.Type, Title: newer.Title, Description: newer.Description, XIntOrString: newer.XIntOrString, Nullable: newer.Nullable || older.Nullable,
		Minimum: widerBound(newer.Minimum, older.Minimum, slices.Min), Maximum: widerBound(newer.Maximum, older.Maximum, slices.Max),
		Required: slices.DeleteFunc(slices.Clone(newer.Required), func(name string) bool { return !slices.Contains(older.Required, name) }),
	}
	widenChoices(&wide, &newer, &older)
	widenMembers(&wide, &newer, &older)
	if isSource(&newer) {
		wide.XValidations = newer.XValidations
	}
	return wide
}

func isSource(schema *props) bool { return schema.Title == sourceTitle }

func keepsUnknown(schema *props) bool { return ptr.Deref(schema.XPreserveUnknownFields, false) }

// membersDiffer reports whether only one of two is a map, or only one keeps the fields that it does not name.
func membersDiffer(a, b *props) bool {
	return (a.AdditionalProperties == nil) != (b.AdditionalProperties == nil) || (valuesOf(a) == nil) != (valuesOf(b) == nil) || keepsUnknown(a) != keepsUnknown(b)
}

func widerBound(a, b *float64, pick func([]float64) float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(pick([]float64{*a, *b}))
}

func widenChoices(wide, newer, older *props) {
	if len(newer.Enum) > 0 && len(older.Enum) > 0 {
		wide.Enum = slices.Clone(newer.Enum)
		for _, choice := range older.Enum {
			if !slices.ContainsFunc(wide.Enum, func(known apiextensionsv1.JSON) bool { return bytes.Equal(known.Raw, choice.Raw) }) {
				wide.Enum = append(wide.Enum, choice)
			}
		}
	}
	if newer.Pattern == older.Pattern {
		wide.Pattern = newer.Pattern
	} else if newer.Pattern != "" && older.Pattern != "" {
		wide.Pattern = "(?:" + newer.Pattern + ")|(?:" + older.Pattern + ")"
	}
}

func widenMembers(wide, newer, older *props) {
	wide.XPreserveUnknownFields, wide.AdditionalProperties = newer.XPreserveUnknownFields, newer.AdditionalProperties
	if itemsOf(newer) != nil && itemsOf(older) != nil {
		wide.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(widen(*itemsOf(newer), *itemsOf(older)))}
	}
	if valuesOf(newer) != nil {
		wide.AdditionalProperties = mapOf(widen(*valuesOf(newer), *valuesOf(older))).AdditionalProperties
	}
	if len(newer.Properties)+len(older.Properties) == 0 {
		return
	}
	wide.Properties = map[string]props{}
	maps.Copy(wide.Properties, older.Properties)
	for name, property := range newer.Properties {
		if before, shared := older.Properties[name]; shared {
			property = widen(property, before)
		}
		wide.Properties[name] = property
	}
}
