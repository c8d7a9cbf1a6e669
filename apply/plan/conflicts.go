package plan

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

func (a Action) conflicts() bool {
	return a.failsToStay() && a.Failure.Reason == api.ReasonOwnershipConflict
}

// holdForConflicts holds back the changes that may go together with an object that is someone else's.
//
// For example, a Service is renamed to a name that is taken. The old one is not pruned, and the
// Deployment beside it does not get the new name. The instance's objects in other namespaces go on.
func (p Plan) holdForConflicts() {
	if !p.has(Action.conflicts) {
		return
	}
	everything, namespaces := false, map[string]bool{}
	for _, a := range p.Actions {
		switch id := a.Object.Ref.ID(); {
		case !a.conflicts():
		case id.Is("", "Namespace"):
			namespaces[id.Name] = true
		case id.Namespace == "":
			everything = true
		default:
			namespaces[id.Namespace] = true
		}
	}
	// An object that moves into one of those namespaces must not be gone from both.
	anywhere := func(a Action) object.ID {
		id := a.Object.Ref.ID()
		id.Namespace = ""
		return id
	}
	awaited := map[object.ID]bool{}
	for _, a := range p.Actions {
		if a.Object.Rendered != nil && namespaces[a.Object.Ref.Namespace] {
			awaited[anywhere(a)] = true
		}
	}
	p.hold(ForFailure, func(a Action) bool {
		reached := everything || namespaces[a.Object.Ref.Namespace]
		if a.leaves() {
			return reached || awaited[anywhere(a)]
		}
		return reached && a.applies() && a.Reason == Changed
	})
}

// readAhead has every name checked before the first write of a change. The
// objects that are written next need no read, since they get dry runs.
func (p Plan) readAhead() {
	next := p.earliest(func(a Action) bool { return a.isDue() && a.applies() && a.Reason == Changed })
	if next == lastPosition {
		return
	}
	// Nothing can be in a Namespace that does not exist yet. If it turns out to, this is asked again before any write.
	fresh := map[string]bool{}
	for _, a := range p.Actions {
		isNew := a.Verb == Create && a.isDue() && a.Object.position == next || a.Object.endedWith(Create)
		if id := a.Object.Ref.ID(); isNew && id.Is("", "Namespace") {
			fresh[id.Name] = true
		}
	}
	for i, a := range p.Actions {
		o := a.Object
		unchecked := a.Reason == Changed && o.Reading == nil && (a.Verb == Read || a.Verb == Create && o.Live == nil)
		getsDryRun := a.isDue() && o.position == next
		if unchecked && !getsDryRun && a.Hold != ForFailure && !fresh[o.Ref.Namespace] {
			p.Actions[i].Verb, p.Actions[i].Hold = Read, ""
		}
	}
}
