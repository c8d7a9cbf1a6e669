package faults

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// target is a class of requests.
type target struct {
	name    string
	matches func(cluster.Request) bool
}

// isWrite leaves out Events, whose loss would test nothing, and the Lease, which has a fault of its own.
func isWrite(q cluster.Request) bool {
	return q.Method != http.MethodGet && !q.DryRun && !strings.Contains(q.Path, "/events") && !isLease(q.Path)
}

var (
	anyWrite     = target{"writes", isWrite}
	writeTargets = []target{
		anyWrite,
		{"status writes", func(q cluster.Request) bool { return q.Method == http.MethodPut }},
		{"patches", func(q cluster.Request) bool { return isWrite(q) && q.Method == http.MethodPatch }},
		{"deletes", func(q cluster.Request) bool { return q.Method == http.MethodDelete }},
	}
	allTargets = append([]target{
		{"reads", func(q cluster.Request) bool { return q.Method == http.MethodGet }},
		{"dry runs", func(q cluster.Request) bool { return q.DryRun }},
	}, writeTargets...)
)

// trap lets some requests of a class pass, and springs on the next few.
type trap struct {
	spring func() cluster.Fault
	sprung chan struct{}

	mu               sync.Mutex
	target           target
	skip, limit, hit int
}

func (t *trap) rule(q cluster.Request) cluster.Fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hit == t.limit || isLease(q.Path) || !t.target.matches(q) {
		return cluster.Fault{}
	}
	if t.skip--; t.skip >= 0 {
		return cluster.Fault{}
	}
	if t.hit++; t.hit == 1 {
		defer close(t.sprung)
	}
	return t.spring()
}

func (t *trap) widen() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.target, t.skip = anyWrite, min(t.skip, 1)
}

// disarm also stops the requests that the proxy has already matched with the rule.
func (t *trap) disarm() (hit int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limit = t.hit
	return t.hit
}

func (t *trap) springsWithin(limit time.Duration) bool {
	select {
	case <-t.sprung:
		return true
	case <-time.After(limit):
		return false
	}
}

// ambush makes edits under a trap. If they lead to no request of its class, any write will do.
func (r *run) ambush(aim target, limit int, spring func() cluster.Fault) bool {
	t := &trap{spring: spring, sprung: make(chan struct{}), target: aim, skip: r.random.IntN(3), limit: limit}
	r.note("aim at up to %d %s, after %d", limit, aim.name, t.skip)
	defer r.proxy.Intercept(t.rule)()
	r.edit()
	if !t.springsWithin(300 * time.Millisecond) {
		t.widen()
		r.provoke()
		t.springsWithin(20 * time.Second)
	}
	hit := t.disarm()
	r.note("%d request(s) hit", hit)
	return hit > 0
}
