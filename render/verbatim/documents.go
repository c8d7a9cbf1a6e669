package verbatim

import (
	"errors"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// Documents parses settled text, and puts the values into its scalars.
func (t *Tracker) Documents(settled string) iter.Seq2[*yaml.Node, error] {
	if !t.holdsValue(settled) {
		return yamlvalue.Documents(settled)
	}
	return func(yield func(*yaml.Node, error) bool) {
		for root, err := range yamlvalue.Documents(settled) {
			if err != nil {
				yield(nil, t.explain(err, settled))
				return
			}
			if eachScalar(root, false, t.restore); !yield(root, nil) {
				return
			}
		}
	}
}

// ShadowDocuments is Documents for a settled shadow. Its scalars get the shadows of the values.
func (t *Tracker) ShadowDocuments(settledShadow string) iter.Seq2[*yaml.Node, error] {
	return t.Documents(t.replace(settledShadow, func(v value, _ slot) string {
		v.text = v.shadow
		return t.placeholder(v)
	}))
}

// explain adds the remedy if the text would parse with its values read as YAML.
func (t *Tracker) explain(err error, settled string) error {
	fault, ok := errors.AsType[*yamlvalue.Error](err)
	if !ok {
		return err
	}
	fault.Message = t.expand(fault.Message)
	for _, err := range yamlvalue.Documents(t.expand(settled)) {
		if err != nil {
			return fault
		}
	}
	fault.Message += "; a value of type string stands where YAML takes no string: to give structure, parse it with fromYaml and write it with toYaml"
	return fault
}

func eachScalar(node *yaml.Node, isKey bool, visit func(node *yaml.Node, isKey bool)) {
	if node.Kind == yaml.ScalarNode {
		visit(node, isKey)
	}
	for i, child := range node.Content {
		eachScalar(child, node.Kind == yaml.MappingNode && i%2 == 0, visit)
	}
}

// readAsYAML finds the strings that can fill a field such as enabled or replicas, and that lose nothing by it.
var readAsYAML = regexp.MustCompile(`^(true|false|0|-?[1-9][0-9]*)$`)

func (t *Tracker) restore(node *yaml.Node, isKey bool) {
	if !t.holdsValue(node.Value) {
		return
	}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		node.Value = t.restoreBlock(node.Value)
		return
	}
	unquoted := node.Style == 0 && !isKey
	node.Value = t.replace(node.Value, func(v value, at slot) string {
		if truth, err := strconv.ParseBool(v.text); v.kind == Bool && err == nil && unquoted && at == (slot{}) {
			return strconv.FormatBool(truth)
		}
		return v.text
	})
	if unquoted && readAsYAML.MatchString(node.Value) {
		// A node without a tag resolves one from its value.
		node.Tag = ""
		node.Tag = node.ShortTag()
	} else if node.Style == 0 {
		node.Style = yaml.DoubleQuotedStyle
	}
}

// restoreBlock keeps what the template has indented further than the block.
func (t *Tracker) restoreBlock(block string) string {
	return t.replace(block, func(v value, at slot) string {
		if strings.Contains(v.text, "\n") {
			v.indent += indentationOfLastLine(at.before)
		}
		if at.after == "\n" {
			// The block ends with a line break of its own, which the value need not repeat.
			return strings.TrimSuffix(v.written(), "\n")
		}
		return v.written()
	})
}
