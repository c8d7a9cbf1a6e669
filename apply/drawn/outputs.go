package drawn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	anyText = `.*?`
	// maxRepeat is the largest count that a regular expression takes.
	maxRepeat = 1000
)

var wordOrSign = regexp.MustCompile(`(?s)[[:alnum:]]+|.`)

// piece is a stretch of a text, as the two renders have it. It is drawn if they differ.
type piece struct {
	first, second string
	// isWord is set when a drawn piece has only letters and digits.
	isWord bool
}

// renewOutputs brings the outputs up to date that share a text with a drawn value, as an address does in a URL
// with a password. The old outputs are not known, so the drawn pieces are found by what surrounds them.
func (v *value) renewOutputs(outputs []string) {
	first, second := wordOrSign.FindAllString(v.firstText(), -1), wordOrSign.FindAllString(v.text(v.second), -1)
	// An empty output shows nowhere in the new text, so the old one may be between any two words.
	gaps := []string{""}
	if slices.Contains(outputs, "") {
		gaps = append(gaps, anyText)
	}
	for _, gap := range gaps {
		for _, pieces := range [][]piece{wordByWord(first, second), betweenCommonEnds(first, second)} {
			if text, found := withAppliedDraw(pieces, v.text(v.live), outputs, gap); found {
				v.live = v.fromText(text)
				return
			}
		}
	}
}

// wordByWord gives nil unless the two texts have the same shape.
func wordByWord(first, second []string) (pieces []piece) {
	if len(first) != len(second) {
		return nil
	}
	for i := range first {
		if last := len(pieces) - 1; first[i] == second[i] && last >= 0 && !pieces[last].isWord {
			pieces[last].first += first[i]
			pieces[last].second += first[i]
		} else {
			pieces = append(pieces, piece{first: first[i], second: second[i], isWord: first[i] != second[i]})
		}
	}
	return pieces
}

// betweenCommonEnds takes all that lies between the first difference and the last for one drawn piece.
func betweenCommonEnds(first, second []string) []piece {
	start, end, shorter := 0, 0, min(len(first), len(second))
	for start < shorter && first[start] == second[start] {
		start++
	}
	for start+end < shorter && first[len(first)-1-end] == second[len(second)-1-end] {
		end++
	}
	before, after := strings.Join(first[:start], ""), strings.Join(first[len(first)-end:], "")
	middle := piece{first: strings.Join(first[start:len(first)-end], ""), second: strings.Join(second[start:len(second)-end], "")}
	return []piece{{first: before, second: before}, middle, {first: after, second: after}}
}

// withAppliedDraw joins the pieces, and takes the drawn ones from the applied text.
func withAppliedDraw(pieces []piece, applied string, outputs []string, gap string) (_ string, found bool) {
	var pattern, text strings.Builder
	for _, p := range pieces {
		pattern.WriteString(p.pattern(outputs, gap))
	}
	shape, err := regexp.Compile(`(?s)^` + gap + pattern.String() + `$`)
	if err != nil || len(pieces) == 0 {
		return "", false
	}
	matches := shape.FindStringSubmatch(applied)
	if matches == nil {
		return "", false
	}
	for _, p := range pieces {
		if p.first == p.second {
			text.WriteString(p.first)
		} else {
			matches = matches[1:]
			text.WriteString(matches[0])
		}
	}
	return text.String(), true
}

func (p piece) pattern(outputs []string, gap string) string {
	if p.first == p.second {
		return fixedPattern(p.first, outputs, gap)
	}
	class, count := `.`, `+`
	if p.isWord {
		class = `[[:alnum:]]`
	}
	if length := utf8.RuneCountInString(p.first); length == utf8.RuneCountInString(p.second) && length <= maxRepeat {
		count = fmt.Sprintf(`{%d}`, length)
	}
	return `(` + class + count + `)` + gap
}

// fixedPattern matches a text with anything in the place of each output.
func fixedPattern(text string, outputs []string, gap string) string {
	const placeholder = "\x00"
	for _, output := range slices.SortedFunc(slices.Values(outputs), func(a, b string) int { return len(b) - len(a) }) {
		if output != "" {
			text = strings.ReplaceAll(text, output, placeholder)
		}
	}
	return wordOrSign.ReplaceAllStringFunc(text, func(part string) string {
		if part == placeholder {
			return anyText
		}
		return regexp.QuoteMeta(part) + gap
	})
}
