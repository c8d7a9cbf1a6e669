package sourcemap

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Redacted stands for what a listing may not show.
const Redacted = "[redacted]"

// Listing is a rendered text, line by line.
type Listing struct {
	Lines []Line
	// Roots has the node of each object up to the first fault, or that of a chart's values. Their lines count in Lines, from 1.
	Roots []*yaml.Node
	// Fault is the line to mend, or 0.
	Fault int
}

// Has reports whether a line of the template has rendered anything.
func (l *Listing) Has(templateLine int) bool {
	return slices.ContainsFunc(l.Lines, func(line Line) bool {
		return (line.Origin == templateLine || line.IncludedAt == templateLine) && !line.IsBlank()
	})
}

// Strays reports whether a line, from 1, is printed beside a key that is left without a value. It was surely meant to go below that key.
func (l *Listing) Strays(number int) bool {
	line := l.Lines[number-1]
	for _, before := range slices.Backward(l.Lines[:number-1]) {
		if key := strings.TrimRight(before.String(), " "); key != "" {
			return strings.TrimSpace(line.OwnStart()) == "" && strings.HasSuffix(key, ":") && indentOf(key) >= indentOf(line.String())
		}
	}
	return false
}

// Conceal hides what actions have printed, unless they print the same in a render with other secret values. That is nil if it has failed.
func (l *Listing) Conceal(other *Listing) {
	unaffected := map[Piece]bool{}
	if other != nil {
		for _, line := range other.Lines {
			for _, piece := range line.Pieces {
				unaffected[piece] = true
			}
		}
	}
	for _, line := range l.Lines {
		for i, piece := range line.Pieces {
			if piece.Printed && !unaffected[piece] {
				line.Pieces[i].Text = Redact(piece.Text)
			}
		}
	}
}

// Redact leaves only the indentation of a text.
func Redact(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return strings.TrimSuffix(text, strings.TrimLeft(text, " \t")) + Redacted
}
