package random

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/object"
)

// landing is where the value of a call shows in a run's objects.
type landing struct {
	call  callID
	field fieldID
	// span is in the field's text under depth layers of base64.
	span  span
	depth int
	// literal is set when the span is the value itself, or with isKey a certificate's key. Otherwise it was made from the value.
	literal, isKey bool
	// counterpart is the field in a render that has traced the value, if it is there.
	counterpart *field
}

// survey is where the values of a run land. It finds that out by rendering with other values.
type survey struct {
	*run
	// other is a render in which every value but the time differs, and changed what that changes.
	other   *run
	changed map[fieldID]*field
	byCall  map[callID][]landing
	byField map[fieldID][]landing
}

func newSurvey(render Render, base *run) (*survey, error) {
	s := &survey{run: base, other: base, byCall: map[callID][]landing{}, byField: map[fieldID][]landing{}}
	calls := base.randomCalls()
	if len(calls) == 0 {
		return s, nil
	}
	var err error
	if s.other, err = base.vary(render, calls); err != nil {
		return nil, err
	}
	s.changed = base.changedIn(s.other)

	// Most values land as they are, and are found by their text. The others take further renders.
	ours, theirs := indexValues(base), indexValues(s.other)
	var unexplained, derived bool
	for _, id := range sortedFields(s.changed) {
		found := ours.find(id, s.field(id))
		s.add(found...)
		if !s.isPassing(id) {
			counterpart := s.changed[id]
			explained := counterpart != nil && slices.Equal(without(s.field(id), found), without(*counterpart, theirs.find(id, *counterpart)))
			unexplained, derived = unexplained || !explained, derived || slices.ContainsFunc(found, s.isDerived)
		}
	}
	// A value that is found by its text may also land in another form.
	traced, err := base.trace(render, slices.DeleteFunc(calls, func(id callID) bool {
		mayHide := derived && !s.lasts(id) || s.results[id].isCoarse() && len(s.byCall[id]) == 0
		return !unexplained && !mayHide
	}))
	literal := maps.Clone(s.byField)
	for _, l := range traced {
		if s.changed[l.field] == nil {
			s.changed[l.field] = l.counterpart
		}
		if !slices.ContainsFunc(literal[l.field], func(known landing) bool { return known.call == l.call }) {
			s.add(l)
		}
	}
	return s, err
}

// isCoarse reports whether a value is a number or a few letters, which templates fold into a handful of outcomes.
func (r result) isCoarse() bool {
	_, err := strconv.Atoi(r.value.Text)
	return err == nil || len(r.value.Text) < minHidden
}

func (s *survey) isDerived(l landing) bool { return s.results[l.call].function().derived }

func (s *survey) add(landings ...landing) {
	for _, l := range landings {
		s.byCall[l.call], s.byField[l.field] = append(s.byCall[l.call], l), append(s.byField[l.field], l)
	}
}

// lasting returns the landings that make a value last.
func (s *survey) lasting(id callID) []landing {
	return slices.DeleteFunc(slices.Clone(s.byCall[id]), func(l landing) bool { return s.isPassing(l.field) })
}

func (s *survey) lasts(id callID) bool { return len(s.lasting(id)) > 0 }

// isPassing reports whether a field is a label, an annotation or a Job's name. Charts restart Pods and Jobs with those.
func (r *run) isPassing(id fieldID) bool {
	rendered, path := r.objects[id.object], r.field(id).path
	if path == namePath {
		return rendered.IsJob() || rendered.Hook != nil && object.RunsToEnd(rendered.Ref)
	}
	return strings.Contains(path, "/metadata/labels/") || strings.Contains(path, "/metadata/annotations/")
}

func sortedFields[T any](fields map[fieldID]T) []fieldID {
	return slices.SortedFunc(maps.Keys(fields), func(a, b fieldID) int { return cmp.Or(a.object-b.object, a.field-b.field) })
}

// minLiteral is how long a random text must be to stand nowhere by chance.
const minLiteral = 8

// valueIndex has a run's values by how they start.
type valueIndex map[string][]indexedValue

type indexedValue struct {
	call  callID
	text  string
	isKey bool
}

func indexValues(r *run) valueIndex {
	index := valueIndex{}
	for _, id := range r.randomCalls() {
		for i, text := range []string{r.results[id].value.Text, r.results[id].value.Key} {
			// YAML may drop the line break that ends a PEM block.
			if text = strings.TrimSuffix(text, "\n"); len(text) >= minLiteral {
				index[text[:minLiteral]] = append(index[text[:minLiteral]], indexedValue{call: id, text: text, isKey: i == 1})
			}
		}
	}
	return index
}

