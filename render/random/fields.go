package random

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/secretdata"
)

const (
	namePath = "/metadata/name"
)

// field is one scalar of an object.
type field struct {
	// at has the index of each list item. In path an item goes by its name, or by nothing, so that it may move.
	at, path string
	text     string
	// beside is the text that tells an unnamed list item from its neighbours.
	beside string
	// encoded is set for a Secret's data.
	encoded bool
	// set changes a string in the decoded object. It is nil for other scalars.
	set func(string)
}

// flat is a decoded object with its fields. A Secret has its stringData in data, as on the server.
type flat struct {
	*unstructured.Unstructured
	fields []field
}

func flatten(data []byte) flat {
	// A render or the server has encoded it.
	decoded, _ := jsonvalue.Decode(data)
	content, _ := decoded.(map[string]any)
	f := flat{Unstructured: &unstructured.Unstructured{Object: content}}
	// The apply reports what cannot be folded.
	_ = secretdata.Fold(f.Unstructured)
	f.add(field{}, content)
	return f
}

func (f *flat) add(here field, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			f.add(field{at: here.at + "/" + key, path: here.path + "/" + key, beside: here.beside, set: func(text string) { value[key] = text }}, value[key])
		}
	case []any:
		for i, item := range value {
			name, beside := identify(value, i)
			f.add(field{
				at: here.at + "/" + strconv.Itoa(i), path: here.path + "/[" + name + "]", beside: beside + " " + here.beside, set: func(text string) { value[i] = text },
			}, item)
		}
	default:
		if _, isString := value.(string); !isString {
			here.set = nil
		}
		here.text, here.encoded = jsonvalue.Text(value), secretdata.IsSecret(f.Unstructured) && strings.HasPrefix(here.path, "/data/")
		f.fields = append(f.fields, here)
	}
}

// identify returns the name of a list item, or else its own scalars, or the item before it as in a list of arguments.
func identify(list []any, i int) (name, beside string) {
	members, isMap := list[i].(map[string]any)
	if name, _ = members["name"].(string); name != "" {
		return name, ""
	}
	if !isMap && i > 0 {
		beside, _ = list[i-1].(string)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch member := members[key].(type) {
		case map[string]any, []any:
		default:
			beside += " " + jsonvalue.Text(member)
		}
	}
	return "", beside
}

// maxDepth is how often a value is looked for under base64, as in a key that a Secret holds encoded.
const maxDepth = 2

// decoded returns the field's text under so many layers of base64.
func (f field) decoded(depth int) (text string, ok bool) {
	text = f.text
	for range depth {
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return "", false
		}
		text = string(data)
	}
	return text, true
}

// depth is that of the text which a reader of the field would see.
func (f field) depth() int {
	if _, ok := f.decoded(1); f.encoded && ok {
		return 1
	}
	return 0
}

func (f field) shown() string {
	text, _ := f.decoded(f.depth())
	return text
}

