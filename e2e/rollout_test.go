package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
)

const (
	oneByOne    = "approval: Never, maxInFlight: 1"
	canaryFirst = "approval: Never, maxInFlight: 100%, groups: [{name: canary, selector: {matchLabels: {tier: dev}}}]"
)

func (s scenario) makeCanary(name string) {
	s.Helper()
	s.patch(api.KindInstance+" "+name, "{metadata: {labels: {tier: dev}}}")
}

func TestARolloutGoesInOrder(t *testing.T) {
	stories(t, map[string]func(scenario){
		"group by group, and the first match counts" + inBothForms: func(s scenario) {
			dev := s.namespace("$NS-dev", "{tier: dev}")
			f := &fleet{scenario: s, spec: anywhere, rollout: "maxInFlight: 100%, groups: [{name: first, namespaceSelector: {matchLabels: {tier: dev}}}, " +
				"{name: second, selector: {matchLabels: {tier: dev}}}]"}
			f.release(atVersion("v1"))
			for _, name := range []string{"a", "b", dev + "/c"} {
				f.join(name, "")
			}
			s.makeCanary("b")
			s.makeCanary(dev + "/c")
			f.release(atVersion("v2"))
			s.phase(api.PhaseProgressing, "in group first")
			s.versions("v1 v1")
			s.passes("v2", dev+"/c")
			s.versions("v1 v2")
			s.passes("v2", "b", "a")
			s.phase(api.PhaseComplete)
			s.counts("3 3 3 3 0")
		},
		"an instance counts, and prunes, only after minHealthy": func(s scenario) {
			f := s.newFleet(oneByOne+", minHealthy: 1h", withData("v1"), "a", "b")
			stable := s.value(theTemplate, ".status.revision")
			revision := f.release(atVersion("v2"))
			s.passes("v2", "a")
			s.expect("a", "Applied=True/Success", "minHealthy")
			s.versions("v2 v1")
			s.get("ConfigMap a-data")
			s.field("TemplateInstance a", ".status.appliedRevision", stable)
			s.quiet()

			f.rollout = oneByOne + ", minHealthy: 1s"
			f.release(atVersion("v2"))
			s.gone("ConfigMap a-data")
			s.field("TemplateInstance a", ".status.appliedRevision", revision)
			s.passes("v2", "b")
			s.phase(api.PhaseComplete)
			s.absent("ConfigMap b-data")
		},
		"the old revision's health does not count": func(s scenario) {
			f := s.newFleet(canaryFirst, atVersion("v1"), "a", "b")
			s.makeCanary("b")
			f.release(atVersion("v2"))
			s.versions("v1 v2")
			s.field("Widget b", ".status.state", "up")
			s.breaks("v2", "b")
			s.phase(api.PhasePaused, "$NS/b", "Unhealthy")
			s.versions("v1 v2")
		},
		"nor does that of objects which a failure left as they were": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b")
			f.release(`{{ if eq .instance.name "a" }}{{ fail "no" }}{{ end }}` + "\n" + atVersion("v2"))
			s.phase(api.PhasePaused, "TemplateExecutionFailed")
			s.expect("a", "Healthy=True/Healthy")
			s.versions("v1 v1")
			s.counts("2 0 1 2 1")
		},
		"failing, frozen and suspended instances hold up nothing": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b", "c")
			s.setState("a", "error")
			s.instance("b", "t", "suspend: true")
			s.expect("a", "Healthy=False/Unhealthy")
			s.expect("b", "Synced=False/Suspended")
			f.release(atVersion("v2"))
			s.versions("v1 v1 v2")
			s.passes("v2", "c")
			s.phase(api.PhaseComplete)
			s.versions("v2 v1 v2")
			s.instance("b", "t", "")
			s.versions("v2 v2 v2")

			s.patch(theTemplate, `{spec: {sync: {mode: "off"}, gotemplate: "# nothing"}}`)
			s.phase(api.PhaseComplete)
			s.versions("v2 v2 v2")
		},
		"instances come, go and are suspended meanwhile" + inBothForms: func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "b", "c", "d")
			f.release(atVersion("v2"))
			s.versions("v2 v1 v1")
			f.join("a", "")
			s.versions("v1 v2 v1 v1")
			s.uninstall("b")
			s.versions("v2 v1 v1")
			s.instance("c", "t", "suspend: true")
			s.passes("v2", "a", "d")
			s.phase(api.PhaseComplete)
		},
		"until its turn an instance keeps working on its revision" + inBothForms: func(s scenario) {
			output := `outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: "{.instance.name}"}, fields: [{name: %s, jsonPath: "{.status.state}"}]}]`
			f := &fleet{scenario: s, rollout: "approval: Always", spec: fmt.Sprintf(output, "old")}
			f.release(atVersion("v1"))
			f.join("a", "")
			f.spec = fmt.Sprintf(output, "new")
			f.release(atVersion("v2"))
			s.phase(api.PhaseAwaitingApproval)
			s.instance("a", "t", "parameters: [{name: size, value: large}]")
			s.field("Widget a", ".spec", `{"size":"large","version":"v1"}`)
			s.patch("Widget a", "{spec: {version: drifted}}")
			s.passes("v1", "a")
			s.setState("a", "busy")
			s.outputs("a", "{old: {a: busy}}")
			s.approve(theTemplate, s.phase(api.PhaseAwaitingApproval).Plan.ID)
			s.outputs("a", "{new: {a: busy}}")
		},
		"an invalid selector stops it": func(s scenario) {
			f := s.newFleet("", atVersion("v1"), "a")
			f.rollout = "groups: [{name: canary, selector: {matchExpressions: [{key: tier, operator: Near}]}}]"
			f.release(atVersion("v2"))
			s.expectCondition(theTemplate, "Valid=False/ValidationFailed", `"canary"`, "Near")
			s.phase(api.PhasePlanning, "invalid selector")
			s.versions("v1")
			f.rollout = "none"
			f.release(atVersion("v2"))
			s.versions("v2")
			s.stores()
			s.field(theTemplate, ".status.rollout", "")
		},
	})
}

