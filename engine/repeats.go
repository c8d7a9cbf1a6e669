package engine

import (
	"fmt"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// checkRepeats refuses an object that a render gives twice, unless Helm would accept that. The last copy then counts.
//
// Helm 3 creates each object of an install, which fails for the second copy. Helm 4, and an upgrade in either, applies
// one over the other. Neither lets an install's templates have what its crds/ has just created.
func (e *Evaluation) checkRepeats(placed []object.Rendered) error {
	release, first := e.Inputs.Release, make(map[object.ID]*object.Rendered, len(placed))
	for i := range placed {
		rendered := &placed[i]
		earlier, repeated := first[rendered.ID()]
		// Hooks are created one after another, so several may have one name.
		if !repeated || rendered.Hook != nil {
			first[rendered.ID()] = rendered
			continue
		}
		// What crds/ has is never deleted.
		rendered.FromChartCRDs = earlier.FromChartCRDs
		refusal := &render.Error{Message: fmt.Sprintf("%s: duplicate object: %s is already in %s", rendered.Position, rendered.Ref, earlier.Position)}
		failsAnInstall := e.Template.IsHelm3() || earlier.FromChartCRDs
		switch {
		case rendered.BesideChart && !earlier.BesideChart:
			refusal.Message += "; to change an object of the chart use helm.patches, which can also delete it"
			return refusal
		case rendered.BesideChart, e.Template.Spec.Helm == nil:
			return refusal
		case !failsAnInstall || !release.BeginsInstall():
		case e.LooksForInstall:
			e.installErr = refusal
		default:
			return refusal
		}
	}
	return nil
}

// ConfirmInstall says that no earlier install is there, and reports whether the render still stands.
func (e *Evaluation) ConfirmInstall() bool {
	if e.installErr != nil {
		e.Passed, e.Err, e.Objects = RenderObjects-1, e.installErr, nil
	}
	return e.installErr == nil
}
