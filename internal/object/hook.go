package object

import "slices"

// The events at which a chart's hooks run.
const (
	PreInstall   = "pre-install"
	PostInstall  = "post-install"
	PreUpgrade   = "pre-upgrade"
	PostUpgrade  = "post-upgrade"
	PreRollback  = "pre-rollback"
	PostRollback = "post-rollback"
	PreDelete    = "pre-delete"
	PostDelete   = "post-delete"
)

// HookSucceeded is the delete policy of a hook that goes once its event has succeeded.
const HookSucceeded = "hook-succeeded"

// EventAfterApply gives, for each event that comes before an apply, the one that comes after it.
var EventAfterApply = map[string]string{PreInstall: PostInstall, PreUpgrade: PostUpgrade, PreRollback: PostRollback}

// Hook is what Helm's annotations say about a rendered hook.
type Hook struct {
	Events []string
	// Order is the hook's place among all of its chart, by weight, name and kind.
	Order int
	// The delete policies. A hook that names none has the first.
	DeleteBeforeCreation, DeleteOnSuccess, DeleteOnFailure bool
}

// RunsAt reports whether an object is a hook of any of the events.
func RunsAt(rendered Rendered, events ...string) bool {
	return rendered.Hook != nil && slices.ContainsFunc(events, func(event string) bool { return slices.Contains(rendered.Hook.Events, event) })
}

// RunsToEnd reports whether a hook of this kind is waited for. Any other has succeeded once it exists.
func RunsToEnd(ref Ref) bool { return ref.IsJob() || ref.ID().Is("", "Pod") }

// Distinct returns one object for each name, and apart from those the ones that share a name with one of them.
// An ordinary object wins over a hook and over an earlier copy of itself, and a hook of the event over any other hook.
func Distinct(objects []Rendered, event string) (distinct, shadowed []Rendered) {
	rank := func(rendered Rendered) int {
		switch {
		case rendered.Hook == nil:
			return 2
		case RunsAt(rendered, event):
			return 1
		}
		return 0
	}
	winners := make(map[ID]int, len(objects))
	for i, rendered := range objects {
		if other, taken := winners[rendered.ID()]; !taken || rendered.Hook == nil || rank(rendered) > rank(objects[other]) {
			winners[rendered.ID()] = i
		}
	}
	if len(winners) == len(objects) {
		return objects, nil
	}
	for i, rendered := range objects {
		if winners[rendered.ID()] == i {
			distinct = append(distinct, rendered)
		} else {
			shadowed = append(shadowed, rendered)
		}
	}
	return distinct, shadowed
}
