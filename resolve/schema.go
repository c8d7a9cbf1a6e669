package resolve

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/lru"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/crdschema"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// valueKey holds a parameter's value in an object, since the libraries take nothing else for the root of a schema.
const valueKey = "value"

// valueSchema is the compiled schema of a parameter.
type valueSchema struct{ *crdschema.Schema }

// compiledSchemas spares each pass the compiling of its Template's schemas.
var compiledSchemas = lru.New(256)

// schemaOf returns nil for a parameter without a schema.
func schemaOf(definition api.ParameterDefinition) (*valueSchema, *Problem) {
	if definition.Schema == nil {
		return nil, nil
	}
	key := string(definition.Type) + string(definition.Schema.Raw)
	known, found := compiledSchemas.Get(key)
	if !found {
		known = sync.OnceValues(func() (*valueSchema, error) { return compileSchema(definition) })
		compiledSchemas.Add(key, known)
	}
	compiled, err := known.(func() (*valueSchema, error))()
	if err != nil {
		// The libraries' paths start at the object around the value.
		message := strings.ReplaceAll(err.Error(), "properties["+valueKey+"]", "schema")
		return nil, problemf(definition.Name, api.ReasonInvalidParameter, "has an invalid schema: %s", message)
	}
	return compiled, nil
}

func compileSchema(definition api.ParameterDefinition) (*valueSchema, error) {
	root, err := parseSchema(definition)
	if err != nil {
		return nil, err
	}
	compiled, err := crdschema.Compile(root, crdschema.PlainObject, checkStructure)
	if err != nil {
		return nil, err
	}
	return &valueSchema{compiled}, nil
}

func parseSchema(definition api.ParameterDefinition) (*apiextensionsv1.JSONSchemaProps, error) {
	var written apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(definition.Schema.Raw, &written); err != nil {
		return nil, err
	}
	plain, _ := jsonvalue.Decode(definition.Schema.Raw)
	if err := checkKeywords("schema", plain); err != nil {
		return nil, err
	}
	if written.Type != "" && written.Type != string(definition.Type) {
		return nil, fmt.Errorf("its type is %s, and the parameter's is %s", written.Type, definition.Type)
	}
	written.Type = string(definition.Type)
	return &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{valueKey: written}}, nil
}
