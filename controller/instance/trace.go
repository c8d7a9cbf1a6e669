package instance

import (
	"cmp"

	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// traceSecrets renders a settled, held or refused instance once, if an output reads a kind whose Secret fields are not known.
// It applies nothing. Until it succeeds, those outputs show nothing new.
func (p *pass) traceSecrets() {
	evaluation := *p.found.Evaluation
	isApplying := evaluation.Passed >= engine.RenderObjects && p.found.Hold == report.NotHeld
	hasTraced := isApplying || p.found.Reviewed || p.found.SecretFields != nil
	canRender := p.found.Pause == nil && p.found.following.unknown == nil
	if hasTraced || !canRender || !evaluation.Template.NeedsTrace(p.instance, &p.status) {
		return
	}
	evaluation.Through(p.ctx, engine.RenderObjects)
	p.learnSecretFields(&evaluation)
}

func (p *pass) learnSecretFields(evaluation *engine.Evaluation) {
	// A review may have just found random values.
	status := p.status
	if status.Recording = cmp.Or(p.found.Recording, status.Recording); !evaluation.Template.NeedsTrace(p.instance, &status) {
		return
	}
	err := evaluation.Err
	isFinal := report.IsFinal(err) && !report.IsTransient(err) || evaluation.Failed(engine.CheckBlockers)
	if !evaluation.Traced() && (!isFinal || !evaluation.KnowsSecrets(&status)) {
		p.found.TraceFailed = !isFinal
		return
	}
	p.found.SecretFields, err = evaluation.LearnSecretFields(&p.status, func(ref object.Ref) (*object.Live, error) { return p.state.cached(ref, true) })
	p.found.TraceFailed = err != nil
}
