package scaffold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// keyOrder is the order in which people write these keys. Any other comes after them, in the order of the alphabet.
var keyOrder = []string{
	"apiVersion", "group", "kind", "metadata", "url", "name", "namespace", "description", "type", "value", "minimum",
	"api", "targetNamespaces", "parameters", "version", "chart", "fromAll", "keyTemplate", "jsonPath",
}

const ownNamespaceOnly = `Only the Template's own namespace may order this kind. To let others, add:
targetNamespaces: {explicit: {allow: {literal: [team-a, team-b]}}}`

// Print gives a Template as YAML for people to read and edit.
func Print(template *api.Template) ([]byte, error) {
	data, err := json.Marshal(template)
	if err != nil {
		return nil, err
	}
	value, err := jsonvalue.DecodeExact(data)
	if err != nil {
		return nil, err
	}
	// This decides how each scalar is quoted.
	text, err := yamlvalue.Marshal(value)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	arrange(root)
	if key, _ := memberOf(yamlvalue.Find(root, "spec"), "api", map[*yaml.Node]bool{}); template.Spec.TargetNamespaces == nil {
		key.HeadComment = ownNamespaceOnly
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("printing the Template: %w", err)
	}
	return out.Bytes(), nil
}

// arrange sorts the keys of each mapping, and puts a short list of words on one line.
func arrange(node *yaml.Node) {
	const maxFlowItems = 8
	isWord := func(item *yaml.Node) bool {
		return item.Kind == yaml.ScalarNode && !strings.ContainsAny(item.Value, " \n")
	}
	switch node.Kind {
	case yaml.MappingNode:
		pairs := slices.SortedStableFunc(slices.Chunk(slices.Clone(node.Content), 2), func(a, b []*yaml.Node) int { return rank(a[0]) - rank(b[0]) })
		node.Content = slices.Concat(pairs...)
	case yaml.SequenceNode:
		if len(node.Content) <= maxFlowItems && !slices.Contains(mapped(node.Content, isWord), false) {
			node.Style = yaml.FlowStyle
		}
	}
	for _, child := range node.Content {
		arrange(child)
	}
}

func rank(key *yaml.Node) int {
	if at := slices.Index(keyOrder, key.Value); at >= 0 {
		return at
	}
	return len(keyOrder)
}
