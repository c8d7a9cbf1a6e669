package engine

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/verdict"
)

// FailureOf returns the condition that an instance fails with, or nil. A deletion that waits says nothing about its revision.
func FailureOf(instance *api.TemplateInstance) *metav1.Condition {
	for _, conditionType := range []string{api.ConditionReady, api.ConditionHealthy} {
		condition := meta.FindStatusCondition(instance.Status.Conditions, conditionType)
		if condition != nil && condition.Status == metav1.ConditionFalse && !AwaitsDeletion(condition.Reason) {
			return condition
		}
	}
	return nil
}

// AwaitsDeletion reports whether a reason of Ready=False is only about objects that are to go.
func AwaitsDeletion(reason string) bool { return verdict.AwaitsDeletion(reason) }

// WasFailing reports whether an instance was failing before the rollout. A canary that
// an earlier revision of it has broken was not, so it still has to prove the fix.
func WasFailing(instance *api.TemplateInstance, template *Template) bool {
	turn := instance.Status.Turn
	if turn != nil && turn.From == template.StableRevision() && template.IsResolvedIn(&instance.Status) && !turn.Excused && !ChangedByOwner(instance, turn) {
		return false
	}
	return FailureOf(instance) != nil
}

// ChangedByOwner reports whether an instance was edited since its turn began, or has lost a
// source that it had then. A tenant's own mistake must not take everyone else back.
func ChangedByOwner(instance *api.TemplateInstance, turn *api.Turn) bool {
	edited := turn.Generation != instance.Generation && turn.Spec != OwnersSpec(instance)
	return edited || turn.Reported && !turn.Unplanned && meta.IsStatusConditionFalse(instance.Status.Conditions, api.ConditionParametersValid)
}

// OwnersSpec is a digest of an instance's spec. Unlike the generation, it stays the same across a suspension and a restore.
func OwnersSpec(instance *api.TemplateInstance) string {
	spec := instance.Spec
	spec.Suspend = false
	return ShortDigest(spec)
}

// SaysFrozen reports whether the condition Synced is that of a frozen instance.
func SaysFrozen(synced metav1.Condition) bool {
	return synced.Reason == api.ReasonFrozen || synced.Reason == api.ReasonPruneHeld && strings.Contains(synced.Message, api.MessageFrozen)
}

// ReadsSecrets reports whether an instance's objects may hold a value from a Secret. It covers the spec, the stored status and the one that is about to be stored.
func ReadsSecrets(instance *api.TemplateInstance, next *api.InstanceStatus) bool {
	isSecret := func(source *api.ValueSource) bool {
		return source != nil && (source.SecretKeyRef != nil || source.ObjectFieldRef != nil && source.ObjectFieldRef.Kind == "Secret")
	}
	wasSecret := func(parameter api.ResolvedParameter) bool { return isSecret(parameter.ValueFrom) }
	hasRandomValues := next.Recording != nil && next.Recording.Fingerprint != ""
	return len(next.Generated) > 0 || next.LookedUpSecret || hasRandomValues ||
		slices.ContainsFunc(instance.Spec.Parameters, func(now api.Parameter) bool { return isSecret(now.ValueFrom) }) ||
		slices.ContainsFunc(instance.Status.ResolvedParameters, wasSecret) || slices.ContainsFunc(next.ResolvedParameters, wasSecret)
}
