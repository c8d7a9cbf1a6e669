package dependencies

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Among returns the graph of some instances.
func Among(instances []*api.TemplateInstance) Graph {
	all := listed{named: byName{}, naming: byName{}}
	for _, instance := range instances {
		own := object.KeyOf(instance).NamespacedName()
		all.named[own] = append(all.named[own], instance)
		for _, name := range NamesIn(instance) {
			if !slices.Contains(all.naming[name], instance) {
				all.naming[name] = append(all.naming[name], instance)
			}
		}
	}
	return Graph{Instances: all}
}

type byName map[types.NamespacedName][]*api.TemplateInstance

type listed struct{ named, naming byName }

func (l listed) Named(name types.NamespacedName) []*api.TemplateInstance {
	return slices.Clone(l.named[name])
}

func (l listed) Naming(name types.NamespacedName) []*api.TemplateInstance {
	return slices.Clone(l.naming[name])
}
