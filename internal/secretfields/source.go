package secretfields

import (
	"regexp"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// action matches a template's action, in whose strings braces mean nothing.
var action = regexp.MustCompile(`(?s)\{\{(?:"(?:\\.|[^"\\\n])*"|` + "`[^`]*`" + `|.)*?\}\}`)

// Source is a template's text. Whoever may read the Template knows what it spells out.
type Source string

// mentions reports whether a word stands anywhere in the source, as a key does in an action that picks out its value.
func (s Source) mentions(word string) bool {
	isNoWord := func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }
	for own := range strings.FieldsFuncSeq(string(s), isNoWord) {
		if own == word {
			return true
		}
	}
	return false
}

// spelling is a key, or a scalar under its key. A list's item has no key.
type spelling struct {
	key, scalar string
	isKey       bool
}

// countIn counts where YAML has the spelling, with a mask for each action.
func (s spelling) countIn(yaml string) int {
	if !strings.Contains(yaml, s.key) || !strings.Contains(yaml, s.scalar) {
		return 0
	}
	quoted := func(text string) string { return `["']?` + regexp.QuoteMeta(text) + `["']?` }
	pattern := `(?:^|[\s{,])` + quoted(s.key) + `:`
	if !s.isKey {
		if s.key == "" {
			pattern = `(?:^[ \t]*- |[\[,])`
		}
		pattern += `[ \t]*` + quoted(s.scalar) + `[ \t\r]*(?:$|[,}\]\x00]| #)`
	}
	compiled, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return 0
	}
	return len(compiled.FindAllStringIndex(yaml, -1))
}

// countSpellings adds those of a value that stands under a key.
func countSpellings(counts map[spelling]int, key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			counts[spelling{key: key, isKey: true}]++
			countSpellings(counts, key, member)
		}
	case []any:
		for _, item := range value {
			countSpellings(counts, "", item)
		}
	default:
		counts[spelling{key: key, scalar: jsonvalue.Text(value)}]++
	}
}

// authorship tells the author's text in one object. It does its work at the first question, since most objects raise none.
type authorship struct {
	source Source
	object any
	// yaml is the source outside its actions.
	yaml   string
	counts map[spelling]int
}

// wrote reports whether the source spells something out as often as the object has it. One more may be a Secret's equal value.
func (a *authorship) wrote(s spelling) bool {
	if a.counts == nil {
		a.yaml, a.counts = action.ReplaceAllString(string(a.source), mask), map[spelling]int{}
		countSpellings(a.counts, "", a.object)
	}
	return s.countIn(a.yaml) >= a.counts[s]
}
