package compat

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// tenant is the namespace of most of the workload.
const tenant = "shop"

var groups = map[string]string{
	"Deployment": "apps", "Job": "batch", "RoleBinding": "rbac.authorization.k8s.io", "Widget": "example.com",
	"CustomResourceDefinition": "apiextensions.k8s.io", api.KindTemplate: api.Group, api.KindInstance: api.Group,
}

// locate takes "Kind NAMESPACE/NAME", or "Kind NAME" in the tenant's namespace.
func (r rig) locate(object string) (client dynamic.ResourceInterface, name string) {
	r.Helper()
	kind, rest, _ := strings.Cut(object, " ")
	namespace, name, qualified := strings.Cut(rest, "/")
	if !qualified {
		namespace, name = tenant, rest
	}
	r.eventually(func() (err error) {
		client, err = r.admin.For(schema.GroupVersionKind{Group: groups[kind], Kind: kind}, namespace)
		return err
	})
	return client, name
}

func (r rig) tryGet(object string) (*unstructured.Unstructured, error) {
	client, name := r.locate(object)
	return client.Get(r.Context(), name, metav1.GetOptions{})
}

func (r rig) get(object string) *unstructured.Unstructured {
	r.Helper()
	u, err := r.tryGet(object)
	r.must(err)
	return u
}

// tryPatch sends YAML as a merge patch, as the field manager "outsider".
func (r rig) tryPatch(object, patch string, subresource ...string) error {
	client, name := r.locate(object)
	return cluster.PatchAsOutsider(r.Context(), client, name, types.MergePatchType, patch, subresource...)
}

func (r rig) patch(object, patch string, subresource ...string) {
	r.Helper()
	r.must(r.tryPatch(object, patch, subresource...))
}

// inBackground spares a Job the finalizer that it gets by default, which would orphan its Pods.
var inBackground = metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}

func (r rig) delete(object string) {
	r.Helper()
	client, name := r.locate(object)
	r.must(client.Delete(r.Context(), name, inBackground))
}

// field waits until a JSONPath query gives want. A missing field gives "".
func (r rig) field(object, path, want string) {
	r.Helper()
	r.eventually(func() error {
		u, err := r.tryGet(object)
		if err != nil {
			return err
		}
		got, err := cluster.Field(u, path)
		if err != nil || got == want {
			return err
		}
		return fmt.Errorf("%s has %s = %q, want %q; its status is %v", object, path, got, want, u.Object["status"])
	})
}

func (r rig) gone(object string) {
	r.Helper()
	r.eventually(func() error {
		if _, err := r.tryGet(object); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", object), err)
		}
		return nil
	})
}

// value evaluates a JSONPath query. A missing field gives "".
func (r rig) value(u *unstructured.Unstructured, path string) string {
	r.Helper()
	value, err := cluster.Field(u, path)
	r.must(err)
	return value
}

func (r rig) setText(template, text string) {
	r.Helper()
	r.patch(template, fmt.Sprintf("{spec: {gotemplate: %q}}", text))
}
