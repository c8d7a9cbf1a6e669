package dependencies

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/firstfew"
)

const namesInAMessage = 5

// Wait is why an instance's first apply may not begin.
type Wait struct {
	Message string
	// InCycle is set when what it waits for needs it in turn.
	InCycle bool
}

// IsNew reports whether an instance has yet to begin its first apply. One from a backup has templet's finalizer, and
// one that takes over from another kind gets that one's past.
func IsNew(instance *api.TemplateInstance) bool {
	_, takesOver := engine.ConvertsFrom(instance)
	return !engine.HasPast(&instance.Status) && !takesOver && !slices.Contains(instance.Finalizers, api.FinalizerInstance)
}

// Awaited returns nil once each dependency is Ready and Healthy.
func (g Graph) Awaited(instance *api.TemplateInstance) *Wait {
	var awaited []string
	var unmet []*api.TemplateInstance
	for _, dependency := range instance.Spec.DependsOn {
		found := g.Find(instance, dependency)
		if len(found) == 0 {
			awaited = append(awaited, Describe(dependency)+" ("+describeAbsence(dependency)+")")
		}
		for _, one := range found {
			if lack := lackOf(one); lack != "" {
				awaited, unmet = append(awaited, describe(one)+" ("+lack+")"), append(unmet, one)
			}
		}
	}
	if len(awaited) == 0 {
		return nil
	}
	if cycle := g.cycleThrough(instance, unmet); cycle != "" {
		return &Wait{Message: cycle, InCycle: true}
	}
	return &Wait{Message: "the first apply waits for " + firstfew.Joined(awaited, namesInAMessage)}
}

func describeAbsence(dependency api.Dependency) string {
	if dependency.APIVersion == "" {
		return "there is no such instance"
	}
	return "there is no such instance of " + dependency.APIVersion
}

// lackOf quotes nothing from a dependency's status, which a reader of the dependant may have no right to see.
func lackOf(dependency *api.TemplateInstance) string {
	status := &dependency.Status
	isCurrent := status.ObservedGeneration == dependency.Generation
	switch {
	case dependency.DeletionTimestamp != nil:
		return "it is being deleted"
	case isCurrent && engine.FailureOf(dependency) != nil:
		return "it has failed"
	case isCurrent && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady) && meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy):
		return ""
	}
	return "it is not Ready and Healthy yet"
}