func TestAFailingRolloutStops(t *testing.T) {
	stories(t, map[string]func(scenario){
		"paused, until the Template changes": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b", "c")
			f.release(atVersion("v2"))
			s.breaks("v2", "a")
			s.phase(api.PhasePaused)
			s.readsAs(theTemplate, kstatus.FailedStatus)
			s.passes("v2", "a")
			s.versions("v2 v1 v1")
			s.quiet()

			f.rollout = oneByOne + ", maxFailures: 1"
			f.release(atVersion("v2"))
			s.breaks("v2", "b")
			s.passes("v2", "c")
			s.phase(api.PhaseComplete)
		},
		"rolled back, with its data, and not tried again" + inBothForms: func(s scenario) {
			f := s.newFleet(oneByOne+", onFailure: RollBack", withData("v1"), "a", "b", "c")
			stable, data := s.value(theTemplate, ".status.revision"), s.surviving("ConfigMap b-data")
			bad := f.release(atVersion("v2"))
			s.passes("v2", "a")
			s.breaks("v2", "b")
			same(s, stable, s.phase(api.PhaseRolledBack, "$NS/b").StableRevision)
			s.passes("v1", "a", "b")
			s.versions("v1 v1 v1")
			s.must(data())
			s.get("ConfigMap a-data")
			s.counts("3 0 3 3 0")
			s.stores(stable, bad)
			s.quiet()

			f.rollout += ", minHealthy: 1ms"
			f.release(atVersion("v2"))
			s.versions("v2 v1 v1")
		},
	})
}

