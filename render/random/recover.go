package random

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/chartsafe"
	"github.com/templet-io/templet/internal/object"
)

// Wanted is an object whose live version may hold a value. Its name and namespace may have a Wildcard.
type Wanted struct {
	object.Ref
	// Logged is set when the log has all of its values, and Lasts when any of those is a lasting one.
	Logged, Lasts bool
}

// Holder is a live object. Of one that is gone, only the name may be known.
type Holder struct {
	JSON []byte
	// Rank decides between holders that disagree. More is better.
	Rank int
	// OverridesLog is set for an object that is in use as it is, and that the instance has not applied.
	OverridesLog bool
}

type holder struct {
	Holder
	flat
}

// holdersOf notes that an object is wanted, and returns what has been found of it.
func (r *replay) holdersOf(w Wanted) []holder {
	ref := w.Ref
	before, known := r.wanted[ref]
	r.wanted[ref] = Wanted{Ref: ref, Logged: w.Logged && (before.Logged || !known), Lasts: w.Lasts || before.Lasts}
	if !known {
		for _, found := range r.Holders[ref] {
			r.holders[ref] = append(r.holders[ref], holder{Holder: found, flat: flatten(found.JSON)})
		}
	}
	return r.holders[ref]
}

func (r *replay) unanswered() (wanted []Wanted) {
	for _, ref := range slices.SortedFunc(maps.Keys(r.wanted), func(a, b object.Ref) int { return a.ID().Compare(b.ID()) }) {
		if _, answered := r.Holders[ref]; !answered {
			wanted = append(wanted, r.wanted[ref])
		}
	}
	return wanted
}

// sighting is what a live object has where a value lands.
type sighting struct {
	landing
	Holder
	text string
	// wasLiteral is set when the value lands as it is, even if the live text cannot be told from its neighbour's.
	wasLiteral bool
}

// look finds landings in the live objects. Live values are paired with rendered ones as those of a log are.
func (r *replay) look(in *run, byField map[fieldID][]landing, addressOf func(fieldID) address) (seen []sighting) {
	type group struct {
		ref   object.Ref
		path  string
		depth int
	}
	var order []group
	rendered := map[group][]spot{}
	for _, id := range sortedFields(byField) {
		a, landings := addressOf(id), byField[id]
		isOpen := func(l landing) bool { return r.draws[l.call].source == nowhere || r.draws[l.call].source == drawnAnew }
		if len(r.holdersOf(Wanted{Ref: a.ref, Logged: !slices.ContainsFunc(landings, isOpen), Lasts: !in.isPassing(id)})) == 0 {
			continue
		}
		for depth := range maxDepth + 1 {
			text, _ := in.field(id).decoded(depth)
			if g, spans := (group{a.ref, a.path, depth}), spansAt(landings, depth); len(spans) > 0 {
				if len(rendered[g]) == 0 {
					order = append(order, g)
				}
				rendered[g] = append(rendered[g], spot{text: text, spans: spans, words: a.words, landings: landings})
			}
		}
	}
	for _, g := range order {
		seen = append(seen, pairSpots(rendered[g], liveSpots(r.holders[g.ref], g.path, g.depth, rendered[g]), g.depth)...)
	}
	return seen
}

// recoverValues takes from the live objects each value that lands in one as it is.
func (r *replay) recoverValues() {
	sought, sightings := map[fieldID][]landing{}, map[callID][]sighting{}
	for id, landings := range r.byField {
		isOpen := slices.ContainsFunc(landings, func(l landing) bool { return r.draws[l.call].source == nowhere })
		if !r.isPassing(id) || r.RecoverPassing && isOpen {
			sought[id] = r.uncovered(landings)
		}
	}
	for _, seen := range r.look(r.run, sought, r.address) {
		if d := r.draws[seen.call]; d.heeds(seen) {
			d.sighted = d.sighted || seen.wasLiteral
			if seen.literal {
				sightings[seen.call] = append(sightings[seen.call], seen)
			}
		}
	}
	for _, id := range r.order {
		d := r.draws[id]
		if len(sightings[id]) == 0 || slices.ContainsFunc(sightings[id], d.agreesWith) {
			continue
		}
		if value, usable := r.valueIn(id, sightings[id]); usable {
			d.settle(value, fromHolder)
		} else {
			d.source = nowhere
		}
	}
}

