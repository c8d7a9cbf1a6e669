package random

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// A live object may show only what was made from a value: its hash, a part of it, a date. The value is
// then lost. The call gets a new one, and the log notes to show the old text in place of what that gives.

// learnSubstitutions compares the new values of a render with what the live objects have in their places.
func (r *replay) learnSubstitutions(last *run) (err error) {
	open := slices.DeleteFunc(slices.Clone(r.order), func(id callID) bool { return !r.mayBeShown(id) })
	if len(open) == 0 {
		return nil
	}
	// The survey knows where random values land, but not where the time does.
	other, fields := r.other, r.changed
	if slices.Contains(open, clockID) {
		if other, err = r.vary(r.render, r.order); err != nil {
			return err
		}
		fields = r.changedIn(other)
	}
	anyHolder := false
	for id := range fields {
		if r.RecoverPassing || !r.isPassing(id) && r.hasOpenCall(id, open) {
			anyHolder = len(r.holdersOf(Wanted{Ref: r.patternOf(id.object, other)})) > 0 || anyHolder
		}
	}
	if anyHolder {
		traced, err := last.trace(r.render, open)
		if err != nil {
			return err
		}
		r.noteSubstitutions(last, other, fields, traced)
	}
	if anyHolder || other != r.other {
		// The render that counts must be the last one.
		_, err = last.vary(r.render, nil)
	}
	return err
}

// mayBeShown is false for a value that is new in plain sight. An old hash of it would no longer be right.
func (r *replay) mayBeShown(id callID) bool {
	d := r.draws[id]
	replacesLostValue := !d.sighted && slices.ContainsFunc(r.lasting(id), func(l landing) bool { return l.literal })
	return d.source == drawnAnew && !d.rotated && !replacesLostValue && (d.entry.Lasts() || r.RecoverPassing)
}

func (r *replay) hasOpenCall(id fieldID, open []callID) bool {
	return slices.ContainsFunc(r.byField[id], func(l landing) bool { return slices.Contains(open, l.call) })
}

func (r *replay) noteSubstitutions(last, other *run, surveyed map[fieldID]*field, traced []landing) {
	byField := map[fieldID][]landing{}
	for _, l := range traced {
		// The renders agree on their fields, unless a branch depends on a random value.
		_, known := surveyed[l.field]
		if known && r.field(l.field).at == last.field(l.field).at && (r.RecoverPassing || !r.isPassing(l.field)) {
			byField[l.field] = append(byField[l.field], l)
		}
	}
	shown := map[fieldID][]sighting{}
	for _, seen := range r.look(last, byField, func(id fieldID) address { return r.addressOf(id, other, surveyed[id]) }) {
		if last.field(seen.field).set != nil && seen.span.end > seen.span.start && r.mayShow(seen) {
			shown[seen.field] = append(shown[seen.field], seen)
		}
	}
	for _, id := range sortedFields(shown) {
		f := last.field(id)
		field := fieldHash(last.objects[id.object].Ref, f.path, r.Namespace)
		for _, seen := range unambiguous(f.shown(), shown[id]) {
			entry := &r.draws[seen.call].entry
			entry.Substitutions = append(entry.Substitutions, Substitution{Field: field, From: seen.span.in(f.shown()), To: seen.text})
		}
	}
}

// unambiguous returns one sighting for the whole text if a part that is to be replaced, such as a digit, also stands elsewhere in it.
func unambiguous(text string, sightings []sighting) []sighting {
	isShortAndRepeated := func(seen sighting) bool {
		from := seen.span.in(text)
		return len(from) < unmistakable && strings.Count(text, from) > 1
	}
	if !slices.ContainsFunc(sightings, isShortAndRepeated) {
		return sightings
	}
	whole, from := sightings[0], 0
	whole.span, whole.text = span{0, len(text)}, ""
	for _, seen := range slices.SortedFunc(slices.Values(sightings), func(a, b sighting) int { return a.span.start - b.span.start }) {
		if seen.span.start >= from {
			whole.text, from = whole.text+text[from:seen.span.start]+seen.text, seen.span.end
		}
	}
	whole.text += text[from:]
	return []sighting{whole}
}

// mayShow is false for a certificate or a hash that was found whole, and was wrong for its call.
func (r *replay) mayShow(seen sighting) bool {
	return !slices.ContainsFunc(r.byField[seen.field], func(l landing) bool {
		made := r.results[l.call].function()
		if l.call == seen.call {
			return l.literal && !made.isPlain()
		}
		return l.literal && made.isCertificate() && !r.draws[l.call].onlySignerDiffers
	})
}

// unmistakable is how long a text must be to be replaced in fields that it was not seen in.
const unmistakable = 12

// substitute returns the objects of a run as they are to be applied.
func (r *replay) substitute(last *run) []object.Rendered {
	byField := map[string][]Substitution{}
	var anywhere []Substitution
	for _, id := range r.order {
		entry := &r.draws[id].entry
		if slices.ContainsFunc(entry.Substitutions, r.showsWornCertificate) {
			entry.Substitutions = nil
			if entry.Lasts() {
				entry.ID = newID()
			}
		}
		for _, substitution := range entry.Substitutions {
			byField[substitution.Field] = append(byField[substitution.Field], substitution)
			if entry.Lasts() && len(substitution.From) >= unmistakable {
				anywhere = append(anywhere, substitution)
			}
		}
	}
	if len(byField) == 0 {
		return last.objects
	}
	objects := slices.Clone(last.objects)
	for i, rendered := range objects {
		decoded, changed := flatten(rendered.JSON), false
		for _, f := range decoded.fields {
			text := f.shown()
			var pairs []string
			for _, substitution := range slices.Concat(byField[fieldHash(rendered.Ref, f.path, r.Namespace)], anywhere) {
				if strings.Contains(text, substitution.From) {
					pairs = append(pairs, substitution.From, substitution.To)
				}
			}
			// One pass keeps a short text from being replaced inside another's old one.
			text = strings.NewReplacer(pairs...).Replace(text)
			if f.set != nil && text != f.shown() {
				f.show(text)
				changed = true
			}
		}
		if changed {
			// It was decoded from JSON.
			objects[i].JSON, _ = jsonvalue.Encode(decoded.Object)
			objects[i].Ref = object.RefTo(decoded.Unstructured)
		}
	}
	return objects
}

func (r *replay) showsWornCertificate(substitution Substitution) bool {
	certificate := parseCertificate(pemBlock.FindString(substitution.To))
	return certificate != nil && isWorn(certificate, r.Now)
}
