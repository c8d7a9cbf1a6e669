package diff

import (
	"cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
)

// previewOutdated renders an instance that the input leaves alone, in case its objects are not what its inputs give today.
func (s *session) previewOutdated(r *result, k key, stored *api.TemplateInstance) {
	if stored == nil {
		return
	}
	template, _ := s.cluster.Followed(stored)
	if template == nil {
		return
	}
	w := s.newWorld(stored, template)
	subject := s.subjectOf(w)
	subject.Failing = engine.WasFailing(stored, template)
	found, err := preview.OfUnchanged(s.ctx, subject)
	if found == nil && err == nil {
		return
	}
	if r.unchecked = cmp.Or(err, w.unreadable, w.guessed) != nil || found.Failure != nil && found.Failure.MayHeal; r.unchecked {
		return
	}
	if len(found.Objects) == 0 && found.Failure == nil {
		return
	}
	s.inherit(stored)
	p := previewed{Preview: found, after: w, readSecrets: engine.ReadsSecrets(stored, &stored.Status), sameSecrets: !stored.Status.LookedUpSecret}
	r.outdated = s.takeExample(k, "outdated "+r.template.String(), &preview.Lineage{Preview: found}, found, func(e *example) *preview.Preview {
		e.untried = !found.DryRun(s.ctx, execute.Executor{Client: s.cluster.Client, Cluster: w}, true)
		e.diff = s.unified(k, p)
		return found
	})
}
