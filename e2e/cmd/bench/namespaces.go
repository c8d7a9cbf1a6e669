package main

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const namespaceSamples = 5

// namespaceCosts are a controller's milliseconds of CPU for two kinds of change.
type namespaceCosts struct{ joins, annotations series }

// measureNamespaces gives templet, and the release if there is one, a control plane each.
func (b *bench) measureNamespaces(ctx context.Context) error {
	count := b.scaled(listedNamespaces)
	measure := func(launch func(*lab) (*cluster.Controller, error)) (costs namespaceCosts, err error) {
		err = b.inLab(func(ctx context.Context, l *lab) error {
			parent, err := l.startNamespaceParent(ctx, count, launch)
			if err == nil {
				costs, err = l.sampleNamespaces(ctx, parent.controller.PID(), count)
			}
			return err
		})(ctx)
		return costs, err
	}
	own, err := measure(b.launchTemplet)
	if err != nil {
		return err
	}
	var release namespaceCosts
	if b.release != "" {
		release, err = measure(func(l *lab) (*cluster.Controller, error) { return l.launch(b.release, "run") })
	}
	report := func(change string, own, release series, goal target) {
		title := fmt.Sprintf("A parent over %d Namespaces: CPU for %s", count, change)
		if len(release) == 0 {
			b.report.add(row{measure: title, result: own.summary("ms")})
			return
		}
		b.report.medians(title, "ms", own, "the release", release, goal)
	}
	report("one that joins", own.joins, release.joins, target{"at most a third", atMost(1.0 / 3).met})
	report("an irrelevant change", own.annotations, release.annotations, target{"at most a tenth", atMost(0.1).met})
	return err
}

func (l *lab) startNamespaceParent(ctx context.Context, count int, launch func(*lab) (*cluster.Controller, error)) (*fleet, error) {
	f, err := l.instanceFleet(ctx, templetNamespace)
	if err != nil {
		return nil, err
	}
	log.Printf("Creating %d Namespaces and their parent", count)
	if err := forEach(ctx, numbered(0, count), l.addMember); err != nil {
		return nil, err
	}
	if err := l.apply(ctx, templetNamespace, "namespaces.yaml"); err != nil {
		return nil, err
	}
	if f.controller, err = launch(l); err != nil {
		return nil, err
	}
	f.names = []string{parentName}
	return f, f.awaitAll(ctx, func(v view) bool { return v.ready })
}

// addMember creates a Namespace that the parent selects.
func (l *lab) addMember(ctx context.Context, name string) error {
	return l.Admin.Apply(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+", labels: {example.com/member: member}}}")
}

// sampleNamespaces warms up with one change of each kind.
func (l *lab) sampleNamespaces(ctx context.Context, pid, count int) (namespaceCosts, error) {
	log.Print("Adding and annotating Namespaces")
	var joins, annotations series
	for _, name := range numbered(count, 1+namespaceSamples) {
		join, err := cpuMillisFor(ctx, pid, func() error { return l.join(ctx, name) })
		if err != nil {
			return namespaceCosts{}, err
		}
		annotation, err := cpuMillisFor(ctx, pid, func() error {
			patch := []byte(`{"metadata":{"annotations":{"example.com/note":"irrelevant"}}}`)
			_, err := l.core("namespaces", "").Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		})
		if err != nil {
			return namespaceCosts{}, err
		}
		joins, annotations = append(joins, join), append(annotations, annotation)
	}
	return namespaceCosts{joins: joins[1:], annotations: annotations[1:]}, nil
}

// join adds a Namespace, and waits for the parent's object in it.
func (l *lab) join(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if err := l.addMember(ctx, name); err != nil {
		return err
	}
	return cluster.Await(ctx, func() error {
		_, err := l.core("configmaps", name).Get(ctx, "baseline", metav1.GetOptions{})
		return err
	})
}
