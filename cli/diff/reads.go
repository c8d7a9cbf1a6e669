package diff

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
)

// reads remembers the cluster's answers, since a fleet asks the same many times.
type reads struct {
	cluster  *live.Cluster
	rendered *live.Rendered

	objects   live.Memo[object.Ref, []*unstructured.Unstructured]
	templates *live.Templates
	// instancesMu guards instances, which a dry run reads from several goroutines.
	instancesMu sync.Mutex
	instances   map[key]*api.TemplateInstance

	capabilities func() (external.Capabilities, error)
}

func newReads(cluster *live.Cluster) *reads {
	r := &reads{
		cluster: cluster, rendered: live.NewRendered(cluster), instances: map[key]*api.TemplateInstance{},
		objects: live.Memo[object.Ref, []*unstructured.Unstructured]{}, templates: live.NewTemplates(cluster),
	}
	r.capabilities = sync.OnceValues(r.discover)
	return r
}

// read gives copies of one object, or of a list when ref has no name.
func (r *reads) read(ctx context.Context, ref object.Ref) (copies []*unstructured.Unstructured, err error) {
	found, err := r.objects.Get(ref, func() ([]*unstructured.Unstructured, error) {
		if ref.Name == "" {
			return r.cluster.List(ctx, ref, metav1.ListOptions{})
		}
		u, err := r.cluster.Get(ctx, ref)
		if u == nil {
			return nil, err
		}
		return []*unstructured.Unstructured{u}, err
	})
	for _, u := range found {
		copies = append(copies, u.DeepCopy())
	}
	return copies, err
}

func (r *reads) instance(ctx context.Context, k key) (instance *api.TemplateInstance, err error) {
	r.instancesMu.Lock()
	defer r.instancesMu.Unlock()
	instance, known := r.instances[k]
	if !known {
		if instance, err = r.cluster.Instance(ctx, k); err == nil {
			r.instances[k] = instance
		}
	}
	return instance, err
}

func (r *reads) discover() (served external.Capabilities, err error) {
	version, err := r.cluster.Discovery.ServerVersion()
	if err != nil {
		return served, err
	}
	_, lists, err := r.cluster.Discovery.ServerGroupsAndResources()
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
