package apply

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/templet-io/templet/internal/object"
)

// The stages of an apply. Disposal goes through them backwards.
const (
	stageContainers = iota
	stagePrerequisites
	stageContents
	stageAdmission
	stageCount
)

func stageOf(id object.ID) int {
	switch id.Group + "/" + id.Kind {
	case "/Namespace", "apiextensions.k8s.io/CustomResourceDefinition":
		return stageContainers
	case "/ServiceAccount", "rbac.authorization.k8s.io/Role", "rbac.authorization.k8s.io/ClusterRole",
		"scheduling.k8s.io/PriorityClass", "node.k8s.io/RuntimeClass":
		return stagePrerequisites
	case "admissionregistration.k8s.io/MutatingWebhookConfiguration", "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
		"apiregistration.k8s.io/APIService":
		// Last, or they would call servers that the same render has yet to create.
		return stageAdmission
	}
	return stageContents
}

func inStages[T any](items []T, id func(T) object.ID) (stages [stageCount][]T) {
	for _, item := range items {
		stage := stageOf(id(item))
		stages[stage] = append(stages[stage], item)
	}
	return stages
}

// forEach runs work on every item, several at a time when there are many. A
// panic is passed on to the caller, where it fails one instance only.
func forEach[T any](items []T, work func(T)) {
	const many, width = 16, 4
	if len(items) < many {
		for _, item := range items {
			work(item)
		}
		return
	}
	var group errgroup.Group
	group.SetLimit(width)
	for _, item := range items {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%v", cause)
				}
			}()
			work(item)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
}
