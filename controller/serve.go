package controller

import (
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"
)

// serve starts the metrics, health and profiling endpoints that are switched on.
func serve(options Options, registry prometheus.Gatherer, ready *atomic.Bool) (stop func(), err error) {
	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close()
		}
	}
	for _, endpoint := range []struct {
		name, address string
		handler       http.Handler
	}{
		{"metrics", options.MetricsAddress, metricsHandler(registry)},
		{"health", options.HealthAddress, healthHandler(ready)},
		{"pprof", options.PprofAddress, pprofHandler()},
	} {
		if endpoint.address == "" || endpoint.address == "0" {
			continue
		}
		listener, err := net.Listen("tcp", endpoint.address)
		if err != nil {
			stop()
			return nil, fmt.Errorf("serving %s: %w", endpoint.name, err)
		}
		server := &http.Server{Handler: endpoint.handler, ReadHeaderTimeout: 10 * time.Second}
		servers = append(servers, server)
		go func() { _ = server.Serve(listener) }()
		klog.InfoS("Serving", "endpoint", endpoint.name, "address", listener.Addr().String())
	}
	return stop, nil
}

func metricsHandler(registry prometheus.Gatherer) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return mux
}

func healthHandler(ready *atomic.Bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "neither a standby nor synced yet", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

func pprofHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
