// Package redactobjects hides Secret values in rendered objects.
//
// Searching for a value is not enough: it would blank an unrelated "admin", and
// miss a value that a template transformed. So the caller renders a second time
// with decoys, and what differs between the two renders is what gets hidden.
package redactobjects

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render/sourcemap"
)

const (
	marker = sourcemap.Redacted
	// Numeric decoys are valid ports, since that is what most numbers in Secrets are.
	firstNumericDecoy = 48611
	// shortValue is the length up to which a value is too common to look for inside other text.
	shortValue = 3
)

// Secrets holds the secret values of one render. The zero value holds none.
type Secrets struct {
	redactor redacttext.Redactor
	// actual maps each decoy, plain and in base64, to the value that it stands for.
	actual map[string]string
	// hidden maps each text that was masked to what is shown instead.
	hidden map[string]string

	// comparison and inText are made from the above when they are needed, and are nil after a change.
	comparison *comparison
	inText     *strings.Replacer
}

// Decoy registers a scalar as secret, and returns another of the same type to render with.
func (s *Secrets) Decoy(scalar any) any {
	text := jsonvalue.Text(scalar)
	if scalar == nil || strings.TrimSpace(text) == "" {
		return scalar
	}
	if s.actual == nil {
		s.actual, s.hidden = map[string]string{}, map[string]string{}
	}
	decoy := decoyFor(text, len(s.actual))
	decoyText := jsonvalue.Text(decoy)
	s.redactor.Add(scalar, marker)
	s.actual[decoyText], s.actual[encoded(decoyText)] = text, encoded(text)
	s.comparison = nil
	s.hide(text, marker)
	s.hide(encoded(text), marker)
	if _, isString := scalar.(string); isString {
		return decoyText
	}
	return decoy
}

func (s *Secrets) hide(text, shown string) { s.hidden[text], s.inText = shown, nil }

func decoyFor(text string, serial int) any {
	if text == "true" || text == "false" {
		return text == "false"
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		decoy := int64(firstNumericDecoy + serial)
		if float64(decoy) == number {
			decoy++
		}
		return decoy
	}
	return fmt.Sprintf("zq%ddecoy", serial)
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// Empty reports whether no value is registered.
func (s *Secrets) Empty() bool { return len(s.actual) == 0 }

// AddTo makes a redactor hide the values, apart from those that are too short to look for.
func (s *Secrets) AddTo(redactor *redacttext.Redactor) {
	for _, value := range s.actual {
		if len(value) > shortValue {
			redactor.Add(value, marker)
		}
	}
}

// Text masks the values, and each text that Object has masked, in text that has no decoy, such as an output.
func (s *Secrets) Text(text string) string {
	if shown, ok := s.hidden[text]; ok {
		return shown
	}
	if s.inText == nil {
		s.inText = replacer(s.hiddenInText())
	}
	return s.inText.Replace(text)
}

// hiddenInText adds the forms that JSON gives the hidden texts.
func (s *Secrets) hiddenInText() map[string]string {
	pairs := map[string]string{}
	for value, shown := range s.hidden {
		pairs[quoted(value)] = quoted(shown)
		if len(value) > shortValue {
			pairs[value], pairs[strings.Trim(quoted(value), `"`)] = shown, strings.Trim(quoted(shown), `"`)
		}
	}
	return pairs
}

func quoted(text string) string {
	data, _ := jsonvalue.Encode(text)
	return string(data)
}

// replacer prefers the longest match, so that no tail of a value is left.
func replacer(pairs map[string]string) *strings.Replacer {
	var flat []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, old := range slices.SortedFunc(maps.Keys(pairs), longestFirst) {
		flat = append(flat, old, pairs[old])
	}
	return strings.NewReplacer(flat...)
}