// find returns the values in a field, at the first depth that has any.
func (index valueIndex) find(id fieldID, f field) (found []landing) {
	for depth := 0; depth <= maxDepth && len(found) == 0; depth++ {
		text, _ := f.decoded(depth)
		for at := 0; at+minLiteral <= len(text); at++ {
			for _, value := range index[text[at:at+minLiteral]] {
				if strings.HasPrefix(text[at:], value.text) {
					found = append(found, landing{call: value.call, field: id, span: span{at, at + len(value.text)}, depth: depth, literal: true, isKey: value.isKey})
				}
			}
		}
	}
	return found
}

// without returns the fixed texts of a field, around its landings at the depth of the first.
func without(f field, landings []landing) []string {
	if len(landings) == 0 {
		return []string{f.text}
	}
	text, _ := f.decoded(landings[0].depth)
	return between(text, spansAt(landings, landings[0].depth))
}

func spansAt(landings []landing, depth int) []span {
	var spans []span
	for _, l := range landings {
		if l.depth == depth {
			spans = append(spans, l.span)
		}
	}
	return merged(spans)
}

// trace finds the fields that depend on each of some calls, whatever was done to the value on its way.
func (r *run) trace(render Render, calls []callID) (landings []landing, err error) {
	// A value with few outcomes may give the same text in two renders.
	const tries = 14
	for try := 0; try < tries && len(calls) > 0; try++ {
		found, err := r.traceOnce(render, calls)
		if err != nil {
			return nil, err
		}
		landed := map[callID]bool{}
		for _, l := range found {
			landed[l.call] = true
		}
		landings = append(landings, found...)
		calls = slices.DeleteFunc(slices.Clone(calls), func(id callID) bool { return landed[id] || !r.results[id].isCoarse() })
	}
	return landings, nil
}

// traceOnce takes a field to depend on a call if it has changed in every render in which that call was varied.
func (r *run) traceOnce(render Render, calls []callID) (landings []landing, err error) {
	spans, counterparts := map[callID]map[fieldID][]span{}, map[fieldID]*field{}
	for _, group := range groupsOf(calls) {
		other, err := r.vary(render, group)
		if err != nil {
			return nil, err
		}
		changed := map[fieldID][]span{}
		for id, counterpart := range r.changedIn(other) {
			text := r.field(id).shown()
			if changed[id] = []span{{0, len(text)}}; counterpart != nil {
				changed[id], counterparts[id] = differences(text, counterpart.shown()), counterpart
			}
		}
		for _, id := range group {
			spans[id] = common(spans[id], changed)
		}
	}
	for _, id := range calls {
		for _, at := range sortedFields(spans[id]) {
			text := r.field(at).shown()
			for _, s := range joinedByLine(text, spans[id][at]) {
				literal := s.in(text) == r.results[id].value.Text
				landings = append(landings, landing{call: id, field: at, span: s, depth: r.field(at).depth(), literal: literal, counterpart: counterparts[at]})
			}
		}
	}
	return landings, nil
}

// common returns what two renders have both changed. The first is nil before any render.
func common(before, changed map[fieldID][]span) map[fieldID][]span {
	if before == nil {
		return changed
	}
	both := map[fieldID][]span{}
	for id, ours := range before {
		for theirs := changed[id]; len(ours) > 0 && len(theirs) > 0; {
			a, b := ours[0], theirs[0]
			if a == b || max(a.start, b.start) < min(a.end, b.end) {
				both[id] = append(both[id], span{max(a.start, b.start), min(a.end, b.end)})
			}
			if a.end < b.end {
				ours = ours[1:]
			} else {
				theirs = theirs[1:]
			}
		}
	}
	return both
}

// joinedByLine joins the words of one value, such as those of a UUID.
func joinedByLine(text string, spans []span) (joined []span) {
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && !strings.Contains(text[joined[last].end:s.start], "\n") {
			joined[last].end = s.end
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// groupsOf says which calls to vary together. A few get a render each. Many are halved by each bit of
// their number, so that 1,000 take 20 renders, and no two are in the same groups.
func groupsOf(calls []callID) (groups [][]callID) {
	const few = 10
	if len(calls) <= few {
		return slices.Collect(slices.Chunk(calls, 1))
	}
	groups = make([][]callID, 2*bits.Len(uint(len(calls)-1)))
	for i, id := range calls {
		for bit := range len(groups) / 2 {
			half := 2*bit + i>>bit&1
			groups[half] = append(groups[half], id)
		}
	}
	return groups
}
