package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

const shownSettings = "ConfigMap i"

// declares applies the Template "t" in revert mode, and waits for its status.
func (s scenario) declares(parameters string, more ...string) {
	s.Helper()
	s.revise(strings.Join(append([]string{revert, "parameters: [" + parameters + "]"}, more...), ", "), showsSettings)
}

func (s scenario) revise(spec, text string) {
	s.Helper()
	s.template("t", spec, text)
	s.field(theTemplate, ".status.observedGeneration", s.value(theTemplate, ".metadata.generation"))
}

func (s scenario) sets(instance, parameters string) {
	s.Helper()
	// A field that the CRD has just gained takes a moment.
	s.eventually(func() error { return s.trySetting(instance, parameters) })
}

func (s scenario) trySetting(instance, parameters string) error {
	return s.tryApply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: %s}, spec: {templateRef: {name: t}, parameters: [%s]}}", api.GroupVersion, instance, parameters)
}

// runsWith waits until an instance is Ready on the Template's revision, with these parameters.
func (s scenario) runsWith(instance, settings string) {
	s.Helper()
	s.field(api.KindInstance+" "+instance, ".status.appliedRevision", s.value(theTemplate, ".status.revision"))
	s.field("ConfigMap "+instance, ".data.settings", settings)
	s.ready(instance)
}

func (s scenario) refusesChange(parts ...string) {
	s.Helper()
	s.failed("i", api.ConditionParametersValid, api.ReasonInvalidParameter, append([]string{"is immutable"}, parts...)...)
}

func TestAParameterIsRenamed(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a frozen instance switches names" + inBothForms: func(s scenario) {
			s.revise(frozen+", parameters: [{name: area}, {name: note}]", showsSettings)
			s.sets("i", "{name: area, value: eu}, {name: note, value: a}")
			s.expect("i", "Synced=False/Frozen")
			untouched := s.unchanged(shownSettings)
			s.revise(frozen+", parameters: [{name: zone, formerNames: [area]}, {name: note}]", showsSettings)
			s.field(theTemplate, ".status.formerNames[0].instances} {.status.formerNames[0].examples[0]", s.expand("1 $NS/i"))
			s.sets("i", "{name: zone, value: eu}, {name: note, value: a}")
			s.field(theTemplate, ".status.formerNames[0].instances", "0")
			s.expect("i", "Synced=False/Frozen", "its Template has changed")
			s.revise(frozen+", parameters: [{name: zone}, {name: note}]", showsSettings)
			s.consistently(untouched)
		},
		"both names are refused" + inBothForms: func(s scenario) {
			s.declares("{name: zone, formerNames: [area]}")
			s.sets("i", "{name: area, value: eu}")
			s.runsWith("i", `{"zone":"eu"}`)
			if err := s.trySetting("i", "{name: area, value: eu}, {name: zone, value: us}"); s.isKind() {
				s.refused(err, "only one of")
			} else {
				s.failed("i", api.ConditionParametersValid, api.ReasonInvalidParameter, "more than once")
			}
			s.declares("{name: zone, formerNames: [area]}, {name: area}")
			s.expectCondition(theTemplate, "Valid=False/ValidationFailed", `former name "area"`)
		},
		"a password stays" + inBothForms: func(s scenario) {
			generates := func(name, rest string) string {
				s.revise(fmt.Sprintf("%s, parameters: [{name: %s, generate: {}, %s}]", revert, name, rest), secret("login", "password: {{ .parameters."+name+" }}"))
				s.sets("i", "")
				s.field(theInstance, ".status.appliedRevision", s.value(theTemplate, ".status.revision"))
				return s.secretValue("login", "password")
			}
			first := generates("pass", "")
			same(s, first, generates("password", "formerNames: [pass]"))
			s.templet("", "rotate "+s.instanceArgument("i")+" pass", 0)
			rotated := s.secretValue("login", "password")
			s.must(differs(rotated, first))
			same(s, rotated, generates("pass", ""))
			same(s, rotated, generates("password", "immutable: true"))
			s.templet("", "rotate "+s.instanceArgument("i")+" password", 1, "is immutable")
		},
	})
}

