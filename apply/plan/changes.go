package plan

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
)

// Defer is the verb that Changes gives an object below a pause of the render. What happens to it is not known yet.
const Defer Verb = "defer"

// Changes previews a render. It leaves out hooks and repairs, and takes the caches at their word.
// Each action is what happens in the end: Create, Update, Recreate, Release, Delete, Defer or Fail.
func Changes(s *Snapshot) (changes []Action) {
	p := decide(s)
	for _, a := range p.Actions {
		if a.Verb = p.eventualVerb(a); a.Verb != Keep && !a.Object.isHook() {
			changes = append(changes, a)
		}
	}
	return changes
}

func (p Plan) eventualVerb(a Action) Verb {
	s, o := p.snapshot, a.Object
	exists := o.Live != nil || o.unseen() && o.Entry.WasApplied()
	alreadyGoing := a.Verb == Forget || a.Verb == Wait
	switch {
	case a.Verb == Release:
		return Release
	case a.leaves() && a.awaitsConsent() && o.Entry.Loss != inventory.NoLoss:
		// It is held already, whatever comes of this change.
		return Keep
	case a.leaves() && exists && !alreadyGoing:
		return Delete
	case s.Render.Paused && o.Rendered == nil && exists:
		return Defer
	case o.Rendered == nil || a.Verb == Skip || s.applyReason(o) != Changed:
		return Keep
	case a.Verb == Fail && !s.definesKindOf(o):
		return Fail
	case !exists:
		return Create
	case a.Verb == Recreate || a.Verb == Inspect || s.isOtherVersion(o):
		return Recreate
	}
	return Update
}

func (s *Snapshot) definesKindOf(o *Object) bool {
	return errors.Is(o.KindErr, object.ErrUnknownKind) && slices.ContainsFunc(object.DefinedKinds(s.Render.Objects), func(kind object.DefinedKind) bool {
		return kind.GroupKind == o.Ref.GVK().GroupKind()
	})
}

// Untried returns the next request for each change that no dry run has accepted or refused yet.
func Untried(s *Snapshot) (untried []Action) {
	for _, a := range decide(s).Actions {
		canBeTried := (a.Verb == Read || a.applies()) && a.Hold != ForRemoval
		if a.Reason == Changed && canBeTried && !a.Object.Accepted {
			untried = append(untried, a)
		}
	}
	return untried
}

// Uninspected returns an Inspect for each object whose prune or recreation may turn out to need consent.
func Uninspected(s *Snapshot) []Action {
	return slices.DeleteFunc(decide(s).Actions, func(a Action) bool { return a.Verb != Inspect || a.Object.Ref.ID().IsContainer() || a.awaitsConsent() })
}

// OwnedContent returns the fields of a live object that were rendered.
func OwnedContent(live *object.Live, content map[string]any) any {
	owned := fieldtree.Tree{"f:apiVersion": {}, "f:kind": {}, "f:metadata": {"f:name": {}}}
	owned.Merge(fieldtree.ParseShared(live.OwnedFields))
	return owned.Extract(content)
}
