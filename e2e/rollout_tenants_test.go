package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const sizeFromSource = "parameters: [{name: size, valueFrom: {configMapKeyRef: {name: source, key: k}}}]"

func TestAnOwnersMistakeDecidesNoRollout(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a source that it deletes": func(s scenario) {
			s.apply(configMap("source", "k: small"))
			f := s.newFleet(oneByOne+", onFailure: RollBack", atVersion("v1"))
			f.join("a", sizeFromSource)
			f.join("b", "")
			f.release(atVersion("v2"))
			s.passes("v2", "a")
			s.versions("v2 v2")
			s.delete("ConfigMap source")
			s.counts("2 2 1 1 1")
			s.passes("v2", "b")
			s.phase(api.PhaseComplete)
		},
		"edits that keep restarting its timeout": func(s scenario) {
			spec := revert + ", " + fleetParameters + ", " + widgetHealth(byState, "timeout: 3s") + ", rollout: {" + oneByOne + "}"
			s.template("t", spec, atVersion("v1"))
			f := &fleet{scenario: s}
			f.join("a", "")
			f.join("b", "")
			s.template("t", spec, atVersion("v2"))
			s.field("Widget a", ".spec.version", "v2")
			size := "s"
			s.eventually(func() error {
				size += "s"
				s.instance("a", "t", "parameters: [{name: size, value: "+size+"}]")
				return s.has("Widget b", ".spec.version", "v2")()
			})
		},
	})
}

func TestNoRiskEscapesTheApproval(t *testing.T) {
	stories(t, map[string]func(scenario){
		"an instance that could not be planned deletes nothing unasked": func(s scenario) {
			s.apply(configMap("source", "k: small"))
			f := s.newFleet("", withData("v1"))
			f.join("a", sizeFromSource)
			s.delete("ConfigMap source")
			s.counts("1 1 0 1 1")
			f.release(atVersion("v1"))
			s.phase(api.PhaseComplete)
			s.apply(configMap("source", "k: small"))
			s.expect("a", "Applied=False/PruneHeld", "could not be planned", "a-data")
			s.approve(api.KindInstance+" a", s.value(api.KindInstance+" a", ".status.heldPrune.id"))
			s.gone("ConfigMap a-data")
		},
		"a recreation that the shape's example does not need": func(s scenario) {
			release := func(value string) {
				s.template("t", revert+", rollout: {}", recreatable(secret("{{ .instance.name }}", "k: "+value))+`immutable: {{ eq .instance.name "b" }}`+"\n")
			}
			release("one")
			s.instance("a", "t", "")
			s.instance("b", "t", "")
			s.counts("2 2 2 2 0")
			replaced := s.replaced("Secret b")
			release("two")
			plan := s.phase(api.PhaseAwaitingApproval, "recreate Secret").Plan
			if replaced() == nil {
				s.Error("the Secret was recreated before the approval")
			}
			s.approve(theTemplate, plan.ID)
			s.eventually(replaced)
		},
		"a new way to fail, in an instance that fails already": func(s scenario) {
			f := s.newFleet("", atVersion("v1"), "a")
			s.setState("a", "error")
			s.expect("a", "Healthy=False/Unhealthy")
			stable := s.value(theTemplate, ".status.revision")
			f.release("{{ if }}")
			s.approve(theTemplate, s.awaitsApproval("1 fail with TemplateExecutionFailed").ID)
			if got := s.phase(api.PhaseProgressing, "not valid").StableRevision; got != stable {
				s.Errorf("the stable revision is %s, want %s", got, stable)
			}
		},
		"a canary that was rolled back, and has not recovered": func(s scenario) {
			f := s.newFleet(canaryFirst+", onFailure: RollBack", atVersion("v1"), "a", "b")
			s.makeCanary("b")
			f.release(atVersion("v2"))
			s.breaks("v2", "b")
			s.phase(api.PhaseRolledBack)
			s.breaks("v1", "b")
			s.expect("b", "Healthy=False/Unhealthy")
			f.release(atVersion("v3"))
			s.versions("v1 v3")
			s.passes("v3", "b", "a")
			s.phase(api.PhaseComplete)
		},
	})
}

