package random

import (
	"cmp"
	"slices"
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

// placesIn returns the place of each landing in a field.
func (s *survey) placesIn(id fieldID, home string) map[landing]Place {
	a, landings, places := s.address(id), s.byField[id], map[landing]Place{}
	for depth := range maxDepth + 1 {
		text, _ := s.field(id).decoded(depth)
		spans := spansAt(landings, depth)
		pieces, fixed := between(text, spans), s.fixedWords(id, depth)
		for _, l := range landings {
			if l.depth != depth {
				continue
			}
			place := Place{Field: fieldHash(a.ref, a.path, home)}
			for _, one := range slices.Concat(a.words, wordsAround(pieces, enclosing(spans, l.span))) {
				if fixed[one] || slices.Contains(a.words, one) {
					place.Near = append(place.Near, hash(4, one))
				}
			}
			slices.Sort(place.Near)
			place.Near = slices.Compact(place.Near)
			places[l] = place
		}
	}
	return places
}

// fixedWords are those that a field also has beside other values. Any other would make each log differ from the last.
func (s *survey) fixedWords(id fieldID, depth int) map[string]bool {
	words := map[string]bool{}
	if counterpart := s.changed[id]; counterpart != nil {
		text, _ := counterpart.decoded(depth)
		for _, one := range word.FindAllString(text, -1) {
			words[one] = true
		}
	}
	return words
}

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
	if len(old) == 1 && len(current) == 1 {
		return []int{0}
	}
	unchanged := map[string][]int{}
	for j, place := range old {
		near := strings.Join(place.Near, "")
		unchanged[near] = append(unchanged[near], j)
	}
	for i, place := range current {
		if near := strings.Join(place.Near, ""); len(unchanged[near]) > 0 {
			pairs[i], unchanged[near] = unchanged[near][0], unchanged[near][1:]
			taken[pairs[i]] = true
		}
	}
	for _, c := range candidates(old, current, pairs, taken) {
		if pairs[c.current] < 0 && !taken[c.old] {
			pairs[c.current], taken[c.old] = c.old, true
		}
	}
	return pairs
}

type candidate struct {
	old, current int
	score        float64
}

// candidates are the pairs of open places that share a word which is their own, the likeliest first.
func candidates(old, current []Place, pairs []int, taken []bool) (found []candidate) {
	holders, uses := map[string][]int{}, map[string]int{}
	for j, place := range old {
		for _, one := range place.Near {
			holders[one] = append(holders[one], j)
		}
	}
	for _, place := range current {
		for _, one := range place.Near {
			uses[one]++
		}
	}
	for i, place := range current {
		for _, one := range place.Near {
			// A word that several places have, such as "password" or a role, says nothing about who is who.
			if pairs[i] >= 0 || uses[one] > 1 || len(holders[one]) != 1 || taken[holders[one][0]] {
				continue
			}
			j := holders[one][0]
			found = append(found, candidate{old: j, current: i, score: likeness(old[j].Near, place.Near)})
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
