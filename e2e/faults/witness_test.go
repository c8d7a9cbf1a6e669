package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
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
	// leader is the token of the replica that last wrote the Lease, and intrusions are the writes that another has sent.
	leader     string
	intrusions []string
}

func senderOf(q *http.Request) (token string) {
	return strings.TrimPrefix(q.Header.Get("Authorization"), "Bearer ")
}

func (w *witness) observe(server http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, q *http.Request) {
		switch {
		case q.Method == http.MethodGet || q.URL.Query().Has("dryRun"):
			server.ServeHTTP(out, q)
		case isLease(q.URL.Path):
			server.ServeHTTP(&copiedAnswer{ResponseWriter: out, onSuccess: func() { w.noteLeader(q) }}, q)
		default:
			w.checkSender(q)
			succeeded := false
			answer := &copiedAnswer{ResponseWriter: out, onSuccess: func() { succeeded = true }}
			if server.ServeHTTP(answer, q); succeeded && q.Method != http.MethodDelete {
				w.noteWrite(answer.body.Bytes())
			}
		}
	})
}

func (w *witness) noteLeader(q *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leader = senderOf(q)
}

func (w *witness) sawLead(replica *cluster.Controller) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.leader == replica.Token
}

func (w *witness) checkSender(q *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if senderOf(q) != w.leader {
		w.intrusions = append(w.intrusions, q.Method+" "+q.URL.Path)
	}
}

// noteWrite passes over an answer that a kill has cut short. The audit sees what such a write left.
func (w *witness) noteWrite(answer []byte) {
	u := &unstructured.Unstructured{}
	if u.UnmarshalJSON(answer) != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, write{id{u.GetKind(), u.GetNamespace(), u.GetName()}, u})
}

func (w *witness) checkIntrusions() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.intrusions) > 0 {
		return fmt.Errorf("a replica wrote without the Lease: %v", w.intrusions)
	}
	return nil
}

// take gives each write once.
func (w *witness) take() (writes []write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	writes, w.writes = w.writes, nil
	return writes
}

type copiedAnswer struct {
	http.ResponseWriter
	// onSuccess is called before the client can learn of it.
	onSuccess func()
	body      bytes.Buffer
}

func (a *copiedAnswer) WriteHeader(status int) {
	if status >= http.StatusOK && status < http.StatusMultipleChoices {
		a.onSuccess()
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *copiedAnswer) Write(data []byte) (int, error) {
	a.body.Write(data)
	return a.ResponseWriter.Write(data)
}
