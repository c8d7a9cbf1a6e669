// Package conditions edits the conditions in a status.
package conditions

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const (
	// MaxMessageBytes is where a condition's message is cut.
	MaxMessageBytes = 8 << 10
	// maxStalledBytes is short, because Ready has the whole message.
	maxStalledBytes = 1 << 10
	// Ellipsis ends a message that was cut.
	Ellipsis = " ..."
)

// List is the conditions of one generation of an object.
type List struct {
	list       *[]metav1.Condition
	generation int64
}

// Of returns a List that changes the given conditions in place.
func Of(list *[]metav1.Condition, generation int64) List {
	return List{list: list, generation: generation}
}

// Set adds or replaces a condition.
func (l List) Set(conditionType string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(l.list, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: Clip(message, MaxMessageBytes),
		ObservedGeneration: l.generation, LastTransitionTime: Now(),
	})
}

// Pass sets a condition to True.
func (l List) Pass(conditionType, reason, message string) {
	l.Set(conditionType, metav1.ConditionTrue, reason, message)
}

// Fail sets a condition to False.
func (l List) Fail(conditionType, reason, message string) {
	l.Set(conditionType, metav1.ConditionFalse, reason, message)
}

// Remove takes a condition out.
func (l List) Remove(conditionType string) { meta.RemoveStatusCondition(l.list, conditionType) }

// Get returns a condition, or the zero one.
func (l List) Get(conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(*l.list, conditionType); found != nil {
		return *found
	}
	return metav1.Condition{}
}

// StallIfFailed mirrors a False Ready in Stalled, which is how kstatus, and so Flux, tells failure from progress.
func (l List) StallIfFailed() {
	if ready := l.Get(api.ConditionReady); ready.Status == metav1.ConditionFalse {
		l.Pass(api.ConditionStalled, ready.Reason, Clip(ready.Message, maxStalledBytes))
	} else {
		l.Remove(api.ConditionStalled)
	}
}

// IsHold reports whether a reason of Synced=False means that an instance is left alone, which is no failure.
func IsHold(reason string) bool {
	switch reason {
	case api.ReasonFrozen, api.ReasonSuspended, api.ReasonRevisionNotStored, api.ReasonAwaitingTurn, api.ReasonDependencyNotReady:
		return true
	}
	return false
}

// AwaitsTakeOver reports whether a reason of Ready means that an instance has no objects yet, because another kind's still has them.
func AwaitsTakeOver(reason string) bool {
	return reason == api.ReasonAwaitingHandOver || reason == api.ReasonReadyToTakeOver || reason == api.ReasonInputsDiffer || reason == api.ReasonTakeOverFailed
}

// Now has the precision that the server stores.
func Now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

// Clip cuts a message to a number of bytes, between characters.
func Clip(message string, limit int) string {
	if message = strings.ToValidUTF8(message, "?"); len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(Ellipsis)], "") + Ellipsis
}

// ReportsHold reports whether a condition says that its instance is left alone.
func ReportsHold(condition metav1.Condition) bool {
	return condition.Type == api.ConditionSynced && IsHold(condition.Reason)
}
