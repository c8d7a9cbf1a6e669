// Package sourcemap leads from the lines that a template has rendered back to its own.
package sourcemap

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// Text is what a template has rendered, or one that it includes.
type Text struct {
	Content string
	// Spans are in order, and each ends where the next starts.
	Spans []Span
}

// Span is what one node of a template has added to a Text.
type Span struct {
	// Start is an offset in the text, and Source the node's offset in the template.
	Start, Source int
	// Printed is set for an action's result. Anything else is the template's own text.
	Printed bool
	// Included has the results of the action's calls of include.
	Included []Text
}

// Line is one rendered line.
type Line struct {
	// Origin is the template's line that wrote it.
	Origin int
	// IncludedAt is the line that printed it, if Origin is in a template that was included there.
	IncludedAt int
	Pieces     []Piece

	// raw is what the YAML parser has read.
	raw     string
	hasText bool
	// own is where the line starts, without a look into any include.
	own writer
	// joined is the template's line that has put more text behind that of another.
	joined int
	// glued is set if that text touches the colon of a key, as in "data:a: b".
	glued bool
	// inner is the same line in the result of an include, which isSound if it is YAML by itself.
	inner   *Line
	isSound bool
}

// writer is a line of the template: its own text, or what its actions print.
type writer struct {
	line    int
	printed bool
}

// Piece is what one node has added to a line.
type Piece struct {
	Text    string
	Printed bool
	// Source and Turn tell the node, and how often it has written before.
	Source, Turn int
}

func (l Line) String() string {
	var text strings.Builder
	for _, piece := range l.Pieces {
		text.WriteString(piece.Text)
	}
	return text.String()
}

// OwnStart returns the line up to the first text that an action has printed.
func (l Line) OwnStart() (text string) {
	for _, piece := range l.Pieces {
		if piece.Printed && strings.TrimSpace(piece.Text) != "" {
			break
		}
		text += piece.Text
	}
	return text
}

// IsBlank reports whether the line has only white space.
func (l Line) IsBlank() bool { return strings.TrimSpace(l.String()) == "" }

// mapper holds what is the same for a text and those that it includes.
type mapper struct {
	source   string
	lineEnds []int
	reveal   func(string) string
}

// List maps a text that source has rendered. Reveal gives a part of it as a person should read it.
func List(source string, text Text, reveal func(string) string) *Listing {
	m := &mapper{source: source, reveal: reveal}
	for offset, c := range []byte(source) {
		if c == '\n' {
			m.lineEnds = append(m.lineEnds, offset)
		}
	}
	return &Listing{Lines: m.lines(text)}
}

func (m *mapper) lineAt(offset int) int {
	before, _ := slices.BinarySearch(m.lineEnds, offset)
	return before + 1
}

func (m *mapper) lines(text Text) []Line {
	raws := yamlvalue.Lines(text.Content)
	lines := make([]Line, len(raws))
	turns := map[int]int{}
	at, lineStart := 0, 0
	for i, span := range text.Spans {
		end := len(text.Content)
		if i+1 < len(text.Spans) {
			end = min(end, text.Spans[i+1].Start)
		}
		included := m.includedBy(span)
		for from := span.Start; from < end; {
			lineEnd := lineStart + len(raws[at])
			to := min(end, lineEnd)
			piece := Piece{Text: m.reveal(yamlvalue.TrimBreak(text.Content[from:to])), Printed: span.Printed, Source: span.Source, Turn: turns[span.Source]}
			offset := span.Source
			if !span.Printed {
				offset += from - span.Start
			}
			lines[at].raw = raws[at]
			m.add(&lines[at], piece, offset, included)
			if from = to; to == lineEnd {
				at, lineStart = at+1, lineEnd
			}
		}
		turns[span.Source]++
	}
	return lines
}

// includedLines are by their text without its indentation, which is all that nindent leaves of them.
type includedLines map[string][]Line

func (m *mapper) includedBy(span Span) includedLines {
	if !span.Printed || len(span.Included) == 0 {
		return nil
	}
	byText := includedLines{}
	for _, text := range span.Included {
		_, isSound := parse(text.Content)
		for _, line := range m.lines(text) {
			key := strings.TrimSpace(line.String())
			byText[key] = append(byText[key], Line{inner: &line, isSound: isSound})
		}
	}
	return byText
}

// add takes the offset in the template at which the piece starts. The first piece that is not blank says where the line is from.
func (m *mapper) add(line *Line, piece Piece, offset int, included includedLines) {
	key, number := strings.TrimSpace(piece.Text), m.lineAt(offset)
	switch {
	case len(line.Pieces) == 0, key != "" && !line.hasText:
		line.Origin, line.own = number, writer{line: number, printed: piece.Printed}
		if same := included[key]; key != "" && len(same) > 0 {
			line.inner, line.isSound, included[key] = same[0].inner, same[0].isSound, same[1:]
			line.Origin, line.IncludedAt = line.inner.Origin, number
		}
	case key != "" && number != line.own.line && line.joined == 0:
		start := line.String()
		line.joined, line.glued = number, strings.HasSuffix(start, ":") && !strings.Contains(start, ": ") && strings.HasPrefix(piece.Text, key)
		if before := strings.TrimRight(m.source[:offset], " \t\r\n"); !piece.Printed && strings.HasSuffix(before, "-}}") {
			line.joined = m.lineAt(len(before) - 1)
		}
	}
	line.Pieces, line.hasText = append(line.Pieces, piece), line.hasText || key != ""
}
