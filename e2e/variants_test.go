package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

// sources tells, for each way to write a Template, whether it is a chart.
var sources = map[string]bool{"gotemplate": false, "chart": true}

// eachSource runs a test in parallel, once with gotemplates and once with charts of the same text.
func eachSource(t *testing.T, test func(scenario)) {
	t.Parallel()
	for name, chart := range sources {
		t.Run(name, func(t *testing.T) { test(observed(t).withChart(chart)) })
	}
}

func (s scenario) withChart(chart bool) scenario {
	s.chart = chart
	return s
}

// serveAsChart returns the member of a Template's spec that names a chart of the text. The text can use .parameters.
func (s scenario) serveAsChart(text string) string {
	repository := s.chartRepository()
	repository.Add(charttest.Pack(s.T, map[string]string{
		"Chart.yaml":             charttest.ChartYAML("app", "1.0.0"),
		"templates/objects.yaml": "{{ with .Values }}\n" + s.expand(text) + "\n{{ end }}",
	}))
	return fmt.Sprintf(`helm: {version: v3, chart: {repository: {url: %q, name: app, version: 1.0.0}}, valuesTemplate: "{set: true, parameters: {{ toJson .parameters }} }"}`,
		repository.URL)
}

// restartCase calls restart once. That stops the controller, runs meanwhile, and starts another.
type restartCase func(s scenario, restart func(meanwhile func()))

// acrossARestart runs the cases side by side, so that they share one restart.
func acrossARestart(t *testing.T, cases map[string]restartCase) {
	s := exclusive(t)
	acrossAnInterruption(t, cases, func() { s.stop(true) }, func() { s.start() })
}

// acrossAFailover is acrossARestart with a standby that takes over from a leader.
func acrossAFailover(t *testing.T, cases map[string]restartCase) {
	needLocal(t)
	s := exclusive(t)
	s.stop(false)
	s.removeAfterwards("Lease templet-system/templet")
	s.start("--leader-elect")
	s.metric(func(leads float64) bool { return leads == 1 }, "templet_leader")
	leader := suite.controller
	s.start("--leader-elect")
	acrossAnInterruption(t, cases, func() { leader.Stop() }, func() {})
}

func acrossAnInterruption(t *testing.T, table map[string]restartCase, stop, start func()) {
	cases := inTheirForms(table)
	var prepared, meddled, finished sync.WaitGroup
	stopped, started := make(chan struct{}), make(chan struct{})
	announceStop, announceStart := sync.OnceFunc(func() { close(stopped) }), sync.OnceFunc(func() { close(started) })
	// The cases must end even if the controller fails to stop or start.
	defer finished.Wait()
	defer announceStart()
	defer announceStop()
	prepared.Add(len(cases))
	meddled.Add(len(cases))
	for name, c := range cases {
		finished.Go(func() {
			donePreparing, doneMeddling := sync.OnceFunc(prepared.Done), sync.OnceFunc(meddled.Done)
			// A case that fails, or that -run leaves out, holds up no other.
			defer doneMeddling()
			defer donePreparing()
			t.Run(name, func(t *testing.T) {
				s := c.scenario(t)
				c.test(s, func(meanwhile func()) {
					donePreparing()
					<-stopped
					meanwhile()
					doneMeddling()
					<-started
				})
				if s.isKind() {
					s.awaitWithdrawal()
				}
			})
		})
	}
	prepared.Wait()
	stop()
	announceStop()
	meddled.Wait()
	start()
}

// forEachSource doubles the cases, so that each also runs with charts.
func forEachSource(cases map[string]restartCase) map[string]restartCase {
	doubled := map[string]restartCase{}
	for name, test := range cases {
		for source, chart := range sources {
			doubled[name+"/"+source] = func(s scenario, restart func(func())) { test(s.withChart(chart), restart) }
		}
	}
	return doubled
}
