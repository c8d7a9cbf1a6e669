package api

import "encoding/json"

// Clone returns a deep copy of one of this package's values, as it would be stored and read again.
func Clone[T any](value T) (copied T) {
	// Each of the types has a JSON form, which reads back.
	data, _ := json.Marshal(value)
	_ = json.Unmarshal(data, &copied)
	return copied
}
