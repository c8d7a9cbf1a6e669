package secretfields

import (
	"slices"
	"strings"
	"unicode"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/redacttext"
)

const (
	// minWord is the shortest part of a value that is searched for.
	minWord = 4
	// pemTail is enough of the end of a key or certificate to tell it from every other.
	pemTail = 32
)

// Values are searched for by their text, where no decoy can tell what has become of them. The zero value has none.
type Values struct {
	redactor redacttext.Redactor
	// index is made for the first search. Most renders need none.
	index *redacttext.Index
	some  bool
	// short are the parts that count only as a whole scalar.
	short []string
}

// Add takes in each scalar of a value, and its parts, since a template may pick one out.
func (v *Values) Add(value any) {
	jsonvalue.Walk(value, func(scalar any, isKey bool) {
		if !isKey && scalar != nil {
			v.addText(jsonvalue.Text(scalar))
		}
	})
}

func (v *Values) addText(text string) {
	v.some, v.index = true, nil
	if plain, isEncoded := decoded(text); isEncoded {
		v.addText(plain)
		if IsPEM(plain) {
			return
		}
	}
	if parsed, _ := jsonvalue.Decode([]byte(text)); isContainer(parsed) {
		v.Add(parsed)
		return
	}
	if IsPEM(text) {
		// They all start alike.
		blocks := strings.Split(text, "-----END ")
		for _, block := range blocks[:len(blocks)-1] {
			v.redactor.Add(block[max(len(block)-pemTail, 0):], mask)
		}
		return
	}
	v.redactor.Add(text, mask)
	for _, part := range parts(text) {
		if len(part) < minWord {
			v.short = append(v.short, part)
		} else if part != text {
			v.redactor.Add(part, mask)
		}
	}
}

// parts returns what stands between the separators of a URL or a configuration file, and the longer words.
func parts(text string) (found []string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("=:;,@&", r) }) {
		if piece = strings.Trim(piece, `"'/`); len(piece) >= minWord || strings.ContainsFunc(piece, isAlphanumeric) {
			found = append(found, piece)
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isAlphanumeric(r) }) {
		if len(word) >= minWord {
			found = append(found, word)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// IsPEM reports whether a text is a key or a certificate.
func IsPEM(text string) bool {
	return strings.HasPrefix(text, "-----BEGIN ") && strings.Contains(text, "-----END ")
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// in reports whether a text holds one of the values, plain or encoded.
func (v *Values) in(text string) bool {
	if !v.some {
		return false
	}
	if v.index == nil {
		v.index = v.redactor.Index()
	}
	if v.index.Text(text) != text || slices.Contains(v.short, text) {
		return true
	}
	plain, isEncoded := decoded(text)
	return isEncoded && v.in(plain)
}

// inLinesBeyond searches the lines that another text lacks.
func (v *Values) inLinesBeyond(text, other string) bool {
	shared := map[string]bool{}
	for line := range strings.SplitSeq(other, "\n") {
		shared[line] = true
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !shared[line] && v.in(line) {
			return true
		}
	}
	return false
}
