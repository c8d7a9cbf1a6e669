package verbatim

import (
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
)

// Settle writes out the values that YAML is meant to read, in a whole text and its shadow. The others keep their placeholders.
func (t *Tracker) Settle(model, shadow string) (settled, settledShadow string) {
	settled = t.settle(model, value.written)
	if shadow == model && !t.holdsUntrustedYAML(model) {
		return settled, settled
	}
	return settled, t.settle(shadow, func(v value) string {
		if guard.IsPlain(v.text) {
			return v.text
		}
		return v.writtenShadow()
	})
}

// holdsUntrustedYAML reports whether settling may write out a value that the guard has to check.
func (t *Tracker) holdsUntrustedYAML(model string) (found bool) {
	t.replace(model, func(v value, _ slot) string {
		found = found || v.kind == Untyped && v.shadow != v.text
		return ""
	})
	return found
}

// treatment is what becomes of a placeholder.
type treatment int

const (
	keep treatment = iota
	writeOut
	keepInDoubleQuotes
	keepInScalar
)

func treatmentOf(v value, at slot) treatment {
	switch {
	case v.kind == Untyped:
		return keepInDoubleQuotes
	case v.text == "" && !at.isWholeNode(), guard.IsPlain(v.text) && endsInName(at.before):
		return writeOut
	case v.shadow == v.text && at.isWholeLine() && linesOfYAML.MatchString(v.text):
		// A Template may keep a part of its own text in a default.
		return keepInScalar
	}
	return keep
}

var linesOfYAML = regexp.MustCompile(`\A\s|(?m)^\s*(#|- |---|[\[{])|:(\s|$)`)

func (t *Tracker) settle(model string, write func(value) string) string {
	return t.replace(model, t.settler(model, write))
}

// settler gives what each placeholder of a model becomes, in their order.
func (t *Tracker) settler(model string, write func(value) string) func(value, slot) string {
	styles, probed := t.probe(model, write), 0
	return func(v value, at slot) string {
		treatment := treatmentOf(v, at)
		if treatment == keep || treatment == writeOut {
			return t.fill(v, at, treatment == keep, write)
		}
		style := styles[probed]
		probed++
		return t.fill(v, at, style&yaml.DoubleQuotedStyle != 0 || treatment == keepInScalar && style != 0, write)
	}
}

func (t *Tracker) fill(v value, at slot, keeps bool, write func(value) string) string {
	if !keeps {
		return write(v)
	}
	if v.indent > 0 {
		// A block scalar takes the same spaces off every line, so from here on they count from the value's own line.
		v.indent -= indentationOfLastLine(at.before)
	} else if strings.Contains(v.text, "\n") {
		v.indent = notIndented
	}
	return t.placeholder(v)
}

// notIndented is further left than any line can be.
const notIndented = -1 << 30

// probe finds the style of the scalar around each placeholder whose treatment depends on that, in their order.
func (t *Tracker) probe(model string, write func(value) string) map[int]yaml.Style {
	// No value has the last number.
	marker, count := t.marker+spell(math.MaxUint64, numberDigits), 0
	text := t.replace(model, func(v value, at slot) string {
		if treatment := treatmentOf(v, at); treatment == keep || treatment == writeOut {
			return t.fill(v, at, treatment == keep, write)
		}
		probe := marker + spell(uint64(count), numberDigits)
		if count++; at.isWholeLine() {
			// Between the lines of a mapping, only a comment may stand.
			return "#" + probe
		}
		return probe
	})
	styles := map[int]yaml.Style{}
	if count == 0 {
		return styles
	}
	for root, err := range yamlvalue.Documents(text) {
		if err != nil {
			break
		}
		eachScalar(root, false, func(node *yaml.Node, _ bool) {
			for _, rest := range strings.Split(node.Value, marker)[1:] {
				number, _ := cutNumber(rest)
				styles[number] = node.Style
			}
		})
	}
	return styles
}

func (s slot) startsLine() bool {
	before := strings.TrimRight(s.before, " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

func (s slot) endsLine() bool {
	after := strings.TrimLeft(s.after, " \t\r")
	return after == "" || after[0] == '\n'
}

func (s slot) isWholeLine() bool { return s.startsLine() && s.endsLine() }

// isWholeNode reports whether nothing but the placeholder stands between two of YAML's indicators.
func (s slot) isWholeNode() bool {
	before, after := strings.TrimRight(s.before, " \t"), strings.TrimLeft(s.after, " \t")
	followsBlank := before != s.before
	opens := s.startsLine() || endsWithAny(before, "[{,") || followsBlank && (endsWithAny(before, ":-?") || endsInName(before))
	closes := s.endsLine() || strings.ContainsAny(after[:1], ",]}:") || after[0] == '#' && after != s.after
	return opens && closes && !s.isWholeLine()
}

// endsInName reports whether text ends in the name of an anchor, an alias or a tag.
func endsInName(text string) bool {
	const longestName = 256
	text = text[max(0, len(text)-longestName):]
	text = strings.TrimRightFunc(text, func(r rune) bool { return guard.IsPlain("a" + string(r)) })
	rest := strings.TrimRight(text, "&*!")
	return rest != text && (rest == "" || endsWithAny(rest, " \t\n[{,"))
}

func endsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[len(text)-1]) >= 0
}

func indentationOfLastLine(text string) int {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return len(line) - len(strings.TrimLeft(line, " "))
}
