package compat

import (
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
)

const rolloutPhase = ".status.rollout.phase"

// proposePlan leaves the Template "plan" with a deletion that awaits approval.
func (r rig) proposePlan() {
	r.field("Template plan", ".status.instances.healthy", "2")
	r.field("Template plan", rolloutPhase, api.PhaseComplete)
	kept, _, _ := strings.Cut(r.value(r.get("Template plan"), ".spec.gotemplate"), "---")
	r.setText("Template plan", kept)
	r.awaitedPlan()
}

func (r rig) awaitedPlan() (id string) {
	r.Helper()
	r.field("Template plan", rolloutPhase, api.PhaseAwaitingApproval)
	r.field("Template plan", ".status.rollout.plan.changes[*].instances", "2")
	return r.value(r.get("Template plan"), ".status.rollout.plan.id")
}

func (r rig) approvePlan(id string) {
	if now := r.awaitedPlan(); now != id || id == "" {
		r.Fatalf("the plan's ID was %q, and is %q", id, now)
	}
	r.get("ConfigMap plan-a-dropped")
	r.get("ConfigMap plan-b-dropped")
	r.patch("Template plan", fmt.Sprintf("{metadata: {annotations: {%s: %q}}}", api.AnnotationApprove, id))
	r.gone("ConfigMap plan-a-dropped")
	r.gone("ConfigMap plan-b-dropped")
	r.field("Template plan", rolloutPhase, api.PhaseComplete)
}

// beginRollout leaves one instance done, one in flight and one that waits for its turn.
func (r rig) beginRollout() {
	for _, name := range []string{"rollout-a", "rollout-b", "rollout-c"} {
		r.passes(name, "v1")
	}
	r.field("Template rollout", ".status.instances.healthy", "3")
	r.field("Template rollout", rolloutPhase, api.PhaseComplete)
	r.setText("Template rollout", strings.Replace(r.value(r.get("Template rollout"), ".spec.gotemplate"), "version: v1", "version: v2", 1))
	r.passes("rollout-a", "v2")
	r.field("Widget rollout-b", ".spec.version", "v2")
}

func (r rig) endRollout() {
	r.field("Template rollout", rolloutPhase, api.PhaseProgressing)
	r.field("Widget rollout-c", ".spec.version", "v1")
	r.passes("rollout-b", "v2")
	r.passes("rollout-c", "v2")
	r.field("Template rollout", rolloutPhase, api.PhaseComplete)
	r.field("Template rollout", ".status.instances.updated", "3")
}

// passes waits for a Widget to get a version, and makes it healthy.
func (r rig) passes(name, version string) {
	r.Helper()
	r.field("Widget "+name, ".spec.version", version)
	r.patch("Widget "+name, "{status: {version: "+version+"}}", "status")
}
