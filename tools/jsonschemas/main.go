// Command jsonschemas writes a JSON schema for editors from each CRD in a folder.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
)

const dialect = "http://json-schema.org/draft-07/schema#"

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: jsonschemas CRD_FOLDER OUTPUT_FOLDER")
		os.Exit(2)
	}
	if err := writeSchemas(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "jsonschemas:", err)
		os.Exit(1)
	}
}

// writeSchemas names the files as kubeconform expects them, and adds one that takes either kind.
func writeSchemas(from, to string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	var kinds []map[string]any
	for _, resource := range []string{api.ResourceTemplates, api.ResourceInstances} {
		text, err := os.ReadFile(filepath.Join(from, api.Group+"_"+resource+".yaml"))
		if err != nil {
			return err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return err
		}
		kind := crd.Spec.Names.Kind
		root := forKind(*crd.Spec.Versions[0].Schema.OpenAPIV3Schema, kind)
		// OpenShift has kinds of the same names.
		inGroup := schema{Pattern: "^" + regexp.QuoteMeta(api.Group) + "(/|$)"}
		isKind := schema{Required: []string{"kind"}, Properties: map[string]schema{"kind": only(kind), "apiVersion": inGroup}}
		kinds = append(kinds, map[string]any{"if": isKind, "then": root})
		root.Schema = dialect
		if err := write(filepath.Join(to, strings.ToLower(kind)+"_"+api.Version+".json"), root); err != nil {
			return err
		}
	}
	return write(filepath.Join(to, "templet.json"), map[string]any{"$schema": dialect, "allOf": kinds})
}

func write(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

func only(value string) schema {
	return schema{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: fmt.Appendf(nil, "%q", value)}}}
}

func forKind(root schema, kind string) schema {
	root = closed(root)
	root.Properties["apiVersion"], root.Properties["kind"] = only(api.GroupVersion), only(kind)
	root.Required = append(root.Required, "apiVersion", "kind")
	return root
}

// closed makes an editor mark the unknown keys that the API server would refuse.
func closed(s schema) schema {
	for name, property := range s.Properties {
		s.Properties[name] = closed(property)
	}
	if s.Items != nil {
		s.Items.Schema = new(closed(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties.Schema = new(closed(*s.AdditionalProperties.Schema))
	}
	if len(s.Properties) > 0 && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	return s
}
