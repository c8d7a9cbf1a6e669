package patch

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

const (
	stringTag = "!!str"
	nullTag   = "!!null"
	asideTag  = "!aside"
)

// expanded copies a node that yamlvalue has accepted, without aliases, merge keys or comments. Kustomize would read a schema out of a comment.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expanded(node.Alias)
	}
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i++ {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey || node.Content[i].Tag != "!!merge" {
			plain.Content = append(plain.Content, expanded(node.Content[i]))
			continue
		}
		i++
		if sources := expanded(node.Content[i]); sources.Kind == yaml.SequenceNode {
			merged = append(merged, sources.Content...)
		} else {
			merged = append(merged, sources)
		}
	}
	for _, source := range merged {
		for member := range slices.Chunk(source.Content, 2) {
			if yamlvalue.Find(plain, member[0].Value) == nil {
				plain.Content = append(plain.Content, member...)
			}
		}
	}
	return plain
}

// reach has the keys that a patch names, at each depth. The items of a list count as one.
type reach map[string]reach

func (r reach) add(node *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			r.add(item)
		}
		return
	}
	for member := range slices.Chunk(node.Content, 2) {
		key := member[0].Value
		if r[key] == nil {
			r[key] = reach{}
		}
		r[key].add(member[1])
	}
}

// setAside holds the parts of an object that are out of a patch's reach. Kustomize's merge rebuilds each list that
// it passes, and would lose an env name that stands twice, or a port that is there for both TCP and UDP.
type setAside []any

// node converts a value for kustomize, with a scalar in place of each mapping and list that it sets aside.
func (s *setAside) node(value any, reached reach, declared schema) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		if reached == nil {
			break
		}
		node := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, scalar(stringTag, key), s.node(value[key], reached[key], declared.member(key)))
		}
		return node
	case []any:
		if reached == nil {
			break
		}
		node := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
		for _, item := range value {
			node.Content = append(node.Content, s.node(item, reached, declared.item()))
		}
		return node
	case string:
		node := scalar(stringTag, value)
		// What replaces a quoted value is a string too, in kustomize. So 8080 may take the place of "80".
		// The chart's own quotes are gone by now, so a field that takes only strings counts as quoted.
		if reached != nil && (kyaml.IsValueNonString(value) || declared.takesOnlyStrings()) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	case nil:
		return scalar(nullTag, "null")
	case bool:
		return scalar("!!bool", jsonvalue.Text(value))
	case int64:
		return scalar("!!int", jsonvalue.Text(value))
	default:
		return scalar("!!float", jsonvalue.Text(value))
	}
	*s = append(*s, value)
	return scalar(asideTag, strconv.Itoa(len(*s)-1))
}

func scalar(tag, text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

// value undoes node. It goes by the tags, since a text in between could alter a value.
func (s *setAside) value(node *yaml.Node) (_ any, err error) {
	switch {
	case node.Kind == yaml.MappingNode:
		members := make(map[string]any, len(node.Content)/2)
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			members[node.Content[i].Value], err = s.value(node.Content[i+1])
		}
		return members, err
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = s.value(node.Content[i])
		}
		return items, err
	case node.Tag == asideTag:
		index, err := strconv.Atoi(node.Value)
		return (*s)[index], err
	case node.Tag == stringTag, node.Tag == "", node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return node.Value, nil
	}
	return yamlvalue.Value(node, yamlvalue.UniqueKeys)
}