func (f field) show(text string) {
	if f.depth() == 1 {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	f.set(text)
}

// span is a part of a text.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// pemLength is less than any key or certificate has.
const (
	pemLength = 100
	pemStart  = "-----BEGIN "
)

// difference returns the whole words in which a text differs from another. Two random texts agree in places by chance.
func difference(text, other string) span {
	if strings.HasPrefix(text, pemStart) || len(text) > pemLength && isBase64(text) {
		return span{0, len(text)}
	}
	s, shorter := span{0, len(text)}, min(len(text), len(other))
	for s.start < shorter && text[s.start] == other[s.start] {
		s.start++
	}
	for same := 0; same < shorter-s.start && text[s.end-1] == other[len(other)-same-1]; same++ {
		s.end--
	}
	for s.start > 0 && isWordByte(text[s.start-1]) {
		s.start--
	}
	for s.end < len(text) && (isWordByte(text[s.end]) || text[s.end] == '=') {
		s.end++
	}
	return s
}

var token = regexp.MustCompile(`[A-Za-z0-9+/]+=*|[^A-Za-z0-9+/]+`)

// differences is difference for each line, and then for each word, as far as the texts have as many of those.
func differences(text, other string) (spans []span) {
	if strings.HasPrefix(text, pemStart) {
		return []span{{0, len(text)}}
	}
	ours, theirs := strings.SplitAfter(text, "\n"), strings.SplitAfter(other, "\n")
	if len(ours) == 1 || len(ours) == 2 && ours[1] == "" {
		ours, theirs = token.FindAllString(text, -1), token.FindAllString(other, -1)
	}
	if len(ours) != len(theirs) || len(ours) <= 1 {
		return []span{difference(text, other)}
	}
	at := 0
	for i, part := range ours {
		if part != theirs[i] {
			for _, s := range differences(part, theirs[i]) {
				spans = append(spans, span{at + s.start, at + s.end})
			}
		}
		at += len(part)
	}
	return spans
}

// Wildcard stands for the random part of a name. No name may hold it.
const Wildcard = "%"

// pattern returns a text with a Wildcard where another differs from it.
func pattern(text, other string) string {
	if text == other {
		return text
	}
	s := difference(text, other)
	return text[:s.start] + Wildcard + text[s.end:]
}

// Matches reports whether a name is one that a pattern stands for.
func Matches(pattern, name string) bool {
	before, after, isPattern := strings.Cut(pattern, Wildcard)
	if !isPattern {
		return name == pattern
	}
	return len(name) > len(before)+len(after) && strings.HasPrefix(name, before) && strings.HasSuffix(name, after)
}

// merged sorts spans, and joins those that overlap.
func merged(spans []span) (joined []span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return a.start - b.start }) {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// between returns the fixed texts around merged spans, which are one more than those.
func between(text string, spans []span) (pieces []string) {
	from := 0
	for _, s := range spans {
		pieces, from = append(pieces, text[from:s.start]), s.end
	}
	return append(pieces, text[from:])
}

var (
	word = regexp.MustCompile(`[\pL\pN][\pL\pN_.@-]*`)
	// recordStart is where a list item, a section or a JSON object begins in a file.
	recordStart = regexp.MustCompile(`\n[ \t]*(- |\[|\n)|\{`)
)

// divide splits the text between two values into what belongs to the first, and what to the second.
//
//	alice:X⏎bob:Y                                   at the line's end
//	- password: X⏎  user: alice⏎- password: Y       where the next item starts
func divide(gap string) (first, second string) {
	at := max(strings.Index(gap, "\n"), 0)
	if starts := recordStart.FindAllStringIndex(gap, -1); len(starts) > 0 {
		at = starts[len(starts)-1][0]
	}
	return gap[:at], gap[at:]
}

// wordsAround returns the nearest words that belong to the value between pieces i and i+1.
func wordsAround(pieces []string, i int) []string {
	const eachSide = 6
	before, after, last := pieces[i], pieces[i+1], len(pieces)-2
	// A file's head and tail belong to none of several values. The outer ones get as many lines as their neighbours have.
	if i > 0 {
		_, before = divide(before)
	} else if i < last {
		_, like := divide(after)
		lines := strings.Split(before, "\n")
		before = strings.Join(lines[max(len(lines)-max(strings.Count(like, "\n"), 1), 0):], "\n")
	}
	if i < last {
		after, _ = divide(after)
	} else if i > 0 {
		like, _ := divide(pieces[i])
		lines := strings.Split(after, "\n")
		after = strings.Join(lines[:min(strings.Count(like, "\n")+1, len(lines))], "\n")
	}
	return append(lastWords(before, eachSide), firstWords(after, eachSide)...)
}

// wordsOfRecord returns the words of the list item, section or JSON object that the value between pieces i and i+1 is in, if any.
func wordsOfRecord(pieces []string, i int) []string {
	const eachSide, valuesEachSide = 8, 8
	before, after := strings.Join(pieces[max(i-valuesEachSide, 0):i+1], " "), strings.Join(pieces[i+1:min(i+valuesEachSide, len(pieces))], " ")
	if i <= valuesEachSide {
		before = "\n" + before
	}
	starts := recordStart.FindAllStringIndex(before, -1)
	if len(starts) == 0 {
		return nil
	}
	if end := recordStart.FindStringIndex(after); end != nil {
		after = after[:end[0]]
	}
	record := before[starts[len(starts)-1][0]:]
	return slices.Concat(firstWords(record, eachSide), firstWords(after, eachSide))
}

// reach bounds the search for a few words.
const reach = 400

func firstWords(text string, count int) []string {
	return word.FindAllString(text[:min(len(text), reach)], count)
}

func lastWords(text string, count int) []string {
	words := word.FindAllString(text[max(len(text)-reach, 0):], -1)
	return words[max(len(words)-count, 0):]
}
