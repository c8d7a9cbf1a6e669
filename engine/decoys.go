package engine

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// A render with decoys in place of some values shows which fields those reach. The trace of
// a Secret's values and the masking in the commands both make theirs with these functions.

// LookedUpSecrets returns the lookups that have found a Secret or a list of them, in a stable order.
func LookedUpSecrets(answers external.Answers) []external.Lookup {
	queries := slices.DeleteFunc(slices.Collect(maps.Keys(answers.Lookups)), func(query external.Lookup) bool {
		return len(answers.Lookups[query]) == 0 || !object.Ref(query).ID().Is("", "Secret")
	})
	slices.SortFunc(queries, func(a, b external.Lookup) int { return object.Ref(a).ID().Compare(object.Ref(b).ID()) })
	return queries
}

// ReplaceSecretData takes the answer to such a lookup, and passes each of its values through decoy.
func ReplaceSecretData(answer []byte, decoy func(plain string) string) []byte {
	// A lookup has encoded it.
	found, _ := jsonvalue.Decode(answer)
	secrets, isList := found.(map[string]any)["items"].([]any)
	if !isList {
		secrets = []any{found}
	}
	for _, secret := range secrets {
		values, _ := secret.(map[string]any)["data"].(map[string]any)
		for key, value := range values {
			plain, _ := base64.StdEncoding.DecodeString(jsonvalue.Text(value))
			values[key] = base64.StdEncoding.EncodeToString([]byte(decoy(string(plain))))
		}
	}
	return []byte(jsonvalue.Text(found))
}

// Counterparts returns the decoy of each actual object. One that has none gets the zero value.
func Counterparts(actual, decoys []object.Rendered) []object.Rendered {
	// Hooks may share a name.
	byID := map[object.ID][]object.Rendered{}
	for _, decoy := range decoys {
		byID[decoy.ID()] = append(byID[decoy.ID()], decoy)
	}
	counterparts := make([]object.Rendered, len(actual))
	for i, rendered := range actual {
		if named := byID[rendered.ID()]; len(named) > 0 {
			counterparts[i], byID[rendered.ID()] = named[0], named[1:]
		} else if len(decoys) == len(actual) && decoys[i].Kind == rendered.Kind {
			// A name may itself come from a Secret.
			counterparts[i] = decoys[i]
		}
	}
	return counterparts
}
