package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/metrics"
)

// relayCommand makes this binary the floor's controller: one informer, and one
// status patch for each change.
const relayCommand = "relay"

func runRelay(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet(relayCommand, flag.ContinueOnError)
	kubeconfig := flags.String("kubeconfig", "", "path to a kubeconfig")
	metricsAddress := flags.String("metrics-bind-address", "127.0.0.1:0", "address of /metrics")
	healthAddress := flags.String("health-probe-bind-address", "127.0.0.1:0", "address of /readyz")
	if err := flags.Parse(args); err != nil {
		return err
	}
	config, err := cluster.LoadConfig(*kubeconfig)
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	config.Wrap(metrics.New(registry).Transport)
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	failed := make(chan error, concurrency+2)
	if !startRelay(ctx, client, failed) {
		return ctx.Err()
	}
	serve := func(address string, handler http.Handler) {
		failed <- (&http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: time.Second}).ListenAndServe()
	}
	go serve(*metricsAddress, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	go serve(*healthAddress, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// startRelay needs no queue: the benchmark never changes a Widget again before its parent shows the last change.
func startRelay(ctx context.Context, client dynamic.Interface, failed chan<- error) (synced bool) {
	parents := client.Resource(floorVersion().WithResource(api.ResourceInstances)).Namespace(floorNamespace)
	changed := make(chan *unstructured.Unstructured)
	for range concurrency {
		go func() {
			for widget := range changed {
				if err := mirror(ctx, parents, widget); err != nil {
					failed <- err
					return
				}
			}
		}()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listWatch(client.Resource(widgetResource(floorGroup))),
		ObjectType:    &unstructured.Unstructured{},
		Handler:       cache.ResourceEventHandlerFuncs{UpdateFunc: func(_, widget any) { changed <- widget.(*unstructured.Unstructured) }},
	})
	go informer.RunWithContext(ctx)
	return cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
}

func mirror(ctx context.Context, parents dynamic.ResourceInterface, widget *unstructured.Unstructured) error {
	value, _, _ := unstructured.NestedString(widget.Object, "status", "value")
	patch := fmt.Appendf(nil, `{"status":{"outputs":{"value":{%q:%q}}}}`, widget.GetName(), value)
	_, err := parents.Patch(ctx, widget.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: relayCommand}, "status")
	return err
}
