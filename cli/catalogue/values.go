package catalogue

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// placeholder stands for a string that only the consumer knows.
const placeholder = "change-me"

// startingValue is the default, or else the least that passes.
func startingValue(definition api.ParameterDefinition) any {
	if values := madeup.Values(definition, madeup.Hints{Word: placeholder, Least: true}); len(values) > 0 {
		return values[0]
	}
	return placeholder
}

func decoded(raw apiextensionsv1.JSON) any {
	value, _ := jsonvalue.Decode(raw.Raw)
	return value
}