func TestAPlanStaysTrue(t *testing.T) {
	stories(t, map[string]func(scenario){
		"when only the new revision reads something": func(s scenario) {
			spec := revert + ", rollout: {approval: Always}"
			s.installWith(spec, configMap("c", "v: one"))
			s.template("t", spec+", parameters: [{name: password, generate: {}}]", configMap("c", "v: x{{ len .parameters.password }}"))
			s.awaitsApproval("1 update ConfigMap")
		},
		"when its one failing instance is deleted": func(s scenario) {
			f := s.newFleet("approval: Always", atVersion("v1"), "a")
			f.release(atVersion("v1") + serviceWith("{{ .instance.name }}", `ports: [{port: {{ if eq .instance.name "a" }}99999{{ else }}80{{ end }} }]`))
			s.awaitsApproval("1 fail with ApplyFailed, create Service")
			f.join("b", "")
			s.uninstall("a")
			s.awaitsApproval("1 create Service")
		},
		"and hides what an older version let a parent pass on from a Secret": func(s scenario) {
			const canary = "hunter2hunter2"
			s.apply(secret("source", "key: "+canary))
			f := s.newFleet("", atVersion("v1"))
			// No render gives such a child any more, so the parent spells the value out.
			s.template("parent", revert+", parameters: [{name: p}]", instanceFile("a", "t", `parameters: [{name: size, value: `+canary+`}]`))
			s.instance("parent", "parent", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: source, key: key}}}]")
			s.passes("v1", "a")
			s.counts("1 1 1 1 0")
			shown := s.templet(templateFile("t", f.templateSpec(), widget("a", "{{ .parameters.size }}: x")), diffOfInput, 1, "update")
			f.release(atVersion("v1") + configMap(`c, labels: {l: "{{ .parameters.size }}!"}`, ""))
			s.awaitsApproval("1 fail with ApplyFailed, create ConfigMap")
			if shown += s.value(theTemplate, ".status"); strings.Contains(shown, canary) {
				s.Errorf("the Secret's value is in:\n%s", shown)
			}
		},
	})
}

func TestDiffAndWatchTellTheOutcome(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a prune that is held": func(s scenario) {
			limit := func(n string) string { return "sync: {mode: revert, pruneLimit: " + n + "}" }
			s.installWith(limit("1"), configMap("a", "")+configMap("b", "")+configMap("c", ""))
			s.template("t", limit("1"), configMap("a", ""))
			s.expect("i", "Applied=False/PruneHeld")
			s.templet(templateFile("t", limit("10"), configMap("a", "")), diffOfInput, 1, "delete ConfigMap")
		},
		"a fixed value that becomes random": func(s scenario) {
			s.install(configMap("c", "password: fixed"))
			s.templet(templateFile("t", revert, configMap("c", "password: {{ randAlpha 12 }}")), diffOfInput, 1, "data.password")
		},
		"a child that is given a random value": func(s scenario) {
			s.template("t", revert+`, parameters: [{name: pw, pattern: "[a-zA-Z]+"}, {name: size}]`, configMap("c", "pw: x{{ .parameters.pw }}, size: {{ .parameters.size }}"))
			child := func(size string) string {
				return instanceFile("a", "t", `parameters: [{name: pw, value: "{{ randAlpha 12 }}"}, {name: size, value: `+size+`}]`)
			}
			s.template("parent", revert, child("small"))
			s.instance("parent", "parent", "")
			s.ready("a")
			s.ready("parent")
			if shown := s.templet(templateFile("parent", revert, child("large")), diffOfInput, 1, "data.size"); strings.Contains(shown, "data.pw") {
				s.Errorf("the random value shows as a change:\n%s", shown)
			}
		},
		"the fix for instances that fail": func(s scenario) {
			s.template("t", revert, configMap("{{ .instance.name }}", `v: {{ fail "no" }}`))
			for i := range 20 {
				s.instance(fmt.Sprint("i", i), "t", "")
			}
			s.field(theTemplate, ".status.instances.failed", "20")
			s.template("t", revert, configMap("{{ .instance.name }}", "v: ok"))
			s.templet("", "status tpl/t --watch", 0)
		},
	})
}
