package redactobjects

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// WithDecoys returns the input with decoys for the data of each Secret that was
// looked up, and for the scalars that isSecret picks in the parameter at an index.
func (s *Secrets) WithDecoys(input render.Input, isSecret func(parameter int, scalar any) bool) render.Input {
	input.Parameters = slices.Clone(input.Parameters)
	for i, parameter := range input.Parameters {
		input.Parameters[i].Data = jsonvalue.Map(parameter.Data, func(scalar any) any {
			if isSecret(i, scalar) {
				return s.Decoy(scalar)
			}
			return scalar
		})
	}
	input.Answers.Lookups = maps.Clone(input.Answers.Lookups)
	for query, data := range input.Answers.Lookups {
		if len(data) > 0 && object.Ref(query).ID().Is("", "Secret") {
			input.Answers.Lookups[query] = s.decoySecrets(data)
		}
	}
	return input
}

// decoySecrets takes the JSON of a Secret, or of a list of them.
func (s *Secrets) decoySecrets(data []byte) []byte {
	// The engine has encoded it.
	found, _ := jsonvalue.Decode(data)
	secrets, isList := found.(map[string]any)["items"].([]any)
	if !isList {
		secrets = []any{found}
	}
	for _, secret := range secrets {
		values, _ := secret.(map[string]any)["data"].(map[string]any)
		for key, value := range values {
			plain, _ := base64.StdEncoding.DecodeString(jsonvalue.Text(value))
			values[key] = encoded(jsonvalue.Text(s.Decoy(string(plain))))
		}
	}
	return []byte(jsonvalue.Text(found))
}

// PassOn adds what has been hidden to the texts that are secret in any instance which they reach.
func (s *Secrets) PassOn(inherited map[string]bool) {
	for text := range s.hidden {
		inherited[text] = true
		// An array or object parameter parses the text that it is given.
		if parsed, err := jsonvalue.Decode([]byte(text)); err == nil {
			jsonvalue.Walk(parsed, func(scalar any, isKey bool) {
				if !isKey {
					inherited[jsonvalue.Text(scalar)] = true
				}
			})
		}
	}
}
