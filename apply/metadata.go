package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/rbac"
	"github.com/templet-io/templet/internal/object"
)

// metadataPatch is a merge patch. A nil label or annotation removes it.
type metadataPatch struct {
	ResourceVersion string                      `json:"resourceVersion"`
	Labels          map[string]*string          `json:"labels,omitempty"`
	Annotations     map[string]*string          `json:"annotations,omitempty"`
	Finalizers      []string                    `json:"finalizers,omitzero"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// Retouch changes marks only, so it is safe on a frozen instance and rotates no
// random value. It removes the vendor's finalizer, and with followMode it adds
// or removes the marks of strict mode.
func (s *Session) Retouch(ctx context.Context, followMode bool) (failures []Failure) {
	var due []api.RenderedResource
	for _, entry := range s.Instance.Status.RenderedResources {
		live, _ := s.Cluster.Rendered(object.RefOf(entry))
		// Without a sign that we wrote it, the object only has a copy of our labels.
		if live == nil || live.InstanceUID != s.Instance.UID || live.OwnedFields == "" && !live.VendorFinalizer {
			continue
		}
		if live.VendorFinalizer || followMode && live.StrictMark != s.StrictMark {
			due = append(due, entry)
		}
	}
	var mu sync.Mutex
	forEach(due, func(entry api.RenderedResource) {
		if err := s.retouch(ctx, &entry, followMode); err != nil && !apierrors.IsNotFound(err) {
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, Failure{Ref: object.RefOf(entry), Reason: api.ReasonApplyFailed, Err: fmt.Errorf("updating its marks: %w", err)})
		}
	})
	slices.SortFunc(failures, func(a, b Failure) int { return a.Ref.ID().Compare(b.Ref.ID()) })
	return failures
}

func (s *Session) retouch(ctx context.Context, entry *api.RenderedResource, followMode bool) error {
	ref := object.RefOf(*entry)
	resource, err := s.Cluster.Resource(ref.GVK())
	if err != nil {
		return err
	}
	client := s.client(resource, ref)
	err = withLive(ctx, client, ref.Name, func(live *unstructured.Unstructured) error {
		var patch metadataPatch
		if followMode && live.GetLabels()[api.LabelStrict] != s.StrictMark {
			patch.Labels, patch.Annotations = removal(api.LabelStrict), removal(api.AnnotationStrictObject)
			if s.StrictMark != "" {
				patch.Labels[api.LabelStrict], patch.Annotations[api.AnnotationStrictObject] = &s.StrictMark, new(strictObject(live))
			}
		}
		if !s.owns(live, entry) || patch.Labels == nil && !slices.Contains(live.GetFinalizers(), object.VendorFinalizer) {
			return nil
		}
		return patchMetadata(ctx, client, live, patch)
	})
	return rbac.WithRule(err, resource.GroupResource(), rbac.RenderVerbs)
}

// releasePatch removes our marks and our field manager, so that no later
// instance's apply removes the fields that this one set.
func releasePatch(live *unstructured.Unstructured) metadataPatch {
	managers := slices.DeleteFunc(live.GetManagedFields(), isOurManager)
	if len(managers) == 0 {
		// The server reads an empty list as no change, and this as none.
		managers = []metav1.ManagedFieldsEntry{{}}
	}
	return metadataPatch{Labels: removal(markLabels()...), Annotations: removal(markAnnotations()...), ManagedFields: managers}
}

func removal(keys ...string) map[string]*string {
	removed := make(map[string]*string, len(keys))
	for _, key := range keys {
		removed[key] = nil
	}
	return removed
}

// patchMetadata changes exactly this version of the object, and takes off the vendor's finalizer.
func patchMetadata(ctx context.Context, client dynamic.ResourceInterface, live *unstructured.Unstructured, patch metadataPatch) error {
	patch.ResourceVersion = live.GetResourceVersion()
	patch.Finalizers = slices.DeleteFunc(live.GetFinalizers(), func(name string) bool { return name == object.VendorFinalizer })
	body, err := json.Marshal(map[string]metadataPatch{"metadata": patch})
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, live.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
	return err
}

// withLive reads an object and acts on it, again if it changed in between.
func withLive(ctx context.Context, client dynamic.ResourceInterface, name string, act func(*unstructured.Unstructured) error) error {
	for attempt := 1; ; attempt++ {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			err = act(live)
		}
		if !apierrors.IsConflict(err) || attempt == maxAttempts {
			return err
		}
	}
}
