package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// restoreEnds returns when a Template stops waiting for its status and its instances, or the zero time if its stable revision does not come from a backup.
func (s *shelf) restoreEnds(template *engine.Template) time.Time {
	ends := template.CreationTimestamp.Add(ownapi.RestoreGrace)
	if !time.Now().Before(ends) {
		return time.Time{}
	}
	stable, _ := s.followed.Named(engine.RevisionRef(template, template.StableRevision()))
	if stable == nil || !isFromBackup(&unstructured.Unstructured{Object: stable.Content()}, template) {
		return time.Time{}
	}
	return ends
}

func isFromBackup(stored *unstructured.Unstructured, template *engine.Template) bool {
	return stored.GetAnnotations()[annotationStoredFor] != string(template.UID)
}

// listStored returns a Template's revisions by their digests.
func listStored(ctx context.Context, client dynamic.Interface, k object.Key) (map[string]*unstructured.Unstructured, error) {
	list, err := revisionsIn(client, k.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labelRevision})
	if err != nil {
		return nil, fmt.Errorf("listing its revisions: %w", withRule(err))
	}
	named := &engine.Template{Template: &api.Template{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name}}}
	own := map[string]*unstructured.Unstructured{}
	for i, stored := range list.Items {
		if digest := stored.GetLabels()[labelRevision]; stored.GetName() == engine.RevisionRef(named, digest).Name {
			own[digest] = &list.Items[i]
		}
	}
	return own, nil
}

// oldestStored returns the revision that was stable, since no older one is kept. It is "" if they cannot be listed.
func oldestStored(ctx context.Context, client dynamic.Interface, template *engine.Template) (oldest string) {
	all, _ := listStored(ctx, client, object.KeyOf(template))
	lowest := int64(math.MaxInt64)
	for digest, stored := range all {
		if number, _, _ := unstructured.NestedInt64(stored.Object, "revision"); number < lowest {
			oldest, lowest = digest, number
		}
	}
	return oldest
}

func remove(ctx context.Context, client dynamic.Interface, stored *unstructured.Unstructured) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(stored.GetUID())}}
	if err := revisionsIn(client, stored.GetNamespace()).Delete(ctx, stored.GetName(), options); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing revision %s: %w", stored.GetName(), withRule(err))
	}
	return nil
}

// disown takes off the ownerReference that an older version has set.
func disown(ctx context.Context, client dynamic.Interface, template *engine.Template, stored *unstructured.Unstructured) error {
	owners := stored.GetOwnerReferences()
	others := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == api.GroupVersion && owner.Kind == api.KindTemplate
	})
	if len(others) == len(owners) {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": stored.GetResourceVersion(), "ownerReferences": others, "annotations": map[string]types.UID{annotationStoredFor: template.UID},
	}})
	if err == nil {
		_, err = revisionsIn(client, template.Namespace).Patch(ctx, stored.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
	}
	if err != nil {
		return fmt.Errorf("taking the ownerReference off revision %s: %w", stored.GetName(), withRule(err))
	}
	return nil
}

// sweep removes the Template's revisions that are not in use. It makes no request unless those have changed.
func (s *shelf) sweep(ctx context.Context, client dynamic.Interface, template *engine.Template, inUse map[string]bool, next *work.Next) error {
	defer func() {
		if wait := time.Until(s.sparedUntil); wait > 0 {
			next.NotAfter(wait)
		}
	}()
	digests := slices.Sorted(maps.Keys(inUse))
	graceHasEnded := !s.sparedUntil.IsZero() && !time.Now().Before(s.sparedUntil)
	if slices.Equal(s.swept, digests) && !graceHasEnded {
		return nil
	}
	all, err := listStored(ctx, client, object.KeyOf(template))
	if err != nil {
		return err
	}
	restoreEnds, sparedUntil := template.CreationTimestamp.Add(ownapi.RestoreGrace), time.Time{}
	for digest, stored := range all {
		switch {
		case inUse[digest]:
			err = disown(ctx, client, template, stored)
		case isFromBackup(stored, template) && time.Now().Before(restoreEnds):
			sparedUntil = restoreEnds
		default:
			err = remove(ctx, client, stored)
		}
		if err != nil {
			return err
		}
	}
	s.sparedUntil = sparedUntil
	s.keepOnly(template, digests)
	return nil
}

// keepOnly lets go of what is known and watched of the other revisions.
func (s *shelf) keepOnly(template *engine.Template, digests []string) {
	s.mu.Lock()
	maps.DeleteFunc(s.compiled, func(digest string, _ compiledRevision) bool { return !slices.Contains(digests, digest) })
	s.mu.Unlock()
	s.swept = digests
	s.own.Begin()
	s.followed.Begin()
	for _, digest := range digests {
		if _, _ = s.own.Named(engine.RevisionRef(template, digest)); digest != template.Revision {
			_, _ = s.followed.Named(engine.RevisionRef(template, digest))
		}
	}
	s.own.End()
	s.followed.End()
}

// Release removes all revisions of a Template that goes, or no longer has a rollout. No garbage collector would.
func (r *Rollouts) Release(ctx context.Context, k object.Key) error {
	state := r.state(k)
	if _, stocked := r.stocked.Load(k); !stocked && state == nil {
		return nil
	}
	all, err := listStored(ctx, r.config.Client, k)
	// Without the right to list them, none has been stored.
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	for _, stored := range all {
		if err := remove(ctx, r.config.Client, stored); err != nil {
			return err
		}
	}
	if r.stocked.Delete(k); state != nil {
		state.shelf.keepOnly(nil, nil)
	}
	return nil
}
