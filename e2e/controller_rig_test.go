package e2e

import (
	"fmt"
	"slices"
	"strings"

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

// quiet waits for a whole quiet period without a request in the namespace. Those of a deployed controller cannot be seen.
func (s scenario) quiet() {
	s.Helper()
	if suite.proxy == nil {
		s.idle()
		return
	}
	s.eventually(func() error {
		requests := s.recordAll()
		s.idle()
		if made := requests(); len(made) > 0 {
			return fmt.Errorf("the controller keeps making requests: %v", made)
		}
		return nil
	})
}

// fail answers the matching requests in the namespace with an error, until lift is called.
func (s scenario) fail(method, pathSuffix string, fault cluster.Fault) (lift func()) {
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

// stop ends the suite's controller until start is called, or the test ends.
func (s scenario) stop(kill bool) {
	s.Helper()
	if kill {
		suite.controller.Kill()
	} else if code := suite.controller.Stop(); code != 0 {
		s.Fatalf("the controller exited with %d:\n%s", code, suite.controller.Log())
	}
	s.Cleanup(func() {
		select {
		case <-suite.controller.Exited():
			s.start()
		default:
		}
	})
}

// start replaces the suite's controller. One with flags lasts for this test only.
func (s scenario) start(flags ...string) {
	s.Helper()
	controller, err := launch(flags...)
	s.must(err)
	if suite.controller = controller; len(flags) > 0 {
		s.Cleanup(controller.Kill)
	}
}
