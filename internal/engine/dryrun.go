package engine

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

// DryRun starts the evaluation of a stand-in instance that keeps every default,
// so only the render and what follows are left. It is nil when some parameter needs a real instance.
func (t *Template) DryRun(renderer Renderer) *Evaluation {
	if !t.allDefaults {
		return nil
	}
	instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: "dry-run"}}
	return &Evaluation{
		Instance: instance, Template: t, Inputs: t.inputs(instance, false, resolve.Result{Values: t.defaults}),
		Passed: CheckBlockers, renderer: renderer,
	}
}

// NeedsInstance says what a dry run lacked, if it may have failed only for want of a real instance.
func (e *Evaluation) NeedsInstance(failure error) (lacks string) {
	message, usage := failure.Error(), e.Template.Usage
	switch {
	case (usage.Labels || usage.Annotations) && (strings.Contains(message, ".instance.") || strings.Contains(message, "error calling")):
		return "an instance's labels or annotations"
	case len(e.Inputs.Lookups()) > 0:
		return "what lookup finds for an instance"
	}
	return ""
}
