package e2e

import (
	"net/http"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// inPhase is a fleet of a, b and c whose rollout from v1 to v2 has come to a phase.
type inPhase struct {
	// reach returns what lets the rollout go on, if it is being held.
	reach func(f *fleet) (goOn func())
	// versions are those of the Widgets then.
	versions, onFailure string
}

func rolloutPhases() map[string]inPhase {
	approved := func(f *fleet) {
		f.release(atVersion("v2"))
		f.approve(theTemplate, f.awaitsApproval("3 delete ConfigMap, update Widget").ID)
		f.passes("v2", "a")
		f.versions("v2 v2 v1")
	}
	broken := func(f *fleet) func() {
		approved(f)
		f.breaks("v2", "b")
		return func() {}
	}
	return map[string]inPhase{
		api.PhasePlanning: {versions: "v1 v1 v1", reach: func(f *fleet) func() {
			lift := f.fail(http.MethodPost, "controllerrevisions", cluster.Fault{Status: http.StatusInternalServerError})
			f.release(atVersion("v2"))
			return lift
		}},
		api.PhaseAwaitingApproval: {versions: "v1 v1 v1", reach: func(f *fleet) func() { f.release(atVersion("v2")); return func() {} }},
		api.PhaseProgressing:      {versions: "v2 v2 v1", reach: func(f *fleet) func() { approved(f); return func() {} }},
		api.PhasePaused:           {versions: "v2 v2 v1", reach: broken},
		api.PhaseRolledBack:       {versions: "v1 v1 v1", reach: broken, onFailure: ", onFailure: RollBack"},
	}
}

func (c inPhase) begin(s scenario, phase string) (f *fleet, before api.RolloutStatus, goOn func()) {
	f = s.newFleet("maxInFlight: 1"+c.onFailure, withData("v1"), "a", "b", "c")
	goOn = c.reach(f)
	before = s.phase(phase)
	s.versions(c.versions)
	return f, before, goOn
}

// survivingAnInterruption has a case for each phase.
func survivingAnInterruption() map[string]restartCase {
	cases := map[string]restartCase{}
	for phase, c := range rolloutPhases() {
		cases[phase] = func(s scenario, restart func(func())) {
			_, before, goOn := c.begin(s, phase)
			restart(func() { s.patch("Widget c", "{spec: {version: drifted}}") })
			s.passes("v1", "c")
			s.versions(c.versions)
			same(s, before.Plan, s.phase(phase).Plan)
			goOn()
			switch phase {
			case api.PhasePaused, api.PhaseRolledBack:
				s.quiet()
				return
			case api.PhasePlanning, api.PhaseAwaitingApproval:
				s.approve(theTemplate, s.awaitsApproval("3 delete ConfigMap, update Widget").ID)
			}
			s.passes("v2", "a", "b", "c")
			s.stores(s.phase(api.PhaseComplete).StableRevision)
		}
	}
	cases["an edit while the controller is away"] = func(s scenario, restart func(func())) {
		f := s.newFleet("", withData("v1"), "a")
		restart(func() { s.template("t", f.templateSpec(), atVersion("v2")) })
		s.awaitsApproval("1 delete ConfigMap, update Widget")
		s.versions("v1")
	}
	return cases
}

func TestARolloutSurvivesAKillInEachPhase(t *testing.T) { acrossARestart(t, survivingAnInterruption()) }

func TestARolloutSurvivesAFailoverInEachPhase(t *testing.T) {
	acrossAFailover(t, survivingAnInterruption())
}

func TestASecondEditInEachPhase(t *testing.T) {
	cases := map[string]func(scenario){}
	for phase, c := range rolloutPhases() {
		cases[phase+"/to a third revision"] = func(s scenario) {
			f, _, goOn := c.begin(s, phase)
			f.release(atVersion("v3"))
			goOn()
			plan := s.phase(api.PhaseAwaitingApproval).Plan
			s.versions(c.versions)
			if phase == api.PhaseRolledBack {
				s.passes("v1", "a", "b")
			}
			s.approve(theTemplate, plan.ID)
			s.passes("v3", "a", "b", "c")
			s.stores(s.phase(api.PhaseComplete).StableRevision)
			s.counts("3 3 3 3 0")
		}
		cases[phase+"/back to the stable one"] = func(s scenario) {
			f, before, goOn := c.begin(s, phase)
			f.rollout = "approval: Always"
			same(s, before.StableRevision, f.release(withData("v1")))
			goOn()
			s.phase(api.PhaseComplete)
			s.versions("v1 v1 v1")
			s.get("ConfigMap a-data")
			s.stores(before.StableRevision)
		}
	}
	stories(t, cases)
}
