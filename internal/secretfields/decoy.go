package secretfields

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Variant picks one of the two decoys of a value. They differ from it, and from each other, in every letter and digit outside a key.
type Variant int

// The variants are how far each letter and digit moves. Both turn hexadecimal letters into others, so no decoy passes for a hash.
const (
	First  Variant = 7
	Second Variant = 13
)

var (
	// label matches a key of YAML, a key before "=" and a URL's scheme. Its groups are the word, and one of two separators.
	label  = regexp.MustCompile(`([\w-]+)(?:(://|:\s)|(=)[^=\s])`)
	escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// Of returns a decoy with the form of a value, so that a template can split, parse or decode it as it does the value.
func (v Variant) Of(value any, source Source) any {
	return jsonvalue.Map(value, func(scalar any) any { return v.scalar(scalar, source) })
}

func (v Variant) scalar(scalar any, source Source) any {
	switch scalar := scalar.(type) {
	case nil:
		return nil
	case bool:
		return !scalar
	case string:
		return v.text(scalar, source)
	}
	return jsonvalue.Number(v.Shift(jsonvalue.Text(scalar)))
}

func (v Variant) text(text string, source Source) string {
	switch parsed, _ := jsonvalue.Decode([]byte(text)); parsed.(type) {
	case map[string]any, []any, bool:
		return jsonvalue.Text(v.Of(parsed, source))
	}
	if plain, isEncoded := decoded(text); isEncoded {
		return base64.StdEncoding.EncodeToString([]byte(v.text(plain, source)))
	}
	if decoy := v.aroundLabels(text, source); decoy != text {
		return decoy
	}
	return v.Shift(text)
}

// aroundLabels keeps the labels by which a template finds its way. One that it does not mention may be a part of a password.
func (v Variant) aroundLabels(text string, source Source) string {
	var decoy strings.Builder
	done := 0
	for from := 0; ; {
		at := label.FindStringSubmatchIndex(text[from:])
		if at == nil {
			return decoy.String() + v.withEscapes(text[done:])
		}
		start, word := from+at[0], text[from+at[2]:from+at[3]]
		if from += max(at[5], at[7]); source.mentions(word) {
			decoy.WriteString(v.withEscapes(text[done:start]) + text[start:from])
			done = from
		}
	}
}

// withEscapes shifts a text, and turns each escape of a URL into another that is valid and printable.
func (v Variant) withEscapes(text string) string {
	if !escape.MatchString(text) {
		return v.Shift(text)
	}
	// Shift keeps each character in its place.
	decoy := []rune(v.Shift(text))
	for _, at := range escape.FindAllStringIndex(text, -1) {
		code, _ := strconv.ParseUint(text[at[0]+1:at[1]], 16, 8)
		high, low := 2+(code>>4+3+uint64(v))%5, (code+uint64(v))%16
		copy(decoy[utf8.RuneCountInString(text[:at[0]]):], []rune(fmt.Sprintf("%%%X%X", high, low)))
	}
	return string(decoy)
}

// Shift moves each letter and digit, and keeps the punctuation unless there is nothing else.
func (v Variant) Shift(text string) string {
	by, onlyPunctuation := rune(v), !strings.ContainsFunc(text, isAlphanumeric)
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return 'a' + (r-'a'+by)%26
		case 'A' <= r && r <= 'Z':
			return 'A' + (r-'A'+by)%26
		case '0' <= r && r <= '9':
			// A number must not gain a leading zero.
			return '1' + (r-'0'+by-1)%9
		case r >= utf8.RuneSelf, onlyPunctuation && !unicode.IsSpace(r):
			return 'a' + (r+by)%26
		}
		return r
	}, text)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// decoded returns the text that base64 holds, as a Secret's data does when objectFieldRef reads it.
func decoded(text string) (plain string, isEncoded bool) {
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	isBinary := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return string(data), err == nil && len(data) > 0 && !strings.ContainsFunc(string(data), isBinary)
}
