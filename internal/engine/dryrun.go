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

// NeedsInstance reports whether a dry run may have failed only because it has
// no real instance's labels or annotations.
func (t *Template) NeedsInstance(failure error) bool {
	message := failure.Error()
	return (t.Usage.Labels || t.Usage.Annotations) &&
		(strings.Contains(message, ".instance.") || strings.Contains(message, "error calling"))
}
