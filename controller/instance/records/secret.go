// Package records keeps what an instance must remember and its status must not show: generated
// and random values, what lookups have found, and the content of objects that will be needed again.
package records

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// annotationFirstWrite keeps the date in managedFields that the first patch overwrites.
const annotationFirstWrite = api.Group + "/first-write"

// secret is one of an instance's two Secrets, as one pass sees it. Neither is
// in the inventory, because no edit of the Template may prune or repair it.
type secret struct {
	ref    object.Ref
	client dynamic.ResourceInterface
	// stored is nil when there is no Secret. It is the server's word once isRead is set, and a cache's before.
	stored *corev1.Secret
	isRead bool
}

func newSecret(client dynamic.Interface, ref object.Ref) *secret {
	return &secret{ref: ref, client: client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(ref.Namespace)}
}

func (s *secret) data(key string) []byte { return cmp.Or(s.stored, &corev1.Secret{}).Data[key] }

func (s *secret) annotation(key string) string {
	return cmp.Or(s.stored, &corev1.Secret{}).Annotations[key]
}

func (s *secret) read(ctx context.Context) error {
	if s.isRead {
		return nil
	}
	answer, err := s.client.Get(ctx, s.ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		answer, err = nil, nil
	}
	return s.take(answer, err)
}

func (s *secret) take(answer *unstructured.Unstructured, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", s.ref, rbac.WithRule(err, corev1.Resource("secrets"), rbac.RenderVerbs))
	}
	if s.stored, s.isRead = nil, true; answer != nil {
		managers := answer.GetManagedFields()
		s.stored = ownapi.Decode[corev1.Secret](answer)
		s.stored.ManagedFields = managers
	}
	return nil
}

// write sets some keys, where nil removes one. It fails with writer.ErrOutdated unless the Secret is as it was seen.
// A Secret whose last key goes is deleted.
func (s *secret) write(ctx context.Context, data map[string][]byte, annotations map[string]string) error {
	after := map[string][]byte{}
	maps.Copy(after, cmp.Or(s.stored, &corev1.Secret{}).Data)
	data = maps.Clone(data)
	maps.DeleteFunc(data, func(key string, value []byte) bool { return bytes.Equal(value, after[key]) })
	for key, value := range data {
		if after[key] = value; value == nil {
			delete(after, key)
		}
	}
	var answer *unstructured.Unstructured
	var err error
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: s.ref.Name, Annotations: annotations}, Data: data,
	}
	switch {
	case len(data) == 0:
		return nil
	case s.stored == nil:
		// A Secret converts.
		body, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
		answer, err = s.client.Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{FieldManager: object.BookkeepingManager})
	case len(after) == 0:
		err = s.delete(ctx, &s.stored.ResourceVersion)
	default:
		secret.ResourceVersion = s.stored.ResourceVersion
		answer, err = s.patch(ctx, secret)
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) && s.stored != nil {
		return writer.ErrOutdated
	}
	return s.take(answer, err)
}

func (s *secret) patch(ctx context.Context, patch *corev1.Secret) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(withFirstWrite(patch, s.stored))
	if err != nil {
		return nil, err
	}
	return s.client.Patch(ctx, s.ref.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
}

func (s *secret) delete(ctx context.Context, version *string) error {
	return s.client.Delete(ctx, s.ref.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &s.stored.UID, ResourceVersion: version}})
}

// dispose deletes the Secret with its instance, or marks it as kept beside the objects that need it.
func (s *secret) dispose(ctx context.Context, instance *api.TemplateInstance, keep, inUse bool) error {
	if err := s.read(ctx); err != nil || s.stored == nil {
		return err
	}
	// The instance may not have got as far as the objects that an earlier one left with the Secret.
	takenOver := inUse && instance.Status.FirstAppliedAt != nil
	wasKept := !takenOver && s.annotation(object.AnnotationReleasedFrom) != ""
	var err error
	switch {
	case wasRestored(s.stored, instance.DeletionTimestamp), wasKept:
		// A restore has brought it back, or it is still not this instance's.
	case keep:
		released := map[string]string{object.AnnotationReleasedFrom: object.KeyOf(instance).String()}
		_, err = s.patch(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: released}})
	default:
		err = s.delete(ctx, nil)
	}
	// A conflict says that another Secret has taken the name.
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return s.take(nil, err)
}

// wasRestored reports whether a Secret came after its instance's deletion began, and not from a pass that was then under way.
// The server dates a create's manager just before the object. A restore brings an older date, or another manager.
func wasRestored(stored *corev1.Secret, deletion *metav1.Time) bool {
	created, written := &stored.CreationTimestamp, firstWrite(stored)
	byALatePass := written != nil && deletion.Before(written) && !created.Before(written)
	return deletion.Before(created) && !byALatePass
}

// firstWrite is when we wrote a Secret that nobody else has, or nil.
func firstWrite(stored *corev1.Secret) *metav1.Time {
	if noted, err := time.Parse(time.RFC3339, stored.Annotations[annotationFirstWrite]); err == nil {
		return &metav1.Time{Time: noted}
	}
	if len(stored.ManagedFields) == 1 && stored.ManagedFields[0].Manager == object.BookkeepingManager {
		return stored.ManagedFields[0].Time
	}
	return nil
}

func withFirstWrite(patch, stored *corev1.Secret) *corev1.Secret {
	if written := firstWrite(stored); written != nil {
		patch = patch.DeepCopy()
		metav1.SetMetaDataAnnotation(&patch.ObjectMeta, annotationFirstWrite, written.UTC().Format(time.RFC3339))
	}
	return patch
}
