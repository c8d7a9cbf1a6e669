package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const secretBytes = 32 << 10

// measureSecrets compares fresh processes that do the same work, because a Go
// heap's size depends on its past. They start with the Secrets in place, so a
// list or a watch that took them in would show.
func (b *bench) measureSecrets(ctx context.Context, l *lab) error {
	f, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	if err := l.useSecrets(ctx, f); err != nil {
		return err
	}
	if _, err := f.grow(ctx, b.scaled(baseInstances)); err != nil {
		return err
	}
	without, err := b.restartedMemory(ctx, l, f)
	if err != nil {
		return err
	}
	count := b.scaled(unrelatedSecrets)
	log.Printf("Adding %d Secrets", count)
	if err := l.addSecrets(ctx, count); err != nil {
		return err
	}
	with, err := b.restartedMemory(ctx, l, f)
	if err != nil {
		return err
	}
	measure := fmt.Sprintf("Memory with %d unrelated 32 KiB Secrets", count)
	b.report.ratio(measure+", PSS", "MiB", with.pss, "without", without.pss, atMost(1.05))
	b.report.ratio(measure+", RSS", "MiB", with.rss, "without", without.rss, target{})
	return nil
}

func (l *lab) useSecrets(ctx context.Context, f *fleet) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if err := l.apply(ctx, templetNamespace, "secret.yaml"); err != nil {
		return err
	}
	_, err := f.observer.await(ctx, []string{"copy"}, func(v view) bool { return v.ready })
	return err
}

// addSecrets puts them in the namespace of the Secrets that are in use.
func (l *lab) addSecrets(ctx context.Context, count int) error {
	secrets := l.core("secrets", templetNamespace)
	data := map[string]any{"blob": strings.Repeat("x", secretBytes)}
	return forEach(ctx, numbered(0, count), func(ctx context.Context, name string) error {
		return create(ctx, secrets, corev1.SchemeGroupVersion.WithKind("Secret"), name, "stringData", data)
	})
}

// restartedMemory is the median peak of a restart followed by a burst.
func (b *bench) restartedMemory(ctx context.Context, l *lab, f *fleet) (memory, error) {
	pss, rss, err := b.restartedPeaks(l, f, b.rounds, func() error {
		err := f.settle(ctx)
		if err == nil {
			_, err = f.burst(ctx, len(f.names))
		}
		return err
	})
	return memory{pss: pss.median(), rss: rss.median()}, err
}
