package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// valuesFile is a values.yaml as its author wrote it, with what Helm's reading of it loses.
type valuesFile struct {
	lines []string
	root  *yaml.Node
	// byPath has the comments that name their value, wherever they stand.
	byPath map[string]remark
}

// remark is what a values file says about one value.
type remark struct {
	// documented is from a comment that is marked for the chart's manual, and plain from any other.
	documented, plain string
	// of is the type that the file shows or suggests.
	of jsonType
	// digits is a number as written. Helm rounds a large one.
	digits string
}

// or fills in what a remark lacks from another.
func (r remark) or(other remark) remark {
	return remark{cmp.Or(r.documented, other.documented), cmp.Or(r.plain, other.plain), cmp.Or(r.of, other.of), cmp.Or(r.digits, other.digits)}
}

// lineEnds leaves only "\n" to count, since the parser counts the others as lines too.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// readValuesFile never fails. Helm judges the file, and one that cannot be read here only has no remarks.
func readValuesFile(data []byte) *valuesFile {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	text = lineEnds.Replace(text)
	f := &valuesFile{lines: strings.Split(text, "\n"), root: &yaml.Node{}}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil && len(document.Content) > 0 {
		f.root = document.Content[0]
	}
	f.byPath = remarksByPath(f.lines)
	return f
}

func (f *valuesFile) remarkAt(at path) remark {
	named := f.byPath[strings.Join(at, ".")]
	var key *yaml.Node
	value := f.root
	for i, name := range at {
		parent := key
		if key, value = memberOf(value, name, map[*yaml.Node]bool{}); key == nil && i == len(at)-1 {
			return named.or(f.remarkOnCommentedKey(parent, name))
		} else if key == nil {
			break
		}
	}
	if key == nil {
		return named
	}
	above := readComment(f.commentAbove(key), key.Value)
	beside := readComment(uncommented(cmp.Or(key.LineComment, value.LineComment)), key.Value)
	r := named.or(above).or(beside).or(remark{of: f.typeOfExampleBelow(key)})
	switch value = unaliased(value); value.Tag {
	case "!!int":
		r.digits = value.Value
	case "!!float":
		r.of = typeNumber
	}
	return r
}

// remarkOnCommentedKey reads an optional value that is shown as a comment, one level below its parent. The top level has no parent.
func (f *valuesFile) remarkOnCommentedKey(parent *yaml.Node, name string) remark {
	start, outerIndent := 0, -1
	if parent != nil && !f.startsItsLine(parent) {
		return remark{}
	} else if parent != nil {
		start, outerIndent = parent.Line, parent.Column-1
	}
	const usualIndent = 2
	for i, line := range f.lines[start:] {
		text := strings.Join(uncommented(line), "")
		if uncommented(line) == nil && strings.TrimSpace(line) != "" && indentOf(line) <= outerIndent {
			break
		}
		example, isKey := strings.CutPrefix(strings.TrimSpace(text), name+":")
		indent := indentOf(line) + indentOf(text)
		if !isKey || !isYAML(strings.TrimSpace(text)) || indent <= outerIndent || indent > outerIndent+usualIndent {
			continue
		}
		key := &yaml.Node{Line: start + i + 1, Column: indentOf(line) + 1}
		return readComment(f.commentAbove(key), name).or(remark{of: cmp.Or(typeOfExample(example), f.typeOfExampleBelow(key))})
	}
	return remark{}
}

func typeOfExample(text string) jsonType {
	var value any
	if yaml.Unmarshal([]byte(text), &value) != nil || asJSON(value) == nil {
		return ""
	}
	return typeOf(asJSON(value))
}

func unaliased(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// memberOf follows aliases and merges. The last of two equal keys counts, as in Helm.
func memberOf(mapping *yaml.Node, name string, seen map[*yaml.Node]bool) (key, value *yaml.Node) {
	if mapping = unaliased(mapping); mapping.Kind != yaml.MappingNode || seen[mapping] {
		return nil, nil
	}
	seen[mapping] = true
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch {
		case pair[0].Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case pair[0].Tag == "!!merge":
			merged = append(merged, pair[1])
		case pair[0].Value == name:
			key, value = pair[0], pair[1]
		}
	}
	for i := 0; key == nil && i < len(merged); i++ {
		key, value = memberOf(merged[i], name, seen)
	}
	return key, value
}

var commentLine = regexp.MustCompile(`^([ \t]*)#+ ?(.*?)[ \t]*$`)

// uncommented gives the text of a comment, and nothing for any other line.
func uncommented(line string) []string {
	if match := commentLine.FindStringSubmatch(line); match != nil {
		return match[2:]
	}
	return nil
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// startsItsLine is false for a key in a flow mapping, which the comments around that line are not about.
func (f *valuesFile) startsItsLine(key *yaml.Node) bool {
	return key.Line >= 1 && key.Line <= len(f.lines) && indentOf(f.lines[key.Line-1]) == key.Column-1
}

// commentAbove stops at a deeper line, which belongs to the value before, as its text or its example.
func (f *valuesFile) commentAbove(key *yaml.Node) (comment []string) {
	if !f.startsItsLine(key) {
		return nil
	}
	for _, line := range slices.Backward(f.lines[:key.Line-1]) {
		text := uncommented(line)
		if text == nil || indentOf(line) >= key.Column {
			break
		}
		comment = append(text, comment...)
	}
	return comment
}

// typeOfExampleBelow tells a list or a map by the members that are commented out under its key.
func (f *valuesFile) typeOfExampleBelow(key *yaml.Node) jsonType {
	if !f.startsItsLine(key) || key.Line == len(f.lines) {
		return ""
	}
	line := f.lines[key.Line]
	text := strings.Join(uncommented(line), "")
	isDeeper := indentOf(line)+indentOf(text) >= key.Column
	switch text = strings.TrimSpace(text); {
	case strings.HasPrefix(text, "- ") && (isDeeper || isYAML(text)):
		return typeArray
	case isDeeper && isYAML(text):
		return typeObject
	}
	return ""
}
