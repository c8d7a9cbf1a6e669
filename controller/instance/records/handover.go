package records

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
)

// keyHandOver has a deleted instance with its status, until one of another kind has taken over. It is in the
// private Secret, since an inventory decides what gets deleted. It is packed, since a status may be as large as a Secret.
const keyHandOver = "hand-over.json.gz"

// LeaveHandOver stores what the instance's successor needs.
func (s *Store) LeaveHandOver(ctx context.Context) error {
	giver := api.TemplateInstance{TypeMeta: s.instance.TypeMeta, Spec: s.instance.Spec, Status: *s.status, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.instance.Namespace, Name: s.instance.Name, Generation: s.instance.Generation,
		Annotations: map[string]string{api.AnnotationConvertTo: s.instance.Annotations[api.AnnotationConvertTo]},
	}}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(packer).Encode(giver), packer.Close()); err != nil {
		return err
	}
	return s.savePrivate(ctx, map[string][]byte{keyHandOver: packed.Bytes()})
}

// HandOverOf returns the instance of a key as it was when it handed over, or nil.
func (s *Store) HandOverOf(ctx context.Context, key object.Key) (*api.TemplateInstance, error) {
	private := newSecret(s.client, privateRef(s.private.ref.Namespace, key))
	if err := private.read(ctx); err != nil || private.data(keyHandOver) == nil {
		return nil, err
	}
	giver := &api.TemplateInstance{}
	unpacked, err := gzip.NewReader(bytes.NewReader(private.data(keyHandOver)))
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(giver)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s in %s: %w", keyHandOver, private.ref, err)
	}
	return giver, nil
}

// ForgetHandOver withdraws what an instance of this key has left, if anything.
func (s *Store) ForgetHandOver(ctx context.Context) error {
	if err := s.private.read(ctx); err != nil {
		return err
	}
	return s.private.write(ctx, map[string][]byte{keyHandOver: nil}, nil)
}

func (s *Store) hasLocal() bool { return s.recording().InNamespace || len(s.status.Generated) > 0 }

// CopyTo gives the Secrets of another instance all that these have.
func (s *Store) CopyTo(ctx context.Context, heir *Store) error {
	if heir.private.ref == s.private.ref {
		return nil
	}
	if s.hasLocal() {
		if err := s.local.copyTo(ctx, heir.local, heir.instance); err != nil {
			return err
		}
	}
	return s.private.copyTo(ctx, heir.private, heir.instance)
}

// EndHandOver removes the Secrets once the heir has its copies. The hand-over goes last, since it says that they are to go.
func (s *Store) EndHandOver(ctx context.Context, heir *Store) error {
	if heir.private.ref == s.private.ref {
		return heir.ForgetHandOver(ctx)
	}
	if s.hasLocal() {
		if err := s.local.remove(ctx); err != nil {
			return err
		}
	}
	return s.private.remove(ctx)
}

func (s *secret) copyTo(ctx context.Context, target *secret, heir *api.TemplateInstance) error {
	if err := errors.Join(s.read(ctx), target.read(ctx)); err != nil || s.stored == nil {
		return err
	}
	copied := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: target.ref.Name, Labels: s.stored.Labels, Annotations: maps.Clone(s.stored.Annotations)},
		Data:       maps.Clone(s.stored.Data),
	}
	delete(copied.Data, keyHandOver)
	delete(copied.Annotations, object.AnnotationReleasedFrom)
	if s.annotation(api.AnnotationRecordOf) != "" {
		copied.Annotations[api.AnnotationRecordOf] = object.KeyOf(heir).String()
	}
	switch {
	case len(copied.Data) == 0, target.stored != nil && maps.EqualFunc(copied.Data, target.stored.Data, bytes.Equal) && maps.Equal(copied.Annotations, target.stored.Annotations):
		return nil
	case target.annotation(object.AnnotationReleasedFrom) != "", target.data(keyHandOver) != nil:
		return fmt.Errorf("%s has the values of an earlier %s of this name, for the objects that it left: have it deleted once nothing needs them", target.ref, heir.Kind)
	}
	if err := target.remove(ctx); err != nil {
		return err
	}
	return target.take(target.client.Create(ctx, ownapi.Encode(copied), metav1.CreateOptions{FieldManager: object.BookkeepingManager}))
}

func (s *secret) remove(ctx context.Context) error {
	if err := s.read(ctx); err != nil || s.stored == nil {
		return err
	}
	if err := s.delete(ctx, &s.stored.ResourceVersion); !apierrors.IsNotFound(err) {
		return s.take(nil, err)
	}
	return s.take(nil, nil)
}
