package fakeapi

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/internal/object"
)

// The checks have the order and the codes of k8s.io/apiserver's generic registry, since callers go by both.

var metadataPath = field.NewPath("metadata")

// create validates and admits an object before it finds that the name is taken.
func (e endpoint) create(w Write) (*unstructured.Unstructured, error) {
	if err := e.checkContainers(w.Ref); err != nil {
		return nil, err
	}
	delete(w.New.Object, "status")
	e.server.initialize(w.New)
	if problems := invalidLabels(w.New); len(problems) > 0 {
		return nil, apierrors.NewInvalid(e.kind.gvk.GroupKind(), w.Ref.Name, problems)
	}
	if err := e.admit(w); err != nil {
		return nil, err
	}
	if e.server.Get(w.Ref) != nil {
		return nil, apierrors.NewAlreadyExists(e.kind.resource.GroupResource(), w.Ref.Name)
	}
	return e.commit(w), nil
}

func (e endpoint) checkContainers(ref object.Ref) error {
	resource := e.kind.resource.GroupResource()
	if ref.ID().IsCustom() && e.server.Terminating(e.kind.definition()) {
		return apierrors.NewForbidden(resource, ref.Name, errors.New("create not allowed while custom resource definition is terminating"))
	}
	if e.kind.ClusterScoped {
		return nil
	}
	namespace := object.Ref{APIVersion: "v1", Kind: "Namespace", Name: ref.Namespace}
	switch {
	case e.server.Get(namespace) == nil:
		return apierrors.NewNotFound(corev1.Resource("namespaces"), ref.Namespace)
	case e.server.Terminating(namespace):
		err := apierrors.NewForbidden(resource, ref.Name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", ref.Namespace))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
		return err
	}
	return nil
}

func (e endpoint) update(w Write) (*unstructured.Unstructured, error) {
	if w.New.GetResourceVersion() != w.Old.GetResourceVersion() {
		return nil, e.conflict(w, "the object has been modified; please apply your changes to the latest version and try again")
	}
	delete(w.New.Object, "status")
	if status, has := w.Old.Object["status"]; has {
		w.New.Object["status"] = status
	}
	countGeneration(w.Old, w.New)
	if problems := e.invalidChanges(w.Old, w.New); len(problems) > 0 {
		return nil, apierrors.NewInvalid(e.kind.gvk.GroupKind(), w.Ref.Name, problems)
	}
	if err := e.admit(w); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(w.Old.Object, w.New.Object) {
		return w.Old, nil
	}
	return e.commit(w), nil
}

func (e endpoint) invalidChanges(old, changed *unstructured.Unstructured) field.ErrorList {
	problems := append(invalidLabels(changed), validation.ValidateImmutableField(changed.GetUID(), old.GetUID(), metadataPath.Child("uid"))...)
	if old.GetDeletionTimestamp() != nil {
		problems = append(problems, validation.ValidateNoNewFinalizers(changed.GetFinalizers(), old.GetFinalizers(), metadataPath.Child("finalizers"))...)
	}
	if old.Object["immutable"] == true && !reflect.DeepEqual(old.Object["data"], changed.Object["data"]) {
		problems = append(problems, field.Forbidden(field.NewPath("data"), "field is immutable when `immutable` is set"))
	}
	for _, dotted := range e.kind.Immutable {
		path := strings.Split(dotted, ".")
		before, _, _ := unstructured.NestedFieldNoCopy(old.Object, path...)
		after, _, _ := unstructured.NestedFieldNoCopy(changed.Object, path...)
		problems = append(problems, validation.ValidateImmutableField(after, before, field.NewPath(path[0], path[1:]...))...)
	}
	return problems
}

func invalidLabels(u *unstructured.Unstructured) field.ErrorList {
	return metavalidation.ValidateLabels(u.GetLabels(), metadataPath.Child("labels"))
}

// countGeneration counts a change of anything but the metadata and the status, as for a custom resource.
func countGeneration(old, changed *unstructured.Unstructured) {
	content := func(u *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(u.Object)
		delete(fields, "metadata")
		delete(fields, "status")
		return fields
	}
	if !reflect.DeepEqual(content(old), content(changed)) {
		changed.SetGeneration(old.GetGeneration() + 1)
	}
}

func (e endpoint) delete(w Write, wanted *metav1.Preconditions) error {
	switch {
	case wanted == nil:
	case wanted.UID != nil && *wanted.UID != w.Old.GetUID():
		return e.conflict(w, "the UID in the precondition does not match the UID in record")
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != w.Old.GetResourceVersion():
		return e.conflict(w, "the ResourceVersion in the precondition does not match the ResourceVersion in record")
	}
	if err := e.admit(w); err != nil || w.DryRun {
		return err
	}
	e.server.Remove(w.Ref)
	return nil
}

func (e endpoint) conflict(w Write, why string) error {
	return apierrors.NewConflict(e.kind.resource.GroupResource(), w.Ref.Name, errors.New(why))
}

func (e endpoint) admit(w Write) error {
	if e.server.Admit == nil {
		return nil
	}
	return e.server.Admit(w)
}

func (e endpoint) commit(w Write) (answer *unstructured.Unstructured) {
	if !w.DryRun {
		e.server.store(w.New)
	}
	return w.New.DeepCopy()
}
