package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
	"github.com/templet-io/templet/manifests/crds"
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

// sourceTitle tells the source of a parameter "mail" from a parameter "mailFrom", so that the CRD alone says how to read an object.
const sourceTitle = "Source"

// maxShownDefault is in bytes. A longer default is left out of a description.
const maxShownDefault = 1 << 10

// instanceSpec is the schema of a TemplateInstance's spec. A kind takes its sources and its settings from there.
var instanceSpec = sync.OnceValue(func() *props {
	var crd apiextensionsv1.CustomResourceDefinition
	// The file is built in, and the tests read it.
	data, _ := crds.Files.ReadFile(api.Group + "_" + api.ResourceInstances + ".yaml")
	_ = yaml.Unmarshal(data, &crd)
	return new(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
})

// fields are the fields of a spec by which one parameter can be set.
type fields struct{ literals, sources []string }

func (f fields) all() []string { return slices.Concat(f.literals, f.sources) }

func fieldsOf(definition api.ParameterDefinition) (f fields) {
	if definition.DisableOverride {
		return f
	}
	for _, name := range definition.Names() {
		if definition.Reference != api.ReferenceRequired {
			f.literals = append(f.literals, name)
		}
		if definition.Reference != "" {
			f.sources = append(f.sources, name+SourceSuffix)
		}
	}
	return f
}

// specSchema has the fields of one revision. The rules that join several fields come later.
func specSchema(definitions []api.ParameterDefinition) props {
	spec := props{Type: typeObject, Description: "The parameters.", Properties: map[string]props{api.OwnField: settingsSchema()}}
	for _, definition := range definitions {
		add := func(names []string, schema func(api.ParameterDefinition) props) {
			for i, name := range names {
				property := schema(definition)
				if i > 0 {
					property.Description = "The former name of " + names[0] + ". Set that instead."
				}
				spec.Properties[name] = property
			}
		}
		add(fieldsOf(definition).literals, literalSchema)
		add(fieldsOf(definition).sources, sourceSchema)
	}
	return spec
}

func settingsSchema() props {
	settings := props{Type: typeObject, Description: "How templet treats this object.", Properties: instanceSpec().DeepCopy().Properties}
	delete(settings.Properties, "templateRef")
	delete(settings.Properties, "parameters")
	return settings
}

func sourceSchema(definition api.ParameterDefinition) props {
	parameter := instanceSpec().Properties["parameters"].Items.Schema.DeepCopy()
	source := parameter.Properties["valueFrom"]
	source.Title, source.Description = sourceTitle, describe(definition, "Where to read "+definition.Name+".")
	// A fallback is a literal.
	if definition.Reference == api.ReferenceOptional {
		source.Properties[fallbackField] = parameter.Properties[fallbackField]
	}
	return source
}

// literalSchema accepts no value that the parameter would refuse, wherever a schema can tell.
func literalSchema(definition api.ParameterDefinition) props {
	of := FieldType(definition)
	schema := schemaOfType(of)
	switch {
	case definition.Schema != nil:
		schema = props{}
		// A Template whose schema cannot be read is invalid, and gets no CRD.
		_ = json.Unmarshal(definition.Schema.Raw, &schema)
		schema.Type, schema.Title, schema.Nullable = string(of), "", false
		leaveOutDefaults(&schema)
		constrainScalars(&schema, definition)
	case of == api.TypeArray || of == api.TypeObject:
		constrainMembers(&schema, definition)
	default:
		constrain(&schema, definition)
	}
	schema.Description = describe(definition, schema.Description)
	return schema
}

// FieldType returns the type of a parameter's field. Without one of its own it goes by its default, since
// a schema that allows any type could not refuse an unquoted 16.10.
func FieldType(definition api.ParameterDefinition) api.ParameterType {
	switch defaultOf(definition).(type) {
	case []any:
		return cmp.Or(definition.Type, api.TypeArray)
	case map[string]any:
		return cmp.Or(definition.Type, api.TypeObject)
	}
	return cmp.Or(definition.Type, api.TypeString)
}

// defaultOf returns nil for a parameter without a default that an instance could get.
func defaultOf(definition api.ParameterDefinition) any {
	if definition.Value == nil || definition.Required {
		return nil
	}
	written, _ := jsonvalue.Decode(definition.Value.Raw)
	if definition.Type == "" {
		return written
	}
	typed, _ := typedtext.Parse(jsonvalue.Text(written), definition.Type)
	return typed
}

func schemaOfType(of api.ParameterType) props {
	switch of {
	case api.TypeInteger:
		return props{Type: typeInteger, Format: "int64"}
	case api.TypeNumber:
		return props{Type: typeNumber}
	case api.TypeBool:
		return props{Type: typeBoolean}
	case api.TypeArray:
		return props{Type: typeArray, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(anyValue())}}
	case api.TypeObject:
		return props{Type: typeObject, XPreserveUnknownFields: new(true)}
	}
	return props{Type: typeString}
}

func anyValue() props { return props{XPreserveUnknownFields: new(true), Nullable: true} }

func mapOf(member props) props {
	return props{Type: typeObject, AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &member}}
}

// describe gives what kubectl explain shows.
func describe(definition api.ParameterDefinition, more string) string {
	parts := []string{definition.Description, more, describeDefault(defaultOf(definition))}
	if definition.Generate != nil {
		parts = append(parts, "Defaults to a random value.")
	}
	if definition.Immutable {
		parts = append(parts, "It cannot be changed later.")
	}
	if definition.Deprecated != "" {
		parts = append(parts, "Deprecated: "+definition.Deprecated)
	}
	return joinLines(parts...)
}

func describeDefault(value any) string {
	text, _ := jsonvalue.Encode(value)
	if value == nil || len(text) > maxShownDefault {
		return ""
	}
	return fmt.Sprintf("Defaults to %s.", text)
}

func joinLines(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
