package secretfields

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Variant picks one of the two decoys of a value. They differ from it, and from each other, in every letter and digit.
type Variant int

// The variants are how far each letter and digit moves. Both turn hexadecimal letters into others, so no decoy passes for a hash.
const (
	First  Variant = 7
	Second Variant = 13
)

// Of returns a decoy with the form of a value, so that a template can split, parse or decode it as it does the value.
func (v Variant) Of(value any) any { return jsonvalue.Map(value, v.scalar) }

func (v Variant) scalar(scalar any) any {
	switch scalar := scalar.(type) {
	case nil:
		return nil
	case bool:
		return !scalar
	case string:
		return v.text(scalar)
	}
	return jsonvalue.Number(v.Shift(jsonvalue.Text(scalar)))
}

func (v Variant) text(text string) string {
	switch parsed, _ := jsonvalue.Decode([]byte(text)); parsed.(type) {
	case map[string]any, []any, bool:
		return jsonvalue.Text(v.Of(parsed))
	}
	if plain, isEncoded := decoded(text); isEncoded {
		return base64.StdEncoding.EncodeToString([]byte(v.text(plain)))
	}
	return v.Shift(text)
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
