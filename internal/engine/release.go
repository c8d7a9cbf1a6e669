package engine

import "github.com/templet-io/templet/api"

// Release is what a chart that runs hooks sees of its history.
type Release struct {
	Revision int32
	Upgrade  bool
}

// releaseOf stays the same for the same inputs, so that a repair renders what was applied.
func releaseOf(status *api.InstanceStatus, inputsDigest string, installed bool) Release {
	last := status.Hooks
	installed = installed || status.FirstAppliedAt != nil
	switch {
	case last != nil && status.InputsDigest == inputsDigest:
		return Release{Revision: last.Revision, Upgrade: last.Upgrade}
	case last != nil:
		return Release{Revision: last.Revision + 1, Upgrade: last.Upgrade || installed}
	case installed:
		return Release{Revision: 2, Upgrade: true}
	}
	return Release{Revision: 1}
}
