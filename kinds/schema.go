package kinds

import (
	"cmp"
	"math"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/crdschema"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// props is a schema, or one node of it.
type props = apiextensionsv1.JSONSchemaProps

// The types of OpenAPI.
const (
	typeString  = "string"
	typeInteger = "integer"
	typeNumber  = "number"
	typeBoolean = "boolean"
	typeArray   = "array"
	typeObject  = "object"
)

func schemaOfType(of api.ParameterType) props {
	switch of {
	case api.TypeInteger:
		return props{Type: typeInteger, Format: "int64"}
	case api.TypeNumber:
		return props{Type: typeNumber}
	case api.TypeBool:
		return props{Type: typeBoolean}
	case api.TypeArray:
		return listOf(anyValue())
	case api.TypeObject:
		return props{Type: typeObject, XPreserveUnknownFields: new(true)}
	}
	return props{Type: typeString}
}

func anyValue() props { return props{XPreserveUnknownFields: new(true), Nullable: true} }

func listOf(item props) props {
	return props{Type: typeArray, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
}

func mapOf(value props) props {
	return props{Type: typeObject, AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &value}}
}

// itemsOf returns nil for what is no list.
func itemsOf(schema *props) *props {
	if schema.Items == nil {
		return nil
	}
	return schema.Items.Schema
}

// valuesOf returns nil for what is no map.
func valuesOf(schema *props) *props {
	if schema.AdditionalProperties == nil {
		return nil
	}
	return schema.AdditionalProperties.Schema
}

// fieldOf returns the node that holds a field of an object or a map.
func fieldOf(schema *props, name string) *props {
	if property, declared := schema.Properties[name]; declared {
		return &property
	}
	return cmp.Or(valuesOf(schema), new(anyValue()))
}

func setField(schema *props, name string, property props) {
	if schema.Properties == nil {
		schema.Properties = map[string]props{}
	}
	schema.Properties[name] = property
}

func keepsUnknown(schema *props) bool { return ptr.Deref(schema.XPreserveUnknownFields, false) }

// eachChild lets visit change the nodes below one. The name is empty for the members of a list or a map.
func eachChild(schema *props, visit func(name string, child *props)) {
	for name, property := range schema.Properties {
		visit(name, &property)
		schema.Properties[name] = property
	}
	for _, member := range []*props{itemsOf(schema), valuesOf(schema)} {
		if member != nil {
			visit("", member)
		}
	}
}

// dropUnsoundListType makes a plain list of a set or a keyed list whose items have been loosened. The server demands that each has its keys.
func dropUnsoundListType(list *props) {
	items := itemsOf(list)
	if items == nil {
		return
	}
	mayLack := func(key string) bool { return !slices.Contains(items.Required, key) || items.Properties[key].Nullable }
	if items.Nullable || slices.ContainsFunc(list.XListMapKeys, mayLack) {
		list.XListType, list.XListMapKeys = nil, nil
	}
}

// asServed spells the JSON inside a schema, such as an enum's, as a client reads it back from a server. Only then do the two compare equal.
func asServed(schema props) (served props) {
	var content map[string]any
	// Both steps undo an encoding.
	_ = utiljson.Unmarshal([]byte(jsonvalue.Text(schema)), &content)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &served)
	return served
}

// valueField holds a value in an object, since the server's libraries take nothing else for the root of a schema.
const valueField = "value"

func compileField(property props) (*crdschema.Schema, error) {
	return crdschema.Compile(&props{Type: typeObject, Properties: map[string]props{valueField: property}}, crdschema.PlainObject, nil)
}

// jsonType is empty for null.
func jsonType(value any) string {
	switch value := value.(type) {
	case string:
		return typeString
	case bool:
		return typeBoolean
	case int64:
		return typeInteger
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return typeInteger
		}
		return typeNumber
	case []any:
		return typeArray
	case map[string]any:
		return typeObject
	}
	return ""
}

func hasType(value any, of string) bool {
	return jsonType(value) == of || of == typeNumber && jsonType(value) == typeInteger
}

func asMap(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}
