package engine

import (
	"fmt"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// checkChosenNamespaces refuses a namespace that a tenant chose, unless the render also gives that Namespace.
// Whether the instance has created it, only the cluster can tell, so the planner decides that.
func (e *Evaluation) checkChosenNamespaces(placed []object.Rendered) error {
	given := map[string]bool{}
	for _, rendered := range placed {
		if rendered.ID().Is("", "Namespace") {
			given[rendered.Name] = true
		}
	}
	for _, rendered := range placed {
		if rendered.NamespaceChosenBy == "" || rendered.Namespace == "" || given[rendered.Namespace] {
			continue
		}
		message := fmt.Sprintf("%s: %s: %v", rendered.Position, rendered.Ref, rendered.NamespaceRefusal(e.Instance.Namespace))
		if _, paused := AwaitedValue(e.Read); paused {
			message += "; if the Namespace is rendered below a call of output, move it above"
		}
		return &render.Error{Message: message}
	}
	return nil
}
