package status

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
)

// whatHolds says why a Template that is being deleted is still there. It gives "" for any other.
func whatHolds(template *api.Template) string {
	if template.DeletionTimestamp == nil {
		return ""
	}
	var holds []string
	others := slices.DeleteFunc(slices.Clone(template.Finalizers), func(name string) bool { return name == api.FinalizerTemplate })
	// The condition stays as it was once templet has let go.
	if heldByTemplet := len(others) < len(template.Finalizers); heldByTemplet {
		if blocked := meta.FindStatusCondition(template.Status.Conditions, api.ConditionDeleting); blocked != nil {
			holds = append(holds, blocked.Message)
		} else {
			holds = append(holds, "templet has yet to see the deletion")
		}
	}
	if len(others) > 0 {
		holds = append(holds, "it waits for the finalizers "+strings.Join(others, ", "))
	}
	if len(holds) == 0 {
		return "nothing holds it"
	}
	return strings.Join(holds, "; ")
}
