package main

import (
	"context"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// planner is a fleet whose Template has a rollout that always waits for approval.
type planner struct {
	*lab
	*fleet
	templates dynamic.ResourceInterface
}

// measurePlan times the plan of an edit against applying it, and again for ten times as many instances.
func (b *bench) measurePlan(ctx context.Context, l *lab) error {
	probes, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	p := planner{lab: l, templates: l.Admin.Resource(schema.GroupVersionResource{Group: api.Group, Version: api.Version, Resource: api.ResourceTemplates}).Namespace(rolloutNamespace)}
	if p.fleet, err = l.templetFleet(ctx, rolloutNamespace); err != nil {
		return err
	}
	p.controller = probes.controller
	if err := p.patch(ctx, `{"spec": {"rollout": {"approval": "Always", "maxInFlight": "100%"}}}`); err != nil {
		return err
	}
	if _, err := probes.grow(ctx, b.scaled(baseInstances)); err != nil {
		return err
	}
	small, _, id, err := p.plan(ctx, probes, b.scaled(rolloutInstances), editedRevision)
	if err != nil {
		return err
	}
	_, applying, err := probes.sampleDuring(ctx, func(ctx context.Context) error { return p.approve(ctx, id) })
	if err == nil {
		err = l.checkRollout(ctx, p.fleet)
	}
	if err != nil {
		return err
	}
	few := len(p.names)
	large, busy, _, err := p.plan(ctx, probes, b.scaled(largeInstances), editedRevision+1)
	if err != nil {
		return err
	}
	quiet, err := measureLatency(ctx, b.scaled(latencySamples), probes)
	if err != nil {
		return err
	}
	many := len(p.names)
	// Reading the memory would disturb the times, so it gets a plan of its own.
	peak, err := p.peakMemory(func() error {
		_, _, _, err := p.plan(ctx, probes, many, editedRevision+2)
		return err
	})
	if err != nil {
		return err
	}
	b.report.add(row{measure: fmt.Sprintf("Peak memory while an edit is planned for %d instances", many), result: peak.String()})
	b.report.ratio(fmt.Sprintf("Plan an edit for %d instances", few), "s", small.Seconds(), "applying it", applying.Seconds(), atMost(0.2))
	b.report.ratio(fmt.Sprintf("Linear growth: planning one of %d instances", many), "ms", 1000*large.Seconds()/float64(many),
		fmt.Sprint("one of ", few), 1000*small.Seconds()/float64(few), atMost(linearSlack))
	b.report.ratio(fmt.Sprintf("p99 while %d other instances are planned, over %d changes", many, len(busy)), "ms", busy.percentile(99),
		"quiet", quiet[0].millis.percentile(99), atMost(5))
	return nil
}

// plan grows the fleet, and times an edit until its plan awaits approval.
func (p planner) plan(ctx context.Context, probes *fleet, instances, revision int) (took time.Duration, millis series, id string, err error) {
	log.Printf("Growing to %d instances, and planning an edit", instances)
	if _, err := p.grow(ctx, instances-len(p.names)); err != nil {
		return 0, nil, "", err
	}
	millis, took, err = probes.sampleDuring(ctx, func(ctx context.Context) error {
		if err := p.applyTemplate(ctx, rolloutNamespace, revision); err != nil {
			return err
		}
		status, err := p.awaitPhase(ctx, api.PhaseAwaitingApproval)
		if err != nil {
			return err
		}
		if id = status.Plan.ID; len(status.Plan.Changes) != 1 || int(status.Plan.Changes[0].Instances) != instances || len(status.Plan.Changes[0].Objects) == 0 {
			return fmt.Errorf("the plan is not one change of %d instances: %+v", instances, status.Plan)
		}
		return nil
	})
	if err != nil {
		return 0, nil, "", err
	}
	return took, millis, id, nil
}

func (p planner) approve(ctx context.Context, id string) error {
	if err := p.patch(ctx, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, api.AnnotationApprove, id)); err != nil {
		return err
	}
	_, err := p.awaitPhase(ctx, api.PhaseComplete)
	return err
}

func (p planner) patch(ctx context.Context, patch string) error {
	_, err := p.templates.Patch(ctx, "app", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func (p planner) awaitPhase(ctx context.Context, phase string) (*api.RolloutStatus, error) {
	events, err := p.templates.Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		u, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject {
			break
		}
		template, err := cluster.Convert[api.Template](u)
		if err != nil {
			return nil, err
		}
		if status := template.Status; status.ObservedGeneration == template.Generation && status.Rollout != nil && status.Rollout.Phase == phase {
			return status.Rollout, nil
		}
	}
	return nil, fmt.Errorf("the watch ended before the rollout was %s", phase)
}
