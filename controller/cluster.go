package controller

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// cluster is the apply.Cluster of one instance. Kinds and namespaces are read as
// inputs, since a change in them concerns the apply path alone.
type cluster struct {
	*informers.Subscription
	inputs     *informers.Subscription
	controller *controller
}

func (c cluster) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	return c.inputs.Resource(kind)
}

// Terminating is false when the cache cannot tell; the server's refusal then does.
func (c cluster) Terminating(name string) bool {
	namespace, _ := c.inputs.Namespace(name)
	return namespace != nil && namespace.Terminating
}

func (c cluster) Instance(namespace, name string) *api.TemplateInstance {
	return c.controller.instances.Get(key{Namespace: namespace, Name: name})
}
