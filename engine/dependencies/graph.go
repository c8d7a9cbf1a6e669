// Package dependencies decides what spec.dependsOn holds back: a first apply, and a deletion. It makes no request.
package dependencies

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// maxVisited bounds the search for a cycle.
const maxVisited = 256

// Instances finds the instances of every kind by name. Each call returns a new slice.
type Instances interface {
	// Named returns those that have a name.
	Named(types.NamespacedName) []*api.TemplateInstance
	// Naming returns those that have the name in their dependsOn.
	Naming(types.NamespacedName) []*api.TemplateInstance
}

// Graph is who needs whom.
type Graph struct{ Instances Instances }

// NamesIn returns the names in an instance's dependsOn. The instance may be nil.
func NamesIn(instance *api.TemplateInstance) (names []types.NamespacedName) {
	if instance == nil {
		return nil
	}
	for _, dependency := range instance.Spec.DependsOn {
		names = append(names, types.NamespacedName{Namespace: instance.Namespace, Name: dependency.Name})
	}
	return names
}

// Find returns what an entry of dependsOn means. It follows an instance that was converted to another kind.
func (g Graph) Find(dependant *api.TemplateInstance, dependency api.Dependency) []*api.TemplateInstance {
	isNamed := func(kindName string) bool { return namesKind(dependency, kindName) }
	var direct, converted []*api.TemplateInstance
	for _, instance := range g.Instances.Named(types.NamespacedName{Namespace: dependant.Namespace, Name: dependency.Name}) {
		if isNamed(engine.KindName(object.KeyOf(instance))) {
			direct = append(direct, instance)
		} else if slices.ContainsFunc(instance.Status.Conversion.FormerKinds(), isNamed) {
			converted = append(converted, instance)
		}
	}
	if len(direct) == 0 {
		return sorted(converted)
	}
	return sorted(direct)
}

// namesKind takes a kind as engine.KindName gives it.
func namesKind(dependency api.Dependency, kindName string) bool {
	kind := schema.ParseGroupKind(kindName)
	group, _, _ := strings.Cut(dependency.APIVersion, "/")
	return kind.Kind == kindOf(dependency) && (dependency.APIVersion == "" || group == cmp.Or(kind.Group, api.Group))
}

func kindOf(dependency api.Dependency) string { return cmp.Or(dependency.Kind, api.KindInstance) }

// Describe names a dependency in a message.
func Describe(dependency api.Dependency) string { return kindOf(dependency) + " " + dependency.Name }

func describe(instance *api.TemplateInstance) string {
	return cmp.Or(instance.Kind, api.KindInstance) + " " + instance.Name
}

// dependantsOf returns the instances that name one.
func (g Graph) dependantsOf(instance *api.TemplateInstance) []*api.TemplateInstance {
	k := object.KeyOf(instance)
	return sorted(slices.DeleteFunc(g.Instances.Naming(k.NamespacedName()), func(other *api.TemplateInstance) bool {
		return !slices.ContainsFunc(other.Spec.DependsOn, func(dependency api.Dependency) bool {
			return dependency.Name == k.Name && slices.ContainsFunc(g.Find(other, dependency), hasKey(k))
		})
	}))
}

func (g Graph) get(k object.Key) *api.TemplateInstance {
	named := g.Instances.Named(k.NamespacedName())
	if at := slices.IndexFunc(named, hasKey(k)); at >= 0 {
		return named[at]
	}
	return nil
}

func hasKey(k object.Key) func(*api.TemplateInstance) bool {
	return func(instance *api.TemplateInstance) bool { return object.KeyOf(instance) == k }
}

// sorted keeps a message the same from pass to pass.
func sorted(instances []*api.TemplateInstance) []*api.TemplateInstance {
	slices.SortFunc(instances, func(a, b *api.TemplateInstance) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	return instances
}

// needs has the instances that need one, the goal, through any others. Each gives the next on its way there, and the goal gives nil.
type needs map[object.Key]*api.TemplateInstance

// needsOf counts a parent as needing its children, since it is not healthy without them, and they do not go before it does.
func (g Graph) needsOf(goal *api.TemplateInstance) needs {
	found := needs{object.KeyOf(goal): nil}
	for queue := []*api.TemplateInstance{goal}; len(queue) > 0 && len(found) < maxVisited; queue = queue[1:] {
		needers := g.dependantsOf(queue[0])
		if queue[0].Annotations[api.AnnotationInstanceRef] != "" {
			if parent := engine.FindInstance(g.get).ListingParent(queue[0]); parent != nil {
				needers = append(needers, parent)
			}
		}
		for _, needer := range needers {
			if _, seen := found[object.KeyOf(needer)]; !seen {
				found[object.KeyOf(needer)], queue = queue[0], append(queue, needer)
			}
		}
	}
	return found
}

// wayFrom returns the instances from one to the goal, or nil if it does not need that.
func (n needs) wayFrom(start *api.TemplateInstance) (way []*api.TemplateInstance) {
	if _, needsGoal := n[object.KeyOf(start)]; !needsGoal {
		return nil
	}
	for next := start; next != nil; next = n[object.KeyOf(next)] {
		way = append(way, next)
	}
	return way
}

// Cycle describes a cycle that an instance's dependsOn closes, or is empty.
func (g Graph) Cycle(instance *api.TemplateInstance) string {
	var named []*api.TemplateInstance
	for _, dependency := range instance.Spec.DependsOn {
		named = append(named, g.Find(instance, dependency)...)
	}
	return g.cycleThrough(instance, named)
}

func (g Graph) cycleThrough(instance *api.TemplateInstance, named []*api.TemplateInstance) string {
	if len(named) == 0 {
		return ""
	}
	needers := g.needsOf(instance)
	for _, dependency := range named {
		if way := needers.wayFrom(dependency); way != nil {
			steps := []string{describe(instance)}
			for _, step := range way {
				steps = append(steps, describe(step))
			}
			return "the dependencies form a cycle: " + strings.Join(steps, " needs ") + "; take one of them out of dependsOn"
		}
	}
	return ""
}