func TestAnImmutableParameterIsFixed(t *testing.T) {
	const older, newer = "{name: version, value: v15, immutable: true}", "{name: version, value: v16, immutable: true}"
	const onOlder, onNewer = `{"version":"v15"}`, `{"version":"v16"}`
	stories(t, map[string]func(scenario){
		"with a new default in the same edit" + inBothForms: func(s scenario) {
			s.declares("{name: version, value: v15}")
			s.sets("i", "")
			s.runsWith("i", onOlder)
			untouched := s.unchanged(shownSettings)
			s.declares(newer)
			s.runsWith("i", onOlder)
			s.sets("new", "")
			s.runsWith("new", onNewer)
			s.sets("i", "{name: version, value: v16}")
			s.refusesChange("give it that value again")
			s.sets("i", "{name: version, value: v15}")
			s.runsWith("i", onOlder)
			s.must(untouched())
			s.declares("{name: version, value: v16}")
			s.sets("i", "")
			s.runsWith("i", onNewer)
		},
		"from a Secret" + inBothForms: func(s scenario) {
			s.revise(revert+", parameters: [{name: key, immutable: true}]", secret("login", "key: {{ .parameters.key }}"))
			s.apply(secret("mine", "k: first-canary"))
			s.sets("i", "{name: key, valueFrom: {secretKeyRef: {name: mine, key: k}}}")
			s.ready("i")
			untouched := s.unchanged("Secret login")
			s.delete("Secret mine")
			s.apply(secret("mine", "k: second-canary"))
			s.refusesChange()
			s.showsNowhere("-canary")
			s.apply(secret("mine", "k: first-canary"))
			s.ready("i")
			s.must(untouched())
		},
		"not by a first apply that wrote nothing": func(s scenario) {
			s.revise(revert+", parameters: [{name: name, immutable: true}]", configMap("{{ .parameters.name }}", ""))
			s.apply(configMap("taken", ""))
			s.sets("i", "{name: name, value: taken}")
			s.failed("i", api.ConditionApplied, api.ReasonOwnershipConflict)
			s.sets("i", "{name: name, value: free}")
			s.ready("i")
		},
		"while a claim survives" + inBothForms: func(s scenario) {
			text := strings.Replace(statefulSet("db", ""), "replicas: 0", withAClaim, 1) + "---\n" + showsSettings
			s.revise(revert+", parameters: ["+older+"]", text)
			s.sets("i", "")
			s.get("PersistentVolumeClaim data-db-0")
			s.uninstall("i")
			s.revise(revert+", parameters: ["+newer+"]", text)
			s.sets("i", "")
			s.field(shownSettings, ".data.settings", onOlder)
			s.uninstall("i")
			s.sets("i", "{name: version, value: v16}")
			s.refusesChange("has left PersistentVolumeClaim $NS/data-db-0")
			s.delete("PersistentVolumeClaim data-db-0")
			s.field(shownSettings, ".data.settings", onNewer)
		},
		"in a restore without the status" + inBothForms: func(s scenario) {
			s.declares(older)
			s.sets("i", "")
			s.runsWith("i", onOlder)
			record, saved := "Secret templet-system/"+s.recordName(s.instanceRef("i")), &backup{}
			saved.take(s, record, shownSettings, theInstance)
			saved.lose(s)
			s.declares(newer)
			saved.restore(s, record, shownSettings, theInstance)
			s.runsWith("i", onOlder)
		},
		"in a plan and a diff" + inBothForms: func(s scenario) {
			const approval = "rollout: {approval: Always}"
			s.declares(older+", {name: size, value: small}", approval)
			s.sets("i", "{name: size, value: small}")
			s.sets("other", "")
			s.counts("2 2 2 2 0")
			untouched, next := s.unchanged(shownSettings), newer+", {name: size, value: large}"
			s.templet(s.inForm(templateFile("t", revert+", "+approval+", parameters: ["+next+"]", showsSettings)), "diff -f -", 1, "no change")
			s.declares(next, approval)
			s.approve(theTemplate, s.awaitsApproval("1 update ConfigMap", "1 no change").ID)
			s.runsWith("other", `{"size":"large","version":"v15"}`)
			s.phase(api.PhaseComplete)
			s.must(untouched())
		},
	})
}

const withAClaim = "replicas: 1, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }]"

func TestAnOfferingChangesAcrossARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"a default is fixed, and a deprecation is announced once" + inBothForms: func(s scenario, restart func(func())) {
			const note = "{name: note, deprecated: nobody reads it}"
			s.declares("{name: version, value: v15}, "+note, "deprecated: use another")
			s.sets("i", "")
			s.event("Deprecated", 1)
			s.sets("i", "{name: note, value: a}")
			s.event("Deprecated", 2)
			restart(func() {
				s.template("t", revert+", deprecated: use another, parameters: [{name: version, value: v16, immutable: true}, "+note+"]", showsSettings)
			})
			s.field(theTemplate, ".status.observedGeneration", s.value(theTemplate, ".metadata.generation"))
			s.runsWith("i", `{"note":"a","version":"v15"}`)
			s.quiet()
			s.event("Deprecated", 2)
		},
	})
}

