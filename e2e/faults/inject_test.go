package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// fault is one way to hurt the controller. Inject makes edits while it lasts, and reports whether it hit anything.
type fault struct {
	kind   string
	inject func(*run) bool
}

var (
	controllerKill = fault{"controller killed", (*run).killController}
	serverRestart  = fault{"API server restarted", (*run).restartServer}
)

func proxyFaults() []fault {
	return []fault{
		{"409", refusing(cluster.Fault{Status: http.StatusConflict}, writeTargets)},
		{"429", refusing(cluster.Fault{Status: http.StatusTooManyRequests}, allTargets)},
		{"500", refusing(cluster.Fault{Status: http.StatusInternalServerError}, allTargets)},
		{"500 after the write landed", refusing(lostAnswer, writeTargets)},
		{"watches dropped", (*run).dropWatches},
		{"watches dropped and refused", (*run).blind},
	}
}

func allFaults() []fault { return append(proxyFaults(), controllerKill, serverRestart) }

var lostAnswer = cluster.Fault{Status: http.StatusInternalServerError, Lands: true}

// target is a class of requests.
type target struct {
	name    string
	matches func(cluster.Request) bool
}

// isWrite leaves out Events, whose loss would test nothing.
func isWrite(q cluster.Request) bool {
	return q.Method != http.MethodGet && !q.DryRun && !strings.Contains(q.Path, "/events")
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
	if t.hit == t.limit || !t.target.matches(q) {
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

func refusing(answer cluster.Fault, targets []target) func(*run) bool {
	return func(r *run) bool {
		return r.ambush(pick(r, targets), 1+r.random.IntN(8), func() cluster.Fault { return answer })
	}
}

// killController strikes as a write arrives, so that a pass is always cut short.
func (r *run) killController() bool {
	victim := r.controller
	hit := r.ambush(pick(r, writeTargets), 1, func() cluster.Fault {
		victim.Kill()
		return cluster.Fault{Status: http.StatusInternalServerError}
	})
	r.must(r.checkLog())
	if !hit {
		r.must(errors.New("the controller made no write to be killed at"))
	}
	r.edit()
	r.must(r.startController())
	r.note("the controller is back")
	return hit
}

func (r *run) restartServer() bool {
	r.edit()
	hit := len(r.proxy.Watches()) > 0
	r.KillAPIServer()
	r.must(r.StartAPIServer())
	r.note("the API server is back")
	r.edit()
	return hit
}

// someWatches chooses the watches of one resource, or all, and waits until one of them is open.
func (r *run) someWatches() func(cluster.Request) bool {
	suffix := pick(r, []string{"", "", "/templateinstances", "/templates", "/widgets", "/configmaps"})
	chosen := func(q cluster.Request) bool { return strings.HasSuffix(q.Path, suffix) }
	r.await("a watch to drop", func() error {
		if !slices.ContainsFunc(r.proxy.Watches(), chosen) {
			return fmt.Errorf("no watch of *%s is open", suffix)
		}
		return nil
	})
	r.note("aim at the watches of *%s", suffix)
	return chosen
}

func (r *run) drop(chosen func(cluster.Request) bool) (hit bool) {
	r.proxy.DropWatches(func(q cluster.Request) bool {
		hit = hit || chosen(q)
		return chosen(q)
	})
	return hit
}

func (r *run) dropWatches() bool {
	r.edit()
	hit := r.drop(r.someWatches())
	r.edit()
	return hit
}

// blind keeps dropped watches from reopening, so that the controller works from
// stale caches and misses deletes. Half the time it loses the answers to its writes too.
func (r *run) blind() bool {
	chosen, losesAnswers := r.someWatches(), r.oneIn(2)
	defer r.proxy.Intercept(func(q cluster.Request) cluster.Fault {
		switch {
		case q.Method == http.MethodGet && chosen(q) && isCollection(q.Path):
			return cluster.Fault{Status: http.StatusServiceUnavailable}
		case losesAnswers && isWrite(q):
			return lostAnswer
		}
		return cluster.Fault{}
	})()
	hit := r.drop(chosen)
	r.flicker()
	r.edit()
	// The outage may outlast the first retries.
	time.Sleep(time.Duration(r.random.IntN(700)) * time.Millisecond)
	r.note("watches may reopen; answers were lost=%t", losesAnswers)
	return hit
}

func isCollection(path string) bool {
	for _, resource := range resources {
		if strings.HasSuffix(path, "/"+resource.Resource) {
			return true
		}
	}
	return false
}
