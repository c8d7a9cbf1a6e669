package engine

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Release is what a chart that runs hooks sees of its history.
type Release struct {
	Revision int32
	Upgrade  bool
}

// History is what a caller knows of an instance's past that its status does not show.
type History struct {
	// Installed is set when the chart is there already.
	Installed bool
	// Restored is set when the inputs may differ from the stored ones only by the UIDs of their Secrets.
	Restored bool
}

// releaseOf stays the same for the same inputs, so that a repair renders what was applied.
func releaseOf(status *api.InstanceStatus, inputsDigest string, history History) Release {
	switch last := status.Hooks; {
	case last != nil && (status.InputsDigest == inputsDigest || history.Restored):
		return Release{Revision: last.Revision, Upgrade: last.Upgrade}
	case last != nil:
		// Once the objects may be using what the first hooks made, those must not run again.
		return Release{Revision: last.Revision + 1, Upgrade: last.Event != object.PreInstall}
	case history.Installed || status.FirstAppliedAt != nil:
		return Release{Revision: 2, Upgrade: true}
	}
	return Release{Revision: 1}
}

// DeleteHooks returns the hooks that run when their instance is deleted.
func DeleteHooks(objects []object.Rendered) []object.Rendered {
	return slices.DeleteFunc(slices.Clone(objects), func(rendered object.Rendered) bool {
		return !object.RunsAt(rendered, object.PreDelete, object.PostDelete)
	})
}
