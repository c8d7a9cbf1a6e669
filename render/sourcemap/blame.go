package sourcemap

import (
	"errors"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// The limits on the search for a repair, which parses a document again and again.
const (
	maxRepairedBytes = 64 << 10
	maxSuspects      = 8
)

// Blame sets Fault, and gives that line the origin that its author must mend.
//
// A parser stops where the text can no longer be YAML, which may be after the mistake. Here it stops at "labels":
//
//	metadata:
//	  name: web
//	namespace: shop
//	  labels:
//	    app: web
//
// So each suspect line of the template is repaired in turn, and the one to blame is that whose repair gives the most regular YAML.
func (l *Listing) Blame(fault *yamlvalue.Error) {
	at := min(fault.Line, len(l.Lines)) - 1
	for at > 0 && fault.Syntax && !l.Lines[at].isContent() {
		at--
	}
	if at < 0 {
		return
	}
	if fault.Syntax {
		start, end := l.documentAround(at)
		at = start + document(l.Lines[start:end]).culprit(at-start, fault.Message)
		line := &l.Lines[at]
		blamed := line.responsible()
		if line.Origin = blamed.own.line; blamed.glued || blamed.joined != 0 && !blamed.standsAlone() {
			line.Origin = blamed.joined
		}
		if blamed == line {
			line.IncludedAt = 0
		}
	}
	l.Fault = at + 1
}

func (l *Listing) documentAround(at int) (start, end int) {
	start, end = at, at+1
	for start > 0 && !l.Lines[start].StartsDocument() {
		start--
	}
	for end < len(l.Lines) && !l.Lines[end].StartsDocument() {
		end++
	}
	return start, end
}

// StartsDocument reports whether the line is a separator.
func (l Line) StartsDocument() bool {
	rest, found := strings.CutPrefix(l.String(), "---")
	return found && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

// responsible looks into an include only if its result is broken by itself. Otherwise it was printed at the wrong place.
func (l *Line) responsible() *Line {
	for l.inner != nil && !l.isSound {
		l = l.inner
	}
	return l
}

func (l Line) isContent() bool {
	text := strings.TrimSpace(l.raw)
	return text != "" && text[0] != '#'
}

func (l Line) indent() int { return indentOf(l.raw) }

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }

// column is where the line's key would stand, behind the dashes of a list.
func (l Line) column() int { return len(l.raw) - len(strings.TrimLeft(l.raw, " -")) }

func (l Line) standsAlone() bool {
	_, ok := parse(l.raw)
	return ok
}

func parse(text string) (roots []*yaml.Node, ok bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		root := &yaml.Node{}
		if err := decoder.Decode(root); err != nil {
			return roots, errors.Is(err, io.EOF)
		}
		roots = append(roots, root)
	}
}

// document is the lines of one.
type document []Line

var (
	openQuote   = regexp.MustCompile(`(?:: +|- +)(?:(")(?:[^"\\]|\\.)*|(')[^']*)$`)
	hasKey      = regexp.MustCompile(`:(\s|$)`)
	ofStructure = regexp.MustCompile(`^(did not find expected (key|'-'|<document)|could not find expected ':'|.* are not allowed in this context)`)
)

// culprit returns the line to mend, given the one at which the parser has stopped.
func (d document) culprit(at int, message string) int {
	size := 0
	for _, line := range d {
		size += len(line.raw)
	}
	if size > maxRepairedBytes {
		return at
	}
	if unclosed, found := d.unclosedQuote(at); found {
		return unclosed
	}
	if !ofStructure.MatchString(message) || !d[at].standsAlone() {
		return at
	}
	// A key without its colon is read as text, which takes in the next key. So does the value of a key that is glued to its parent.
	if before := d.previous(at); before >= 0 && strings.HasPrefix(message, "mapping values") {
		if d[before].glued || !hasKey.MatchString(d[before].raw) && d[before].column() == d[at].indent() {
			return before
		}
	}
	return d.misindented(at)
}

func (d document) previous(at int) int {
	for at--; at >= 0 && !d[at].isContent(); {
		at--
	}
	return at
}

func (d document) unclosedQuote(at int) (line int, found bool) {
	for i, tries := at, 0; i >= 0 && tries < maxSuspects; i-- {
		text := yamlvalue.TrimBreak(d[i].raw)
		match := openQuote.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		tries++
		if _, ok := d.with(d[i].responsible().own, func(raw string) string { return yamlvalue.TrimBreak(raw) + match[1] + match[2] + "\n" }); ok {
			return i, true
		}
	}
	return 0, false
}

// with parses the document with a change to each line of one writer, as an edit of the template would make it.
func (d document) with(edited writer, change func(raw string) string) ([]*yaml.Node, bool) {
	var text strings.Builder
	for i, line := range d {
		if line.isContent() && d[i].responsible().own == edited {
			line.raw = change(line.raw)
		}
		text.WriteString(line.raw)
	}
	return parse(text.String())
}

// misindented prefers the parser's line among equals.
func (d document) misindented(at int) int {
	suspects := d.suspects(at)
	columns := map[int]bool{}
	for _, i := range suspects {
		for _, column := range []int{d[i].indent() - 2, d[i].indent(), d[i].indent() + 2, d[i].column()} {
			columns[max(column, 0)] = true
		}
	}
	culprit, fewest := at, math.MaxInt
	for _, i := range suspects {
		for _, column := range slices.Sorted(maps.Keys(columns)) {
			roots, ok := d.with(d[i].responsible().own, func(raw string) string { return shifted(raw, column-d[i].indent()) })
			if count := irregularity(roots); ok && count < fewest {
				culprit, fewest = i, count
			}
		}
	}
	return culprit
}

// suspects are the line itself, the one before, and the first and the last line of each block that is open there.
func (d document) suspects(at int) []int {
	suspects, least := []int{at}, math.MaxInt
	for i := d.previous(at); i >= 0 && len(suspects) < maxSuspects; i = d.previous(i) {
		before, indent := d.previous(i), d[i].indent()
		if startsBlock := before < 0 || d[before].indent() < indent; indent < least || indent == least && startsBlock {
			suspects, least = append(suspects, i), indent
		}
		if least < d[at].indent() && len(suspects) > 2 {
			break
		}
	}
	return suspects
}

func shifted(raw string, by int) string {
	indent := indentOf(raw)
	return strings.Repeat(" ", max(indent+by, 0)) + raw[indent:]
}

// irregularity counts the different steps by which blocks are indented, an odd one twice, and the keys that are left without a value or repeated.
func irregularity(roots []*yaml.Node) (count int) {
	type step struct {
		kind   yaml.Kind
		spaces int
	}
	steps := map[step]bool{}
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		keys := map[string]bool{}
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			if len(value.Content) > 0 && value.Line > key.Line {
				steps[step{kind: value.Kind, spaces: value.Column - key.Column}] = true
			}
			if keys[key.Value] || value.Tag == "!!null" {
				count++
			}
			keys[key.Value] = true
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	for step := range steps {
		count += 1 + step.spaces&1
	}
	return count
}
