package instance

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/resolve"
)

// beginRotation takes up a request of "templet rotate", and reports whether the pass goes on.
// The request stays pending until a pass has applied everything.
func (p *pass) beginRotation() (goOn bool) {
	rotation, pending := engine.PendingRotation(p.instance, &p.status)
	if !pending {
		return true
	}
	p.found.Evaluation.Past.Rotation = rotation.OfSecret()
	refusal := p.checkRotation(rotation)
	switch store := p.world.records; {
	case p.found.Pause != nil:
	case refusal != "":
		status := p.status
		status.Rotation = &api.RotationStatus{ID: rotation.ID, Refusal: conditions.Clip(refusal, conditions.MaxMessageBytes)}
		if p.found.Pause = atOnce; p.store(status) != nil {
			p.found.Pause = withBackOff
		}
	case store.Generates(rotation.What) && !store.WasRotated(rotation):
		// The Secret's watch brings the new value.
		if err := store.Rotate(p.ctx, rotation); err != nil {
			p.stop(err)
		} else {
			p.found.Pause = untilWoken
		}
	default:
		p.found.Rotation, p.rotatesFrozen, p.found.Hold = &api.RotationStatus{ID: rotation.ID}, p.found.Hold == report.Frozen, report.NotHeld
		return true
	}
	return false
}

// checkRotation returns why a rotation cannot be made, or "". It may pause the pass instead.
func (p *pass) checkRotation(rotation engine.Rotation) (refusal string) {
	evaluation, store, ofSecret := p.found.Evaluation, p.world.records, rotation.OfSecret().ID != ""
	switch {
	case p.found.Hold == report.Suspended:
		return "the instance is suspended; resume it first"
	case p.found.following.unknown != nil:
		return p.found.following.unknown.Error()
	case p.status.InputsDigest == "":
		return "templet has not applied the instance yet"
	case !p.evaluate(engine.CheckBlockers):
		return "the instance cannot be rendered: " + evaluation.Redact(evaluation.Err.Error())
	case !ofSecret && !store.Generates(rotation.What):
		return fmt.Sprintf("%q is not a parameter with a generated value; name a random value as SECRET/KEY", rotation.What)
	case !ofSecret && resolve.DefinitionOf(evaluation.Template.Spec.Parameters, rotation.What).Immutable:
		return fmt.Sprintf("parameter %q is immutable; its Template must drop that first", rotation.What)
	}
	sameSpec := p.status.AppliedSpec == engine.SpecOf(p.instance, evaluation.Template).String()
	sameInputs := p.status.InputsDigest == evaluation.Inputs.Digest || store.WasRotated(rotation)
	switch unchanged := sameSpec && sameInputs; {
	case p.found.Hold == report.Frozen && !unchanged:
		return "the instance is frozen, and its spec, Template or sources have changed since it was applied; " +
			"a rotation would apply those changes too, so apply them first: edit a parameter, or set the Template's sync.mode to revert"
	case !p.evaluate(engine.CheckPolicies):
		return "the instance cannot be rendered: " + evaluation.Redact(evaluation.Err.Error())
	case ofSecret && !evaluation.Random.Rotated:
		return fmt.Sprintf("no random value lands in %s; for a generated value, name its parameter", rotation.What)
	}
	return ""
}
