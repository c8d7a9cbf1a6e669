package offline

import (
	"context"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// renderKey lets random values stay the same from one round to the next.
type renderKey struct {
	subject object.ID
	digest  string
}

type renderAnswer struct {
	result render.Result
	err    error
}

func (s *Session) render(ctx context.Context, p *pass) bool {
	if p.input = p.inputs.RenderInput(); p.input.Chart != nil && !s.completeChart(ctx, p) {
		return false
	}
	key := renderKey{subject: p.subject.ref.ID(), digest: p.inputs.Digest}
	answer, known := s.renders[key]
	if !known {
		answer.result, answer.err = s.pool.Render(ctx, p.template.ref.String(), p.input)
		s.renders[key] = answer
	}
	err := answer.err
	if err == nil {
		p.marked, err = p.place(answer.result.Objects)
	}
	if err != nil {
		p.failures = append(p.failures, renderFailure(p.template, err.Error()))
	}
	return err == nil
}
