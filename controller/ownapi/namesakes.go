package ownapi

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Named returns the instances of every kind that have a namespace and a name.
func (i *Instances) Named(name types.NamespacedName) (found []*api.TemplateInstance) {
	for _, cache := range i.Caches() {
		if instance := cache.Get(object.Key{Kind: cache.Kind, Namespace: name.Namespace, Name: name.Name}); instance != nil {
			found = append(found, instance)
		}
	}
	return found
}
