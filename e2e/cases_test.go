package e2e

import (
	"sync"
	"testing"
)

// sideBySide runs all cases at once, each in its own scenario, so that their quiet periods overlap.
func sideBySide[Case any](t *testing.T, cases map[string]Case, run func(scenario, Case)) {
	needLoopback(t)
	t.Parallel()
	var finished sync.WaitGroup
	for name, c := range inTheirForms(cases) {
		finished.Go(func() { t.Run(name, func(t *testing.T) { run(c.scenario(t), c.test) }) })
	}
	finished.Wait()
}

// stories is sideBySide for cases that share no steps.
func stories(t *testing.T, cases map[string]func(scenario)) {
	sideBySide(t, cases, func(s scenario, run func(scenario)) { run(s) })
}
