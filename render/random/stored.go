package random

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// storedEntry is the JSON of an Entry. A value that was taken from a Secret may be any bytes, and JSON would alter those that are not UTF-8.
type storedEntry struct {
	entryFields
	// Base64 is set when each of the entry's texts is encoded.
	Base64 bool `json:"base64,omitempty"`
}

// entryFields lacks the methods of Entry.
type entryFields Entry

// texts points to all that may have come from a live object.
func (e *entryFields) texts() []*string {
	texts := []*string{&e.Text, &e.Key}
	for i := range e.Substitutions {
		texts = append(texts, &e.Substitutions[i].From, &e.Substitutions[i].To)
	}
	return texts
}

// MarshalJSON implements json.Marshaler.
func (e Entry) MarshalJSON() ([]byte, error) {
	e.Substitutions = slices.Clone(e.Substitutions)
	stored := storedEntry{entryFields: entryFields(e)}
	stored.Base64 = slices.ContainsFunc(stored.texts(), func(text *string) bool { return !utf8.ValidString(*text) })
	if stored.Base64 {
		for _, text := range stored.texts() {
			*text = base64.StdEncoding.EncodeToString([]byte(*text))
		}
	}
	return jsonvalue.Encode(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var stored storedEntry
	err := json.Unmarshal(data, &stored)
	if stored.Base64 {
		for _, text := range stored.texts() {
			decoded, decodeErr := base64.StdEncoding.DecodeString(*text)
			*text, err = string(decoded), errors.Join(err, decodeErr)
		}
	}
	*e = Entry(stored.entryFields)
	return err
}
