package ownapi

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Namesakes returns the instances of the other kinds that have a key's namespace and name.
func (i *Instances) Namesakes(of object.Key) (found []*api.TemplateInstance) {
	for _, cache := range i.Caches() {
		if instance := cache.Get(object.Key{Kind: cache.Kind, Namespace: of.Namespace, Name: of.Name}); instance != nil && cache.Kind != of.Kind {
			found = append(found, instance)
		}
	}
	return found
}
