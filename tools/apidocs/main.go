// Command apidocs prints the API reference for a folder of CRDs.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: apidocs CRD_FOLDER")
		os.Exit(2)
	}
	page, err := reference(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "apidocs:", err)
		os.Exit(1)
	}
	fmt.Print(page)
}

func reference(folder string) (string, error) {
	var page strings.Builder
	fmt.Fprintf(&page, "# API reference\n\n<!-- `make generate` writes this page from the CRDs. -->\n\nBoth kinds are namespaced, in `%s`.\n", api.GroupVersion)
	for _, resource := range []string{api.ResourceTemplates, api.ResourceInstances} {
		text, err := os.ReadFile(filepath.Join(folder, api.Group+"_"+resource+".yaml"))
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return "", err
		}
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Fprintf(&page, "\n## %s\n\n%s Short name: `%s`.\n", crd.Spec.Names.Kind, oneLine(root.Description), crd.Spec.Names.ShortNames[0])
		for _, part := range []string{"spec", "status"} {
			fmt.Fprintf(&page, "\n### %s %s\n\n%s\n\n| Field | Type | Description |\n|---|---|---|\n", crd.Spec.Names.Kind, part, describe(root.Properties[part]))
			writeFields(&page, "", root.Properties[part])
		}
	}
	return page.String(), nil
}

func writeFields(page *strings.Builder, prefix string, parent apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, kind := parent.Properties[name], typeName(parent.Properties[name])
		if slices.Contains(parent.Required, name) {
			kind += ", required"
		}
		fmt.Fprintf(page, "| `%s%s` | %s | %s |\n", prefix, name, kind, describe(field))
		// Conditions and label selectors are Kubernetes' own types.
		if name == "conditions" || field.Properties["matchLabels"].Type != "" {
			continue
		}
		if field.Items != nil {
			writeFields(page, prefix+name+"[].", *field.Items.Schema)
		} else {
			writeFields(page, prefix+name+".", field)
		}
	}
}

func typeName(field apiextensionsv1.JSONSchemaProps) string {
	switch {
	case field.Items != nil:
		return "list of " + typeName(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + typeName(*field.AdditionalProperties.Schema)
	case field.Type == "":
		return "any"
	}
	return field.Type
}

func describe(field apiextensionsv1.JSONSchemaProps) string {
	parts := []string{oneLine(field.Description)}
	var values []string
	for _, value := range field.Enum {
		values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
	}
	if len(values) > 0 {
		parts = append(parts, "One of "+strings.Join(values, ", ")+".")
	}
	if field.Default != nil {
		parts = append(parts, "Default `"+string(field.Default.Raw)+"`.")
	}
	if field.Pattern != "" {
		parts = append(parts, "Matches `"+field.Pattern+"`.")
	}
	if field.MaxLength != nil {
		parts = append(parts, fmt.Sprintf("At most %d characters.", *field.MaxLength))
	}
	if field.MaxItems != nil {
		parts = append(parts, fmt.Sprintf("At most %d items.", *field.MaxItems))
	}
	rules := field.XValidations
	if field.Items != nil {
		rules = field.Items.Schema.XValidations
	}
	for _, rule := range rules {
		parts = append(parts, "Rule: "+rule.Message+".")
	}
	return strings.Join(parts, " ")
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, `\`, `\\`).Replace(strings.Join(strings.Fields(text), " "))
}
