package render

import (
	"encoding/json"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// PassesAsInValuesFile reports whether a chart sees a value from a valuesTemplate as it would from its own values file. It does not see a large integer so.
func PassesAsInValuesFile(value any) bool {
	passes := true
	jsonvalue.Walk(value, func(scalar any, _ bool) {
		switch asInValuesFile(scalar).(type) {
		case int64, json.Number:
			passes = false
		}
	})
	return passes
}
