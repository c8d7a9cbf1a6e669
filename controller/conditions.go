package controller

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const (
	maxMessageBytes = 8 << 10
	ellipsis        = " ..."
)

// conditions edits the conditions of one generation of an object.
type conditions struct {
	list       *[]metav1.Condition
	generation int64
}

func (c conditions) set(conditionType string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: clip(message, maxMessageBytes),
		ObservedGeneration: c.generation, LastTransitionTime: now(),
	})
}

func (c conditions) pass(conditionType, reason, message string) {
	c.set(conditionType, metav1.ConditionTrue, reason, message)
}

func (c conditions) fail(conditionType, reason, message string) {
	c.set(conditionType, metav1.ConditionFalse, reason, message)
}

func (c conditions) remove(conditionType string) { meta.RemoveStatusCondition(c.list, conditionType) }

func (c conditions) get(conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(*c.list, conditionType); found != nil {
		return *found
	}
	return metav1.Condition{}
}

// now has the precision that the server stores.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func clip(message string, limit int) string {
	if message = strings.ToValidUTF8(message, "?"); len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}

// sameComplaint reports whether two messages differ only in order or in digits.
// The server lists some faults in random order, and webhooks add times.
func sameComplaint(a, b string) bool {
	letters := func(message string) []rune {
		return slices.Sorted(slices.Values(slices.DeleteFunc([]rune(message), unicode.IsDigit)))
	}
	return slices.Equal(letters(a), letters(b))
}

// firstFailure returns the earliest step that failed. Outputs and watches are
// not steps: the objects are in place without them.
func (c conditions) firstFailure() (metav1.Condition, bool) {
	for _, step := range []string{
		api.ConditionTemplateResolved, api.ConditionTargetNamespaceAllowed, api.ConditionParametersValid,
		api.ConditionRendered, api.ConditionApplied,
	} {
		if condition := c.get(step); condition.Status == metav1.ConditionFalse {
			return condition, true
		}
	}
	return metav1.Condition{}, false
}
