package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// record is recordAll without the writes of a Template's status, which may trail their cause by a second.
func (s scenario) record() func() []string {
	requests := s.recordAll()
	return func() []string {
		made := slices.DeleteFunc(requests(), func(request string) bool { return strings.HasPrefix(request, "PUT templates/") })
		return append([]string(nil), made...)
	}
}

// recordAll returns a function that lists the controller's requests in the
// scenario's namespace since now, as "METHOD RESOURCE/NAME". Events are left out.
func (s scenario) recordAll() func() []string {
	since := s.proxy().Record()
	return func() (requests []string) {
		for _, request := range since() {
			if _, path, ours := strings.Cut(request.Path, "/namespaces/"+s.ns+"/"); ours && !strings.HasPrefix(path, "events") {
				if rest, isInstance := strings.CutPrefix(path, s.instanceResource()+"/"); isInstance {
					path = api.ResourceInstances + "/" + rest
				}
				if request.DryRun {
					path += " (dry run)"
				}
				requests = append(requests, request.Method+" "+path)
			}
		}
		return requests
	}
}

// recordObjects is record without the requests for instances and Templates.
func (s scenario) recordObjects() func() []string {
	requests := s.record()
	return func() []string {
		made := slices.DeleteFunc(requests(), func(request string) bool { return strings.Contains(request, " template") })
		return append([]string(nil), made...)
	}
}

// quiet waits until the controller catches up without a request in the namespace. Those of a deployed controller cannot be seen.
func (s scenario) quiet() {
	s.Helper()
	s.eventually(func() error {
		made, err := s.catchUp()
		if err == nil && len(made) > 0 {
			err = fmt.Errorf("the controller keeps making requests: %.1000s", strings.Join(made, ", "))
		}
		return err
	})
}

// catchUpWithEffects also waits for the events of the controller's own requests. It accepts one that keeps retrying.
func (s scenario) catchUpWithEffects() error {
	for range 3 {
		if made, err := s.catchUp(); err != nil || len(made) == 0 {
			return err
		}
	}
	return nil
}

// catchUp waits until the controller has done what the events so far call for, and returns its requests in the namespace meanwhile.
func (s scenario) catchUp() (requests []string, err error) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	made := func() []string { return nil }
	if suite.proxy != nil {
		made = s.recordAll()
	}
	observer := cluster.Observer{Sentinel: suite.sentinel, Controller: suite.controller, Proxy: suite.proxy}
	switch {
	case s.client.Config.Host != suite.admin.Config.Host, controllerIsDown():
		s.idle()
	case s.alone && suite.deployed == nil:
		// Such a test counts every request and render, or stalls a watch. The sentinel would spoil the count, or never pass.
		s.idle()
		observer.Drain(ctx)
	default:
		err = observer.CatchUp(ctx, s.ns)
	}
	return made(), err
}

func controllerIsDown() bool {
	if suite.controller == nil {
		return suite.deployed != nil && suite.deployed.down.Load()
	}
	select {
	case <-suite.controller.Exited():
		return true
	default:
		return false
	}
}

// fail answers the matching requests in the namespace with an error, until lift is called.
func (s scenario) fail(method, pathSuffix string, fault cluster.Fault) (lift func()) {
	pathSuffix = strings.Replace(pathSuffix, api.ResourceInstances, s.instanceResource(), 1)
	lift = s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == method && strings.HasSuffix(request.Path, "/namespaces/"+s.ns+"/"+pathSuffix) {
			return fault
		}
		return cluster.Fault{}
	})
	s.Cleanup(lift)
	return lift
}

func (s scenario) metrics() cluster.Metrics {
	s.Helper()
	needLocal(s.T)
	scraped, err := suite.controller.Scrape()
	s.must(err)
	return scraped
}

func (s scenario) metric(holds func(float64) bool, family string, labels ...string) {
	s.Helper()
	s.eventually(func() error {
		if value := s.metrics().Value(family, labels...); !holds(value) {
			return fmt.Errorf("%s%v is %v", family, labels, value)
		}
		return nil
	})
}

// stop ends the suite's controller until start is called, or the test ends. A deployed one is never killed, but asked to end.
func (s scenario) stop(kill bool) {
	s.Helper()
	if suite.deployed != nil {
		s.Cleanup(func() { s.must(suite.deployed.restore()) })
		s.must(suite.deployed.stop())
		return
	}
	if kill {
		suite.controller.Kill()
	} else if code := suite.controller.Stop(); code != 0 {
		s.Fatalf("the controller exited with %d:\n%s", code, suite.controller.Log())
	}
	s.Cleanup(func() {
		if controllerIsDown() {
			s.start()
		}
	})
}

// start replaces the suite's controller. One with flags lasts for this test only.
func (s scenario) start(flags ...string) {
	s.Helper()
	if suite.deployed != nil {
		s.must(suite.deployed.start(flags))
		return
	}
	controller, err := launch(flags...)
	s.must(err)
	if suite.controller = controller; len(flags) > 0 {
		s.Cleanup(controller.Kill)
	}
}
