package secretfields

import (
	"regexp"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// action matches a template's action, in whose strings braces mean nothing.
var action = regexp.MustCompile(`(?s)\{\{(?:"(?:\\.|[^"\\\n])*"|` + "`[^`]*`" + `|.)*?\}\}`)

// Source is a template's text. Whoever may read the Template knows what it spells out.
type Source string

// mentions reports whether a word stands anywhere in the source, as a key does in an action that picks out its value.
func (s Source) mentions(word string) bool {
	if !strings.Contains(string(s), word) {
		return false
	}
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

// authorship tells the author's text in the objects of a render. It counts at the first question, since most objects raise none.
type authorship struct {
	source  Source
	objects []object.Rendered
	current any
	// yaml is the source outside its actions.
	yaml             string
	inAll, inCurrent map[spelling]int
}

// turnTo sets the object that the next questions are about.
func (a *authorship) turnTo(source Source, objects []object.Rendered, current any) {
	a.source, a.objects, a.current, a.inCurrent = source, objects, current, nil
}

// wrote reports whether the source spells something out as often as the object has it. One more may be a Secret's equal value.
func (a *authorship) wrote(s spelling) bool {
	a.count()
	needed := a.inCurrent[s]
	// Where an action fills the same key, the author's text may be in another object than this one.
	if !s.isKey && (spelling{key: s.key, scalar: mask}).countIn(a.yaml) > 0 {
		needed = max(needed, a.inAll[s])
	}
	return s.countIn(a.yaml) >= needed
}

func (a *authorship) count() {
	if a.inAll == nil {
		a.yaml, a.inAll = action.ReplaceAllString(string(a.source), mask), map[spelling]int{}
		for _, rendered := range a.objects {
			// A render has encoded it.
			content, _ := jsonvalue.Decode(rendered.JSON)
			countSpellings(a.inAll, "", content)
		}
	}
	if a.inCurrent == nil {
		a.inCurrent = map[spelling]int{}
		countSpellings(a.inCurrent, "", a.current)
	}
}
