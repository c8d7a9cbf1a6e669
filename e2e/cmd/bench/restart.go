package main

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// heavyRounds bounds the restarts of a controller that has much to load.
const heavyRounds = 3

// restartedPeaks gives the peak memory of fresh processes that each do the same work.
func (b *bench) restartedPeaks(l *lab, f *fleet, rounds int, work func() error) (pss, rss series, err error) {
	log.Print("Restarting templet to measure its memory")
	for range rounds {
		f.controller.Stop()
		if f.controller, err = b.launchTemplet(l); err != nil {
			return nil, nil, err
		}
		peak, err := f.peakMemory(work)
		if err != nil {
			return nil, nil, err
		}
		pss, rss = append(pss, peak.pss), append(rss, peak.rss)
	}
	return pss, rss, nil
}

// catchUp edits a ConfigMap of the fleet's last instance, and waits for the repair. A
// controller that is still reading a long list looks idle, but cannot repair.
func (l *lab) catchUp(ctx context.Context, f *fleet, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	owner := f.names[len(f.names)-1]
	configMaps, name := l.core("configmaps", namespace), owner+"-0"
	if _, err := configMaps.Patch(ctx, name, types.MergePatchType, []byte(`{"data":{"owner":"edited"}}`), metav1.PatchOptions{}); err != nil {
		return err
	}
	err := cluster.Await(ctx, func() error {
		live, err := configMaps.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if got, _, _ := unstructured.NestedString(live.Object, "data", "owner"); got != owner {
			return fmt.Errorf("the ConfigMap %s was not repaired", name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.settle(ctx)
}
