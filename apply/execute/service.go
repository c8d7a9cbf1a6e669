package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/fieldtree"
)

// For a Service, the server's answers alone do not tell whether it needs a new object, or could get one.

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

// checkAddresses looks for another holder of an address that the new Service asks for. A dry run takes every address for free.
func (w *write) checkAddresses(ctx context.Context) error {
	if !w.ref.ID().Is("", "Service") {
		return nil
	}
	next, nextErr := typed[corev1.Service](w.body)
	old, oldErr := typed[corev1.Service](w.Object.Reading.Object)
	if err := errors.Join(nextErr, oldErr); err != nil {
		return err
	}
	wanted := slices.DeleteFunc(addressesOf(next), func(address string) bool { return slices.Contains(addressesOf(old), address) })
	if len(wanted) == 0 {
		return nil
	}
	services, err := listAs[corev1.Service](ctx, w.batch, "services", metav1.NamespaceAll)
	if err != nil {
		return fmt.Errorf("whether the address %s is free is not known: %w", wanted[0], err)
	}
	for _, service := range services {
		for _, address := range addressesOf(service) {
			if slices.Contains(wanted, address) {
				// The holder may be another tenant's, so it is not named.
				return fmt.Errorf("the address %s is already allocated", address)
			}
		}
	}
	return nil
}

func addressesOf(service corev1.Service) []string {
	return slices.DeleteFunc(append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...), func(address string) bool {
		return address == "" || address == corev1.ClusterIPNone
	})
}
