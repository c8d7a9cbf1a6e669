// Package crdschema holds values against a structural OpenAPI schema, with the
// libraries that the API server uses for a custom resource.
package crdschema

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Root says what a schema describes.
type Root int

const (
	// Resource has an apiVersion, a kind and metadata, which its schema need not declare.
	Resource Root = iota
	// PlainObject has only what its schema declares.
	PlainObject
)

// Schema is a compiled schema.
type Schema struct {
	Structural *structuralschema.Structural

	root    Root
	openAPI validation.SchemaValidator
	rules   *cel.Validator
}

// Compile calls vet, if it is given, before it compiles the rules, which count on a sound structure.
func Compile(written *apiextensionsv1.JSONSchemaProps, root Root, vet func(*structuralschema.Structural) error) (*Schema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err == nil && vet != nil {
		err = vet(structural)
	}
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	rules := cel.NewValidator(structural, root == Resource, celconfig.PerCallLimit)
	return &Schema{Structural: structural, root: root, openAPI: openAPI, rules: rules}, nil
}

// Coerce fills in the defaults, in place, and removes and returns the paths that the schema lacks.
func (s *Schema) Coerce(content map[string]any) (unknown []string) {
	unknown = pruning.PruneWithOptions(content, s.Structural, s.root == Resource, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(content, s.Structural)
	defaulting.Default(content, s.Structural)
	return unknown
}

// CheckValues checks everything but the CEL rules.
func (s *Schema) CheckValues(content map[string]any) field.ErrorList {
	return append(validation.ValidateCustomResource(nil, content, s.openAPI), listtype.ValidateListSetsAndMaps(nil, s.Structural, content)...)
}

// CheckRules runs the CEL rules. They count on the types and sizes that CheckValues checks.
func (s *Schema) CheckRules(ctx context.Context, content map[string]any) field.ErrorList {
	broken, _ := s.rules.Validate(ctx, nil, s.Structural, content, nil, celconfig.RuntimeCELCostBudget)
	return broken
}
