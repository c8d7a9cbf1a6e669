package kinds

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// widen returns a schema that accepts what the newer or the older one does. Where they differ in more
// than a field, a choice or a bound it accepts more, and the controller judges a value by its instance's revision.
func widen(newer, older props) props {
	older.Description = newer.Description
	switch {
	// One field cannot be both a literal and a source.
	case equality.Semantic.DeepEqual(newer, older), isSource(&newer) != isSource(&older):
		return newer
	case newer.Type != older.Type || newer.XIntOrString != older.XIntOrString || membersDiffer(&newer, &older):
		either := anyValue()
		either.Description = newer.Description
		return either
	}
	wide := props{
		Type: newer.Type, Title: newer.Title, Description: newer.Description, XIntOrString: newer.XIntOrString, Nullable: newer.Nullable || older.Nullable,
		Required: slices.DeleteFunc(slices.Clone(newer.Required), func(name string) bool { return !slices.Contains(older.Required, name) }),
		Format:   ifSame(newer.Format, older.Format), Enum: widerEnum(newer.Enum, older.Enum), Pattern: widerPattern(newer.Pattern, older.Pattern),
	}
	widenBounds(&wide, &newer, &older)
	widenMembers(&wide, &newer, &older)
	// Any other rule may read a member that has lost its type.
	if isScalar := newer.Type != typeObject && newer.Type != typeArray; isScalar || isSource(&newer) {
		wide.XValidations = ifSame(newer.XValidations, older.XValidations)
	}
	return wide
}

func ifSame[T any](a, b T) (same T) {
	if equality.Semantic.DeepEqual(a, b) {
		return a
	}
	return same
}

// membersDiffer reports whether only one of two is a list or a map, or only one keeps the fields that it does not name.
func membersDiffer(a, b *props) bool {
	return (a.AdditionalProperties == nil) != (b.AdditionalProperties == nil) || (valuesOf(a) == nil) != (valuesOf(b) == nil) ||
		(itemsOf(a) == nil) != (itemsOf(b) == nil) || keepsUnknown(a) != keepsUnknown(b)
}

// widenBounds keeps the limits on sizes too, on which the cost of each rule below depends.
func widenBounds(wide, a, b *props) {
	wide.Minimum, wide.Maximum = lower(a.Minimum, b.Minimum), higher(a.Maximum, b.Maximum)
	wide.MinLength, wide.MaxLength = lower(a.MinLength, b.MinLength), higher(a.MaxLength, b.MaxLength)
	wide.MinItems, wide.MaxItems = lower(a.MinItems, b.MinItems), higher(a.MaxItems, b.MaxItems)
	wide.MinProperties, wide.MaxProperties = lower(a.MinProperties, b.MinProperties), higher(a.MaxProperties, b.MaxProperties)
}

func lower[T cmp.Ordered](a, b *T) *T {
	if a == nil || b == nil {
		return nil
	}
	return new(min(*a, *b))
}

func higher[T cmp.Ordered](a, b *T) *T {
	if a == nil || b == nil {
		return nil
	}
	return new(max(*a, *b))
}

func widerEnum(newer, older []apiextensionsv1.JSON) []apiextensionsv1.JSON {
	if len(newer) == 0 || len(older) == 0 {
		return nil
	}
	wide := slices.Clone(newer)
	for _, choice := range older {
		if !slices.ContainsFunc(wide, func(known apiextensionsv1.JSON) bool { return bytes.Equal(known.Raw, choice.Raw) }) {
			wide = append(wide, choice)
		}
	}
	return wide
}

func widerPattern(newer, older string) string {
	if newer == older || newer == "" || older == "" {
		return ifSame(newer, older)
	}
	return grouped(newer) + "|" + grouped(older)
}

func widenMembers(wide, newer, older *props) {
	wide.XPreserveUnknownFields, wide.AdditionalProperties = newer.XPreserveUnknownFields, newer.AdditionalProperties
	wide.XMapType = ifSame(newer.XMapType, older.XMapType)
	if itemsOf(newer) != nil {
		wide.Items = listOf(widen(*itemsOf(newer), *itemsOf(older))).Items
		if slices.Equal(newer.XListMapKeys, older.XListMapKeys) && equality.Semantic.DeepEqual(newer.XListType, older.XListType) {
			wide.XListType, wide.XListMapKeys = newer.XListType, newer.XListMapKeys
			dropUnsoundListType(wide)
		}
	}
	if valuesOf(newer) != nil {
		wide.AdditionalProperties = mapOf(widen(*valuesOf(newer), *valuesOf(older))).AdditionalProperties
	}
	takesOthers := keepsUnknown(newer) || newer.AdditionalProperties != nil
	for _, name := range union(slices.Collect(maps.Keys(newer.Properties)), slices.Collect(maps.Keys(older.Properties))...) {
		now, isInNewer := newer.Properties[name]
		before, isInOlder := older.Properties[name]
		switch {
		case isInNewer && isInOlder, takesOthers:
			setField(wide, name, widen(*fieldOf(newer, name), *fieldOf(older, name)))
		case isInNewer:
			setField(wide, name, now)
		default:
			setField(wide, name, before)
		}
	}
}
