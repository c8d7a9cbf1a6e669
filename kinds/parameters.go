package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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

// sourceTitle tells the source of a parameter "mail" from a parameter "mailFrom", so that the CRD alone says how to read an object.
const sourceTitle = "Source"

func isSource(schema *props) bool { return schema.Title == sourceTitle }

// maxDefaultBytes is the longest default that the CRD repeats, in a description or in a rule.
const maxDefaultBytes = 1 << 10

// instanceSpec is the schema of a TemplateInstance's spec. A kind takes its sources and its settings from there.
var instanceSpec = sync.OnceValue(func() *props {
	var crd apiextensionsv1.CustomResourceDefinition
	// The file is built in, and the tests read it.
	data, _ := crds.Files.ReadFile(api.Group + "_" + api.ResourceInstances + ".yaml")
	_ = yaml.Unmarshal(data, &crd)
	return new(rootOf(&crd).Properties["spec"])
})

// fields are the fields of a spec by which one parameter can be set. In each list, that of today's name comes first.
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
	return asServed(spec)
}

func settingsSchema() props {
	settings := props{Type: typeObject, Description: "How templet treats this object.", Properties: instanceSpec().DeepCopy().Properties}
	delete(settings.Properties, "templateRef")
	delete(settings.Properties, "parameters")
	return settings
}

func sourceSchema(definition api.ParameterDefinition) props {
	parameter := itemsOf(fieldOf(instanceSpec(), "parameters")).DeepCopy()
	source := parameter.Properties["valueFrom"]
	source.Title, source.Description = sourceTitle, describe(definition, "Where to read "+definition.Name+".")
	// A fallback is a literal, and always a text.
	if fallback := parameter.Properties[fallbackField]; definition.Reference == api.ReferenceOptional {
		if FieldType(definition) == api.TypeString {
			constrain(&fallback, definition)
		}
		source.Properties[fallbackField] = fallback
	}
	return source
}

// literalSchema accepts no value that the parameter would refuse, wherever a schema can tell.
func literalSchema(definition api.ParameterDefinition) (schema props) {
	switch of := FieldType(definition); {
	case definition.Schema != nil:
		schema = writtenSchema(definition)
		schema.Type, schema.Nullable, schema.Default = string(of), false, nil
		adapt(&schema)
		leaveOutDefaults(&schema)
	case of == api.TypeArray:
		schema = listOf(memberSchema(definition))
	case of == api.TypeObject:
		// The server cannot compare the keys of an object that merely keeps its unknown fields.
		schema = mapOf(memberSchema(definition))
	default:
		schema = schemaOfType(of)
	}
	constrain(&schema, definition)
	schema.Description = describe(definition, schema.Description)
	return schema
}

func writtenSchema(definition api.ParameterDefinition) (schema props) {
	if definition.Schema != nil {
		// A Template whose schema cannot be read is invalid, and gets no CRD.
		_ = json.Unmarshal(definition.Schema.Raw, &schema)
	}
	return schema
}

// adapt respells the keywords that a parameter's schema may have, and that a CRD would refuse or take another way.
func adapt(schema *props) {
	eachChild(schema, func(_ string, child *props) { adapt(child) })
	if isSource(schema) {
		schema.Title = ""
	}
	// A CRD refuses unknown fields without being told.
	if more := schema.AdditionalProperties; more != nil && !more.Allows {
		schema.AdditionalProperties = nil
	}
	if !keepsUnknown(schema) {
		schema.XPreserveUnknownFields = nil
	}
	// The server would drop a part of an embedded resource's metadata.
	if schema.XEmbeddedResource {
		metadata := schemaOfType(api.TypeObject)
		metadata.Properties = map[string]props{"name": {Type: typeString}, "generateName": {Type: typeString}}
		implied := map[string]props{"apiVersion": {Type: typeString}, "kind": {Type: typeString}, "metadata": metadata}
		maps.Copy(implied, schema.Properties)
		schema.XEmbeddedResource, schema.Properties = false, implied
	}
}

// memberSchema is for a list or a map without a schema. Only members of one type can be held to
// every constraint, so they get that of the default's members, unless those are mixed or nested.
func memberSchema(definition api.ParameterDefinition) props {
	if !isConstrained(definition) {
		return anyValue()
	}
	members, _ := writtenDefault(definition).([]any)
	members = slices.AppendSeq(members, maps.Values(asMap(writtenDefault(definition))))
	if len(members) == 0 && hasRange(definition) {
		return props{Type: typeNumber}
	}
	for _, of := range []string{typeString, typeNumber, typeBoolean} {
		if !slices.ContainsFunc(members, func(member any) bool { return !hasType(member, of) }) {
			return props{Type: of}
		}
	}
	return anyValue()
}

// FieldType returns the type of a parameter's field. Without one of its own it goes by its default, since
// a schema that allows any type could not refuse an unquoted 16.10.
func FieldType(definition api.ParameterDefinition) api.ParameterType {
	switch writtenDefault(definition).(type) {
	case []any:
		return cmp.Or(definition.Type, api.TypeArray)
	case map[string]any:
		return cmp.Or(definition.Type, api.TypeObject)
	}
	return cmp.Or(definition.Type, api.TypeString)
}

// writtenDefault is nil if neither the parameter nor its schema has one.
func writtenDefault(definition api.ParameterDefinition) any {
	written := definition.Value
	if written == nil {
		written = writtenSchema(definition).Default
	}
	if written == nil {
		return nil
	}
	value, _ := jsonvalue.Decode(written.Raw)
	return value
}

// fieldDefault is the default as the field would spell it. It is nil if no instance gets one, or if it is too long to repeat.
func fieldDefault(definition api.ParameterDefinition) any {
	written := writtenDefault(definition)
	text := jsonvalue.Text(written)
	if value, fits := typedtext.Parse(text, FieldType(definition)); fits && written != nil && !definition.Required && definition.ValueFrom == nil && len(text) <= maxDefaultBytes {
		return value
	}
	return nil
}

// describe gives what kubectl explain shows.
func describe(definition api.ParameterDefinition, more string) string {
	parts := []string{definition.Description, more, describeDefault(fieldDefault(definition))}
	if definition.Generate != nil {
		parts = append(parts, "Defaults to a random value.")
	}
	if definition.ValueFrom != nil {
		parts = append(parts, "Defaults to the platform's value.")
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
	if value == nil || len(jsonvalue.Text(value)) > maxDefaultBytes {
		return ""
	}
	text, _ := jsonvalue.Encode(value)
	return fmt.Sprintf("Defaults to %s.", text)
}

func joinLines(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
