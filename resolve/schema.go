package resolve

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"
	strictjson "sigs.k8s.io/json"

	"github.com/templet-io/templet/api"
)

// valueKey holds a parameter's value in an object, since the libraries take nothing else for the root of a schema.
const valueKey = "value"

// valueSchema is the compiled schema of a parameter.
type valueSchema struct {
	structural *structuralschema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// compiledSchemas spares each pass the compiling of its Template's schemas.
var compiledSchemas = lru.New(256)

// schemaOf returns nil for a parameter without a schema.
func schemaOf(definition api.ParameterDefinition) (*valueSchema, *Problem) {
	if definition.Schema == nil {
		return nil, nil
	}
	key := string(definition.Type) + string(definition.Schema.Raw)
	if known, found := compiledSchemas.Get(key); found {
		return known.(*valueSchema), nil
	}
	compiled, err := compileSchema(definition)
	if err != nil {
		// The libraries' paths start at the object around the value.
		message := strings.ReplaceAll(err.Error(), "properties["+valueKey+"]", "schema")
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "has an invalid schema: %s", message)
	}
	compiledSchemas.Add(key, compiled)
	return compiled, nil
}

func compileSchema(definition api.ParameterDefinition) (*valueSchema, error) {
	root, err := parseSchema(definition)
	if err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(root)
	if err != nil {
		return nil, err
	}
	if faults := structuralschema.ValidateStructural(nil, structural); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	if err := checkExpressions(structural); err != nil {
		return nil, err
	}
	faults, err := defaulting.ValidateDefaults(context.Background(), nil, structural, false, true)
	if err != nil || len(faults) > 0 {
		return nil, errors.Join(err, faults.ToAggregate())
	}
	openAPI, _, err := validation.NewSchemaValidator(root)
	return &valueSchema{structural: structural, openAPI: openAPI, rules: cel.NewValidator(structural, false, celconfig.PerCallLimit)}, err
}

// parseSchema refuses an unknown keyword, which would otherwise check nothing without a word.
func parseSchema(definition api.ParameterDefinition) (*apiextensions.JSONSchemaProps, error) {
	var written apiextensionsv1.JSONSchemaProps
	unknown, err := strictjson.UnmarshalStrict(definition.Schema.Raw, &written)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return nil, unknown[0]
	}
	if written.Type != "" && written.Type != string(definition.Type) {
		return nil, fmt.Errorf("its type is %s, and the parameter's is %s", written.Type, definition.Type)
	}
	written.Type = string(definition.Type)
	root := &apiextensions.JSONSchemaProps{}
	around := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{valueKey: written}}
	return root, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(around, root, nil)
}

// checkExpressions finds the patterns and rules that would fail every value.
func checkExpressions(root *structuralschema.Structural) error {
	var faults []string
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		if s.ValueValidation != nil {
			if _, err := regexp.Compile(s.ValueValidation.Pattern); err != nil {
				faults = append(faults, "pattern: "+err.Error())
			}
		}
		faults = append(faults, brokenRules(s)...)
		return false
	}}
	if visitor.Visit(root); len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return errors.New(strings.Join(faults, "; "))
}

func brokenRules(s *structuralschema.Structural) (faults []string) {
	if len(s.XValidations) == 0 {
		return nil
	}
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	results, err := cel.Compile(s, model.SchemaDeclType(s, false), celconfig.PerCallLimit, base, cel.StoredExpressionsEnvLoader())
	if err != nil {
		return []string{err.Error()}
	}
	for i, result := range results {
		if result.Error != nil {
			faults = append(faults, fmt.Sprintf("rule %q: %s", s.XValidations[i].Rule, result.Error.Detail))
		}
	}
	return faults
}
