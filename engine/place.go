package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// maxLevels is how long a chain of instances that render instances may be.
const maxLevels = 8

// placement is where a render lands.
type placement struct {
	// namespace is the instance's.
	namespace string
	// level is 1 for an instance that no instance rendered.
	level int
	// clusterScoped reports whether a kind is known to have no namespace.
	clusterScoped func(schema.GroupVersionKind) bool
	kinds         object.InstanceKinds
}

// place gives each object its final namespace, and refuses a chain of instances that is too long.
// The error is a *render.Error.
func place(objects []object.Rendered, at placement) ([]object.Rendered, error) {
	placed := slices.Clone(objects)
	defined := map[schema.GroupKind]bool{}
	for _, kind := range object.DefinedKinds(objects) {
		defined[kind.GroupKind] = kind.ClusterScoped
	}
	clusterScoped := map[schema.GroupVersionKind]bool{}
	for i := range placed {
		rendered, kind := &placed[i], placed[i].GVK()
		if _, asked := clusterScoped[kind]; !asked {
			definedForCluster, isDefined := defined[kind.GroupKind()]
			clusterScoped[kind] = definedForCluster || !isDefined && at.clusterScoped(kind)
		}
		if rendered.Namespace = cmp.Or(rendered.Namespace, at.namespace); clusterScoped[kind] {
			rendered.Namespace = ""
		}
		if at.level >= maxLevels && at.kinds.IsInstance(rendered.ID()) {
			return nil, render.Limitf("%s would nest instances more than %d levels deep", rendered.Ref, maxLevels)
		}
	}
	return placed, nil
}

// levelOf returns how many instances lead to this one, itself included.
func levelOf(instance *api.TemplateInstance, find FindInstance) int {
	level := 1
	for ; level < maxLevels; level++ {
		if instance = find.parentOf(instance); instance == nil {
			break
		}
	}
	return level
}
