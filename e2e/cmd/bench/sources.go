package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	sourcesTargetWatches = 50
	sourceTargetKiB      = 30
)

// readers are instances that each have a Secret of their own name beside them.
type readers struct {
	*lab
	*fleet
	// spread gives each instance a namespace of its own name.
	spread bool
}

func (b *bench) measureSources(ctx context.Context) error {
	var errs []error
	for _, spread := range []bool{false, true} {
		errs = append(errs, b.inLab(func(ctx context.Context, l *lab) error {
			r, err := b.startReaders(ctx, l, spread)
			if err != nil {
				return err
			}
			return b.measureReaders(ctx, r)
		})(ctx))
	}
	return errors.Join(errs...)
}

// startReaders creates the Secrets, and instances that do not name them yet.
func (b *bench) startReaders(ctx context.Context, l *lab, spread bool) (r readers, err error) {
	r = readers{lab: l, fleet: &fleet{observer: observe(ctx, l.Admin.Instances(metav1.NamespaceAll))}, spread: spread}
	r.create = r.createWithSecret
	if err := l.prepare(ctx, templetNamespace, templetGroup); err != nil {
		return r, err
	}
	if err := l.apply(ctx, templetNamespace, "reader.yaml"); err != nil {
		return r, err
	}
	if r.controller, err = b.launchTemplet(l); err != nil {
		return r, err
	}
	log.Print("Creating instances and Secrets")
	return r, r.populate(ctx, b.scaled(sourceInstances))
}

// measureReaders compares the same instances before and after they name their Secrets.
func (b *bench) measureReaders(ctx context.Context, r readers) error {
	count, rounds := len(r.names), min(b.rounds, heavyRounds)
	subject := fmt.Sprintf("%d instances that each name a Secret, in one namespace: ", count)
	if r.spread {
		subject = fmt.Sprintf("%d instances that each name a Secret, in %[1]d namespaces: ", count)
	}
	catchUp := func() error { return r.catchUp(ctx, r.fleet, r.namespaceOf(r.names[count-1])) }
	without, _, err := b.restartedPeaks(r.lab, r.fleet, rounds, catchUp)
	if err != nil {
		return err
	}
	if err := r.nameSecrets(ctx); err != nil {
		return err
	}
	watches, err := r.watchesClosedByStopping(ctx, r.controller)
	if err != nil {
		return err
	}
	b.report.limit(row{measure: subject + "watches", result: quantity(watches, "")}, watches, sourcesTargetWatches, "")
	with, _, err := b.restartedPeaks(r.lab, r.fleet, rounds, catchUp)
	if err != nil {
		return err
	}
	each := 1024 * (with.median() - without.median()) / float64(count)
	b.report.limit(row{
		measure: subject + "peak PSS", result: fmt.Sprintf("%s: %+.0f KiB each", with.summary("MiB"), each),
		baseline: "without a source: " + without.summary("MiB"),
	}, each, sourceTargetKiB, "KiB each")
	refused, err := r.throttledByServerRestart(ctx, r.controller, catchUp)
	if err == nil {
		b.report.limit(row{measure: subject + "429s after an API server restart", result: quantity(refused, "")}, refused, 0, "")
	}
	return err
}

func (r readers) namespaceOf(name string) string {
	if r.spread {
		return name
	}
	return templetNamespace
}

func (r readers) createWithSecret(ctx context.Context, name string) error {
	namespace := r.namespaceOf(name)
	if r.spread {
		if err := r.addNamespace(ctx, namespace); err != nil {
			return err
		}
	}
	data := map[string]any{"password": "benchmark-only-" + name}
	if err := create(ctx, r.core("secrets", namespace), corev1.SchemeGroupVersion.WithKind("Secret"), name, "stringData", data); err != nil {
		return err
	}
	return createInstance(ctx, r.Admin.Instances(namespace), name, sharedSpec(map[string]any{"name": "password", "value": "literal"}))
}

func (r readers) nameSecrets(ctx context.Context) error {
	log.Print("Making each instance read its Secret")
	err := forEach(ctx, r.names, func(ctx context.Context, name string) error {
		source := map[string]any{"secretKeyRef": map[string]any{"name": name, "key": "password"}}
		patch, err := json.Marshal(map[string]any{"spec": sharedSpec(map[string]any{"name": "password", "valueFrom": source})})
		if err == nil {
			_, err = r.Admin.Instances(r.namespaceOf(name)).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.awaitAll(ctx, func(v view) bool { return v.ready && v.readyGeneration > 1 })
}
