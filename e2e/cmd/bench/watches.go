package main

import (
	"context"
	"log"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	// A watch that backs off may take this long to return. A later one is no part of a stampede.
	reconnectPatience = 30 * time.Second
	watchesPoll       = time.Second
)

// openWatches is the API server's own count, for all its clients.
func (l *lab) openWatches(labels ...string) (float64, error) {
	metrics, err := l.serverMetrics()
	return metrics.Value("apiserver_longrunning_requests", append(labels, "verb=WATCH")...), err
}

// watchesClosedByStopping counts a controller's watches of every kind. The server does not count by client.
func (l *lab) watchesClosedByStopping(ctx context.Context, controller *cluster.Controller) (float64, error) {
	running, err := l.openWatches()
	if err != nil {
		return 0, err
	}
	controller.Stop()
	if err := pause(ctx, watchesPoll); err != nil {
		return 0, err
	}
	stopped, err := l.openWatches()
	return running - stopped, err
}

// throttledByServerRestart counts the 429s that a controller gets from a crash of the
// API server until the watches of Secrets are back and the controller has caught up.
func (l *lab) throttledByServerRestart(ctx context.Context, controller *cluster.Controller, catchUp func() error) (float64, error) {
	const secrets = "resource=secrets"
	log.Print("Restarting the API server")
	before, err := controller.Scrape()
	if err != nil {
		return 0, err
	}
	wanted, err := l.openWatches(secrets)
	if err != nil {
		return 0, err
	}
	l.KillAPIServer()
	if err := l.StartAPIServer(); err != nil {
		return 0, err
	}
	for open, start := 0.0, time.Now(); open < wanted && time.Since(start) < reconnectPatience; {
		if err := pause(ctx, watchesPoll); err != nil {
			return 0, err
		}
		if open, err = l.openWatches(secrets); err != nil {
			return 0, err
		}
	}
	if err := catchUp(); err != nil {
		return 0, err
	}
	after, err := controller.Scrape()
	return after.Value(requestsMetric, "code=429") - before.Value(requestsMetric, "code=429"), err
}
