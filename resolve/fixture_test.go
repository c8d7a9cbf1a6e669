package resolve

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

const clusterObjects = `
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: gold}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: bank, labels: {tier: gold}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: mall}}
- {apiVersion: v1, kind: Node, metadata: {name: worker}}
- {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop, uid: db-uid}, data: {password: Y2FuYXJ5, empty: ""}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: shop}, data: {k: shop-b, empty: ""}, binaryData: {bytes: aGk=}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, deletionTimestamp: "2026-01-01T00:00:00Z"}, data: {k: shop-a}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: bank}, data: {k: bank-c}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: mall}, data: {k: mall-a}}
- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop, managedFields: []}, spec: {ports: [{port: 80}, {port: 9007199254740993}]}}
- apiVersion: templates.v2.stakater.com/v2alpha1
  kind: TemplateInstance
  metadata: {name: app, namespace: shop, resourceVersion: "7"}
  status: {phase: Ready, inputsDigest: a, resolvedParameters: [], outputsObservedAt: b, renderedResources: [{name: c, digest: d}]}
`

// cluster is a Reader. Reads in a namespace that is named after a failure meet that failure.
type cluster []*unstructured.Unstructured

func (c cluster) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	if kind.Kind == "Unknown" {
		return false, object.ErrUnknownKind
	}
	return kind.Kind != "Namespace" && kind.Kind != "Node", nil
}

func (c cluster) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	all, err := c.List(ref.GVK(), ref.Namespace)
	if at := slices.IndexFunc(all, func(u *unstructured.Unstructured) bool { return u.GetName() == ref.Name }); at >= 0 {
		return all[at], nil
	}
	return nil, err
}

func (c cluster) List(kind schema.GroupVersionKind, namespace string) (found []*unstructured.Unstructured, err error) {
	for _, u := range c {
		if u.GroupVersionKind() == kind && (namespace == "" || u.GetNamespace() == namespace) {
			found = append(found, u.DeepCopy())
		}
	}
	return found, map[string]error{
		"denied":    apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")),
		"slow":      apierrors.NewTimeoutError("slow", 1),
		"pending":   fmt.Errorf("waiting: %w", object.ErrPending),
		"noaccount": &AccountError{Reason: api.ReasonServiceAccountNotFound, Message: "no account"},
	}[namespace]
}

func (c cluster) Namespaces(selector labels.Selector) (names []string, _ error) {
	for _, u := range c {
		if u.GetKind() == "Namespace" && selector.Matches(labels.Set(u.GetLabels())) {
			names = append(names, u.GetName())
		}
	}
	return names, nil
}

// CheckEditRole lets edit get all of the core group, and list its ConfigMaps and Secrets.
func (cluster) CheckEditRole(ref object.Ref) error {
	edit := rbac.Rules{
		{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets"}, Verbs: []string{"*"}},
		{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: []string{"get"}},
	}
	resource, _ := meta.UnsafeGuessKindToResource(ref.GVK())
	return rbac.CheckRead(edit, object.Resource{GroupVersionResource: resource}, ref)
}

func newRequest(t *testing.T, definitions, overrides string) Request {
	t.Helper()
	instance := &api.TemplateInstance{Spec: api.InstanceSpec{Parameters: yamltest.Parse[[]api.Parameter](t, overrides)}}
	instance.Name, instance.Namespace = "app", "shop"
	return Request{
		Template: &api.TemplateSpec{Parameters: yamltest.Parse[[]api.ParameterDefinition](t, definitions)},
		Instance: instance, Reader: yamltest.Parse[cluster](t, clusterObjects),
	}
}

// oneParameter is a request for the parameter p. An empty override is none.
func oneParameter(t *testing.T, definition, override string) Request {
	t.Helper()
	if override != "" {
		override = "[{name: p, " + override + "}]"
	}
	return newRequest(t, "[{name: p, "+definition+"}]", override)
}

// expect compares the first value as JSON, followed by any fallback reason, or
// else the first problem's reason and the start of the message.
func expect(t *testing.T, request Request, want string) {
	t.Helper()
	result, err := Parameters(request)
	got := fmt.Sprint(err)
	if problems, ok := errors.AsType[Problems](err); ok {
		got = problems[0].Reason + ": " + strings.TrimPrefix(got, `parameter "p" `)
		if strings.HasPrefix(want, problems[0].Reason) && strings.HasPrefix(got, want) && result.Values == nil {
			return
		}
	} else if err == nil {
		data, _ := jsonvalue.Encode(result.Values[0].Data)
		if got = string(data); result.Status[0].UsedDefault {
			got += " " + result.Status[0].FallbackReason
		}
	}
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
