package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"
)

const (
	rolloutNamespace = "other"
	// editedRevision is also the generation that the edit gives the Template.
	editedRevision = 2
)

// measureRollout times spaced changes to one Template's instances while another Template is edited.
func (b *bench) measureRollout(ctx context.Context, l *lab) error {
	probes, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	others, err := l.templetFleet(ctx, rolloutNamespace)
	if err != nil {
		return err
	}
	others.controller = probes.controller
	log.Print("Creating the instances of two Templates")
	if _, err := probes.grow(ctx, b.scaled(baseInstances)); err != nil {
		return err
	}
	if _, err := others.grow(ctx, b.scaled(rolloutInstances)); err != nil {
		return err
	}
	quiet, err := measureLatency(ctx, b.scaled(latencySamples), probes)
	if err != nil {
		return err
	}
	log.Print("Editing one Template")
	busy, took, err := l.sampleRollout(ctx, probes, others)
	if err != nil {
		return err
	}
	if err := l.checkRollout(ctx, others); err != nil {
		return err
	}
	during := fmt.Sprintf(" while a Template edit re-applies %d other instances", len(others.names))
	b.report.ratio("p99"+during, "ms", busy.percentile(99), "quiet", quiet[0].millis.percentile(99), atMost(5))
	b.report.ratio("p50"+during, "ms", busy.median(), "quiet", quiet[0].millis.median(), target{})
	b.report.add(row{measure: "That rollout", result: fmt.Sprintf("%s, %d changes timed", quantity(took.Seconds(), "s"), len(busy))})
	return nil
}

func (l *lab) sampleRollout(ctx context.Context, probes, others *fleet) (series, time.Duration, error) {
	return probes.sampleDuring(ctx, func(ctx context.Context) error {
		if err := l.applyTemplate(ctx, rolloutNamespace, editedRevision); err != nil {
			return err
		}
		_, err := others.observer.await(ctx, others.names, func(v view) bool { return v.ready && v.templateGeneration == editedRevision })
		return err
	})
}

// sampleDuring times changes for as long as some work takes, and times that work.
func (f *fleet) sampleDuring(ctx context.Context, work func(context.Context) error) (millis series, _ time.Duration, _ error) {
	var took time.Duration
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	start, done := time.Now(), make(chan error, 1)
	go func() {
		err := work(ctx)
		took = time.Since(start)
		done <- err
	}()
	for {
		// A gap that grew with the latency would thin out the slow moments.
		sample, err := f.sample(ctx, minGap)
		if err != nil {
			return nil, 0, err
		}
		millis = append(millis, sample)
		select {
		case err := <-done:
			return millis, took, err
		default:
		}
	}
}

// checkRollout proves that the samples were taken under the load that they claim.
func (l *lab) checkRollout(ctx context.Context, others *fleet) error {
	if err := others.settle(ctx); err != nil {
		return err
	}
	revisions, err := l.Admin.Kubectl("get", "configmaps", "--namespace="+rolloutNamespace, "--output=jsonpath={.items[*].data.revision}")
	if got, want := strings.Count(revisions, fmt.Sprint(editedRevision)), configMapsPerParent*len(others.names); err == nil && got != want {
		return fmt.Errorf("the edit reached %d ConfigMaps of %d", got, want)
	}
	return err
}
