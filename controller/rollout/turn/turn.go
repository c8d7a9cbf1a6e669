// Package turn is an instance's side of a rollout: which turn it has, and when that counts. It makes no request.
package turn

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
)

// Next returns the turn that a pass is to store. It is open while its rollout is, and new if it comes from offered.
func Next(instance *api.TemplateInstance, template *engine.Template, offered func() *api.Turn) (_ *api.Turn, open, isNew bool) {
	stored := template.OpenTurn(&instance.Status)
	if stored == nil || stored.Revision != template.Revision {
		if offer := offered(); offer != nil {
			return offer, true, true
		}
	}
	if stored != nil || !template.IsResolvedIn(&instance.Status) {
		return stored, stored != nil, false
	}
	return ended(instance.Status.Turn, template.StableRevision()), false, false
}

// ended returns what stays in the status of a turn that is no longer open.
func ended(last *api.Turn, stable string) *api.Turn {
	switch {
	case last == nil:
	case last.Revision == stable && !last.TakenBack:
		// Clearing it would take a write for each instance of a rollout that has ended.
		return last
	case last.From == stable:
		takenBack := *last
		takenBack.TakenBack, takenBack.Unplanned = true, false
		return &takenBack
	}
	return nil
}

// Pass is how a pass has ended.
type Pass struct {
	// TookTurn is set when the turn was new.
	TookTurn bool
	// Unrenderable is set when no objects came of the inputs, and Applied when all of them are in place and every hook has ended.
	Unrenderable, Applied bool
}

// After returns a turn with what a pass has shown.
func After(turn *api.Turn, pass Pass) *api.Turn {
	if turn == nil {
		return nil
	}
	after := *turn
	after.Reported = true
	after.Unplanned = turn.Unplanned || pass.TookTurn && pass.Unrenderable
	after.Returned = turn.Returned || turn.TakenBack && pass.Applied
	return &after
}

// Merge keeps what the outputs path has noted since a pass read the turn.
func Merge(stored, fromPass *api.Turn) *api.Turn {
	if stored == nil || fromPass == nil {
		return fromPass
	}
	if stored.Revision != fromPass.Revision || stored.From != fromPass.From || stored.TakenBack != fromPass.TakenBack {
		return fromPass
	}
	merged := *stored
	merged.Reported, merged.Returned = stored.Reported || fromPass.Reported, stored.Returned || fromPass.Returned
	return &merged
}
