package madeup

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// plainest are the characters that a sample takes from a class, by preference. The first groups suit an object's name.
var plainest = []string{"abcdefghijklmnopqrstuvwx", "1234567890", "ABCDEFGHIJKLMNOPQRSTUVWX", "yzYZ", "-._/"}

// samples returns texts that are likely to match a pattern, and to have at least some length.
func samples(pattern string, length, serial int) (texts []string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if pattern == "" || err != nil {
		return nil
	}
	// A few characters more than the least keep a sample from being empty, or a word that YAML reads as a boolean.
	const branches, comfortable = 3, 2
	for _, extra := range []int{comfortable, 0} {
		for choice := serial; choice < serial+branches; choice++ {
			lacking := max(length-len([]rune(sample(parsed, choice, 0))), 0)
			text := sample(parsed, choice, lacking+extra)
			// A schema's pattern may match a part of the text.
			texts = append(texts, text, text+strings.Repeat("x", max(length-len([]rune(text)), 0)))
		}
	}
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}

// sampler writes one text. Choice picks among branches and characters, and spare is how many characters the repeats may yet add.
type sampler struct {
	text          []rune
	choice, spare int
}

func sample(expression *syntax.Regexp, choice, spare int) string {
	s := &sampler{choice: choice, spare: spare}
	s.write(expression)
	return string(s.text)
}

func (s *sampler) write(node *syntax.Regexp) {
	switch node.Op {
	case syntax.OpLiteral:
		for _, c := range node.Rune {
			if node.Flags&syntax.FoldCase != 0 {
				c = unicode.ToLower(c)
			}
			s.text = append(s.text, c)
		}
	case syntax.OpCharClass:
		s.writeOneOf(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.writeOneOf([]rune{' ', unicode.MaxRune})
	case syntax.OpAlternate:
		s.write(node.Sub[s.choice%len(node.Sub)])
	case syntax.OpStar:
		s.repeat(node.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(node.Sub[0], 1, -1)
	case syntax.OpQuest:
		s.repeat(node.Sub[0], 0, 1)
	case syntax.OpRepeat:
		s.repeat(node.Sub[0], node.Min, node.Max)
	default:
		for _, part := range node.Sub {
			s.write(part)
		}
	}
}

// repeat takes -1 for no upper limit.
func (s *sampler) repeat(node *syntax.Regexp, least, most int) {
	for count := 0; count != most && len(s.text) < maxLength && (count < least || s.spare > 0); count++ {
		length, spare := len(s.text), s.spare
		if s.write(node); count < least {
			continue
		}
		if len(s.text) == length {
			return
		}
		s.spare = spare - (len(s.text) - length)
	}
}

// writeOneOf takes the first and last characters of some ranges.
func (s *sampler) writeOneOf(ranges []rune) {
	spans := slices.Collect(slices.Chunk(ranges, 2))
	for _, group := range plainest {
		allowed := slices.DeleteFunc([]rune(group), func(c rune) bool {
			return !slices.ContainsFunc(spans, func(span []rune) bool { return span[0] <= c && c <= span[1] })
		})
		if len(allowed) > 0 {
			s.text = append(s.text, allowed[s.choice%len(allowed)])
			return
		}
	}
	if len(spans) > 0 {
		visible := max(slices.IndexFunc(spans, func(span []rune) bool { return span[1] >= ' ' }), 0)
		s.text = append(s.text, min(max(spans[visible][0], '!'), spans[visible][1]))
	}
}
