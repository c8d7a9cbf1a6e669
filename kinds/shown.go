package kinds

import (
	"cmp"

	"github.com/templet-io/templet/api"
)

// EncodeOutputs is EncodeStatus for outputs alone, without what only the controller reads.
func EncodeOutputs(forms []api.OutputForm, values map[string]map[string]string) map[string]any {
	encoded := EncodeStatus(&api.InstanceStatus{Outputs: values, OutputForms: forms})
	own := encoded[api.OwnField].(*ownStatus)
	delete(encoded, observedGenerationField)
	if delete(encoded, api.OwnField); len(own.Outputs) > 0 {
		encoded[api.OwnField] = map[string]any{"outputs": own.Outputs}
	}
	return encoded
}

// DescribeOutput says what type an output field has in the status, such as "integer" or "map of string".
func DescribeOutput(output api.Output, field api.OutputField) string {
	of := string(cmp.Or(field.Type, api.TypeString))
	if outputShapes([]api.Output{output})[field.Name].bare {
		return of
	}
	return "map of " + of
}
