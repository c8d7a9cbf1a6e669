// Package verbatim keeps YAML from altering the values that a template prints.
//
// A value is printed as a placeholder, and takes the placeholder's place only once the
// text has been parsed. So no slot needs escapes of its own. A string that holds values,
// such as the result of printf or include, has a model: the same text with placeholders.
package verbatim

import (
	"math/rand/v2"
	"strings"
	"unicode/utf8"

	"github.com/templet-io/templet/render/guard"
)

// Kind says what YAML may make of a value.
type Kind int

const (
	// Untyped text is read as YAML, except between double quotes, where it may hold a backslash.
	Untyped Kind = iota
	// String stays as it is in every slot.
	String
	// Bool is a boolean where it fills an unquoted slot, however it is spelled.
	Bool
)

// Empty is an empty String. It needs a type, since it has no address to be known by.
type Empty string

// value is what a placeholder stands for.
type value struct {
	kind Kind
	// The shadow is the guard's. It is the text itself where that is trusted.
	text, shadow string
	// indent is how many spaces the template has put after each line break.
	indent int
}

func (v value) indented(text string) string {
	if v.indent <= 0 {
		return text
	}
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", v.indent))
}

func (v value) written() string { return v.indented(v.text) }

func (v value) writtenShadow() string { return v.indented(v.shadow) }

// Tracker serves one run of a template.
type Tracker struct {
	guard *guard.Guard
	// marker starts each placeholder. It is random, so that no value can pose as another's placeholder.
	marker  string
	values  []value
	numbers map[value]int
	models  modelTable
	// sawBackslash spares most renders the search for one at each call.
	sawBackslash bool
}

// A placeholder is written in Yi syllables. They mean nothing to YAML, and string functions
// treat them all alike, so a render does not depend on which marker it has drawn.
const (
	firstDigit   = '\uA000'
	base         = 1024
	digitBytes   = 3
	markerDigits = 6
	numberDigits = 3
)

// New returns a tracker for the strings that g guards.
func New(g *guard.Guard) *Tracker {
	return &Tracker{guard: g, marker: spell(rand.Uint64(), markerDigits), numbers: map[value]int{}, models: newModelTable()}
}

func spell(number uint64, digits int) string {
	spelled := make([]byte, 0, markerDigits*digitBytes)
	for range digits {
		spelled, number = utf8.AppendRune(spelled, firstDigit+rune(number%base)), number/base
	}
	return string(spelled)
}

func (t *Tracker) placeholder(v value) string {
	number, known := t.numbers[v]
	if !known {
		number = len(t.values)
		t.values, t.numbers[v] = append(t.values, v), number
		t.sawBackslash = t.sawBackslash || strings.Contains(v.text, `\`)
	}
	return t.marker + spell(uint64(number), numberDigits)
}

// cutNumber reads the number that follows a marker. It is -1 if a function has damaged it.
func cutNumber(text string) (number int, rest string) {
	rest = text
	for i, weight := 0, 1; i < numberDigits; i, weight = i+1, weight*base {
		digit, _ := utf8.DecodeRuneInString(rest)
		if digit < firstDigit || digit >= firstDigit+base {
			return -1, text
		}
		number, rest = number+int(digit-firstDigit)*weight, rest[digitBytes:]
	}
	return number, rest
}

// slot is where a placeholder stands: after the text that is done, and before the text that is left.
type slot struct{ before, after string }

// replace returns model with each placeholder passed through fill.
func (t *Tracker) replace(model string, fill func(value, slot) string) string {
	if !t.holdsValue(model) {
		return model
	}
	var done strings.Builder
	for {
		literal, v, rest := t.cut(model)
		if done.WriteString(literal); v == nil {
			return done.String()
		}
		done.WriteString(fill(*v, slot{before: done.String(), after: rest}))
		model = rest
	}
}

// cut splits a model at its first whole placeholder. The value is nil if there is none.
func (t *Tracker) cut(model string) (literal string, v *value, rest string) {
	for rest = model; ; {
		_, afterMarker, found := strings.Cut(rest, t.marker)
		if !found {
			return model, nil, ""
		}
		if number, after := cutNumber(afterMarker); number >= 0 && number < len(t.values) {
			return model[:len(model)-len(afterMarker)-len(t.marker)], &t.values[number], after
		}
		rest = afterMarker
	}
}

// standsFor reports whether expand would give text. It builds nothing, since a loop that appends asks at every step.
func (t *Tracker) standsFor(model, text string) bool {
	for {
		literal, v, rest := t.cut(model)
		if v == nil {
			return literal == text
		}
		written := v.written()
		if !strings.HasPrefix(text, literal) || !strings.HasPrefix(text[len(literal):], written) {
			return false
		}
		model, text = rest, text[len(literal)+len(written):]
	}
}

func (t *Tracker) holdsValue(model string) bool { return strings.Contains(model, t.marker) }

// expand returns the text that a model stands for.
func (t *Tracker) expand(model string) string {
	return t.replace(model, func(v value, _ slot) string { return v.written() })
}

// Mark returns text as a value of a kind.
func (t *Tracker) Mark(text string, kind Kind) string {
	// JSON cannot hold what is not UTF-8, so YAML is left to refuse it.
	if text == "" || !utf8.ValidString(text) || kind == Untyped && !strings.Contains(text, `\`) {
		return text
	}
	shadow, _ := t.guard.ShadowOf(text)
	return t.withModel(text, t.placeholder(value{kind: kind, text: text, shadow: shadow}))
}

// MarkString returns text as a String, which is of type string or Empty.
func (t *Tracker) MarkString(text string) any {
	if text == "" {
		return Empty("")
	}
	return t.Mark(text, String)
}

// MarkAll returns a copy of data with each string as a value of a kind.
func (t *Tracker) MarkAll(data any, kind Kind) any {
	return guard.MapStrings(data, func(text string, _ bool) string { return t.Mark(text, kind) })
}

func (t *Tracker) withModel(text, model string) string {
	if text == "" || !t.holdsValue(model) {
		return text
	}
	text = t.guard.Copy(text)
	t.models.remember(text, model)
	return text
}

// Model returns data with each string that holds values replaced by its model. The guard knows the shadows of models.
func (t *Tracker) Model(data any) (model any, holdsValue bool) {
	if _, isEmpty := data.(Empty); isEmpty {
		return t.placeholder(value{kind: String}), true
	}
	if len(t.values) == 0 {
		return data, false
	}
	model = guard.MapStrings(data, func(text string, _ bool) string {
		model, found := t.models.find(text)
		if !found {
			return text
		}
		holdsValue = true
		return model
	})
	return model, holdsValue
}

// Join returns the string that a model and its shadow stand for, such as the result of include.
func (t *Tracker) Join(model, shadow string, origin int) string {
	textShadow := t.replace(shadow, func(v value, _ slot) string { return v.writtenShadow() })
	text := t.guard.Remember(t.expand(model), textShadow, origin)
	if !t.holdsValue(model) {
		return text
	}
	return t.withModel(text, t.guard.Remember(model, shadow, origin))
}
