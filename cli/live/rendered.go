package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// getsBeforeList is how many objects of a kind are read one by one before the rest are listed.
const getsBeforeList = 30

// Rendered reads the objects that instances have rendered, as the controller's caches hold them.
type Rendered struct {
	cluster *Cluster
	kinds   map[schema.GroupVersionKind]*renderedKind
}

type renderedKind struct {
	objects map[object.Ref]*object.Live
	gets    int
	listed  bool
}

// NewRendered returns a reader that remembers what it has read.
func NewRendered(cluster *Cluster) *Rendered {
	return &Rendered{cluster: cluster, kinds: map[schema.GroupVersionKind]*renderedKind{}}
}

// Get returns an object that carries our label, or nil.
func (r *Rendered) Get(ctx context.Context, ref object.Ref) (*object.Live, error) {
	kind := r.kinds[ref.GVK()]
	if kind == nil {
		kind = &renderedKind{objects: map[object.Ref]*object.Live{}}
		r.kinds[ref.GVK()] = kind
	}
	if live, known := kind.objects[ref]; known || kind.listed {
		return live, nil
	}
	if kind.gets++; kind.gets == getsBeforeList {
		// A caller who may not list them all goes on one by one.
		all, err := r.cluster.List(ctx, object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind}, metav1.ListOptions{LabelSelector: api.LabelInstanceUID})
		for _, u := range all {
			kind.add(object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}, u)
		}
		if kind.listed = err == nil; kind.listed {
			return kind.objects[ref], nil
		}
	}
	u, err := r.cluster.Get(ctx, ref)
	if err == nil {
		kind.add(ref, u)
	}
	return kind.objects[ref], err
}

func (k *renderedKind) add(ref object.Ref, u *unstructured.Unstructured) {
	if k.objects[ref] = nil; u != nil && u.GetLabels()[api.LabelInstanceUID] != "" {
		k.objects[ref] = object.NewRenderedLive(u)
	}
}
