package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/render/guard"
)

const outputFunc = "output"

var (
	errPaused         = errors.New("the output has no value yet")
	errOutputInValues = errors.New("output cannot be used in valuesTemplate, where no object is above it")
)

// readOutput is the function "output". Its value comes from the cluster, and so is not trusted.
func (e *execution) readOutput(field, key string) (string, error) {
	values, declared := e.input.Outputs[field]
	switch {
	case e.input.Chart != nil:
		return "", errOutputInValues
	case !declared:
		return "", fmt.Errorf("no output has a field named %q", field)
	}
	value, known := values[key]
	if read := (api.LiveValue{Field: field, Key: key, Value: value, Missing: !known}); !slices.Contains(e.read, read) {
		e.read = append(e.read, read)
	}
	if !known {
		return "", errPaused
	}
	return e.admit(value, guard.Origin{Name: fmt.Sprintf("output %q", field)}).(string), nil
}

var documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)

// completeDocuments returns the text without the document that a pause has cut short.
func completeDocuments(text string) string {
	starts := documentStart.FindAllStringIndex(text, -1)
	if len(starts) == 0 {
		return ""
	}
	return text[:starts[len(starts)-1][0]]
}
