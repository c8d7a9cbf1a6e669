package preview

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// Shape is a preview without its names and values. Instances of one shape form one entry of a plan.
type Shape struct {
	Objects []api.PlannedChange
	// Failure is a reason. It is no risk when the instance fails for that reason already.
	Failure        string
	AlreadyFailing bool
	// ChildFailures are the reasons that children would begin to fail with.
	ChildFailures []string `json:",omitempty"`
}

// Shape joins the changes of one verb and kind, so that an instance with more objects of a kind has the same shape.
func (p *Preview) Shape() Shape {
	var shape Shape
	if p.Failure != nil {
		now := engine.FailureOf(p.After.Instance)
		shape.Failure, shape.AlreadyFailing = p.Failure.Reason, p.Failing && now != nil && now.Reason == p.Failure.Reason
	}
	for _, change := range p.Objects {
		shape.add(api.PlannedChange{Verb: string(change.Verb), Kind: change.Ref.Kind, Fields: change.Fields})
	}
	return shape
}

// ShapeOf gives the planner's changes a shape without fields, which is enough to tell its risks.
func ShapeOf(changes []plan.Action) (shape Shape) {
	for _, change := range changes {
		if change.Verb != plan.Fail {
			shape.add(api.PlannedChange{Verb: string(change.Verb), Kind: change.Object.Ref.Kind})
		}
	}
	return shape
}

// add keeps the changes in the order of their urgency, and the fields of each sorted.
func (s *Shape) add(change api.PlannedChange) {
	at, found := slices.BinarySearchFunc(s.Objects, change, func(a, b api.PlannedChange) int {
		return cmp.Or(Urgency(plan.Verb(a.Verb))-Urgency(plan.Verb(b.Verb)), cmp.Compare(Objects(a), Objects(b)))
	})
	if !found {
		s.Objects = slices.Insert(s.Objects, at, api.PlannedChange{Verb: change.Verb, Kind: change.Kind, Child: change.Child})
	}
	fields := append(s.Objects[at].Fields, change.Fields...)
	slices.Sort(fields)
	s.Objects[at].Fields = slices.Compact(fields)
}

// Objects names those that a change is about, such as "Secret of a child".
func Objects(change api.PlannedChange) string {
	if change.Child {
		return change.Kind + " of a child"
	}
	return change.Kind
}

// Urgency is lowest for the verb that a reader must see first.
func Urgency(verb plan.Verb) int {
	return slices.Index([]plan.Verb{plan.Delete, plan.Recreate, plan.Defer, plan.Release, plan.Create, plan.Update, Run}, verb)
}

// IsRisk reports whether a verb may lose an object.
func IsRisk(verb plan.Verb) bool {
	return verb == plan.Delete || verb == plan.Recreate || verb == plan.Defer
}

// Key is the same for equal shapes.
func (s Shape) Key() string { return shortHash(jsonvalue.Text(s)) }

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// Risks names what an approval must cover, such as "delete Namespace".
func (s Shape) Risks() (risks []string) {
	for _, change := range s.Objects {
		if IsRisk(plan.Verb(change.Verb)) {
			risks = append(risks, plan.Risk(plan.Verb(change.Verb), change.Kind))
		}
	}
	return append(slices.Compact(risks), s.failureRisks()...)
}

func (s Shape) failureRisks() (risks []string) {
	if s.Failure != "" && !s.AlreadyFailing {
		risks = append(risks, "fail with "+s.Failure)
	}
	for _, reason := range s.ChildFailures {
		risks = append(risks, "fail with "+reason)
	}
	return risks
}

// Foretold returns the reason that the instance would fail with, if that is among the approved risks.
func (s Shape) Foretold(approved []string) string {
	risks := s.failureRisks()
	if len(risks) == 0 || slices.ContainsFunc(risks, func(risk string) bool { return !slices.Contains(approved, risk) }) {
		return ""
	}
	// A parent is unhealthy while a child fails.
	return cmp.Or(s.Failure, api.ReasonUnhealthy)
}

// rank puts deletions first, then failures, then the other risks, and no change last.
func (s Shape) rank() int {
	switch {
	case len(s.Objects) > 0 && s.Objects[0].Verb == string(plan.Delete):
		return 0
	case len(s.failureRisks()) > 0:
		return 1
	case len(s.Risks()) > 0:
		return 2
	case len(s.Objects) > 0 || s.Failure != "":
		return 3
	}
	return 4
}

func (s Shape) summary() string {
	var parts []string
	if s.AlreadyFailing {
		parts = append(parts, "keep failing with "+s.Failure)
	} else if s.Failure != "" {
		parts = append(parts, "fail with "+s.Failure)
	}
	for _, reason := range s.ChildFailures {
		parts = append(parts, "fail a child with "+reason)
	}
	for _, change := range s.Objects {
		parts = append(parts, change.Verb+" "+Objects(change))
	}
	if len(parts) == 0 {
		return "no change"
	}
	return strings.Join(firstOf(parts, maxSummaryParts), ", ")
}