func TestKubectlPrintsTheDeprecationOfAParameter(t *testing.T) {
	s := parallel(t)
	dir := t.TempDir()
	applying := func(spec string) string {
		file := filepath.Join(dir, "order.yaml")
		s.must(os.WriteFile(file, []byte(s.expand("---\n{apiVersion: %s/v1, kind: Database, metadata: {name: shop, namespace: $NS}, spec: {%s}}", kindGroup, spec)), 0o600))
		return s.shellWithHelm("", dir, "kubectl apply --dry-run=server -f order.yaml")
	}
	s.offer(asDatabase+`, parameters: [{name: size}, {name: disk, formerNames: [storage], reference: Optional, deprecated: "it's \"size\"\nnow"}]`, showsSettings)
	for _, spec := range []string{"disk: a", "storage: a", "diskFrom: {configMapKeyRef: {name: a, key: b}}"} {
		s.eventually(func() error {
			return contains(applying(spec), "Warning:", `parameter "disk" is deprecated: it's "size" now`)
		})
	}
	if printed := applying("size: a"); strings.Contains(printed, "Warning") {
		t.Errorf("kubectl warns without cause: %s", printed)
	}
	s.offer(asDatabase+", parameters: [{name: size}, {name: disk}]", showsSettings)
	s.eventually(func() error {
		if printed := applying("disk: a"); strings.Contains(printed, "Warning") {
			return fmt.Errorf("kubectl still warns: %s", printed)
		}
		return nil
	})
}

func TestAnInstanceWaitsForTheRevisionThatSuitsIt(t *testing.T) {
	const (
		stable, coming = "{name: size, value: small}", "{name: size, value: small}, {name: zone, value: eu}"
		inTheUS        = "{name: zone, value: us}"
		awaitsTurn     = "Synced=False/AwaitingTurn"
		showsNote      = `outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}, fields: [{name: note, jsonPath: "{.data.note}", default: none}]}]`
	)
	stories(t, map[string]func(scenario){
		"and takes its turn" + inBothForms: func(s scenario) {
			more := []string{"rollout: {approval: Always}", "health: {timeout: 1s}", showsNote}
			s.declares(stable, more...)
			s.sets("i", "")
			s.runsWith("i", `{"size":"small"}`)
			s.declares(coming, more...)
			s.sets("i", inTheUS)
			s.sets("new", inTheUS)
			s.expect("i", awaitsTurn, `parameter "zone"`)
			s.expect("new", "Ready=Unknown/AwaitingTurn")
			s.patch(shownSettings, "{data: {note: live}}")
			s.outputs("i", "{note: {i: live}}")
			plan := s.awaitsApproval("1 create ConfigMap", "1 update ConfigMap")
			s.idle()
			s.idle()
			s.counts("2 0 1 1 0")
			s.expect("new", "Healthy=Unknown/Progressing")
			same(s, `{"size":"small"}`, s.value(shownSettings, ".data.settings"))
			s.approve(theTemplate, plan.ID)
			for _, name := range []string{"i", "new"} {
				s.runsWith(name, `{"size":"small","zone":"us"}`)
				same(s, false, s.status(name).Turn.Excused)
			}
			s.phase(api.PhaseComplete)
		},
		"also if it came first": func(s scenario) {
			s.declares(stable, "rollout: {approval: Always}")
			s.sets("i", inTheUS)
			s.failed("i", api.ConditionParametersValid, api.ReasonInvalidParameter)
			s.declares(coming, "rollout: {approval: Always}")
			s.expect("i", awaitsTurn)
		},
		"and fails after a rollback" + inBothForms: func(s scenario) {
			const rollsBack = "rollout: {approval: Always, onFailure: RollBack, maxInFlight: 1, groups: [{name: first, selector: {matchLabels: {canary: a}}}]}"
			s.declares(stable, rollsBack)
			s.sets("canary", "")
			s.patch(api.KindInstance+" canary", "{metadata: {labels: {canary: a}}}")
			s.sets("i", "")
			s.counts("2 2 2 2 0")
			s.revise(revert+", parameters: ["+coming+"], health: {timeout: 1s, checks: [{apiVersion: v1, kind: ConfigMap, healthy: 'false'}]}, "+rollsBack, showsSettings)
			s.sets("i", inTheUS)
			s.expect("i", awaitsTurn)
			s.approve(theTemplate, s.awaitsApproval("2 update ConfigMap").ID)
			s.phase(api.PhaseRolledBack)
			s.failed("i", api.ConditionParametersValid, api.ReasonInvalidParameter, `"zone" is unknown`)
		},
	})
}
