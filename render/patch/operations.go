package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// operations is a JSON patch. It goes straight to the library that kustomize uses, since kustomize's wrapper rounds large integers.
type operations []operation

type operation struct {
	// description is such as "operation 2 (remove /spec/replicas)".
	description string
	patch       jsonpatch.Patch
}

// operands has the member that each operation needs beside its path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "remove": "path", "move": "from", "copy": "from"}

func parseOperations(root *yaml.Node) (change, error) {
	if len(root.Content) == 0 {
		return nil, errors.New("the patch is empty")
	}
	var all operations
	for i, node := range root.Content {
		verb, path := textAt(node, "op"), textAt(node, "path")
		operand, known := operands[verb]
		if !known {
			return nil, faultAt(node, "op must be add, remove, replace, move, copy or test")
		}
		for _, member := range []string{"path", operand} {
			found := yamlvalue.Find(node, member)
			if found == nil {
				return nil, faultAt(node, "%s needs a %s", verb, member)
			}
			// The library would drop all before the first slash.
			if isPointer := found.Tag == stringTag && (found.Value == "" || found.Value[0] == '/'); member != "value" && !isPointer {
				return nil, faultAt(found, "%s must start with /", member)
			}
		}
		if operand == "from" {
			path = textAt(node, "from") + " to " + path
		}
		patch, err := decodeOperation(node)
		if err != nil {
			return nil, err
		}
		all = append(all, operation{description: fmt.Sprintf("operation %d (%s)", i+1, strings.TrimSpace(verb+" "+path)), patch: patch})
	}
	return all, nil
}

// decodeOperation escapes a string as the library does in an object, since a test compares the two as they are written.
func decodeOperation(node *yaml.Node) (jsonpatch.Patch, error) {
	value, err := yamlvalue.Value(node, yamlvalue.UniqueKeys)
	if err != nil {
		return nil, err
	}
	list := []any{value}
	// The library copies a null from a member that is not there. Moving the member onto itself fails for that.
	if from := textAt(node, "from"); textAt(node, "op") == "copy" {
		list = []any{map[string]string{"op": "move", "from": from, "path": from}, value}
	}
	data, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	return jsonpatch.DecodePatch(data)
}

func (all operations) apply(fields map[string]any) (map[string]any, error) {
	// Kustomize keeps annotations of its own on the object meanwhile, and patches that add one rely on that.
	metadata, _ := fields["metadata"].(map[string]any)
	lacksAnnotations := metadata["annotations"] == nil
	if lacksAnnotations {
		metadata["annotations"] = map[string]any{}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, errMisfit
	}
	for _, one := range all {
		if data, err = one.patch.Apply(data); errors.Is(err, jsonpatch.ErrTestFailed) {
			return nil, fmt.Errorf("%s finds another value", one.description)
		} else if err != nil {
			return nil, fmt.Errorf("%s names a place that the object lacks", one.description)
		}
	}
	patched, _ := jsonvalue.Decode(data)
	fields, isObject := patched.(map[string]any)
	if !isObject {
		return nil, errMisfit
	}
	metadata, _ = fields["metadata"].(map[string]any)
	annotations, isMap := metadata["annotations"].(map[string]any)
	if lacksAnnotations && isMap && len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	spellOut(annotations)
	return fields, nil
}

// spellOut makes a string of each number and bool, as kustomize does in annotations.
func spellOut(annotations map[string]any) {
	for key, value := range annotations {
		switch value.(type) {
		case bool, int64, float64, json.Number:
			annotations[key] = jsonvalue.Text(value)
		}
	}
}
