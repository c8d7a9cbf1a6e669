package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/shorten"
)

// The bounds of a plan, which must fit in a status and on a screen.
const (
	maxEntries      = 20
	maxExamples     = 3
	maxObjects      = 12
	maxFields       = 8
	maxSummaryParts = 4
	maxTextRunes    = 120
	maxMessageRunes = 500
)

// Group is the instances of one shape.
type Group struct {
	Shape Shape
	// Message is one instance's failure.
	Message string
	// Instances are NAMESPACE/NAME.
	Instances []string
}

// Note returns the message for the group that a preview is the example of.
func (p *Preview) Note() string {
	if p.Failure == nil {
		return ""
	}
	return object.KeyOf(p.After.Instance).String() + ": " + p.Failure.Message
}

// Order puts the groups in the order of a plan, and joins those of equal shape.
func Order(groups []Group) []Group {
	byKey := map[string]Group{}
	for _, group := range groups {
		key := group.Shape.Key()
		if other, seen := byKey[key]; seen {
			group.Instances, group.Message = slices.Concat(other.Instances, group.Instances), max(other.Message, group.Message)
		}
		byKey[key] = group
	}
	var ordered []Group
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		slices.Sort(byKey[key].Instances)
		ordered = append(ordered, byKey[key])
	}
	slices.SortStableFunc(ordered, func(a, b Group) int { return cmp.Or(a.Shape.rank()-b.Shape.rank(), len(b.Instances)-len(a.Instances)) })
	return ordered
}

// Summarize makes the plan of a revision. Its first entries are those of the first groups in Order.
func Summarize(revision string, groups []Group) *api.Plan {
	groups = Order(groups)
	plan, keys := &api.Plan{}, []string{}
	for _, group := range groups {
		keys, plan.Risks = append(keys, group.Shape.Key()), append(plan.Risks, group.Shape.Risks()...)
	}
	slices.Sort(keys)
	slices.Sort(plan.Risks)
	plan.ID, plan.Risks = shortHash(jsonvalue.Text([]any{revision, keys})), slices.Compact(plan.Risks)
	shown := len(groups)
	if shown > maxEntries {
		shown = maxEntries - 1
	}
	for _, group := range groups[:shown] {
		plan.Changes = append(plan.Changes, entryOf(group))
	}
	if shown < len(groups) {
		plan.Changes = append(plan.Changes, mergedEntry(groups[shown:]))
	}
	return plan
}

func entryOf(group Group) api.PlanEntry {
	entry := api.PlanEntry{
		Instances: int32(len(group.Instances)), Examples: slices.Clone(group.Instances[:min(len(group.Instances), maxExamples)]),
		Summary: group.Shape.summary(), Risk: len(group.Shape.Risks()) > 0, Failure: group.Shape.Failure, Message: shorten.To(maxMessageRunes, group.Message),
	}
	for _, change := range group.Shape.Objects[:min(len(group.Shape.Objects), maxObjects)] {
		change.Kind, change.Fields = shorten.To(maxTextRunes, change.Kind), firstOf(change.Fields, maxFields)
		entry.Objects = append(entry.Objects, change)
	}
	return entry
}

// mergedEntry stands for the groups that there is no room for. It keeps every verb and kind, risks first.
func mergedEntry(groups []Group) api.PlanEntry {
	var merged Group
	for _, group := range groups {
		merged.Instances = append(merged.Instances, group.Instances...)
		if group.Shape.Failure != "" && !group.Shape.AlreadyFailing {
			merged.Shape.Failure = group.Shape.Failure
		}
		for _, change := range group.Shape.Objects {
			merged.Shape.add(api.PlannedChange{Verb: change.Verb, Kind: change.Kind, Child: change.Child})
		}
		merged.Shape.addChildFailures(group.Shape.ChildFailures...)
	}
	entry := entryOf(merged)
	entry.Summary = fmt.Sprintf("%d more shapes, among them: %s", len(groups), entry.Summary)
	return entry
}

// firstOf bounds both the number of texts and the length of each.
func firstOf(texts []string, count int) []string {
	first := firstfew.Of(texts, count)
	for i, text := range first {
		first[i] = shorten.To(maxTextRunes, text)
	}
	return first
}
