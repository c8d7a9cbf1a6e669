package execute

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// metadataPatch is a merge patch. A nil label or annotation removes it.
type metadataPatch struct {
	ResourceVersion string                      `json:"resourceVersion"`
	Labels          map[string]any              `json:"labels,omitempty"`
	Annotations     map[string]any              `json:"annotations,omitempty"`
	Finalizers      []string                    `json:"finalizers,omitzero"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// jobPatch gives a Job the TTL that it was created without.
type jobPatch struct {
	TTL int64 `json:"ttlSecondsAfterFinished"`
}

// mark always returns a reading: of the marked object, or of what it met instead.
func (b batch) mark(ctx context.Context, t target) (*plan.Reading, error) {
	reading, _, err := b.patchMetadata(ctx, t, func(live *unstructured.Unstructured) metadataPatch {
		patch := metadataPatch{Labels: removal(api.LabelInstanceKind), Annotations: removal(object.AnnotationReleasedFrom, api.AnnotationInstanceResource)}
		if b.snapshot.ModeKnown {
			patch.Labels[api.LabelStrict], patch.Annotations[api.AnnotationStrictObject] = nil, nil
		}
		// An object that changes hands gets every mark. Any other gets only those named above.
		changesHands := t.Reason == plan.TakenBack || t.Reason == plan.HandedOver
		labels, annotations := b.snapshot.Owner.For(live, t.Adopted)
		fill(patch.Labels, labels, changesHands)
		fill(patch.Annotations, annotations, changesHands)
		return patch
	})
	return reading, err
}

// release removes our marks and our field manager, so that no other instance's
// apply removes the fields that this one set. It returns a reading only when the
// object is not the one that the plan saw.
func (b batch) release(ctx context.Context, t target) (*plan.Reading, error) {
	reading, patched, err := b.patchMetadata(ctx, t, func(live *unstructured.Unstructured) metadataPatch {
		managers := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == api.FieldManager })
		if len(managers) == 0 {
			// The server reads an empty list as no change, and this as none.
			managers = []metav1.ManagedFieldsEntry{{}}
		}
		release := marks.Release{From: b.snapshot.Owner.Ref(), Adopted: t.Adopted || object.MarksOf(live).Adopted, ForClaims: t.Reason == plan.OpensClaims}
		if b.snapshot.Goal != plan.MatchRender && !t.Object.Entry.AwaitsApply() {
			release.Inputs = b.snapshot.AppliedInputs
		}
		patch := metadataPatch{Labels: removal(marks.LabelKeys()...), Annotations: removal(marks.AnnotationKeys()...), ManagedFields: managers}
		patch.Annotations[object.AnnotationReleasedFrom] = release.String()
		return patch
	})
	if patched {
		return nil, nil
	}
	return reading, err
}

// patchMetadata changes the object only if its marks are still those that the
// plan saw. It also takes off the vendor's finalizer.
func (b batch) patchMetadata(ctx context.Context, t target, build func(live *unstructured.Unstructured) metadataPatch) (_ *plan.Reading, patched bool, err error) {
	reading := t.Object.Reading
	if reading == nil {
		if reading, err = b.read(ctx, t); err != nil {
			return nil, false, err
		}
	}
	live, planned := reading.Object, t.Object.Live
	if live == nil || live.GetUID() != t.UID {
		return reading, false, nil
	}
	if object.MarksOf(live) != planned.Marks() || live.GetLabels()[api.LabelInstanceUID] != string(planned.InstanceUID) {
		return reading, false, nil
	}
	patch := build(live)
	patch.ResourceVersion = live.GetResourceVersion()
	patch.Finalizers = slices.DeleteFunc(live.GetFinalizers(), func(name string) bool { return name == object.VendorFinalizer })
	whole := struct {
		Metadata metadataPatch `json:"metadata"`
		Spec     *jobPatch     `json:"spec,omitempty"`
	}{Metadata: patch}
	if ttl, deferred := object.DeferredTTL(live); deferred && t.ref.IsJob() && (t.Reason == plan.TTLDue || t.Verb == plan.Release) {
		whole.Spec = &jobPatch{TTL: ttl}
	}
	body, err := json.Marshal(whole)
	if err != nil {
		return nil, false, err
	}
	answer, err := t.client.Patch(ctx, live.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		reading, err = b.read(ctx, t)
		return reading, false, err
	}
	if err != nil {
		return nil, false, err
	}
	return b.reading(t, answer), true, nil
}

func removal(keys ...string) map[string]any {
	removed := make(map[string]any, len(keys))
	for _, key := range keys {
		removed[key] = nil
	}
	return removed
}

func fill(patch map[string]any, values map[string]string, all bool) {
	for key, value := range values {
		if _, named := patch[key]; named || all {
			patch[key] = value
		}
	}
}
