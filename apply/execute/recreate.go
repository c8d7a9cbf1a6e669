package execute

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/plan"
)

// recreate deletes the object once the server has said that it would accept the
// new one. The planner creates that when the old one is gone.
func (w *write) recreate(ctx context.Context) (plan.Result, error) {
	// The server validates and admits an object before it finds that the name is taken.
	if _, err := w.create(ctx, w.probe(), true); err != nil && !apierrors.IsAlreadyExists(err) && !onlyOldJobCounts(err) {
		return plan.Result{}, fmt.Errorf("it must be created again, but the new object is refused: %w", err)
	}
	if w.dryRun {
		return plan.Result{Accepted: true}, nil
	}
	propagation := metav1.DeletePropagationBackground
	if w.ref.ID().IsStatefulSet() {
		// The new StatefulSet takes over the Pods and their claims.
		propagation = metav1.DeletePropagationOrphan
	}
	err := w.client.Delete(ctx, w.ref.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &w.UID}, PropagationPolicy: &propagation})
	if err != nil && !apierrors.IsNotFound(err) {
		return plan.Result{}, err
	}
	return plan.Result{}, nil
}

// probe is the new object without the addresses and ports that the old one still holds.
func (w *write) probe() *unstructured.Unstructured {
	if !w.ref.ID().Is("", "Service") {
		return w.body
	}
	probe, old := w.body.DeepCopy(), w.Object.Reading.Object
	spec, _ := probe.Object["spec"].(map[string]any)
	oldSpec, _ := old.Object["spec"].(map[string]any)
	if spec["clusterIP"] == oldSpec["clusterIP"] && spec["clusterIP"] != "None" {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	if spec["healthCheckNodePort"] == oldSpec["healthCheckNodePort"] {
		delete(spec, "healthCheckNodePort")
	}
	ports, _ := spec["ports"].([]any)
	oldPorts, _ := oldSpec["ports"].([]any)
	for _, item := range ports {
		port, _ := item.(map[string]any)
		if slices.ContainsFunc(oldPorts, func(held any) bool { return held.(map[string]any)["nodePort"] == port["nodePort"] }) {
			delete(port, "nodePort")
		}
	}
	return probe
}
