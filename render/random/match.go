package random

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/chartsafe"
)

// slot is the values of one family in one field.
type slot struct{ field, family string }

// placeInLog is one place of one entry.
type placeInLog struct{ entry, place int }

// matchLog gives each call the entry that it had.
func (r *replay) matchLog() {
	for _, id := range r.order {
		r.draws[id] = &draw{entry: Entry{Function: id.name}}
	}
	r.Log = slices.Clone(r.Log)
	slices.SortStableFunc(r.Log, func(a, b Entry) int { return a.rank() - b.rank() })
	r.matchLasting()
	r.matchPassing()
}

func (r *replay) matchLasting() {
	old := map[slot][]placeInLog{}
	for i, entry := range r.Log {
		for j, place := range entry.Places {
			if in := (slot{place.Field, functions[entry.Function].family}); entry.isSafe() {
				old[in] = append(old[in], placeInLog{i, j})
			}
		}
	}
	slots, landings, places := r.slots()
	continued := map[placeInLog]bool{}
	for _, in := range slots {
		// A tenant's entry must not decide a value that lands out of its reach.
		usable := slices.DeleteFunc(old[in], func(p placeInLog) bool { return r.Log[p.entry].Home == Local && !r.isLocal(landings[in][0]) })
		var oldPlaces []Place
		for _, p := range usable {
			oldPlaces = append(oldPlaces, r.Log[p.entry].Places[p.place])
		}
		for i, j := range pairUp(oldPlaces, places[in]) {
			if j >= 0 {
				continued[usable[j]] = true
				r.offer(landings[in][i], &r.Log[usable[j].entry])
			}
		}
	}
	for i, entry := range r.Log {
		rest := entry
		rest.Places, rest.Unused = nil, true
		for j, place := range entry.Places {
			if !continued[placeInLog{i, j}] {
				rest.Places = append(rest.Places, place)
			}
		}
		if rest.Lasts() {
			r.leftOver = append(r.leftOver, rest)
		}
	}
}

// slots sorts the lasting landings, and notes their places in the calls' entries. A call counts once in each field.
func (r *replay) slots() (order []slot, landings map[slot][]landing, places map[slot][]Place) {
	landings, places = map[slot][]landing{}, map[slot][]Place{}
	callOrder := map[callID]int{}
	for i, id := range r.order {
		callOrder[id] = i
	}
	for _, id := range sortedFields(r.byField) {
		if r.isPassing(id) {
			continue
		}
		a, counted := r.address(id), map[callID]bool{}
		placeOf := r.placesIn(id, a)
		// The order must not depend on how a value was found.
		var spans []span
		for _, l := range r.byField[id] {
			spans = append(spans, l.span)
		}
		spans = merged(spans)
		inOrder := func(a, b landing) int {
			return cmp.Or(enclosing(spans, a.span)-enclosing(spans, b.span), callOrder[a.call]-callOrder[b.call])
		}
		for _, l := range slices.SortedFunc(slices.Values(r.byField[id]), inOrder) {
			if counted[l.call] {
				continue
			}
			in := slot{fieldHash(a.ref, a.path, r.Namespace), r.results[l.call].function().family}
			if counted[l.call] = true; len(landings[in]) == 0 {
				order = append(order, in)
			}
			landings[in], places[in] = append(landings[in], l), append(places[in], Place{Field: in.field, Near: placeOf[l].Near})
		}
	}
	for _, in := range order {
		for i, place := range numbered(places[in]) {
			entry := &r.draws[landings[in][i].call].entry
			entry.Places = append(entry.Places, place)
		}
	}
	return order, landings, places
}

// offer gives a call an entry, unless it has a better one. It has several when values that differed are now one.
func (r *replay) offer(l landing, logged *Entry) {
	d := r.draws[l.call]
	d.paired = append(d.paired, l)
	// A name that the server has refused must change with the call that made it.
	standIn := r.results[l.call]
	misfitsName := r.field(l.field).path == namePath && standIn.function().family == familyText &&
		(logged.Function != standIn.name || len(logged.Text) != len(standIn.value.Text))
	if !misfitsName && (d.logged == nil || logged.rank() < d.logged.rank()) {
		d.take(logged)
	}
}

