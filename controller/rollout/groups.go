package rollout

import (
	"cmp"
	"slices"
)

// noGroup is the current group once every member is done.
const noGroup = -1

// currentGroup is the first that has a member waiting or on its way, or that has yet to test the revision.
func currentGroup(members []member) int {
	group, last := noGroup, noGroup
	for _, m := range members {
		last = max(last, m.group)
	}
	tested := map[int]bool{}
	for _, m := range members {
		// No group comes after the last one, so any test will do for it.
		tested[m.group], tested[last] = tested[m.group] || m.tested, tested[last] || m.tested
	}
	for _, m := range members {
		holdsUp := m.stage == waitingForTurn || m.stage == inFlight && !m.excused || m.spoiled && !tested[m.group]
		if holdsUp && (group == noGroup || m.group < group) {
			group = m.group
		}
	}
	return group
}

func byName(a, b member) int {
	return cmp.Or(cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
}

// choose returns the members whose turn has come. In a group, one of each shape goes first. Those
// that were failing before can prove nothing, so they go when the others are done.
func choose(members []member, maxInFlight int) (chosen []member) {
	group, room := currentGroup(members), maxInFlight
	var waiting []member
	begun := map[string]bool{}
	for _, m := range members {
		switch {
		case m.stage == inFlight:
			room--
		case m.stage == waitingForTurn && m.group == group:
			waiting = append(waiting, m)
		}
		if m.stage != waitingForTurn && m.group == group && !m.excused {
			begun[m.shapeKey] = true
		}
	}
	if room <= 0 {
		return nil
	}
	slices.SortFunc(waiting, byName)
	var others, excused []member
	for _, m := range waiting {
		switch {
		case m.excused:
			excused = append(excused, m)
		case begun[m.shapeKey]:
			others = append(others, m)
		default:
			chosen, begun[m.shapeKey] = append(chosen, m), true
		}
	}
	if chosen = append(chosen, others...); len(chosen) > 0 {
		return chosen[:min(len(chosen), room)]
	}
	if room < maxInFlight {
		return nil
	}
	return excused[:min(len(excused), room)]
}
