package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// measureWebhook times a bystander while every apply in another namespace waits for a webhook.
func (b *bench) measureWebhook(ctx context.Context, l *lab) error {
	by, noisy, err := b.startNeighbours(ctx, l)
	if err != nil {
		return err
	}
	quiet, err := sampleQuiet(ctx, by.createOne, by.repairOne)
	if err != nil {
		return err
	}
	hook := serveHangingWebhook()
	defer hook.stop()
	if err := hook.install(ctx, l); err != nil {
		return err
	}
	log.Print("Creating instances behind a webhook that hangs")
	before := hook.calls.Load()
	if _, err := noisy.submit(ctx, b.scaled(hangingInstances)); err != nil {
		return err
	}
	loaded, err := sampleSteadily(ctx, loadedGap, by.createOne, by.repairOne)
	if err != nil {
		return err
	}
	if hook.calls.Load() == before || noisy.observer.count(func(v view) bool { return v.ready }) > 0 {
		return errors.New("the webhook did not hold the instances up")
	}
	behind := fmt.Sprintf(" while a webhook hangs for %d instances", len(noisy.names))
	b.report.slowdown("A bystander's create"+behind, loaded[0], quiet[0])
	b.report.slowdown("A bystander's repair"+behind, loaded[1], quiet[1])
	return nil
}

// hangingWebhook never answers, so each call lasts until the API server's timeout.
type hangingWebhook struct {
	server *httptest.Server
	calls  atomic.Int64
}

func serveHangingWebhook() *hangingWebhook {
	hook := &hangingWebhook{}
	hook.server = httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		hook.calls.Add(1)
		// The server notices a closed connection only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	hook.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	hook.server.StartTLS()
	return hook
}

func (h *hangingWebhook) stop() {
	// The listener goes first, so that no new call hangs while Close waits.
	_ = h.server.Listener.Close()
	h.server.CloseClientConnections()
	h.server.Close()
}

// install returns once the API server calls the webhook.
func (h *hangingWebhook) install(ctx context.Context, l *lab) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if err := l.apply(ctx, "", "webhook.yaml", "GROUP", templetGroup, "NAMESPACE", noisyNamespace, "URL", h.server.URL, "AUTHORITY", cluster.CABundle(h.server)); err != nil {
		return err
	}
	trial := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "trial"}}}
	return cluster.Await(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, err := l.core("configmaps", noisyNamespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if h.calls.Load() == 0 {
			return errors.Join(errors.New("the webhook is not in force"), err)
		}
		return nil
	})
}
