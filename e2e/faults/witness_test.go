package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// write is an object as one of the controller's requests left it.
type write struct {
	at     id
	object *unstructured.Unstructured
}

// witness collects the controller's writes, so that a wrong one shows even if the next mends it.
// It sits in the proxy because a watch would miss events when the API server restarts.
type witness struct {
	mu     sync.Mutex
	writes []write
}

func (w *witness) observe(server http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, q *http.Request) {
		if q.Method == http.MethodGet || q.Method == http.MethodDelete || q.URL.Query().Has("dryRun") {
			server.ServeHTTP(out, q)
			return
		}
		answer := &copiedAnswer{ResponseWriter: out}
		server.ServeHTTP(answer, q)
		// An answer that a kill cut short does not parse. The audit sees what such a write left.
		u := &unstructured.Unstructured{}
		if answer.status < http.StatusMultipleChoices && u.UnmarshalJSON(answer.body.Bytes()) == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.writes = append(w.writes, write{id{u.GetKind(), u.GetNamespace(), u.GetName()}, u})
		}
	})
}

func (w *witness) take() (writes []write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	writes, w.writes = w.writes, nil
	return writes
}

type copiedAnswer struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (a *copiedAnswer) WriteHeader(status int) {
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

func (a *copiedAnswer) Write(data []byte) (int, error) {
	a.body.Write(data)
	return a.ResponseWriter.Write(data)
}

func (r *run) judgeWrites() {
	for _, made := range r.witness.take() {
		r.witnessed[made.at.namespace]++
		for _, w := range r.workloads {
			if err := w.judge(made); err != nil {
				r.must(fmt.Errorf("the controller wrote %s: %w", made.at, err))
			}
		}
	}
}

// checkWitnessed makes sure that the workloads which judge writes were shown some.
func (r *run) checkWitnessed() error {
	for _, namespace := range []string{vaults, pipelines, fleets} {
		if r.witnessed[namespace] == 0 {
			return fmt.Errorf("the witness saw no write in %s", namespace)
		}
	}
	return nil
}
