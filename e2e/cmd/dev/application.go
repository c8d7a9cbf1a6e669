package main

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// wiki is the instance in examples/application.yaml, and its namespace.
const wiki = "wiki"

func (t tour) installApplication(ctx context.Context) error {
	fmt.Println("\n5. Install an application: a database, then its migration, then the app. Each waits until the one before is healthy.")
	if err := t.applyExample("application.yaml"); err != nil {
		return err
	}
	return t.followApplication(ctx)
}

func (t tour) upgradeApplication(ctx context.Context) error {
	fmt.Println("\n6. Upgrade it. The new migration runs once, and only then does the app roll.")
	if _, err := t.Admin.Kubectl("patch", "tpli", wiki, "--namespace="+wiki, "--type=merge",
		`--patch={"spec": {"parameters": [{"name": "image", "value": "example.com/wiki:1.1"}]}}`); err != nil {
		return err
	}
	return t.followApplication(ctx)
}

// followApplication prints each new state of Ready until it is True, and then the Pods.
func (t tour) followApplication(ctx context.Context) error {
	shown := ""
	err := cluster.Await(ctx, func() error {
		instance, err := t.Admin.Instance(ctx, wiki, wiki)
		if err != nil {
			return err
		}
		ready := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionReady)
		if ready == nil || instance.Status.ObservedGeneration != instance.Generation {
			return fmt.Errorf("%s has no status for generation %d", wiki, instance.Generation)
		}
		if line := strings.TrimSuffix(fmt.Sprintf("Ready=%s  %s: %s", ready.Status, ready.Reason, ready.Message), ": "); line != shown {
			shown = line
			fmt.Print(indent(line))
		}
		if instance.Status.Phase != api.PhaseReady {
			return fmt.Errorf("%s is not ready: %s", wiki, ready.Message)
		}
		return nil
	})
	if err != nil {
		return err
	}
	table, err := t.Admin.Kubectl("get", "pods", "--namespace="+wiki, "--sort-by=.metadata.creationTimestamp",
		"--output=custom-columns=POD:.metadata.name,IMAGE:.spec.containers[0].image,PHASE:.status.phase")
	fmt.Print("\n", indent(table))
	return err
}
