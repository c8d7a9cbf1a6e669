package oracle

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/object"
)

// notTheCharts matches the fields that the server or one of the two tools fills in.
var notTheCharts = regexp.MustCompile(`^\.status\b` +
	`|^\.metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields|finalizers)\b` +
	`|^\.metadata\.(labels|annotations)\.(` + regexp.QuoteMeta(api.Group) + `/|meta\.helm\.sh/|app\.kubernetes\.io/managed-by$|[a-z.]+\.kubernetes\.io/(revision|bind|bound|storage-provisioner|selected-node))` +
	`|^\.metadata\.annotations\.deprecated\.daemonset|^\.metadata\.labels\..*job-name$` +
	`|^\.spec\.(clusterIPs?\b|healthCheckNodePort|ports\[\d+\]\.nodePort|volumeName)|controller-uid$`)

// isBookkeeping reports whether a tool has written an object for its own use.
func isBookkeeping(u *unstructured.Unstructured) bool {
	switch kind := u.GroupVersionKind(); {
	case kind.Group == api.Group, kind.Kind == "Event", kind.Kind == "Lease", kind.Kind == "ControllerRevision":
		return true
	case strings.HasSuffix(kind.Kind, "Review"):
		return true
	case kind.Kind == "Secret" && (u.Object["type"] == "helm.sh/release.v1" || strings.HasSuffix(u.GetName(), "-templet-generated")):
		return true
	}
	return u.GetNamespace() == "templet-system"
}

// fieldsOf returns each value that a chart could have given an object, by its path.
func fieldsOf(u *unstructured.Unstructured) map[string]string {
	fields := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if notTheCharts.MatchString(path) {
			return
		}
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			fields[path] = fmt.Sprintf("%#v", value)
		}
	}
	walk("", u.Object)
	return fields
}

// liveObjects returns what is there of all that a tool has written.
func liveObjects(t *testing.T) (objects []*unstructured.Unstructured) {
	t.Helper()
	// No webhook is called for these kinds, so the recorder does not know them.
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"} {
		client, err := suite.Admin.For(schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Kind: kind}, "")
		must(t, err)
		list, err := client.List(t.Context(), metav1.ListOptions{})
		must(t, err)
		for _, u := range list.Items {
			if name := u.GetName(); name != "recorder" && !strings.HasPrefix(name, "templet-") {
				objects = append(objects, &u)
			}
		}
	}
	for _, ref := range suite.writes.everWritten() {
		client, err := suite.Admin.For(ref.GVK(), ref.Namespace)
		if meta.IsNoMatchError(err) {
			continue
		}
		must(t, err)
		u, err := client.Get(t.Context(), ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if must(t, err); u.GetDeletionTimestamp() == nil {
			objects = append(objects, u)
		}
	}
	return objects
}

// removeLeftovers gives the next tool the cluster as the last one found it.
func removeLeftovers(t *testing.T, namespace string) {
	t.Helper()
	// A step that has failed leaves the instance behind.
	_, err := suite.Admin.Kubectl("delete", "templateinstances", "--all", "--namespace", namespace, "--timeout", patience.String())
	must(t, err)
	background := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for _, u := range liveObjects(t) {
		client, err := suite.Admin.For(u.GroupVersionKind(), u.GetNamespace())
		must(t, err)
		must(t, cluster.IgnoreNotFound(client.Delete(t.Context(), u.GetName(), background)))
		must(t, cluster.AwaitWithin(t.Context(), patience, func() error {
			if _, err := client.Get(t.Context(), u.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s is still there", object.RefTo(u))
			}
			return nil
		}))
	}
	_, err = suite.Admin.Kubectl("delete", "persistentvolumeclaims,secrets", "--all", "--namespace", namespace)
	must(t, err)
	suite.writes.forget()
}
