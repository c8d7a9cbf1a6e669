// Package live reads a cluster for the commands, with the caller's own rights.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
)

const (
	requestsPerSecond = 200
	pageSize          = 500
)

// ErrNotFound is for the object that a command names.
var ErrNotFound = errors.New("not found")

// Cluster is one connection. It is not safe for concurrent use, apart from Resource.
type Cluster struct {
	Client    dynamic.Interface
	Metadata  metadata.Interface
	Discovery discovery.DiscoveryInterface
	// Namespace is the one that the flags or the kubeconfig name.
	Namespace string

	mapper meta.RESTMapper
	// served asks discovery once.
	served  func() ([]discovered, error)
	schemas memo[api.ServedKind, *apiextensionsv1.CustomResourceDefinition]
}

// Connect makes no request.
func Connect(flags *genericclioptions.ConfigFlags) (c *Cluster, err error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// A server's warning can quote a Secret's value.
	config.QPS, config.Burst, config.WarningHandlerWithContext = requestsPerSecond, 2*requestsPerSecond, rest.NoWarnings{}
	c = &Cluster{}
	c.served = sync.OnceValues(c.discover)
	if c.Namespace, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	if c.Client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	// kubectl's cache on disk could miss a kind that was installed a moment ago.
	cached := memory.NewMemCacheClient(direct)
	c.Discovery, c.mapper = cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)
	return c, nil
}

// Resource returns object.ErrUnknownKind for a kind that is not served.
func (c *Cluster) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return object.Resource{}, fmt.Errorf("%w: %s %s", object.ErrUnknownKind, kind.GroupVersion(), kind.Kind)
	}
	if err != nil {
		return object.Resource{}, err
	}
	return object.Resource{GroupVersionResource: mapping.Resource, Namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}, nil
}

// For returns the client for an object's kind and namespace.
func (c *Cluster) For(ref object.Ref) (dynamic.ResourceInterface, error) {
	resource, err := c.Resource(ref.GVK())
	if errors.Is(err, object.ErrUnknownKind) && ref.APIVersion == api.GroupVersion {
		return nil, errors.New("templet is not installed in this cluster")
	}
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	return c.Client.Resource(resource.GroupVersionResource).Namespace(ref.Namespace), err
}

// Get returns nil for an object that does not exist.
func (c *Cluster) Get(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	client, err := c.For(ref)
	if err != nil {
		return nil, err
	}
	u, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return u, err
}

// List returns the objects of a kind, in all namespaces unless it names one.
func (c *Cluster) List(ctx context.Context, kind object.Ref, options metav1.ListOptions) ([]*unstructured.Unstructured, error) {
	client, err := c.For(kind)
	if err != nil {
		return nil, err
	}
	return listPages(ctx, client, options)
}

func listPages(ctx context.Context, client dynamic.ResourceInterface, options metav1.ListOptions) (found []*unstructured.Unstructured, err error) {
	for options.Limit = pageSize; ; {
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			found = append(found, &page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return found, nil
		}
	}
}

// Own names one of the API's own objects.
func Own(kind string, key object.Key) object.Ref {
	return object.Ref{APIVersion: api.GroupVersion, Kind: kind, Namespace: key.Namespace, Name: key.Name}
}

// Decode gives an object its Go type. It gives nil for nil.
func Decode[T any](u *unstructured.Unstructured, err error) (*T, error) {
	if u == nil || err != nil {
		return nil, err
	}
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	decoded := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, decoded); err != nil {
		return nil, err
	}
	return decoded, nil
}

// Compile decodes a Template, and parses it. It gives nil for nil.
func Compile(u *unstructured.Unstructured, err error) (*engine.Template, error) {
	template, err := Decode[api.Template](u, err)
	if template == nil {
		return nil, err
	}
	return engine.Compile(template), nil
}

// Template returns nil for one that does not exist.
func (c *Cluster) Template(ctx context.Context, key object.Key) (*engine.Template, error) {
	return Compile(c.Get(ctx, Own(api.KindTemplate, key)))
}

// ListOwn returns the objects of one of the API's kinds with their Go type, in all namespaces for "".
func ListOwn[T any](ctx context.Context, c *Cluster, kind, namespace string, options metav1.ListOptions) ([]*T, error) {
	found, err := c.List(ctx, Own(kind, object.Key{Namespace: namespace}), options)
	decoded := make([]*T, len(found))
	for i, u := range found {
		if decoded[i], err = Decode[T](u, nil); err != nil {
			return nil, err
		}
	}
	return decoded, err
}

// Capabilities returns what a chart may know about the cluster.
func (c *Cluster) Capabilities() (served external.Capabilities, err error) {
	version, err := c.Discovery.ServerVersion()
	if err != nil {
		return served, err
	}
	_, lists, err := c.Discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return served, err
	}
	for _, list := range lists {
		served.APIVersions = append(served.APIVersions, list.GroupVersion)
		for _, resource := range list.APIResources {
			served.APIVersions = append(served.APIVersions, list.GroupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(served.APIVersions)
	served.KubeVersion, served.APIVersions = version.GitVersion, slices.Compact(served.APIVersions)
	return served, nil
}
