package kinds

import (
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
)

// outputShape is what an output field is in the status.
type outputShape struct {
	api.OutputField
	// bare is set for the one value of a "from". The other modes give a map.
	bare bool
}

func outputShapes(outputs []api.Output) map[string]outputShape {
	shapes := map[string]outputShape{}
	for _, output := range outputs {
		for _, outputField := range output.Fields {
			shapes[outputField.Name] = outputShape{OutputField: outputField, bare: output.From != nil && output.ForEach == ""}
		}
	}
	return shapes
}

func (s outputShape) schema() props {
	schema := schemaOfType(s.Type)
	if !s.bare {
		schema = mapOf(schema)
	}
	schema.Description = s.Description
	return schema
}

// statusSchema keeps unknown fields, so that no output is dropped while the CRD is a moment behind its Template.
// It says little about the rest, since the server checks all of it at each write of an output.
func statusSchema(outputs []api.Output) props {
	opaque := props{Type: typeObject, XPreserveUnknownFields: new(true), XMapType: new("atomic")}
	own := opaque
	own.Description = "The rest of an instance's status, as a TemplateInstance has it."
	status := props{Type: typeObject, Description: "What templet has made of the object, and its outputs.", XPreserveUnknownFields: new(true), Properties: map[string]props{
		observedGenerationField: {Type: typeInteger, Format: "int64", Description: "The generation that the conditions describe."},
		phaseField:              {Type: typeString, Description: "Ready, Progressing or Failed."},
		conditionsField: {
			Type: typeArray, Description: "Ready, Healthy, and one condition for each check.", XListType: new("atomic"),
			Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &opaque},
		},
		api.OwnField: own,
	}}
	status.Default, status.XMapType = blankStatus, new("atomic")
	for name, shape := range outputShapes(outputs) {
		if !isReservedInStatus(name) {
			status.Properties[name] = shape.schema()
		}
	}
	return status
}

// widenOutputs adds those of an older revision. One whose type differs takes any.
func widenOutputs(status *props, older []api.Output) {
	for name, property := range statusSchema(older).Properties {
		if newer, shared := status.Properties[name]; shared {
			property = widen(newer, property)
		}
		status.Properties[name] = property
	}
}

// blankStatus tells kstatus that a new object is in progress, and anyone that it is an instance.
var blankStatus = &apiextensionsv1.JSON{Raw: []byte(`{"` + observedGenerationField + `":-1,"` + api.OwnField + `":{}}`)}

// ownStatus is status.templet.
type ownStatus struct {
	api.InstanceStatus `json:",inline"`
	// OutputKeys has the key that each bare output has in a TemplateInstance, by which a template reads it.
	OutputKeys map[string]string `json:"outputKeys,omitempty"`
}

// Forms says which outputs stand in the status as fields of their own. One that the CRD would refuse
// stays in status.templet.outputs, so that it is not lost, and the rest of the status can be written.
func (k *Kind) Forms(definitions []api.Output, values map[string]map[string]string) (forms []api.OutputForm) {
	shapes := outputShapes(definitions)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shape, known := shapes[name]
		if known && k.admits(shape) && shape.holds(values[name]) {
			forms = append(forms, api.OutputForm{Field: name, Bare: shape.bare, Typed: !typedtext.IsString(shape.Type)})
		}
	}
	return forms
}

// admits reports whether the CRD takes an output's values. It takes any where it does not have the field, or has it without a type.
func (k *Kind) admits(shape outputShape) bool {
	if isReservedInStatus(shape.Name) {
		return false
	}
	served := fieldOf(&k.status, shape.Name)
	if !shape.bare && !isFreeForm(served) {
		if served = valuesOf(served); served == nil {
			return false
		}
	}
	return isFreeForm(served) || served.Type == schemaOfType(shape.Type).Type && valuesOf(served) == nil
}

// holds is false for values that are left from another revision.
func (s outputShape) holds(values map[string]string) bool {
	for _, text := range values {
		if typed, fits := typedtext.Parse(text, s.Type); !fits || jsonvalue.Text(typed) != text {
			return false
		}
	}
	return len(values) == 1 || !s.bare && len(values) > 0
}

// EncodeStatus returns the status of an object of a served kind, for a JSON encoder.
func EncodeStatus(status *api.InstanceStatus) map[string]any {
	own := &ownStatus{InstanceStatus: *status, OutputKeys: map[string]string{}}
	own.ObservedGeneration, own.Phase, own.Conditions, own.Outputs = 0, "", nil, maps.Clone(status.Outputs)
	encoded := map[string]any{observedGenerationField: status.ObservedGeneration, api.OwnField: own}
	if status.Phase != "" {
		encoded[phaseField] = status.Phase
	}
	if len(status.Conditions) > 0 {
		encoded[conditionsField] = status.Conditions
	}
	for _, form := range status.OutputForms {
		byKey := map[string]any{}
		for key, text := range status.Outputs[form.Field] {
			byKey[key] = text
			if form.Typed {
				byKey[key] = json.RawMessage(text)
			}
			if form.Bare {
				encoded[form.Field], own.OutputKeys[form.Field] = byKey[key], key
			} else {
				encoded[form.Field] = byKey
			}
		}
		delete(own.Outputs, form.Field)
	}
	return encoded
}

// flatStatus gives a stored status the fields of a TemplateInstance's, and says in which form it had each output.
func flatStatus(stored map[string]any) (flat map[string]any, forms []api.OutputForm) {
	flat, outputs := map[string]any{}, map[string]any{}
	maps.Copy(flat, asMap(stored[api.OwnField]))
	maps.Copy(outputs, asMap(flat["outputs"]))
	keys := asMap(flat["outputKeys"])
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if isReservedInStatus(name) {
			flat[name] = stored[name]
			continue
		}
		form, values := api.OutputForm{Field: name}, asMap(stored[name])
		if key, isBare := keys[name].(string); isBare {
			form.Bare, values = true, map[string]any{key: stored[name]}
		}
		texts := make(map[string]any, len(values))
		for key, value := range values {
			texts[key], form.Typed = jsonvalue.Text(value), jsonType(value) != typeString
		}
		if len(texts) > 0 {
			outputs[name], forms = texts, append(forms, form)
		}
	}
	if len(outputs) > 0 {
		flat["outputs"] = outputs
	}
	return flat, forms
}
