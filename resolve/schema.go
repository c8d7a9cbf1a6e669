package resolve

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	validationfield "k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/crdschema"
	"github.com/templet-io/templet/internal/firstfew"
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
	root := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{valueKey: written}}
	compiled, err := crdschema.Compile(root, crdschema.PlainObject, checkStructure)
	return &valueSchema{compiled}, err
}

const maxSchemaFaults = 5

// withSchema fills in the defaults of a parameter's schema, if it has one, and checks the result as a CRD would.
func withSchema(definition api.ParameterDefinition, data any, secret bool) (any, *Problem) {
	schema, problem := schemaOf(definition)
	if schema == nil {
		return data, problem
	}
	around := map[string]any{valueKey: jsonvalue.Map(data, func(scalar any) any { return scalar })}
	var faults []string
	for _, path := range schema.Coerce(around) {
		if secret {
			faults = append(faults, "an unknown key in "+definition.Name+schema.declaredPart(path))
		} else {
			faults = append(faults, fmt.Sprintf("unknown key %s%s", definition.Name, strings.TrimPrefix(path, valueKey)))
		}
	}
	for _, fault := range schema.check(around) {
		if secret {
			faults = append(faults, fmt.Sprintf("%s%s: %s, from a Secret", definition.Name, schema.declaredPart(fault.Field), fault.Type))
		} else {
			faults = append(faults, definition.Name+strings.TrimPrefix(fault.Field, valueKey)+": "+explainFault(fault))
		}
	}
	if len(faults) == 0 {
		return around[valueKey], nil
	}
	slices.Sort(faults)
	return nil, problemf(definition.Name, api.ReasonInvalidParameter, "does not match its schema: %s", firstfew.Joined(slices.Compact(faults), maxSchemaFaults))
}

var outOfRange = regexp.MustCompile(` in (` + valueKey + `\S*?):?(?: |$)`)

func (s *valueSchema) check(around map[string]any) validationfield.ErrorList {
	faults := s.CheckValues(around)
	for _, fault := range faults {
		// A fault of oneOf or the like has its path only in its words.
		if quoted, err := strconv.QuotedPrefix(fault.Detail); err == nil && !strings.HasPrefix(fault.Field, valueKey) {
			fault.Field, _ = strconv.Unquote(quoted)
			fault.Detail = strings.TrimSpace(strings.TrimPrefix(fault.Detail, quoted))
		}
		// So has a number that its type cannot hold.
		if match := outOfRange.FindStringSubmatch(fault.Detail); match != nil && !strings.HasPrefix(fault.Field, valueKey) {
			fault.Field, fault.Detail = match[1], "is out of range"
		}
	}
	if len(faults) == 0 {
		return s.CheckRules(context.Background(), around)
	}
	return faults
}

// explainFault leaves out the path, which the library repeats in its own form.
func explainFault(fault *validationfield.Error) string {
	if _, rule, found := strings.Cut(fault.Detail, " in body "); found {
		return rule
	}
	if fault.Type == validationfield.ErrorTypeInvalid {
		return fault.Detail
	}
	return fault.ErrorBody()
}

// declaredPart cuts a path below the value at the first key that only the value has.
func (s *valueSchema) declaredPart(path string) (declared string) {
	at := s.Structural.Properties[valueKey]
	for _, step := range strings.Split(path, ".")[1:] {
		for at.Items != nil {
			at, declared = *at.Items, declared+"[]"
		}
		name, _, _ := strings.Cut(step, "[")
		next, found := at.Properties[name]
		if !found {
			break
		}
		at, declared = next, declared+"."+name
	}
	return declared
}

// ownDefault is the default of the value as a whole, or nil.
func (s *valueSchema) ownDefault() any { return s.Structural.Properties[valueKey].Default.Object }
