package random

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/object"
)

// address is a field as it is known from one render to the next: without its random parts.
type address struct {
	// ref may have a Wildcard in its name and namespace.
	ref  object.Ref
	path string
	// words tell the field from the others of this address.
	words []string
}

// addressOf goes by a render of other values, and its counterpart of the field there.
func (r *run) addressOf(id fieldID, other *run, counterpart *field) address {
	f := r.field(id)
	a := address{ref: r.patternOf(id.object, other)}
	if counterpart != nil {
		a.path, a.words = pattern(f.path, counterpart.path), commonWords(f.beside, counterpart.beside)
	} else if id.object >= len(other.objects) {
		a.path = f.path
	}
	if a.ref != r.objects[id.object].Ref {
		// Objects with random names differ in the rest, such as a label with the user's name.
		a.words = append(a.words, commonWords(r.flat(id.object).text(), other.flat(id.object).text())...)
	}
	return a
}

// patternOf returns an object's name with a Wildcard where a render of other values has another.
func (r *run) patternOf(index int, other *run) object.Ref {
	ref := r.objects[index].Ref
	if index < len(other.objects) && other.objects[index].GVK() == ref.GVK() {
		ref.Name, ref.Namespace = pattern(ref.Name, other.objects[index].Name), pattern(ref.Namespace, other.objects[index].Namespace)
	}
	return ref
}

func (f flat) text() string {
	var text strings.Builder
	for _, one := range f.fields {
		text.WriteString(one.shown() + " ")
	}
	return text.String()
}

func commonWords(text, other string) []string {
	const most = 24
	theirs := word.FindAllString(other, 4*most)
	common := slices.DeleteFunc(word.FindAllString(text, 4*most), func(one string) bool { return !slices.Contains(theirs, one) })
	return common[:min(len(common), most)]
}

// fieldHash does not name the instance's own namespace, so that a log can be restored into another.
func fieldHash(ref object.Ref, path, home string) string {
	id := ref.ID()
	if id.Namespace == home {
		id.Namespace = ""
	}
	return hash(11, id.Group, id.Kind, id.Namespace, id.Name, path)
}

func (s *survey) address(id fieldID) address { return s.addressOf(id, s.other, s.changed[id]) }

// placesIn returns the place of each landing in a field. It has only its words yet.
func (s *survey) placesIn(id fieldID, a address) map[landing]Place {
	places := map[landing]Place{}
	for depth := range maxDepth + 1 {
		spans := spansAt(s.byField[id], depth)
		if len(spans) == 0 {
			continue
		}
		// A word that other values change would make each log differ from the last.
		var fixed string
		if counterpart := s.changed[id]; counterpart != nil {
			fixed, _ = counterpart.decoded(depth)
		}
		text, _ := s.field(id).decoded(depth)
		near := nearWords(text, spans, a.words, wordSet(fixed))
		for _, l := range s.byField[id] {
			if l.depth == depth {
				places[l] = Place{Near: near[enclosing(spans, l.span)]}
			}
		}
	}
	return places
}

func wordSet(text string) map[string]bool {
	words := map[string]bool{}
	for _, one := range word.FindAllString(text, -1) {
		words[one] = true
	}
	return words
}

// nearWords returns what tells each of a text's values from the others, as sorted hashes. Those are the words
// of the field, the value's own, and its label joined to each word of its record: "token ann" for Y in
//
//   - user: ann
//     password: X
//     token: Y
func nearWords(text string, spans []span, ofField []string, counts map[string]bool) [][]string {
	pieces, near := between(text, spans), make([][]string, len(spans))
	fixed := func(words []string) []string {
		return slices.DeleteFunc(words, func(one string) bool { return !counts[one] })
	}
	for i := range spans {
		words := slices.Concat(ofField, fixed(wordsAround(pieces, i)))
		if label := fixed(lastWords(pieces[i][strings.LastIndex(pieces[i], "\n")+1:], 1)); len(label) > 0 {
			for _, one := range fixed(wordsOfRecord(pieces, i)) {
				words = append(words, label[0]+" "+one)
			}
		}
		for _, one := range words {
			near[i] = append(near[i], hash(5, one))
		}
		slices.Sort(near[i])
		near[i] = slices.Compact(near[i])
	}
	return near
}

// numbered gives each place of a slot its Order.
func numbered(places []Place) []Place {
	seen := map[string]int{}
	for i, place := range places {
		near := strings.Join(place.Near, "")
		places[i].Order = seen[near]
		seen[near]++
	}
	return places
}

func (p Place) key() string { return strings.Join(p.Near, "") + strconv.Itoa(p.Order) }

// enclosing returns which of the merged spans a span has gone into.
func enclosing(spans []span, s span) int {
	at, found := slices.BinarySearchFunc(spans, s, func(a, b span) int { return a.start - b.start })
	if found {
		return at
	}
	return at - 1
}

// pairUp says which of a field's old places each of its new ones continues, or -1 for none.
//
// One value in a field is the same as the one before it, whatever has changed around it. Several go by the
// words near them. With "alice:X bob:Y" before and "bob:? carol:?" now, bob keeps Y and carol gets nobody's.
func pairUp(old, current []Place) []int {
	pairs, taken := slices.Repeat([]int{-1}, len(current)), make([]bool, len(old))
	if len(old) == len(current) && areAlike(old) && areAlike(current) {
		for j := range old {
			pairs[j] = j
		}
		slices.SortStableFunc(pairs, func(a, b int) int { return old[a].Order - old[b].Order })
		return pairs
	}
	unchanged := map[string]int{}
	for j, place := range slices.Backward(old) {
		unchanged[place.key()] = j
	}
	for i, place := range current {
		if j, found := unchanged[place.key()]; found {
			pairs[i], taken[j] = j, true
		}
	}
	for _, c := range candidates(old, current, pairs, taken) {
		if pairs[c.current] < 0 && !taken[c.old] {
			pairs[c.current], taken[c.old] = c.old, true
		}
	}
	return pairs
}

// areAlike reports whether some places are those of one value, which may be made of several.
func areAlike(places []Place) bool {
	return !slices.ContainsFunc(places, func(place Place) bool { return !slices.Equal(place.Near, places[0].Near) })
}

type candidate struct {
	old, current int
	score        float64
}

// candidates are the pairs of open places that share a word which is their own, the likeliest first. Values with the same words count as one.
func candidates(old, current []Place, pairs []int, taken []bool) (found []candidate) {
	type orderedWord struct {
		word  string
		order int
	}
	holders, uses := map[orderedWord][]int{}, map[orderedWord]int{}
	for j, place := range old {
		for _, one := range place.Near {
			holders[orderedWord{one, place.Order}] = append(holders[orderedWord{one, place.Order}], j)
		}
	}
	for _, place := range current {
		for _, one := range place.Near {
			uses[orderedWord{one, place.Order}]++
		}
	}
	for i, place := range current {
		for _, one := range place.Near {
			// A word that several places have, such as "password" or a role, says nothing about who is who.
			key := orderedWord{one, place.Order}
			if isOwn := uses[key] == 1 && len(holders[key]) == 1; isOwn && pairs[i] < 0 && !taken[holders[key][0]] {
				found = append(found, candidate{old: holders[key][0], current: i, score: likeness(old[holders[key][0]].Near, place.Near)})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return found
}

func likeness(a, b []string) float64 {
	shared := 0
	for _, one := range a {
		if slices.Contains(b, one) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1))
}