func TestARevisionThatIsNotStoredIsNeverApplied(t *testing.T) {
	leftAlone := func(s scenario) {
		s.Helper()
		s.expect("a", "Synced=False/RevisionNotStored", "until its turn")
		s.patch("Widget a", "{spec: {version: drifted}}")
		s.versions("drifted")
		s.approve(theTemplate, s.phase(api.PhaseAwaitingApproval).Plan.ID)
		s.passes("v2", "a")
		s.expect("a", "Synced=True/SyncActive")
	}
	pending := func(s scenario) (stored string) {
		f := s.newFleet("approval: Always", atVersion("v1"), "a")
		f.release(atVersion("v2"))
		return "ControllerRevision.apps t-" + s.phase(api.PhaseAwaitingApproval).StableRevision
	}
	stories(t, map[string]func(scenario){
		"deleted": func(s scenario) {
			s.delete(pending(s))
			leftAlone(s)
		},
		"forged": func(s scenario) {
			stored := pending(s)
			s.delete(stored)
			s.apply("{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: %s}, revision: 1, data: {gotemplate: %q}}", strings.Fields(stored)[1], configMap("forged", ""))
			s.expect("a", "Synced=False/RevisionNotStored", "does not match its digest")
			s.absent("ConfigMap forged")
			leftAlone(s)
		},
		"from before the Template had a rollout": func(s scenario) {
			f := s.newFleet("none", atVersion("v1"), "a")
			f.rollout = "approval: Always"
			f.release(atVersion("v2"))
			same(s, []string{"spec.version"}, s.awaitsApproval("1 update Widget").Changes[0].Objects[0].Fields)
			s.setState("a", "error")
			s.expect("a", "Healthy=False/Unhealthy")
			s.setState("a", "up")
			s.instance("new", "t", "")
			s.expect("new", "Ready=Unknown/RevisionNotStored")
			s.uninstall("new")
			s.awaitsApproval("1 update Widget")
			leftAlone(s)
		},
		"and the Template's own is stored again": func(s scenario) {
			s.newFleet("", atVersion("v1"), "a")
			stored := "ControllerRevision.apps t-" + s.value(theTemplate, ".status.revision")
			again := s.replaced(stored)
			s.delete(stored)
			s.eventually(again)
		},
	})
}

func TestAParentAndItsChildrenRollOutTogether(t *testing.T) {
	s := observed(t)
	f := s.newFleet(oneByOne, atVersion("v1"))
	children := func(size string) (text string) {
		for _, name := range []string{"a", "b"} {
			text += document(api.GroupVersion, api.KindInstance, name, "spec: {templateRef: {name: t}, parameters: [{name: size, value: "+size+"}]}")
		}
		return text
	}
	s.template("parent", revert+", rollout: {}", children("small"))
	s.instance("parent", "parent", "")
	s.passes("v1", "a", "b")
	s.expect("parent", "Healthy=True/Healthy")

	f.release(atVersion("v2"))
	s.versions("v2 v1")
	s.template("parent", revert+", rollout: {}", children("large"))
	s.field("Widget b", ".spec", `{"size":"large","version":"v1"}`)
	s.field("Widget a", ".spec", `{"size":"large","version":"v2"}`)
	s.field("Template parent", ".status.rollout.phase", api.PhaseProgressing)
	s.passes("v2", "a", "b")
	s.phase(api.PhaseComplete)
	s.field("Template parent", ".status.rollout.phase", api.PhaseComplete)
}

func TestATemplatesStatusIsCoalesced(t *testing.T) {
	const count = 40
	s := observed(t)
	spec := revert + ", rollout: {maxInFlight: 1}"
	s.template("t", spec, configMap("{{ .instance.name }}", "v: one"))
	for i := range count {
		s.instance(fmt.Sprint("i", i), "t", "")
	}
	s.field(theTemplate, ".status.instances.healthy", fmt.Sprint(count))
	requests, start := s.recordAll(), time.Now()
	s.template("t", spec, configMap("{{ .instance.name }}", "v: two"))
	s.phase(api.PhaseComplete)
	s.field(theTemplate, ".status.instances.updated", fmt.Sprint(count))
	writes := len(slices.DeleteFunc(requests(), func(request string) bool { return request != "PUT templates/t/status" }))
	// A slow run only raises the bound.
	if allowed := int(time.Since(start).Seconds()) + 3; writes > allowed {
		t.Errorf("%d writes, want at most %d", writes, allowed)
	}
	s.quiet()
}
