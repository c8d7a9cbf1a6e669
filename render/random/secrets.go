package random

import (
	"slices"
	"strings"
)

// inSecrets returns the IDs of the lasting values that land in a Secret's data. One that is part of a name is public anyway.
func (r *replay) inSecrets() (ids []string) {
	inData := func(l landing) bool {
		return r.objects[l.field.object].ID().Is("", "Secret") && !strings.HasPrefix(r.field(l.field).path, "/metadata/")
	}
	inName := func(l landing) bool { return l.literal && r.field(l.field).path == namePath }
	for _, id := range r.order {
		if landings := r.byCall[id]; slices.ContainsFunc(landings, inData) && !slices.ContainsFunc(landings, inName) {
			ids = append(ids, r.draws[id].entry.ID)
		}
	}
	return ids
}
