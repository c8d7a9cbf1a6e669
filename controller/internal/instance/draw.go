package instance

import (
	"crypto/sha256"
	"slices"

	"github.com/templet-io/templet/internal/apply/plan"
	"github.com/templet-io/templet/internal/base/redacttext"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// largeDraw is the size above which a draw is worth a second render, to find the part that need not be kept.
const largeDraw = 32 << 10

type contentSum = [sha256.Size]byte

// rememberedDraw is the render that was applied.
type rememberedDraw struct {
	inputsDigest string
	release      engine.Release
	result       render.Result
	// omitted has the objects of the result that lack their JSON, by index. Every render gives those alike.
	omitted  map[int]contentSum
	lookedUp []engine.LookedUpSecret
	// redactor serves the delete hooks, which run without an evaluation.
	redactor *redacttext.Redactor
}

// isFor reports whether the draw is a render of these inputs, and of the outputs as they are now.
func (d rememberedDraw) isFor(inputs *engine.Inputs) bool {
	return d.inputsDigest == inputs.Digest && d.release == inputs.Release && engine.StillRead(d.result.Read, inputs.Outputs())
}

// omit lets go of what another render has given too.
func (d *rememberedDraw) omit(other []object.Rendered) {
	repeatable := bySum(other)
	d.omitted = map[int]contentSum{}
	for i, rendered := range d.result.Objects {
		if sum := sha256.Sum256(rendered.JSON); repeatable[sum] != nil && rendered.Hook == nil {
			d.omitted[i], d.result.Objects[i].JSON = sum, nil
		}
	}
}

// completedBy fails if a fresh render no longer gives something that was omitted.
func (d rememberedDraw) completedBy(fresh []object.Rendered) (_ render.Result, complete bool) {
	available, result := bySum(fresh), d.result
	result.Objects = slices.Clone(result.Objects)
	for i, sum := range d.omitted {
		if result.Objects[i].JSON = available[sum]; result.Objects[i].JSON == nil {
			return render.Result{}, false
		}
	}
	return result, true
}

func bySum(objects []object.Rendered) map[contentSum][]byte {
	all := make(map[contentSum][]byte, len(objects))
	for _, rendered := range objects {
		all[sha256.Sum256(rendered.JSON)] = rendered.JSON
	}
	return all
}

func sizeOf(objects []object.Rendered) (size int) {
	for _, rendered := range objects {
		size += len(rendered.JSON)
	}
	return size
}

// remember follows a record, because only the stored inventory makes a draw the one that counts.
func (p *pass) remember(snapshot *plan.Snapshot) {
	evaluation := p.found.evaluation
	if snapshot.DrawIsApplied() && p.memory.draw.isFor(evaluation.Inputs) {
		return
	}
	if p.memory.draw = (rememberedDraw{}); !snapshot.DrawIsApplied() {
		return
	}
	_, aside := p.split(evaluation.Objects)
	draw := rememberedDraw{
		inputsDigest: snapshot.Render.Inputs, release: evaluation.Inputs.Release, lookedUp: evaluation.Inputs.LookedUp, redactor: evaluation.Inputs.Redactor,
		result: render.Result{Objects: slices.Concat(snapshot.Render.Objects, aside), Read: evaluation.Read},
	}
	// A render that looks objects up changes when one of them is deleted, which is just when the draw is needed.
	if sizeOf(draw.result.Objects) > largeDraw && len(evaluation.Inputs.Lookups()) == 0 {
		if other, err := evaluation.RenderAgain(p.ctx); err == nil {
			draw.omit(other)
		}
	}
	p.memory.draw = draw
}
