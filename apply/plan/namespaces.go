package plan

import (
	"github.com/templet-io/templet/api"
)

// confineToOwnNamespaces lets an object into a namespace that a tenant chose only if that Namespace is the instance's own.
//
// What a conflict holds back is not enough. A repair, a take-back and a delete hook go on beside a conflict, an
// adopted Namespace is none, and a conflict over an object in the namespace would tell the tenant that it exists.
func (p Plan) confineToOwnNamespaces() {
	var namespaces map[string]*Action
	refused := false
	for i := range p.Actions {
		a := &p.Actions[i]
		if !a.entersChosenNamespace() {
			continue
		}
		if namespaces == nil {
			namespaces = p.namespaceActions()
		}
		refused = p.confine(a, namespaces[a.Object.Ref.Namespace]) || refused
	}
	// The refused value may be in any other object too, such as a subject of a ClusterRoleBinding.
	if refused && p.snapshot.Goal == MatchRender {
		p.hold(ForFailure, func(a Action) bool { return a.leaves() || a.applies() && a.Reason == Changed })
	}
}

func (a Action) entersChosenNamespace() bool {
	o := a.Object
	if a.leaves() || o.Rendered == nil || o.Rendered.NamespaceChosenBy == "" || o.Ref.Namespace == "" {
		return false
	}
	return a.applies() || a.Reason == TakenBack || withVerb(Read, Skip, Fail)(a)
}

func (p Plan) namespaceActions() map[string]*Action {
	actions := map[string]*Action{}
	for i, a := range p.Actions {
		if id := a.Object.Ref.ID(); id.Is("", "Namespace") {
			actions[id.Name] = &p.Actions[i]
		}
	}
	return actions
}

// confine takes the action of an object, and that of its Namespace or nil.
func (p Plan) confine(a, namespace *Action) (refused bool) {
	s := p.snapshot
	refusal := a.Object.Rendered.NamespaceRefusal
	refuse := func(a *Action) {
		a.Verb, a.Hold, refused = Fail, "", true
		a.Failure = &Failure{Ref: a.Object.Ref, Reason: api.ReasonOwnershipConflict, Err: refusal(s.Owner.Namespace), Stops: StopsPruning}
	}
	if namespace == nil {
		refuse(a)
		return refused
	}
	switch o := namespace.Object; {
	case s.owns(o) || o.Reading != nil && o.Live != nil:
		if adopted, conflict := s.claim(o); adopted || conflict != nil {
			refuse(a)
		}
		if namespace.conflicts() {
			// The conflict's own words would say whose the Namespace is.
			refuse(namespace)
		}
	case namespace.leaves():
		refuse(a)
	case o.absent():
		// The server lets nothing into it before it is created.
	case namespace.Verb == Fail:
		a.Hold = ForFailure
	default:
		// Reads go before all writes.
		namespace.Verb, namespace.Hold = Read, ""
	}
	return refused
}
