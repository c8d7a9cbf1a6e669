package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const rolloutPhase = ".status.rollout.phase"

func TestATurnHasOneDeadline(t *testing.T) {
	// begin gives the instance "a" its turn, with the timeout only in the new revision.
	begin := func(s scenario, instanceSpec, text string) {
		s.newFleet("", atVersion("v1")).join("a", instanceSpec)
		s.template("t", revert+", "+fleetParameters+", "+widgetHealth(byState, "timeout: 3s")+", rollout: {approval: Never, minHealthy: 4s}", text)
		s.field("Widget a", ".spec.version", "v2")
	}
	changesUntil := func(s scenario, phase string) {
		changes := 0
		s.eventually(func() error {
			changes++
			s.apply(configMap("source", fmt.Sprint("k: size", changes)))
			return s.has(theTemplate, rolloutPhase, phase)()
		})
	}
	stories(t, map[string]func(scenario){
		"flapping health does not extend it": func(s scenario) {
			begin(s, "", atVersion("v2"))
			s.eventually(func() error {
				s.setState("a", "up")
				s.expect("a", "Healthy=True/Healthy")
				s.setState("a", "busy")
				s.expect("a", "Healthy=Unknown/Progressing")
				return s.has(theTemplate, rolloutPhase, api.PhasePaused)()
			})
			s.phase(api.PhasePaused, "$NS/a: HealthTimeout")
		},
		"nor does a changing source": func(s scenario) {
			s.apply(configMap("source", "k: small"))
			begin(s, sizeFromSource, atVersion("v2"))
			changesUntil(s, api.PhasePaused)
		},
		"which fails no healthy instance": func(s scenario) {
			s.apply(configMap("source", "k: small"))
			begin(s, sizeFromSource, widget("a", "version: v2")+configMap("sized", "size: {{ .parameters.size }}"))
			s.setState("a", "up")
			changesUntil(s, api.PhaseComplete)
		},
	})
}

func TestOnlyAHealthyCanaryOpensTheGate(t *testing.T) {
	sideBySide(t, map[string]func(*fleet) (undo func()){
		"not a suspended one": func(f *fleet) func() {
			f.instance("b", "t", "suspend: true")
			f.phase(api.PhaseProgressing, "waiting for $NS/b, which is suspended")
			return func() { f.instance("b", "t", "") }
		},
		"nor one that its owner breaks": func(f *fleet) func() {
			f.instance("b", "t", "parameters: [{name: misspelt, value: x}]")
			f.phase(api.PhaseProgressing, "waiting for $NS/b to be healthy")
			return func() { f.instance("b", "t", "") }
		},
		"nor one that loses its label": func(f *fleet) func() {
			f.patch("TemplateInstance b", "{metadata: {labels: null}}")
			return func() {}
		},
	}, func(s scenario, interrupt func(*fleet) func()) {
		f := s.newFleet(canaryFirst, atVersion("v1"), "a", "b")
		s.makeCanary("b")
		f.release(atVersion("v2"))
		s.expect("b", "Healthy=Unknown/Progressing")
		undo := interrupt(f)
		s.versions("v1 v2")
		undo()
		s.passes("v2", "b", "a")
		s.phase(api.PhaseComplete)
	})
}

func TestAnInstanceThatWasPassedOverNeedsItsOwnApproval(t *testing.T) {
	text := func(version string) string {
		return atVersion(version) + recreatable(secret("{{ .instance.name }}", "k: "+version)) + "immutable: true\n"
	}
	sideBySide(t, map[string]struct{ leave, resume func(*fleet) }{
		"suspended": {
			leave:  func(f *fleet) { f.instance("a", "t", "suspend: true"); f.expect("a", "Synced=False/Suspended") },
			resume: func(f *fleet) { f.instance("a", "t", "") },
		},
		"frozen": {
			leave: func(f *fleet) {
				f.patch(theTemplate, `{spec: {sync: {mode: "off"}}}`)
				f.expect("a", "Synced=False/Frozen")
			},
			resume: func(f *fleet) { f.patch(theTemplate, "{spec: {sync: {mode: revert}}}") },
		},
	}, func(s scenario, c struct{ leave, resume func(*fleet) }) {
		f := s.newFleet("", text("v1")+configMap("a-data", ""), "a")
		c.leave(f)
		s.patch(theTemplate, fmt.Sprintf("{spec: {gotemplate: %q}}", text("v2")))
		s.phase(api.PhaseComplete)
		stays, replaced := s.surviving("ConfigMap a-data", "Secret a"), s.replaced("Secret a")
		c.resume(f)
		s.expect("a", "Applied=False/PruneHeld", "ConfigMap $NS/a-data", "Secret $NS/a")
		requests := s.record()
		s.patch("TemplateInstance a", "{metadata: {annotations: {another: pass}}}")
		s.consistently(stays)
		if slices.Contains(requests(), "PUT templateinstances/a/status") {
			s.Error("the hold has changed during a pass")
		}
		s.templet("", "approve tpl/t --yes", 0)
		s.gone("ConfigMap a-data")
		s.eventually(replaced)
	})
}

