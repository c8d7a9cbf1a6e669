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
}

// look finds the landings of one field in the live object.
func (r *replay) look(in *run, landings []landing, a address, logged bool) (seen []sighting) {
	from, live, found := a.in(r.holdersOf(Wanted{Ref: a.ref, Logged: logged, Lasts: !in.isPassing(landings[0].field)}))
	if !found {
		return nil
	}
	for depth := range maxDepth + 1 {
		text, _ := in.field(landings[0].field).decoded(depth)
		liveText, decodes := live.decoded(depth)
		spans := spansAt(landings, depth)
		if len(spans) == 0 || !decodes {
			continue
		}
		parts := align(text, spans, liveText)
		for _, l := range landings {
			if at := enclosing(spans, l.span); l.depth == depth && spans[at] == l.span && parts[at] != "" {
				seen = append(seen, sighting{landing: l, Holder: from, text: parts[at]})
			}
		}
	}
	return seen
}

// in returns the live field of an address. Among several, as in a list of users, it is the one that has the most of its words.
func (a address) in(holders []holder) (from Holder, best field, found bool) {
	bestScore := -1.0
	for _, h := range holders {
		var own []string
		if len(holders) > 1 {
			own = word.FindAllString(h.text(), -1)
		}
		for _, f := range h.fields {
			if !Matches(a.path, f.path) {
				continue
			}
			if score := likeness(a.words, slices.Concat(own, word.FindAllString(f.beside, -1))); score > bestScore {
				from, best, bestScore, found = h.Holder, f, score, true
			}
		}
	}
	return from, best, found
}

// align returns what a live text has in place of each span of a rendered one, or "" where that cannot be told.
func align(text string, spans []span, live string) []string {
	if spans[0] == (span{0, len(text)}) {
		return []string{live}
	}
	pieces := between(text, spans)
	if parts, whole := alignWhole(pieces, spans, live); whole {
		return parts
	}
	// The text around the values has changed. Each is then known by how its line starts, and by the character that ends it.
	parts := make([]string, len(spans))
	for i := range spans {
		start := pieces[i][strings.LastIndex(pieces[i], "\n")+1:]
		if i == 0 || start != pieces[i] {
			start = "\n" + start
		}
		if lines := "\n" + live + "\n"; strings.Count(lines[:len(lines)-1], start) == 1 {
			_, rest, _ := strings.Cut(lines, start)
			line, _, _ := strings.Cut(rest, "\n")
			if part, _, ends := strings.Cut(line+"\n", (pieces[i+1] + "\n")[:1]); ends {
				parts[i] = part
			}
		}
	}
	return parts
}

func alignWhole(pieces []string, spans []span, live string) (parts []string, ok bool) {
	rest, starts := strings.CutPrefix(live, pieces[0])
	rest, ends := strings.CutSuffix(rest, pieces[len(spans)])
	if !starts || !ends {
		return nil, false
	}
	for i, s := range spans[:len(spans)-1] {
		// The length goes first, since a value may hold the text that follows it.
		next, length := pieces[i+1], s.end-s.start
		if length > len(rest) || !strings.HasPrefix(rest[length:], next) {
			length = strings.Index(rest, next)
		}
		if length <= 0 {
			return nil, false
		}
		parts, rest = append(parts, rest[:length]), rest[length+len(next):]
	}
	parts = append(parts, rest)
	// A line that has since left the render would otherwise pass for a part of the value before it.
	for i, part := range parts {
		if isLine := spans[i].end-spans[i].start < pemLength; isLine && strings.Contains(part, "\n") {
			return nil, false
		}
	}
	return parts, true
}

// recoverValues takes from the live objects each value that lands in one as it is.
func (r *replay) recoverValues() {
	sightings := map[callID][]sighting{}
	for _, id := range sortedFields(r.byField) {
		landings := r.byField[id]
		isOpen := func(l landing) bool { return r.draws[l.call].source == nowhere }
		if r.isPassing(id) && !(r.RecoverPassing && slices.ContainsFunc(landings, isOpen)) {
			continue
		}
		for _, seen := range r.look(r.run, uncovered(landings), r.address(id), !slices.ContainsFunc(landings, isOpen)) {
			if seen.literal && r.draws[seen.call].heeds(seen) {
				sightings[seen.call] = append(sightings[seen.call], seen)
			}
		}
	}
	for _, id := range r.order {
		d := r.draws[id]
		if d.sighted = len(sightings[id]) > 0; !d.sighted || slices.ContainsFunc(sightings[id], d.agreesWith) {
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
func uncovered(landings []landing) []landing {
	return slices.DeleteFunc(slices.Clone(landings), func(l landing) bool {
		return !l.literal && slices.ContainsFunc(landings, func(other landing) bool {
			return other.literal && other.depth == l.depth && other.span.start < l.span.end && l.span.start < other.span.end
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
	return value, r.results[id].function().family != familyText || r.staysData(id, value)
}

// staysData reports whether a text from a live object, which a tenant may have written, can be given to the template.
func (r *replay) staysData(id callID, value Value) bool {
	if harmless.MatchString(value.Text) {
		return true
	}
	if chartsafe.Unsafe(value.Text) {
		return false
	}
	tried, err := execute(r.render, r.now, func(other callID, c call) (Value, error) {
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
	return true
}
