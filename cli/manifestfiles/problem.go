package manifestfiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a line of a file. Line is 0 for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error at the position.
func (p Position) Errorf(format string, args ...any) Problem {
	return Problem{Position: p, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at the position.
func (p Position) Warnf(format string, args ...any) Problem {
	return Problem{Position: p, Message: fmt.Sprintf(format, args...), Warning: true}
}

// Problem is an error or a warning about the input.
type Problem struct {
	Position Position
	Message  string
	Warning  bool
	// Excerpt has the rendered lines around the problem, if it is in a render.
	Excerpt string
}

// String gives the form that editors and CI systems link to. Further lines are indented.
func (p Problem) String() string {
	message := strings.ReplaceAll(strings.TrimSpace(strings.TrimSpace(p.Message)+"\n"+p.Excerpt), "\n", "\n  ")
	if p.Warning {
		message = "warning: " + message
	}
	return p.Position.String() + ": " + message
}

// Problems is everything that is wrong with an input.
type Problems []Problem

// Errors counts the problems that are not warnings.
func (p Problems) Errors() (count int) {
	for _, problem := range p {
		if !problem.Warning {
			count++
		}
	}
	return count
}

// Sorted orders the problems by file and line, and drops repeats.
func (p Problems) Sorted() Problems {
	return slices.Compact(slices.SortedFunc(slices.Values(p), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line), cmp.Compare(a.Message, b.Message))
	}))
}
