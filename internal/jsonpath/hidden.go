package jsonpath

import "errors"

// ErrHidden means that the result of a query depends on a Hidden value.
var ErrHidden = errors.New("reads a hidden value")

// Hidden stands in the data for a value that no query may learn anything about. A query fails with ErrHidden
// if it matches one, compares one in a filter, or looks inside one. So neither its result nor its failure tells of the value.
type Hidden struct {
	// HasMembers is set for an object or an array. A query that looks inside a scalar finds nothing, whatever its value.
	HasMembers bool
}

// HiddenKey holds a Hidden value in place of the members whose keys are hidden. Any key that the object seems to lack could be one of them.
const HiddenKey = "\x00"

func isHidden(value any) bool {
	_, hidden := value.(Hidden)
	return hidden
}
