package dependencies

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
)

// Holders describes the dependants that a deleted instance keeps its objects for, or is empty.
func (g Graph) Holders(deleted *api.TemplateInstance) string {
	var holders []string
	for _, dependant := range g.dependantsOf(deleted) {
		if !mayHold(dependant, deleted) || g.needsOf(dependant).wayFrom(deleted) != nil {
			continue
		}
		// A count would cost a write for each of them that goes.
		if len(holders) == namesInAMessage {
			holders = append(holders, "and others")
			break
		}
		holders = append(holders, describe(dependant))
	}
	return strings.Join(holders, ", ")
}

func mayHold(dependant, deleted *api.TemplateInstance) bool {
	// Only others' finalizers keep it.
	hasLeft := dependant.DeletionTimestamp != nil && !slices.Contains(dependant.Finalizers, api.FinalizerInstance)
	// The two would wait for each other.
	cameTooLate := IsNew(dependant) && deleted.DeletionTimestamp.Before(&dependant.CreationTimestamp)
	// A tenant could otherwise keep what the platform takes away, such as a role.
	isOutsider := deleted.Status.OrderedFrom != "" && deleted.Status.OrderedFrom != dependant.Status.OrderedFrom
	return !hasLeft && !cameTooLate && !isOutsider
}

// IsHeld reports whether a status says that its deletion is waiting for dependants.
func IsHeld(status *api.InstanceStatus) bool {
	return status.DeletionWait != nil && status.DeletionWait.EndedAt == nil
}
