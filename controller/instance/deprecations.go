package instance

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/engine"
)

// announceDeprecations raises an Event for each one that the stored status has gained.
func (p *pass) announceDeprecations() {
	evaluation := p.found.Evaluation
	if evaluation == nil || evaluation.Template == nil {
		return
	}
	for _, message := range evaluation.Template.Deprecations(p.instance) {
		digest := engine.ShortDigest(message)
		if slices.Contains(p.status.Deprecations, digest) && !slices.Contains(p.instance.Status.Deprecations, digest) {
			p.announce(corev1.EventTypeWarning, "Deprecated", message)
		}
	}
}
