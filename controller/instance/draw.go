package instance

import (
	"crypto/sha256"
	"slices"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render"
)

const (
	// largeDraw is the size above which a draw is worth a second render, to find the part that need not be kept.
	largeDraw = 32 << 10
	// largeObject is more than a workload takes.
	largeObject = 16 << 10
)

type contentSum = [sha256.Size]byte

// rememberedDraw is the render that was applied.
type rememberedDraw struct {
	inputsDigest string
	release      engine.Release
	result       render.Result
	// omitted has the objects of the result that lack their JSON, by index. Two renders gave those alike.
	omitted map[int]contentSum
	// holdsRandom is set if that is not so for some object.
	holdsRandom bool
	lookedUp    []engine.LookedUpSecret
	// redactor serves the delete hooks, which run without an evaluation.
	redactor *redacttext.Redactor
}

// isFor reports whether the draw is a render of these inputs, and of the outputs as they are now.
func (d rememberedDraw) isFor(inputs *engine.Inputs) bool {
	return d.inputsDigest == inputs.Digest && d.release == inputs.Release && engine.StillRead(d.result.Read, inputs.Outputs())
}

// omit lets go of what another render has given too. Beside random values it keeps
// the small objects, since one that shows today's date would come back different.
func (d *rememberedDraw) omit(other []object.Rendered) {
	repeated, objects := bySum(other), d.result.Objects
	d.omitted, d.holdsRandom = map[int]contentSum{}, false
	sums := make([]contentSum, len(objects))
	for i, rendered := range objects {
		sums[i] = sha256.Sum256(rendered.JSON)
		d.holdsRandom = d.holdsRandom || repeated[sums[i]] == nil
	}
	for i, rendered := range objects {
		worthOmitting := rendered.Hook == nil && (!d.holdsRandom || len(rendered.JSON) > largeObject)
		if worthOmitting && repeated[sums[i]] != nil {
			d.omitted[i], objects[i].JSON = sums[i], nil
		}
	}
}

// completedBy fails if a fresh render no longer gives something that was omitted. Random
// values may be nowhere else, so for their sake it takes the object's new version.
func (d rememberedDraw) completedBy(fresh []object.Rendered) (_ render.Result, complete bool) {
	available, result := bySum(fresh), d.result
	result.Objects = slices.Clone(result.Objects)
	for i, sum := range d.omitted {
		omitted := &result.Objects[i]
		if omitted.JSON = available[sum]; omitted.JSON == nil && d.holdsRandom {
			omitted.JSON = newVersionOf(omitted.Ref, fresh)
		}
		if omitted.JSON == nil {
			return render.Result{}, false
		}
	}
	return result, true
}

// newVersionOf looks among objects that have not been given their namespaces yet.
func newVersionOf(ref object.Ref, fresh []object.Rendered) []byte {
	for _, rendered := range fresh {
		if rendered.GVK() == ref.GVK() && rendered.Name == ref.Name && (rendered.Namespace == "" || rendered.Namespace == ref.Namespace) {
			return rendered.JSON
		}
	}
	return nil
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
