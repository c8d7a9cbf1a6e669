// Package controller runs templet: it elects a leader, serves the metrics, and
// drives a reconciler for instances, one for Templates and one for the strict policy.
//
//	spec, Template, source or drift -> apply queue   -> resolve, render, apply, prune -+
//	a rendered object changes       -> outputs queue -> extract from the cache --------+-> writeStatus
package controller

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/client-go/rest"

	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render/charts"
)

// Run runs the controller until ctx ends, or until it loses its lease. The
// program must answer pool.WorkerCommand.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	collected := metrics.New(registry)
	config = rest.CopyConfig(config)
	config.Wrap(collected.Transport)

	var ready atomic.Bool
	stopServing, err := serve(options, registry, &ready)
	if err != nil {
		return err
	}
	defer stopServing()

	pulls, endPulls := context.WithCancel(context.WithoutCancel(ctx))
	defer endPulls()
	lasting := &process{
		options: options, metrics: collected, ready: &ready,
		charts: charts.NewCache(pulls, charts.Options{PlainHTTPRegistries: options.PlainHTTPRegistries}),
	}
	lead := func(term context.Context, config *rest.Config) error { return lasting.lead(term, ctx, config) }
	if options.LeaderElect {
		err = elect(ctx, config, options.LeaseNamespace, func() { ready.Store(true) }, lead)
	} else {
		err = lead(context.WithoutCancel(ctx), config)
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
