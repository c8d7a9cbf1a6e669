package apply

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// conflictError says why an existing object is not this instance's to take.
type conflictError string

func (e conflictError) Error() string { return string(e) }

// owns reports whether a listed object is ours. Marks can be copied, so they
// count only on the object that we applied, or on one that our field manager wrote.
func (s *Session) owns(live *unstructured.Unstructured, entry *api.RenderedResource) bool {
	labelled := live.GetLabels()[api.LabelInstanceUID] == string(s.Instance.UID)
	if objectDigest(live.GetUID()) == parseReceipt(entry.Digest).object {
		return labelled || live.GetAnnotations()[api.AnnotationInstanceRef] == instanceRef(s.Instance)
	}
	return labelled && slices.ContainsFunc(live.GetManagedFields(), isOurManager)
}

func isOurManager(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == api.FieldManager }

// claim decides whether the instance may write to an existing object, and
// whether it then counts as adopted.
func (s *Session) claim(live *unstructured.Unstructured, entry *api.RenderedResource) (adopted bool, err error) {
	stamp := live.GetAnnotations()[api.AnnotationInstanceRef]
	markedAdopted := live.GetAnnotations()[api.AnnotationAdopted] != ""
	sameObject := objectDigest(live.GetUID()) == parseReceipt(entry.Digest).object
	if s.owns(live, entry) {
		return markedAdopted || entry.Adopted, nil
	}
	if owner := s.otherOwner(live, object.RefOf(*entry).ID()); owner != "" {
		return false, conflictError("it belongs to instance " + owner)
	}
	switch {
	case sameObject:
		// Someone stripped the marks from our own object.
		return entry.Adopted, nil
	case stamp == instanceRef(s.Instance):
		return markedAdopted, nil
	case stamp != "" && live.GetLabels()[api.LabelInstanceUID] == "":
		return false, conflictError("it is stamped for instance " + stamp)
	case s.Tenant:
		return false, conflictError(fmt.Sprintf("it already exists, and a tenant adopts only what is stamped for it: "+
			"annotate it with %s=%s, or add %s to --trusted-namespaces", api.AnnotationInstanceRef, instanceRef(s.Instance), s.Instance.Namespace))
	}
	return true, nil
}

// otherOwner names the instance that the marks point to, if its inventory agrees.
func (s *Session) otherOwner(live *unstructured.Unstructured, id object.ID) string {
	labels := live.GetLabels()
	for _, ref := range []string{
		labels[api.LabelInstanceNamespace] + "/" + labels[api.LabelInstanceName],
		live.GetAnnotations()[api.AnnotationInstanceRef],
	} {
		namespace, name, _ := strings.Cut(ref, "/")
		other := s.Cluster.Instance(namespace, name)
		if other == nil || other.UID == s.Instance.UID {
			continue
		}
		if slices.ContainsFunc(other.Status.RenderedResources, func(entry api.RenderedResource) bool { return object.RefOf(entry).ID() == id }) {
			return ref
		}
	}
	return ""
}
