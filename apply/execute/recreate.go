package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/fieldtree"
)

// tryAsNew follows a refused update. If the server would accept the same object as a new one, only the old one is in the way.
func (w *write) tryAsNew(ctx context.Context, refusal error) (plan.Result, error) {
	if w.Object.Reading == nil {
		return w.readFirst(ctx)
	}
	obstacle := w.tryCreate(ctx)
	if obstacle == nil && w.Object.MayRecreate() {
		// Whoever previews a change may be refused by strict mode, as the controller is not.
		if err := w.deleteOld(ctx, true); err != nil && !byOwnPolicy.MatchString(err.Error()) {
			obstacle = fmt.Errorf("the old object may not be deleted: %w", err)
		}
	}
	switch {
	case obstacle == nil:
		return plan.Result{Immutable: failed(w.Action, api.ReasonApplyFailed, refusal, stopsOf(w.Action, refusal)).Failure}, nil
	case w.Object.MayRecreate() && !strings.HasSuffix(obstacle.Error(), refusal.Error()):
		return plan.Result{}, fmt.Errorf("%s; it is not recreated, since %w", refusal.Error(), obstacle)
	}
	return plan.Result{}, refusal
}

// recreate deletes the object once the server has said that it would accept the
// new one. The planner creates that when the old one is gone.
func (w *write) recreate(ctx context.Context) (plan.Result, error) {
	if err := w.tryCreate(ctx); err != nil {
		return plan.Result{}, fmt.Errorf("it must be created again, but %w", err)
	}
	if w.dryRun {
		return plan.Result{Accepted: true}, nil
	}
	return plan.Result{}, w.deleteOld(ctx, false)
}

// tryCreate relies on the server validating and admitting an object before it finds that the name is taken.
func (w *write) tryCreate(ctx context.Context) error {
	_, err := w.create(ctx, w.probe(), true)
	if exceedsQuota(err) {
		err = w.fitsOnceReplaced(ctx, err)
	}
	nameIsTaken := apierrors.IsAlreadyExists(err) && !byAdmission.MatchString(err.Error())
	if err == nil || nameIsTaken {
		return nil
	}
	return fmt.Errorf("the new object is refused: %w", err)
}

func (w *write) deleteOld(ctx context.Context, dryRun bool) error {
	propagation := metav1.DeletePropagationBackground
	switch {
	case w.Foreground:
		propagation = metav1.DeletePropagationForeground
	case w.ref.ID().IsStatefulSet():
		// The new StatefulSet takes over the Pods and their claims.
		propagation = metav1.DeletePropagationOrphan
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &w.UID}, PropagationPolicy: &propagation, DryRun: dryRunOption(dryRun)}
	if err := w.client.Delete(ctx, w.ref.Name, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

var errStaysHeadless = errors.New("spec.clusterIP: a headless Service gets no address by an update")

// staysHeadless finds the change that the server neither makes nor refuses: it keeps a clusterIP
// that an update leaves out, even None. Without a reading it says whether that could be so.
func (w *write) staysHeadless() bool {
	if w.Verb != plan.Update || w.Reason != plan.Changed || !w.ref.ID().Is("", "Service") {
		return false
	}
	_, wasRendered := fieldtree.ParseShared(w.Object.Live.OwnedFields)["f:spec"]["f:clusterIP"]
	if !wasRendered && !w.Object.MayRecreate() {
		return false
	}
	wanted, isHeadless := w.body, true
	if reading := w.Object.Reading; reading != nil {
		wanted, isHeadless = w.withFieldsOf(reading.Object, w.snapshot.Ignored), inSpec(reading.Object, "clusterIP") == corev1.ClusterIPNone
	}
	namesNoAddress := inSpec(wanted, "clusterIP") == nil && inSpec(wanted, "clusterIPs") == nil
	return isHeadless && namesNoAddress && inSpec(wanted, "type") != string(corev1.ServiceTypeExternalName)
}

func inSpec(u *unstructured.Unstructured, key string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", key)
	return value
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
