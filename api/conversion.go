package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// An instance moves to another kind only with the word of both sides, which have the same namespace and name.
// Each annotation names the other side's kind, as KIND.GROUP or TemplateInstance.
const (
	// AnnotationConvertTo makes the deletion of an instance a hand-over, which leaves its objects and values to that kind.
	// An empty value refuses a hand-over.
	AnnotationConvertTo = Group + "/convert-to"
	// AnnotationConvertFrom makes a new instance wait for a hand-over, and take it. It means nothing to one that has been applied.
	AnnotationConvertFrom = Group + "/convert-from"
)

// Reasons of Ready while an instance has yet to take over.
const (
	// ReasonAwaitingHandOver is for one that waits for the other side's word, or finds no other side.
	ReasonAwaitingHandOver = "AwaitingHandOver"
	// ReasonReadyToTakeOver is for one that waits only for the deletion of the other side, and would change nothing.
	ReasonReadyToTakeOver = "ReadyToTakeOver"
	// ReasonInputsDiffer is the same for one that would apply other inputs afterwards.
	ReasonInputsDiffer = "InputsDiffer"
	// ReasonTakeOverFailed is for one that cannot take over as it is.
	ReasonTakeOverFailed = "TakeOverFailed"
)

// Conversion says which instance another one has taken over from.
type Conversion struct {
	// That instance's kind, as KIND.GROUP or TemplateInstance.
	From string `json:"from"`
	// The kinds before that one, by which a dependsOn may still name the instance.
	// +listType=atomic
	Earlier []string `json:"earlier,omitempty"`
	// When the instance that took over was created. One that is younger comes from a backup.
	Since metav1.Time `json:"since"`
	// That instance's Secrets have yet to be removed.
	Pending bool `json:"pending,omitempty"`
}

// FormerKinds returns each kind that the instance has had. The Conversion may be nil.
func (c *Conversion) FormerKinds() []string {
	if c == nil {
		return nil
	}
	return append([]string{c.From}, c.Earlier...)
}