// rank is lowest for the entry that wins a place. One in use goes before an unused one, and what a tenant may have written goes last.
func (e Entry) rank() (rank int) {
	if e.Unused {
		rank += 2
	}
	if e.Home == Local {
		rank++
	}
	return rank
}

func (d *draw) take(logged *Entry) {
	d.logged, d.source = logged, fromLog
	d.entry.Value, d.entry.ID, d.entry.Substitutions, d.entry.Rotation = logged.Value, logged.ID, logged.Substitutions, logged.Rotation
}

// matchPassing goes by the order of the calls, which the same inputs make in the same way.
func (r *replay) matchPassing() {
	logged := map[string][]*Entry{}
	for i, entry := range r.Log {
		if !entry.Lasts() && entry.Home != Local && entry.isSafe() {
			logged[entry.Function] = append(logged[entry.Function], &r.Log[i])
		}
	}
	for _, id := range r.order {
		if d := r.draws[id]; !d.entry.Lasts() && len(logged[id.name]) > 0 {
			d.take(logged[id.name][0])
			logged[id.name] = logged[id.name][1:]
		}
	}
}

// isSafe reports whether an entry could not add structure to a render, whoever wrote it. All but text is checked against its call later.
func (e Entry) isSafe() bool {
	switch e.Home {
	case Local:
		return len(e.Substitutions) == 0 && (functions[e.Function].family != familyText || harmless.MatchString(e.Text))
	case Public:
		return len(e.Substitutions) == 0 && !e.Lasts() && !chartsafe.Unsafe(e.Text)
	}
	return true
}

func (r *replay) isLocal(l landing) bool {
	ref := r.objects[l.field.object].Ref
	return ref.ID().Is("", "Secret") && cmp.Or(ref.Namespace, r.Namespace) == r.Namespace
}

// homeOf returns the most convenient home that shows a tenant nothing new, and lets it set nothing new.
func (r *replay) homeOf(id callID) Home {
	entry, made := r.draws[id].entry, r.results[id].function()
	switch {
	case entry.Lasts():
		keyLands := slices.ContainsFunc(r.byCall[id], func(l landing) bool { return l.isKey })
		valueLands := slices.ContainsFunc(r.lasting(id), func(l landing) bool { return l.literal && !l.isKey })
		// A tenant that can read a CA's certificate, or a hash, must not get the key or the password with it.
		showsMore := !valueLands || entry.Key != "" && !keyLands
		if entry.Home = Local; showsMore || slices.ContainsFunc(r.lasting(id), func(l landing) bool { return !r.isLocal(l) }) {
			return Private
		}
	case !made.isPlain() || r.isArgument(entry.Text):
		return Private
	default:
		entry.Home = Public
	}
	if !entry.isSafe() {
		return Private
	}
	return entry.Home
}

// isArgument reports whether a value goes into a hash or a certificate.
func (r *replay) isArgument(text string) bool {
	return slices.ContainsFunc(r.order, func(id callID) bool {
		return r.results[id].function().derived && strings.Contains(fmt.Sprint(r.last.results[id].args...), text)
	})
}

// newLog has the entries in use, and then the old ones that a later render may need again.
func (r *replay) newLog() (log Log) {
	replaced := map[string]bool{}
	for _, id := range r.order {
		d := r.draws[id]
		if d.source == nowhere {
			continue
		}
		d.entry.Home = r.homeOf(id)
		log = append(log, d.entry)
		if d.logged != nil && d.logged.ID != d.entry.ID {
			replaced[d.logged.ID] = true
		}
	}
	return append(log, r.leftOver.only(func(e Entry) bool { return !replaced[e.ID] })...).fit()
}