// uncovered leaves out a landing that is only in another value, as a CA is in the certificates that it signs.
func (r *replay) uncovered(landings []landing) []landing {
	return slices.DeleteFunc(slices.Clone(landings), func(l landing) bool {
		return !l.literal && slices.ContainsFunc(landings, func(other landing) bool {
			overlaps := other.depth == l.depth && other.span.start < l.span.end && l.span.start < other.span.end
			return overlaps && other.literal && r.isDerived(other)
		})
	})
}

// agreesWith reports whether a live object has the value of the log, or what that is shown as.
func (d *draw) agreesWith(seen sighting) bool {
	isShown := func(substitution Substitution) bool {
		return strings.TrimSpace(substitution.To) == strings.TrimSpace(seen.text)
	}
	return d.source != nowhere && (seen.text == strings.TrimSuffix(d.entry.Text, "\n") || slices.ContainsFunc(d.entry.Substitutions, isShown))
}

// heeds reports whether a live object may decide the value. One that the value has only now reached may not.
func (d *draw) heeds(seen sighting) bool {
	isPaired := slices.ContainsFunc(d.paired, func(l landing) bool { return l.field == seen.field })
	return !d.rotated && (d.source == nowhere || seen.OverridesLog && isPaired)
}

// valueIn takes the word of the best holder.
func (r *replay) valueIn(id callID, sightings []sighting) (value Value, usable bool) {
	standIn := r.results[id].value
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Compare(b.Rank, a.Rank) })
	best := func(isKey bool, like string) string {
		at := slices.IndexFunc(sightings, func(seen sighting) bool { return seen.isKey == isKey })
		switch {
		case at < 0:
			return ""
		case strings.HasSuffix(like, "\n"):
			// A PEM block was looked for without its last line break.
			return strings.TrimSuffix(sightings[at].text, "\n") + "\n"
		}
		return sightings[at].text
	}
	switch value = (Value{Text: best(false, standIn.Text), Key: best(true, standIn.Key)}); {
	case value.Text == "":
		return value, false
	case value.Key == "" && standIn.Key != "":
		value.Key, value.KeyLost = standIn.Key, true
		// No key that lands in an object could be made for the certificate.
		return value, !slices.ContainsFunc(r.byCall[id], func(l landing) bool { return l.isKey })
	}
	if made := r.results[id]; made.function().family != familyText {
		return value, !made.function().isPlain() || made.fits(value, r.Now)
	}
	return value, r.staysData(id, value, sightings[0])
}

// staysData reports whether a text from a live object, which a tenant may have written, can be given to the template.
func (r *replay) staysData(id callID, value Value, seen sighting) bool {
	if harmless.MatchString(value.Text) {
		return true
	}
	if chartsafe.Unsafe(value.Text) {
		return false
	}
	tried, err := execute(r.render, r.setting, func(other callID, c call) (Value, error) {
		if other == id {
			return value, nil
		}
		if made, known := r.results[other]; known {
			return made.value, nil
		}
		return c.drawStandIn()
	})
	if err != nil || len(tried.objects) != len(r.objects) {
		return false
	}
	for i := range r.objects {
		if !slices.EqualFunc(r.flat(i).fields, tried.flat(i).fields, func(a, b field) bool { return a.at == b.at }) {
			return false
		}
	}
	// A template may escape the value, and the live object then holds more than the value.
	before, _ := r.field(seen.field).decoded(seen.depth)
	after, _ := tried.field(seen.field).decoded(seen.depth)
	return after == strings.ReplaceAll(before, r.results[id].value.Text, value.Text)
}