func TestAStoppedRollout(t *testing.T) {
	stories(t, map[string]func(scenario){
		"is not stopped by what its approved plan foretold": func(s scenario) {
			f := s.newFleet("maxInFlight: 1", atVersion("v1"), "a", "b", "c")
			f.release(`{{ if eq .instance.name "a" }}{{ fail "no" }}{{ end }}` + "\n" + atVersion("v2"))
			s.approve(theTemplate, s.awaitsApproval("1 fail with TemplateExecutionFailed", "2 update Widget").ID)
			s.passes("v2", "b")
			s.breaks("v2", "c")
			s.phase(api.PhasePaused, "1 failed", "$NS/c")
		},
		"goes on with templet approve, once for each pause": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b", "c")
			f.release(atVersion("v2"))
			s.breaks("v2", "a")
			s.phase(api.PhasePaused, "$NS/a")
			s.templet("", "approve tpl/t --yes", 0, "$NS/a: Unhealthy")
			s.breaks("v2", "b")
			s.phase(api.PhasePaused, "1 failed", "$NS/b")
			s.versions("v2 v2 v1")
			s.templet("", "approve tpl/t --yes", 0, "$NS/b: Unhealthy")
			s.passes("v2", "c")
			s.phase(api.PhaseComplete)
		},
		"keeps its reason while requests fail": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a")
			stored := "ControllerRevision.apps t-" + f.release(atVersion("v2"))
			s.breaks("v2", "a")
			message := s.phase(api.PhasePaused, "$NS/a").Message
			lift := s.fail(http.MethodPost, "controllerrevisions", cluster.Fault{Status: http.StatusServiceUnavailable})
			s.delete(stored)
			s.setState("a", "up")
			s.counts("1 1 1 1 0")
			same(s, message, s.phase(api.PhasePaused).Message)
			lift()
		},
		"is RollingBack until the instances are back": func(s scenario) {
			f := s.newFleet(oneByOne+", onFailure: RollBack", atVersion("v1"), "a", "b")
			f.release(atVersion("v2"))
			s.passes("v2", "a")
			s.field("Widget b", ".spec.version", "v2")
			lift := s.fail(http.MethodPatch, "widgets/a", cluster.Fault{Status: http.StatusInternalServerError})
			s.breaks("v2", "b")
			s.phase(api.PhaseRollingBack, "$NS/b: Unhealthy", "$NS/a, which fails with ApplyFailed")
			s.readsAs(theTemplate, kstatus.FailedStatus)
			lift()
			s.phase(api.PhaseRolledBack, "$NS/b: Unhealthy")
			s.must(s.has("Widget a", ".spec.version", "v1")())
		},
	})
}

func TestAPlansIDDoesNotFlapWhileAnInstanceIsApplied(t *testing.T) {
	s := observed(t)
	f := s.newFleet("approval: Always", atVersion("v1"), "a")
	f.release(atVersion("v2"))
	sameID := s.has(theTemplate, ".status.rollout.plan.id", s.awaitsApproval("1 update Widget").ID)
	lift := s.fail(http.MethodPut, "templateinstances/a/status", cluster.Fault{Status: http.StatusInternalServerError})
	s.instance("a", "t", "parameters: [{name: size, value: large}]")
	s.idle()
	s.must(sameID())
	lift()
	s.field("Widget a", ".spec.size", "large")
	s.consistently(sameID)
}
