package fakeapi

import (
	"context"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/internal/object"
)

// Resource makes the server a dynamic.Interface. It serves Get, List, Create, Apply, Patch and Delete, and any other method panics.
func (s *Server) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return client{endpoint: s.endpoint(resource)}
}

// endpoint is a resource in one namespace, or in all. Its kind is nil if it is not served.
type endpoint struct {
	server    *Server
	kind      *servedKind
	namespace string
}

func (s *Server) endpoint(resource schema.GroupVersionResource) endpoint {
	return endpoint{server: s, kind: s.kinds.find(func(kind *servedKind) bool { return kind.resource.GroupVersionResource == resource })}
}

// serve completes a request's Ref, and hands it to handle unless it is intercepted.
func (e endpoint) serve(request Request, name string, handle func(Request) error) error {
	if e.kind == nil || e.kind.ClusterScoped && e.namespace != "" {
		return apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	request.Ref = object.Ref{APIVersion: e.kind.APIVersion, Kind: e.kind.gvk.Kind, Namespace: e.namespace, Name: name}
	e.server.serving.Lock()
	defer e.server.serving.Unlock()
	if e.server.Intercept == nil {
		return handle(request)
	}
	return e.server.Intercept(request, func() error { return handle(request) })
}

type client struct {
	dynamic.ResourceInterface
	endpoint
}

func (c client) Namespace(name string) dynamic.ResourceInterface {
	c.namespace = name
	return c
}

// onObject serves a request about one object. That is nil for handle if it is missing and the request may create it.
func (c client) onObject(request Request, name string, handle func(Write) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	var answer *unstructured.Unstructured
	err := c.serve(request, name, func(request Request) (err error) {
		old := c.kind.view(c.server.Get(request.Ref))
		if old == nil && request.Verb != Create && request.Verb != Apply {
			return apierrors.NewNotFound(c.kind.resource.GroupResource(), name)
		}
		answer, err = handle(Write{Request: request, Old: old})
		return err
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

func (c client) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	return c.onObject(Request{Verb: Get}, name, func(w Write) (*unstructured.Unstructured, error) { return w.Old, nil })
}

func (c client) Create(_ context.Context, body *unstructured.Unstructured, options metav1.CreateOptions, _ ...string) (*unstructured.Unstructured, error) {
	request := Request{Verb: Create, DryRun: len(options.DryRun) > 0, Manager: options.FieldManager}
	return c.onObject(request, body.GetName(), func(w Write) (_ *unstructured.Unstructured, err error) {
		if w.New, err = overTheWire(body); err != nil {
			return nil, err
		}
		w.Old, w.New = nil, c.kind.track(nil, w.New, w.Manager)
		return c.create(w)
	})
}

func (c client) Apply(_ context.Context, name string, body *unstructured.Unstructured, options metav1.ApplyOptions, _ ...string) (*unstructured.Unstructured, error) {
	request := Request{Verb: Apply, DryRun: len(options.DryRun) > 0, Manager: options.FieldManager}
	return c.onObject(request, name, func(w Write) (*unstructured.Unstructured, error) {
		applied, err := overTheWire(body)
		if err != nil {
			return nil, err
		}
		merged, err := c.kind.fields.Apply(c.kind.orBlank(w.Old), applied, w.Manager, options.Force)
		if err != nil {
			return nil, err
		}
		w.New = merged.(*unstructured.Unstructured)
		dropEmptyMetadata(w.New)
		switch {
		case w.Old != nil:
			return c.update(w)
		case w.New.GetUID() != "":
			return nil, c.conflict(w, fmt.Sprintf("uid mismatch: the provided object specified uid %s, and no existing object was found", w.New.GetUID()))
		}
		// An apply that creates takes no notice of a resourceVersion.
		return c.create(w)
	})
}

func (c client) Patch(_ context.Context, name string, format types.PatchType, patch []byte, options metav1.PatchOptions, _ ...string) (*unstructured.Unstructured, error) {
	request := Request{Verb: Patch, DryRun: len(options.DryRun) > 0, Manager: options.FieldManager}
	return c.onObject(request, name, func(w Write) (*unstructured.Unstructured, error) {
		changed, err := patched(w.Old, format, patch)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		w.New = c.kind.track(w.Old, changed, w.Manager)
		return c.update(w)
	})
}

func (c client) Delete(_ context.Context, name string, options metav1.DeleteOptions, _ ...string) error {
	request := Request{Verb: Delete, DryRun: len(options.DryRun) > 0}
	if options.PropagationPolicy != nil {
		request.Propagation = *options.PropagationPolicy
	}
	_, err := c.onObject(request, name, func(w Write) (*unstructured.Unstructured, error) { return nil, c.delete(w, options.Preconditions) })
	return err
}

func patched(old *unstructured.Unstructured, format types.PatchType, patch []byte) (*unstructured.Unstructured, error) {
	text, err := old.MarshalJSON()
	if err != nil {
		return nil, err
	}
	switch format {
	case types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, patch)
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			text, err = operations.Apply(text)
		}
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	u := &unstructured.Unstructured{}
	return u, u.UnmarshalJSON(text)
}

// overTheWire gives a body the Go types that a server would decode it into.
func overTheWire(body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	text, err := body.MarshalJSON()
	if err != nil {
		return nil, err
	}
	u := &unstructured.Unstructured{}
	return u, u.UnmarshalJSON(text)
}
