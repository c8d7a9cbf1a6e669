// Package redacttext takes Secret values out of text that others wrote, such as a
// template's error or the API server's refusal.
package redacttext

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/templet-io/templet/internal/jsonvalue"
)

const (
	// window is the shortest piece of a longer value that counts as a leak.
	// Matching pieces catches a value that was cut, split or wrapped.
	window = 8
	// maxText is well beyond what any message keeps.
	maxText = 64 << 10
)

// Redactor knows some secret values. The zero value knows none.
type Redactor struct {
	secrets []secret
}

type secret struct {
	text, replacement string
}

// Add registers every scalar of value. Replacement is shown in its place.
func (r *Redactor) Add(value any, replacement string) {
	jsonvalue.Walk(value, func(scalar any, isKey bool) {
		if text := jsonvalue.Text(scalar); !isKey && scalar != nil && strings.TrimSpace(text) != "" {
			r.secrets = append(r.secrets, secret{text: text, replacement: replacement})
		}
	})
}

// Text returns text without any known value, whole or in part, in any letter
// case, plain, escaped or encoded.
func (r *Redactor) Text(text string) string {
	if r == nil || len(r.secrets) == 0 {
		return text
	}
	text = text[:min(len(text), maxText)]
	scan := newScan(text)
	for i := range r.secrets {
		for _, form := range forms(r.secrets[i].text) {
			scan.cover(fold(form), &r.secrets[i])
		}
		scan.coverShifted(&r.secrets[i])
	}
	var out strings.Builder
	for i, cover := range scan.covers {
		if cover == nil {
			out.WriteByte(text[i])
		} else if i == 0 || scan.covers[i-1] == nil {
			out.WriteString(cover.replacement)
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

func forms(text string) []string {
	plain := []string{text}
	// A Secret read as a whole object holds base64, which templates decode.
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && utf8.Valid(decoded) {
		plain = append(plain, string(decoded))
	}
	var all []string
	for _, text := range plain {
		quoted := strconv.Quote(text)
		ascii := strconv.QuoteToASCII(text)
		inJSON, _ := json.Marshal(text)
		all = append(all, string(inJSON[1:len(inJSON)-1]), text, strings.TrimSpace(text), strings.ToUpper(text), strings.ToLower(text),
			quoted[1:len(quoted)-1], ascii[1:len(ascii)-1], url.QueryEscape(text), hex.EncodeToString([]byte(text)),
			base64.StdEncoding.EncodeToString([]byte(text)))
		// Inside a longer string, base64 can start at three offsets.
		for offset := range min(3, len(text)) {
			if encoded := base64.RawStdEncoding.EncodeToString([]byte(text[offset:])); offset == 0 || len(encoded) >= window {
				all = append(all, encoded)
			}
		}
	}
	return all
}

// fold lowers ASCII letters only, so that offsets stay the same.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// scan marks which bytes of a text belong to which secret.
type scan struct {
	folded  string
	windows map[string][]int
	covers  []*secret
}

func newScan(text string) *scan {
	s := &scan{folded: fold(text), windows: map[string][]int{}, covers: make([]*secret, len(text))}
	for i := 0; i+window <= len(text); i++ {
		piece := s.folded[i : i+window]
		s.windows[piece] = append(s.windows[piece], i)
	}
	return s
}

func (s *scan) cover(form string, owner *secret) {
	if len(form) < window {
		s.coverShort(form, owner)
		return
	}
	for i := 0; i+window <= len(form); i++ {
		piece := form[i : i+window]
		for _, at := range s.windows[piece] {
			s.mark(at, window, owner)
		}
		delete(s.windows, piece)
	}
}

// shiftedForms are a value's folded base64 where it does not start on a boundary of three bytes.
func shiftedForms(text string) (all []string) {
	for offset := 1; offset < min(3, len(text)); offset++ {
		inner := text[offset:]
		if encoded := base64.RawStdEncoding.EncodeToString([]byte(inner[:len(inner)/3*3])); len(encoded) >= window {
			all = append(all, fold(encoded))
		}
	}
	return all
}

// coverShifted also covers the ends of a value inside longer base64, which share their characters with its neighbours.
func (s *scan) coverShifted(owner *secret) {
	const shared = 3
	for _, encoded := range shiftedForms(owner.text) {
		for from := 0; strings.Contains(s.folded[from:], encoded); {
			at := from + strings.Index(s.folded[from:], encoded)
			from = min(at+len(encoded)+shared, len(s.folded))
			s.mark(max(at-shared, 0), from-max(at-shared, 0), owner)
		}
	}
}

// coverShort leaves a value of up to three bytes alone inside longer words:
// blanking every "e" would destroy the message and spell out the value.
func (s *scan) coverShort(form string, owner *secret) {
	for from := 0; form != ""; {
		found := strings.Index(s.folded[from:], form)
		if found < 0 {
			return
		}
		at := from + found
		if len(form) > 3 || !s.inWord(at-1) && !s.inWord(at+len(form)) {
			s.mark(at, len(form), owner)
		}
		from = at + 1
	}
}

func (s *scan) inWord(at int) bool {
	if at < 0 || at >= len(s.folded) {
		return false
	}
	c := s.folded[at]
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
}

func (s *scan) mark(at, length int, owner *secret) {
	for i := at; i < at+length; i++ {
		s.covers[i] = owner
	}
}
