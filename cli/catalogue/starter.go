package catalogue

import (
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
)

// starter sets what an instance must, and offers the rest as comments.
func starter(template *api.Template) string {
	head := func(apiVersion, kind string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", apiVersion, kind, quoted(template.Name))
	}
	if kind := kindOf(template); kind != nil {
		return head(kind.GVK().GroupVersion().String(), plain(kind.Kind)) + parameterBlock("", "spec", template.Spec.Parameters, asField)
	}
	return head(api.GroupVersion, api.KindInstance) +
		fmt.Sprintf("spec:\n  templateRef: {name: %s, namespace: %s}\n", quoted(template.Name), quoted(template.Namespace)) +
		parameterBlock("  ", "parameters", template.Spec.Parameters, asItem)
}

func parameterBlock(indent, key string, definitions []api.ParameterDefinition, line func(api.ParameterDefinition) string) string {
	var set, offered strings.Builder
	for _, definition := range definitions {
		switch {
		case definition.DisableOverride, definition.Generate != nil, definition.ValueFrom != nil:
		case resolve.MustBeGiven(definition):
			set.WriteString(indent + "  " + line(definition) + "\n")
		case definition.Deprecated == "":
			offered.WriteString(indent + "  # " + line(definition) + "\n")
		}
	}
	switch {
	case set.Len() > 0:
		return indent + key + ":\n" + set.String() + offered.String()
	case offered.Len() > 0:
		// With nothing under it, the key would be null, which a server-side apply refuses.
		return indent + "# " + key + ":\n" + offered.String()
	}
	return ""
}

func asItem(definition api.ParameterDefinition) string {
	if definition.Reference == api.ReferenceRequired {
		return fmt.Sprintf("- {name: %s, valueFrom: %s}", quoted(definition.Name), startingSource)
	}
	return fmt.Sprintf("- {name: %s, value: %s}", quoted(definition.Name), quoted(startingValue(definition)))
}

// asField gives the value the field's own type, since a kind takes no "2" for 2.
func asField(definition api.ParameterDefinition) string {
	if definition.Reference == api.ReferenceRequired {
		return plain(definition.Name+kinds.SourceSuffix) + ": " + startingSource
	}
	value := startingValue(definition)
	if typed, fits := typedtext.Parse(jsonvalue.Text(value), kinds.FieldType(definition)); fits {
		value = typed
	}
	return plain(definition.Name) + ": " + quoted(value)
}

const startingSource = "{secretKeyRef: {name: " + placeholder + ", key: " + placeholder + "}}"

// quoted gives JSON, which YAML reads without altering a value such as "no" or "1.10".
func quoted(value any) string {
	data, _ := jsonvalue.Encode(value)
	return string(data)
}

// plain quotes a name only where YAML needs that.
func plain(name string) string {
	text, _ := yamlvalue.Marshal(name)
	return strings.TrimSpace(text)
}
