package kinds

import (
	"context"
	"slices"
)

// The server excuses a stored value that breaks a tightened constraint, but not always. It excuses no rule that ends in an
// error, such as one that reads a missing key, and no fault of a value that holds unknown fields. Such an object could get no status
// and lose no finalizer. So that field goes without its checks until the object has changed, and the controller alone judges it.

// locksOut reports whether the server would refuse to write some object again with the value that it has in a field.
func locksOut(property props, name string, objects []Stored) bool {
	sets := func(stored Stored) bool { return stored.Spec[name] != nil }
	if !slices.ContainsFunc(objects, sets) {
		return false
	}
	compiled, err := compileField(property)
	return err != nil || slices.ContainsFunc(objects, func(stored Stored) bool {
		unchanged := map[string]any{valueField: stored.Spec[name]}
		return sets(stored) && len(compiled.CheckRatcheted(context.Background(), unchanged, unchanged)) > 0
	})
}

// dropChecks leaves what decides which fields are stored, their types, and how lists merge.
func dropChecks(schema *props) {
	eachChild(schema, func(_ string, child *props) { dropChecks(child) })
	*schema = props{
		Type: schema.Type, Title: schema.Title, Description: schema.Description, Nullable: schema.Nullable, XIntOrString: schema.XIntOrString,
		Properties: schema.Properties, Required: schema.Required, AdditionalProperties: schema.AdditionalProperties, XPreserveUnknownFields: schema.XPreserveUnknownFields,
		Items: schema.Items, XListType: schema.XListType, XListMapKeys: schema.XListMapKeys, XMapType: schema.XMapType,
	}
}
