package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/templet-io/templet/api"
)

// ControllerUser is the name that the shipped manifests give the controller.
const ControllerUser = "system:serviceaccount:templet-system:templet"

// Client is an administrator's way into a cluster.
type Client struct {
	dynamic.Interface
	Config     *rest.Config
	kubeconfig string
	mapper     *restmapper.DeferredDiscoveryRESTMapper
}

// NewClient connects with one kubeconfig.
func NewClient(kubeconfig string) (*Client, error) {
	config, err := LoadConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Client{Config: config, kubeconfig: kubeconfig, mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds))}
	c.Interface, err = dynamic.NewForConfig(config)
	return c, err
}

// As returns a client that impersonates a user.
func (c *Client) As(user string, groups ...string) (*Client, error) {
	other := *c
	other.Config = rest.CopyConfig(c.Config)
	other.Config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	var err error
	other.Interface, err = dynamic.NewForConfig(other.Config)
	return &other, err
}

// Kubectl runs the kubectl in KUBEBUILDER_ASSETS, and returns what it printed.
func (c *Client) Kubectl(args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"),
		append([]string{"--kubeconfig", c.kubeconfig, "--cache-dir", filepath.Join(filepath.Dir(c.kubeconfig), "kubectl-cache")}, args...)...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), nil
}

// Install applies the shipped manifests from the repository at root.
func (c *Client) Install(root string) error {
	if _, err := c.Kubectl("apply", "-k", filepath.Join(root, "manifests")); err != nil {
		return err
	}
	return AwaitWithin(context.Background(), time.Minute, func() error {
		_, templatesErr := c.For(schema.FromAPIVersionAndKind(api.GroupVersion, api.KindTemplate), "")
		_, instancesErr := c.For(schema.FromAPIVersionAndKind(api.GroupVersion, api.KindInstance), "")
		return errors.Join(templatesErr, instancesErr)
	})
}

// AwaitGrant waits until aggregation has given the controller the right to create a resource.
func (c *Client) AwaitGrant(ctx context.Context, group, resource string) error {
	review := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
		"spec": map[string]any{"user": ControllerUser, "resourceAttributes": map[string]any{"verb": "create", "group": group, "resource": resource}},
	}}
	reviews := c.Resource(schema.GroupVersionResource{Group: "authorization.k8s.io", Version: "v1", Resource: "subjectaccessreviews"})
	return Await(ctx, func() error {
		answer, err := reviews.Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if allowed, _, _ := unstructured.NestedBool(answer.Object, "status", "allowed"); !allowed {
			return fmt.Errorf("the controller may not create %s", resource)
		}
		return nil
	})
}

// For returns the client of a kind. An empty version is the preferred one, and
// the namespace is dropped for a cluster-scoped kind.
func (c *Client) For(kind schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return c.Resource(mapping.Resource).Namespace(namespace), nil
}

// Instances returns the client of the instances in a namespace.
func (c *Client) Instances(namespace string) dynamic.ResourceInterface {
	return c.Resource(schema.GroupVersionResource{Group: api.Group, Version: api.Version, Resource: api.ResourceInstances}).Namespace(namespace)
}

// Templates returns the client of the Templates in a namespace.
func (c *Client) Templates(namespace string) dynamic.ResourceInterface {
	return c.Resource(schema.GroupVersionResource{Group: api.Group, Version: api.Version, Resource: api.ResourceTemplates}).Namespace(namespace)
}

// Instance reads one instance.
func (c *Client) Instance(ctx context.Context, namespace, name string) (*api.TemplateInstance, error) {
	u, err := c.Instances(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return Convert[api.TemplateInstance](u)
}

// Convert gives an object its Go type.
func Convert[T any](u *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed)
}

// Apply applies a YAML stream on the server's side. Objects without a namespace get this one.
func (c *Client) Apply(ctx context.Context, namespace, stream string) error {
	objects, err := Parse(stream)
	if err != nil {
		return err
	}
	for _, u := range objects {
		in := u.GetNamespace()
		if in == "" {
			in = namespace
		}
		client, err := c.For(u.GroupVersionKind(), in)
		if err == nil {
			_, err = client.Apply(ctx, u.GetName(), u, metav1.ApplyOptions{FieldManager: "admin", Force: true})
		}
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", u.GetKind(), u.GetName(), err)
		}
	}
	return nil
}

// Parse reads a YAML stream as kubectl does.
func Parse(stream string) (objects []*unstructured.Unstructured, err error) {
	decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(stream))
	for {
		var u *unstructured.Unstructured
		if err := decoder.Decode(&u); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if u != nil {
			objects = append(objects, u)
		}
	}
}

// IgnoreNotFound is for a request that has nothing to do if its object is absent.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
