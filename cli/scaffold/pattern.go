package scaffold

import (
	"fmt"
	"regexp/syntax"
	"slices"

	"k8s.io/utils/ptr"
)

// A parameter's pattern lifts the rule that a tenant's string may have neither a line break nor "{{".
// So a chart's pattern is taken over only in a form that admits neither.
const (
	unsafeRunes   = "{\n\r\u0085\u2028\u2029"
	safeCharacter = `[^{\p{Cc}\p{Zl}\p{Zp}]`
	// maxRepeat is RE2's limit.
	maxRepeat = 1000
)

// wholePattern turns what a schema demands of a string into a pattern for the whole of it. It is "" if there is none to give.
func wholePattern(s shape) string {
	pattern := s.pattern()
	if pattern == "" {
		return lengthPattern(s.lengths())
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || admitsUnsafe(parsed) {
		return ""
	}
	if parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpBeginText && parsed.Sub[len(parsed.Sub)-1].Op == syntax.OpEndText {
		return pattern
	}
	// A schema's pattern may match anywhere in the string.
	return safeCharacter + "*(?:" + pattern + ")" + safeCharacter + "*"
}

func lengthPattern(shortest, longest *int) string {
	switch from := ptr.Deref(shortest, 0); {
	case from > maxRepeat:
		return ""
	case longest != nil && *longest <= maxRepeat:
		return fmt.Sprintf("%s{%d,%d}", safeCharacter, from, *longest)
	case from > 0:
		return fmt.Sprintf("%s{%d,}", safeCharacter, from)
	}
	return ""
}

func admitsUnsafe(expression *syntax.Regexp) bool {
	return slices.ContainsFunc([]rune(unsafeRunes), func(unsafe rune) bool { return takes(expression, unsafe) }) ||
		slices.ContainsFunc(expression.Sub, admitsUnsafe)
}

// takes reports whether one node of an expression can match a character.
func takes(node *syntax.Regexp, character rune) bool {
	switch node.Op {
	case syntax.OpLiteral:
		return slices.Contains(node.Rune, character)
	case syntax.OpCharClass:
		return slices.ContainsFunc(slices.Collect(slices.Chunk(node.Rune, 2)), func(span []rune) bool { return span[0] <= character && character <= span[1] })
	}
	return node.Op == syntax.OpAnyChar || node.Op == syntax.OpAnyCharNotNL
}
