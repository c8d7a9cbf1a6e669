package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// servedNamespace is as long as templetNamespace, which keeps the objects the same size.
const servedNamespace = "kinds"

// startKind starts the controller with an empty fleet of a served kind.
func (b *bench) startKind(ctx context.Context, l *lab) (*fleet, error) {
	controller, err := b.launchTemplet(l)
	if err != nil {
		return nil, err
	}
	return l.offeringFleet(ctx, controller, servedNamespace, appForm())
}

// measureKind has the objects of a served kind take turns with a floor of their schema, and then with
// TemplateInstances of the same offering. Those share their controller, so only the first pair tells what a change costs.
func (b *bench) measureKind(ctx context.Context, l *lab) error {
	served, err := b.startKind(ctx, l)
	if err != nil {
		return err
	}
	plain, err := l.offeringFleet(ctx, served.controller, templetNamespace, offeringInstanceForm("app"))
	if err != nil {
		return err
	}
	floor, err := b.warmUp(ctx, l, served, appForm())
	if err != nil {
		return err
	}
	for _, f := range []*fleet{floor, served, plain} {
		if _, err := f.grow(ctx, b.scaled(baseInstances)-len(f.names)); err != nil {
			return err
		}
	}
	log.Print("Timing spaced changes of a kind, beside the floor")
	beside, err := measureLatency(ctx, b.scaled(latencySamples), floor, served)
	if err != nil {
		return err
	}
	const title = "Child change to visible output, %s: a kind, beside its like"
	b.report.ratio(fmt.Sprintf(title, "p50"), "ms", beside[1].millis.median(), "floor", beside[0].millis.median(), target{})
	b.report.ratio(fmt.Sprintf(title, "p99"), "ms", beside[1].millis.percentile(99), "floor", beside[0].millis.percentile(99), target{})
	b.reportRequests("a kind, beside its like", beside[1].cost, beside[0].cost, true)
	b.report.ratio("Controller CPU per change: a kind, beside its like", "ms", beside[1].cost.cpuSeconds*1000, "floor", beside[0].cost.cpuSeconds*1000, target{})

	log.Print("Timing spaced changes of a kind, beside TemplateInstances")
	if beside, err = measureLatency(ctx, b.scaled(latencySamples), plain, served); err != nil {
		return err
	}
	b.report.ratio(fmt.Sprintf(title, "p50"), "ms", beside[1].millis.median(), "TemplateInstance", beside[0].millis.median(), atMost(1))
	return nil
}

// offeringFleet gives a namespace the offering "app", and an empty fleet of it.
func (l *lab) offeringFleet(ctx context.Context, controller *cluster.Controller, namespace string, parents form) (*fleet, error) {
	if err := l.prepare(ctx, namespace, templetGroup); err != nil {
		return nil, err
	}
	if err := l.offer(ctx, namespace, "app", parents); err != nil {
		return nil, err
	}
	if err := l.awaitKind(ctx, parents.GVK()); err != nil {
		return nil, err
	}
	f := l.newFleet(ctx, namespace, templetGroup, parents.Resource())
	f.controller = controller
	f.create = func(ctx context.Context, name string) error { return parents.create(ctx, f.parents, name) }
	return f, nil
}

// offer creates the usual Template, with the parameters of offering.yaml, for parents of one form.
func (l *lab) offer(ctx context.Context, namespace, name string, parents form) error {
	app, appErr := readWorkload("app.yaml", "GROUP", templetGroup, "REVISION", "1")
	offering, offeringErr := readWorkload("offering.yaml")
	templates, parseErr := cluster.Parse(app)
	added := map[string]any{}
	if err := errors.Join(appErr, offeringErr, parseErr, yaml.Unmarshal([]byte(offering), &added)); err != nil {
		return err
	}
	if parents.isServed() {
		added["api"] = parents.ServedKind
	}
	template := templates[0]
	template.SetName(name)
	maps.Copy(template.Object["spec"].(map[string]any), added)
	_, err := l.Admin.Templates(namespace).Create(ctx, template, metav1.CreateOptions{})
	return err
}
