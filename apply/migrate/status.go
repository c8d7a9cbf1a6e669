// Package migrate turns what older versions and the vendor's operator stored into today's form.
// It runs before a pass and makes no request, so that no other code knows an old format.
package migrate

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

// Frozen is what an instance would be applied from now, if its Template's sync.mode were not off.
type Frozen struct {
	// Spec and Revision are in the form of status.appliedSpec and status.appliedRevision.
	Spec, Revision string
	// InstanceSpec is the instance's part of Spec.
	InstanceSpec string
	// Generation is the Template's, and InstanceGeneration the instance's.
	Generation, InstanceGeneration int64
}

// Status fills in what an older writer left out. Frozen is nil unless the Template is off.
//
// It reports whether the status predates the condition Healthy. The pass must then wait until
// it can judge every object, so that the upgrade takes one write.
func Status(status *api.InstanceStatus, frozen *Frozen, now metav1.Time) (needsHealth bool) {
	if status.FirstAppliedAt == nil && appliedByVendor(status) {
		status.FirstAppliedAt = &now
	}
	if frozen != nil && status.FirstAppliedAt != nil {
		if status.AppliedSpec == "" {
			// An older version did not note it, so changes count from now.
			status.AppliedSpec = frozen.Spec
		}
		if status.AppliedRevision == "" && frozen.Generation == 1 {
			// Nor did it note the revision, which is certain only for a Template that was never edited.
			status.AppliedRevision = frozen.Revision
		}
		if status.RenderRules == 0 && status.Freeze == nil {
			status.Freeze = ignoredSoFar(status, frozen)
		}
	}
	return len(status.Conditions) > 0 && meta.FindStatusCondition(status.Conditions, api.ConditionHealthy) == nil
}

// Release notes what an older version has left out of a chart's release.
func Release(status *api.InstanceStatus, template *api.Template) {
	if template.Spec.Helm == nil || status.InputsDigest == "" || status.RenderRules > 0 {
		return
	}
	if status.Hooks == nil && template.Spec.Helm.Hooks != api.HooksRun {
		// A later switch to Run is then an upgrade, where a Template that gets Run only as the new default waits for a change of inputs.
		status.Hooks = &api.HookStatus{Revision: 1}
	}
	turn, rollout := status.Turn, template.Status.Rollout
	isAway := turn != nil && !turn.TakenBack && rollout != nil && turn.From == rollout.StableRevision
	if isAway && status.Hooks != nil && status.Hooks.Stable == nil {
		// The way back is a rollback. It goes to the release before this one, unless the instance was edited in its turn.
		hooks, before := *status.Hooks, max(status.Hooks.Revision-1, 1)
		hooks.Stable = &api.StableRelease{TemplateRevision: turn.From, Revision: before, Upgrade: before > 1}
		status.Hooks = &hooks
	}
}

// ignoredSoFar keeps an upgrade from applying what an older version has ignored: an edit, or a source that came late.
func ignoredSoFar(status *api.InstanceStatus, frozen *Frozen) *api.Freeze {
	ignored := &api.Freeze{}
	if status.ObservedGeneration >= frozen.InstanceGeneration {
		ignored.IgnoredSpec = frozen.InstanceSpec
	}
	for _, parameter := range status.ResolvedParameters {
		if parameter.UsedDefault {
			ignored.IgnoredSources = append(ignored.IgnoredSources, parameter.Name)
		}
	}
	return ignored
}

// appliedByVendor reads a status that the vendor's operator left without
// firstAppliedAt. Its older versions did not freeze, and only said Ready.
func appliedByVendor(status *api.InstanceStatus) bool {
	synced := meta.FindStatusCondition(status.Conditions, api.ConditionSynced)
	frozen := synced != nil && synced.Reason == api.ReasonFrozen
	ready := status.Phase == api.PhaseReady || meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
	return frozen || ready && status.InputsDigest == ""
}
