package e2e

import (
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
)

// surviving returns a check that the objects are the ones that exist now, and are not being deleted.
func (s scenario) surviving(objects ...string) func() error {
	s.Helper()
	var checks []func() error
	for _, object := range objects {
		checks = append(checks, s.has(object, ".metadata.uid", s.value(object, ".metadata.uid")), s.has(object, ".metadata.deletionTimestamp", ""))
	}
	return allOf(checks)
}

// deleted waits until each object's delete is accepted. It is quicker than gone for a Namespace.
func (s scenario) deleted(objects ...string) {
	s.Helper()
	for _, object := range objects {
		s.eventually(func() error {
			u, err := s.tryGet(object)
			if err == nil && u.GetDeletionTimestamp() == nil {
				return fmt.Errorf("%s is not deleted", object)
			}
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	}
}

// missing returns a check that an object does not exist.
func (s scenario) missing(object string) func() error {
	return func() error {
		if _, err := s.tryGet(object); !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return errors.Join(fmt.Errorf("%s should not exist", object), err)
		}
		return nil
	}
}

// released waits until the objects have lost an instance's marks, and say where they came from.
func (s scenario) released(instance string, objects ...string) {
	s.Helper()
	ref := s.instanceRef(instance)
	for _, object := range objects {
		s.eventually(func() error {
			u, err := s.tryGet(object)
			if err != nil {
				return err
			}
			labels, annotations := u.GetLabels(), u.GetAnnotations()
			if labels[api.LabelInstanceUID]+labels[api.LabelStrict]+annotations[api.AnnotationInstanceRef] != "" ||
				!strings.HasPrefix(annotations[releasedFrom], ref) {
				return fmt.Errorf("%s is not released from %s: %v %v", object, instance, labels, annotations)
			}
			return nil
		})
	}
}

// owned waits until the objects carry the UID that the instance has now.
func (s scenario) owned(instance string, objects ...string) {
	s.Helper()
	uid := s.value(api.KindInstance+" "+instance, ".metadata.uid")
	for _, object := range objects {
		s.field(object, instanceUIDPath, uid)
		same(s, "", s.get(object).GetAnnotations()[releasedFrom])
	}
}

// uninstall deletes an instance, and waits until the controller has let it go.
func (s scenario) uninstall(instance string) {
	s.Helper()
	s.delete(api.KindInstance + " " + instance)
	s.gone(api.KindInstance + " " + instance)
}

// finalize does the work of the operator that finalized stands for.
func (s scenario) finalize(object string) {
	s.Helper()
	s.patch(object, "{metadata: {finalizers: null}}")
}

// clockPasses waits for a moment that the controller's behaviour depends on.
func (s scenario) clockPasses(moment time.Time) {
	s.Helper()
	s.eventually(func() error {
		if !time.Now().After(moment) {
			return fmt.Errorf("it is not yet %s", moment)
		}
		return nil
	})
}

// replaced returns a check that an object exists, and is not the one that exists now.
func (s scenario) replaced(object string) func() error {
	s.Helper()
	old := s.value(object, ".metadata.uid")
	return func() error {
		uid, err := s.read(object, ".metadata.uid")
		if err == nil && uid == old {
			err = errors.New(object + " has not been replaced")
		}
		return err
	}
}
