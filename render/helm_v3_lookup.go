package render

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// lookupClient stands in for a cluster, because Helm 3 has no way to replace its "lookup".
// That function calls only the methods below.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	outside                     *outside
	apiVersion, kind, namespace string
}

func (c lookupClient) GetClientFor(apiVersion, kind string) (_ dynamic.NamespaceableResourceInterface, namespaced bool, _ error) {
	c.apiVersion, c.kind = apiVersion, kind
	// Whoever answers the lookup knows the scope.
	return c, true, nil
}

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.namespace = name
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	found, err := c.outside.lookup(c.apiVersion, c.kind, c.namespace, name)
	if err == nil && len(found) == 0 {
		err = apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &unstructured.Unstructured{Object: found}, err
}

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return found.ToList()
}
