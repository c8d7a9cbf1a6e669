package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	copyBytes       = 1_000_000
	copiesTargetMiB = 100
	// clearMissMiB is so far past the target that more rounds would only cost minutes.
	clearMissMiB = 5 * copiesTargetMiB
)

// measureCopies adds large ConfigMaps that have a rendered object's labels, and that no instance rendered.
func (b *bench) measureCopies(ctx context.Context, l *lab) (err error) {
	// etcd, the API server and the controller manager each hold every copy.
	ctx, stop := whileMemoryLasts(ctx)
	defer func() { err = errors.Join(err, stop()) }()
	count := b.scaled(labelledCopies)
	f, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	if _, err := f.grow(ctx, b.scaled(baseInstances)); err != nil {
		return err
	}
	rounds, catchUp := min(b.rounds, heavyRounds), func() error { return l.catchUp(ctx, f, templetNamespace) }
	without, _, err := b.restartedPeaks(l, f, rounds, catchUp)
	if err != nil {
		return err
	}
	report := func(when string, with series) {
		more := with.median() - without.median()
		b.report.limit(row{
			measure: fmt.Sprintf("Peak PSS with %d ConfigMaps of 1 MB that copy our labels, %s", count, when),
			result:  fmt.Sprintf("%s: %+.0f MiB", with.summary("MiB"), more), baseline: "without: " + without.summary("MiB"),
		}, more, copiesTargetMiB, "MiB more")
	}
	log.Printf("Adding %d ConfigMaps", count)
	arriving, err := f.peakMemory(func() error {
		if err := l.addCopies(ctx, f.names[0]+"-0", count); err != nil {
			return err
		}
		return catchUp()
	})
	if err != nil {
		return err
	}
	report("as they arrive", series{arriving.pss})
	if arriving.pss-without.median() > clearMissMiB {
		rounds = 1
	}
	restarted, _, err := b.restartedPeaks(l, f, rounds, catchUp)
	if err == nil {
		report("after a restart", restarted)
	}
	return err
}

func (l *lab) addCopies(ctx context.Context, rendered string, count int) error {
	original, err := l.core("configmaps", templetNamespace).Get(ctx, rendered, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if err := l.addNamespace(ctx, noisyNamespace); err != nil {
		return err
	}
	data := map[string]any{"blob": strings.Repeat("x", copyBytes)}
	return forEach(ctx, numbered(0, count), func(ctx context.Context, name string) error {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": data}}
		object.SetName(name)
		object.SetLabels(original.GetLabels())
		_, err := l.core("configmaps", noisyNamespace).Create(ctx, object, metav1.CreateOptions{})
		return err
	})
}
