package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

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
	chosen, losesAnswers := r.someWatches(), r.coin()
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

// hideWrite lets the report of a failure land without the controller learning
// of it, and then ends the failure. Its cache says that nothing needs writing.
func (r *run) hideWrite() bool {
	r.unblock()
	r.converge()
	isInstances := func(q cluster.Request) bool { return strings.HasSuffix(q.Path, "/"+api.ResourceInstances) }
	defer r.proxy.Intercept(func(q cluster.Request) cluster.Fault {
		switch {
		case isInstances(q):
			return cluster.Fault{Status: http.StatusServiceUnavailable}
		case strings.HasSuffix(q.Path, "/"+r.pilot.name+"/status"):
			return lostAnswer
		}
		return cluster.Fault{}
	})()
	r.drop(isInstances)
	r.remove(r.pilotSource.id)
	r.await("the pilot fails", func() error {
		pilot, err := r.Admin.Instance(r.t.Context(), r.pilot.namespace, r.pilot.name)
		if err == nil && pilot.Status.Phase != api.PhaseFailed {
			return fmt.Errorf("its phase is %q", pilot.Status.Phase)
		}
		return err
	})
	r.putSource(r.pilotSource)
	// The outage outlasts the first retries.
	time.Sleep(time.Second)
	return true
}

// coldStart acts out what a real restart does only now and then: until a new
// server has loaded its RBAC rules, it forbids everything.
func (r *run) coldStart() bool {
	// A real server is down for a while first, so no read under way meets its 403s before the watches are cut.
	r.unblock()
	r.converge()
	var refused atomic.Bool
	defer r.proxy.Intercept(func(q cluster.Request) cluster.Fault {
		if strings.HasSuffix(q.Path, "/"+api.ResourceTemplates) {
			refused.Store(true)
		}
		return cluster.Fault{Status: http.StatusForbidden}
	})()
	r.drop(func(cluster.Request) bool { return true })
	r.await("the watch of Templates is refused", func() error {
		if !refused.Load() {
			return errors.New("the controller has not tried to reopen it")
		}
		return nil
	})
	r.edit()
	return true
}

func isCollection(path string) bool {
	for _, resource := range resources {
		if strings.HasSuffix(path, "/"+resource.Resource) {
			return true
		}
	}
	return false
}
