package random

import (
	"slices"

	"github.com/templet-io/templet/internal/object"
)

// Rotation asks that the value in a key of a rendered Secret be drawn again, once for each ID.
type Rotation struct {
	ID, Secret, Key string
}

// rotate forgets the values in the Rotation's key, unless they were drawn for this Rotation.
func (r *replay) rotate() (found bool, err error) {
	landings, isNew := r.rotatedLandings(), false
	for _, l := range landings {
		d := r.draws[l.call]
		if d.rotated = true; d.entry.Rotation != r.Rotation.ID {
			d.entry.Rotation, d.source, isNew = r.Rotation.ID, nowhere, true
		}
	}
	if isNew {
		err = r.restartPods()
	}
	return len(landings) > 0, err
}

// rotatedLandings prefers the Secret in the instance's namespace to others of its name.
func (r *replay) rotatedLandings() (landings []landing) {
	for _, id := range sortedFields(r.byField) {
		isKey := r.objects[id.object].ID().Is("", "Secret") && r.field(id).path == "/data/"+r.Rotation.Key
		if isKey && r.Rotation.ID != "" && Matches(r.address(id).ref.Name, r.Rotation.Secret) {
			landings = append(landings, r.byField[id]...)
		}
	}
	landings = preferring(landings, r.isLocal)
	// A certificate is made again without its CA.
	return preferring(landings, func(l landing) bool { return l.literal && r.results[l.call].function().isCertificate() })
}

// preferring returns the items that match, or all if none does.
func preferring[T any](items []T, matches func(T) bool) []T {
	if !slices.ContainsFunc(items, matches) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !matches(item) })
}

// restartPods forgets the passing values, which a chart's checksum of a Secret is made of. Those in a Job stay, or it would run again.
func (r *replay) restartPods() error {
	passing := slices.DeleteFunc(r.randomCalls(), r.lasts)
	traced, err := r.trace(r.render, passing)
	for _, id := range passing {
		inJob := slices.ContainsFunc(traced, func(l landing) bool { return l.call == id && object.RunsToEnd(r.objects[l.field.object].Ref) })
		if d := r.draws[id]; !inJob {
			d.source, d.rotated = nowhere, true
		}
	}
	return err
}
