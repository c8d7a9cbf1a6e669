package main

import (
	"context"
	"encoding/json"
	"flag"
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
	on := flags.String("floor", string(likeFloor), "the name of the floor")
	served := flags.Bool("served", false, "the parents have the form of a served kind")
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
	parents := instanceForm(nil)
	if *served {
		parents = appForm()
	}
	failed := make(chan error, concurrency+2)
	if !startRelay(ctx, client, floor(*on), parents.on(floor(*on)), failed) {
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
func startRelay(ctx context.Context, client dynamic.Interface, on floor, of form, failed chan<- error) (synced bool) {
	parents := client.Resource(of.Resource()).Namespace(string(on))
	changed := make(chan *unstructured.Unstructured)
	for range concurrency {
		go func() {
			for widget := range changed {
				if err := mirror(ctx, parents, of, widget); err != nil {
					failed <- err
					return
				}
			}
		}()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listWatch(client.Resource(widgetResource(on.group()))),
		ObjectType:    &unstructured.Unstructured{},
		Handler:       cache.ResourceEventHandlerFuncs{UpdateFunc: func(_, widget any) { changed <- widget.(*unstructured.Unstructured) }},
	})
	go informer.RunWithContext(ctx)
	return cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
}

func mirror(ctx context.Context, parents dynamic.ResourceInterface, of form, widget *unstructured.Unstructured) error {
	value, _, _ := unstructured.NestedString(widget.Object, "status", "value")
	patch, err := json.Marshal(map[string]any{"status": of.showing(widget.GetName(), value)})
	if err != nil {
		return err
	}
	_, err = parents.Patch(ctx, widget.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: relayCommand}, "status")
	return err
}
