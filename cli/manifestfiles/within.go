package manifestfiles

import (
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// KeepsLines reports whether each line of a field's text is a line of the file, as in a literal block.
func (d *Document) KeepsLines(path string) bool {
	node, _ := yamlvalue.Descend(d.root, path)
	return node.Style&yaml.LiteralStyle != 0
}

// Within returns the position at which one line of a field's text starts, however the text is written.
func (d *Document) Within(path string, line int) Position {
	node, _ := yamlvalue.Descend(d.root, path)
	lines := strings.Split(strings.TrimRight(node.Value, "\n"), "\n")
	line = min(max(line, 1), len(lines))
	switch visible := countVisible(node.Value); {
	case node.Kind != yaml.ScalarNode || visible == 0:
		return d.At(path)
	case node.Style&yaml.LiteralStyle != 0:
		return Position{File: d.file, Line: node.Line + line}
	case node.Column == 0:
		// It is JSON, where a string has one line.
		return Position{File: d.file, Line: node.Line}
	default:
		before := min(countVisible(strings.Join(lines[:line-1], "")), visible-1)
		return Position{File: d.file, Line: node.Line + d.linesBefore(node, before)}
	}
}

// linesBefore counts the lines of the file that a scalar needs for no more than so many visible characters.
// Folding and escapes are left to the parser, which reads ever more of those lines.
func (d *Document) linesBefore(node *yaml.Node, visible int) int {
	lines := yamlvalue.Lines(d.text)
	lines = lines[min(node.Line, len(lines))-1:]
	first := []rune(lines[0])
	lines[0] = string(first[min(node.Column-1, len(first)):])
	quote := map[yaml.Style]string{yaml.DoubleQuotedStyle: `"`, yaml.SingleQuotedStyle: "'"}[node.Style&^yaml.TaggedStyle]
	return sort.Search(len(lines)-1, func(last int) bool {
		var read string
		// What does not parse has gone past the scalar's end.
		return yaml.Unmarshal([]byte(strings.Join(lines[:last+1], "")+quote), &read) != nil || countVisible(read) > visible
	})
}

func countVisible(text string) int { return len(strings.Join(strings.Fields(text), "")) }
