package main

import (
	"context"
	"errors"
	"time"
)

const (
	requestsMetric = "rest_client_requests_total"
	// quietPeriod without a request means that a controller has finished.
	quietPeriod = 500 * time.Millisecond
)

// usage is what a controller has spent, by its own metrics.
type usage struct {
	reads, writes, cpuSeconds float64
	queued                    float64
}

func (f *fleet) usage() (usage, error) {
	scraped, err := f.controller.Scrape()
	if err != nil {
		return usage{}, err
	}
	if scraped[requestsMetric] == nil {
		return usage{}, errors.New("the controller does not serve " + requestsMetric)
	}
	reads := scraped.Value(requestsMetric, "method=GET")
	return usage{
		reads: reads, writes: scraped.Value(requestsMetric) - reads,
		cpuSeconds: scraped.Value("process_cpu_seconds_total"), queued: scraped.Value("workqueue_depth"),
	}, nil
}

func (u usage) perChange(before usage, changes int) usage {
	n := float64(changes)
	return usage{reads: (u.reads - before.reads) / n, writes: (u.writes - before.writes) / n, cpuSeconds: (u.cpuSeconds - before.cpuSeconds) / n}
}

// settle waits until the controller is idle, so that the work that trails one
// measurement is not charged to the next.
func (f *fleet) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	for last := -1.0; ; {
		now, err := f.usage()
		if err != nil || now.queued == 0 && now.reads+now.writes == last {
			return err
		}
		last = now.reads + now.writes
		if err := pause(ctx, quietPeriod); err != nil {
			return errors.Join(errors.New("the controller never went idle"), err)
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
