package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	objectsPerKind = 10
	// settledSeconds is longer than any poll or retry of the controller.
	settledSeconds = 60
	mibPerKind     = 1
)

// footprint is a settled controller's MiB.
type footprint struct {
	memory
	// live is the heap that a collection leaves, with the goroutines' stacks.
	live float64
}

func (f footprint) String() string {
	return fmt.Sprintf("%s, live %s", f.memory, quantity(f.live, "MiB"))
}

// catalogue is what many Templates and their instances cost.
type catalogue struct {
	before, after footprint
	// readySeconds runs from the first Template's create until all are Ready.
	readySeconds float64
	// requests and renewals, which are those of watches, came once it had settled.
	requests, renewals float64
}

// measureManyKinds loads one catalogue twice, as kinds and with TemplateInstances, since the instances cost memory in either form.
func (b *bench) measureManyKinds(ctx context.Context) error {
	count := b.scaled(servedKinds)
	load := func(formOf func(template string) form) (result catalogue, err error) {
		err = b.inLab(func(ctx context.Context, l *lab) (err error) {
			result, err = b.loadCatalogue(ctx, l, numbered(0, count), formOf)
			return err
		})(ctx)
		return result, err
	}
	served, err := load(func(template string) form {
		number := strings.TrimPrefix(template, "app-")
		return offeringForm("App"+number, "app"+number+"s")
	})
	if err != nil {
		return err
	}
	plain, err := load(offeringInstanceForm)
	if err == nil {
		b.reportManyKinds(count, served, plain)
	}
	return err
}

func (b *bench) loadCatalogue(ctx context.Context, l *lab, templates []string, formOf func(template string) form) (c catalogue, err error) {
	// Only a proxy can tell the renewal of a watch from a read.
	if l.proxy, err = l.NewProxy(); err != nil {
		return c, err
	}
	// The first instances start the render processes and the watches that every catalogue needs.
	first, err := l.templetFleet(ctx, templetNamespace)
	if err != nil {
		return c, err
	}
	var pprof string
	if first.controller, pprof, err = b.launchProfiled(l); err != nil {
		return c, err
	}
	if _, err := first.grow(ctx, warmUpInstances); err != nil {
		return c, err
	}
	if c.before, err = footprintOf(first.controller, pprof); err != nil {
		return c, err
	}
	if c.readySeconds, err = l.fillCatalogue(ctx, first, templates, formOf); err != nil {
		return c, err
	}
	log.Print("Counting the requests of the settled controller")
	recorded := l.proxy.Record()
	if err := pause(ctx, time.Duration(b.scaled(settledSeconds))*time.Second); err != nil {
		return c, err
	}
	for _, request := range recorded() {
		if request.Watch {
			c.renewals++
		} else {
			c.requests++
			log.Printf("The settled controller sent %s %s", request.Method, request.Path)
		}
	}
	if c.after, err = footprintOf(first.controller, pprof); err == nil {
		log.Printf("From %s to %s", c.before, c.after)
	}
	return c, err
}

// fillCatalogue creates all Templates at once, and then their instances. It returns when the controller has settled.
func (l *lab) fillCatalogue(ctx context.Context, first *fleet, templates []string, formOf func(template string) form) (readySeconds float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*bulkTimeout)
	defer cancel()
	if err := l.addNamespace(ctx, servedNamespace); err != nil {
		return 0, err
	}
	log.Printf("Creating %d Templates", len(templates))
	observed, start := observe(ctx, l.Admin.Templates(servedNamespace)), time.Now()
	err = forEach(ctx, templates, func(ctx context.Context, name string) error { return l.offer(ctx, servedNamespace, name, formOf(name)) })
	if err != nil {
		return 0, err
	}
	ready, err := observed.await(ctx, templates, func(v view) bool { return v.ready })
	if err != nil {
		return 0, err
	}
	log.Printf("Creating %d instances of each", objectsPerKind)
	err = forEach(ctx, templates, func(ctx context.Context, template string) (err error) {
		parents := formOf(template)
		for i := 0; i < objectsPerKind && err == nil; i++ {
			err = parents.create(ctx, l.Admin.Resource(parents.Resource()).Namespace(servedNamespace), fmt.Sprintf("%s-%d", template, i))
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	if _, err := observed.await(ctx, templates, func(v view) bool { return v.readyInstances == objectsPerKind }); err != nil {
		return 0, err
	}
	return ready.Sub(start).Seconds(), first.settle(ctx)
}

// footprintOf reads the resident memory first, which the collection that it then asks for would flatter.
func footprintOf(controller *cluster.Controller, pprof string) (footprint, error) {
	resident := treeMemory(controller.PID())
	if _, err := cluster.Fetch(pprof, "/debug/pprof/heap?gc=1"); err != nil {
		return footprint{}, err
	}
	scraped, err := controller.Scrape()
	return footprint{memory: resident, live: (scraped.Value("go_memstats_heap_alloc_bytes") + scraped.Value("go_memstats_stack_inuse_bytes")) / (1 << 20)}, err
}

func (b *bench) reportManyKinds(count int, served, plain catalogue) {
	const otherForm = "with TemplateInstances"
	for _, measure := range []struct {
		name string
		of   func(footprint) float64
	}{
		{"Live heap and stacks", func(f footprint) float64 { return f.live }},
		{"PSS", func(f footprint) float64 { return f.pss }},
		{"RSS", func(f footprint) float64 { return f.rss }},
	} {
		each := func(c catalogue) float64 { return (measure.of(c.after) - measure.of(c.before)) / float64(count) }
		text := func(c catalogue) string {
			return fmt.Sprintf("%s (from %s to %s)", quantity(each(c), "MiB"), quantity(measure.of(c.before), "MiB"), quantity(measure.of(c.after), "MiB"))
		}
		b.report.limit(row{
			measure: fmt.Sprintf("%s for each of %d kinds, with its %d objects", measure.name, count, objectsPerKind),
			result:  text(served), baseline: otherForm + ": " + text(plain), ratio: times(each(served) / each(plain)),
		}, each(served), mibPerKind, "MiB")
	}
	sent := func(c catalogue) string { return fmt.Sprintf("%.0f, and %.0f watches renewed", c.requests, c.renewals) }
	b.report.limit(row{
		measure: fmt.Sprintf("Requests in %d s, with %d settled kinds", b.scaled(settledSeconds), count), result: sent(served), baseline: otherForm + ": " + sent(plain),
	}, served.requests, 0, "")
	b.report.ratio(fmt.Sprintf("Create %d Templates until their kinds are served", count), "s", served.readySeconds, "until Ready without kinds", plain.readySeconds, target{})
}
