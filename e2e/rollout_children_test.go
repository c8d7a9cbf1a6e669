package e2e

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/api"
)

// family is the instance "i" of the Template "t", whose rollout reaches the instance "leaf" through its parameter "keep".
type family struct{ scenario }

const familySpec = revert + ", rollout: {}"

func keeping(value string) string { return `parameters: [{name: keep, value: "` + value + `"}]` }

func (f family) begin(text string) {
	const keep = revert + ", parameters: [{name: keep, enum: [all, less, none]}]"
	f.template("leaf", keep+`, health: {checks: [{apiVersion: v1, kind: PersistentVolumeClaim, healthy: "has(self.spec)"}]}`, configMap("stays", "")+
		`{{ if eq .parameters.keep "all" }}`+"\n"+configMap("extra", "")+`{{ end }}{{ if ne .parameters.keep "none" }}`+"\n"+claim("data")+"{{ end }}")
	f.template("middle", keep, instanceFile("leaf", "leaf", keeping("{{ .parameters.keep }}")))
	f.installWith(familySpec, text)
	f.expect("i", "Healthy=True/Healthy")
	f.phase(api.PhaseComplete)
}

// propose returns the plan's ID, which is also the one that diff has printed.
func (f family) propose(text, entry string) string {
	f.Helper()
	shown := f.templet(templateFile("t", familySpec, text), diffOfInput, 1)
	f.template("t", familySpec, text)
	id := f.awaitsApproval(entry).ID
	f.checkPrinted("templet diff", shown, []string{id})
	return id
}

func TestAPlanIncludesTheChildren(t *testing.T) {
	leaf := func(keep string) string { return instanceFile("leaf", "leaf", keeping(keep)) }
	middle := func(keep string) string { return instanceFile("middle", "middle", keeping(keep)) }
	sideBySide(t, map[string]func(family){
		"a parameter that drops an object": func(f family) {
			f.begin(leaf("all"))
			id := f.propose(leaf("less"), "1 delete ConfigMap of a child, update TemplateInstance")
			f.consistently(f.surviving("ConfigMap extra"))
			f.approve(theTemplate, id)
			f.gone("ConfigMap extra")
			f.phase(api.PhaseComplete)
		},
		"a grandchild's claim, to whose deletion the approval consents": func(f family) {
			f.begin(middle("less"))
			f.approve(theTemplate, f.propose(middle("none"), "1 delete PersistentVolumeClaim of a child, update TemplateInstance, update TemplateInstance of a child"))
			f.deleted("PersistentVolumeClaim data")
		},
		"a source that the parent renders": func(f family) {
			reader := instanceFile("leaf", "leaf", "parameters: [{name: keep, valueFrom: {configMapKeyRef: {name: source, key: k}}}]")
			f.begin(configMap("source", "k: all") + reader)
			f.propose(configMap("source", "k: less")+reader, "1 delete ConfigMap of a child, update ConfigMap")
		},
		"the same as a field of an object": func(f family) {
			reader := instanceFile("leaf", "leaf", "parameters: [{name: keep, valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, name: source, jsonPath: .data.k}}}]")
			f.begin(configMap("source", "k: all") + reader)
			f.propose(configMap("source", "k: less")+reader, "1 delete ConfigMap of a child, update ConfigMap")
		},
		"a Template that the parent renders": func(f family) {
			child := instanceFile("inner", "inner", "")
			f.begin(templateFile("inner", revert, configMap("stays", "")+configMap("extra", "")) + child)
			f.approve(theTemplate, f.propose(templateFile("inner", revert, configMap("stays", ""))+child, "1 delete ConfigMap of a child, update Template"))
			f.gone("ConfigMap extra")
		},
		"a new one that the child moves to": func(f family) {
			f.begin(leaf("less"))
			moved := templateFile("inner", revert+", parameters: [{name: password, generate: {}}]", configMap("stays", "")) + instanceFile("leaf", "inner", "")
			f.propose(moved, "1 delete PersistentVolumeClaim of a child, create Template, update TemplateInstance")
		},
		"or else the child asks, if its parent was passed over": func(f family) {
			f.begin(leaf("all"))
			f.instance("i", "t", "suspend: true")
			f.expect("i", "Synced=False/Suspended")
			f.template("t", familySpec, leaf("less"))
			f.field(theTemplate, ".status.observedGeneration", "2")
			f.phase(api.PhaseComplete)
			f.instance("i", "t", "")
			f.expect("leaf", "Applied=False/PruneHeld", "ConfigMap $NS/extra")
			f.expect("i", "Healthy=False/Unhealthy")
			f.consistently(f.surviving("ConfigMap extra"))
			f.templet("", "approve tpli/leaf --yes", 0)
			f.gone("ConfigMap extra")
			f.field("TemplateInstance i", ".status.passedOver", "")
		},
		"a child that is deleted": func(f family) {
			f.begin(configMap("c", "") + leaf("less"))
			f.propose(configMap("c", ""), "1 delete ConfigMap of a child, delete PersistentVolumeClaim of a child, delete TemplateInstance")
		},
		"a child's failure, which then does not count": func(f family) {
			f.begin(leaf("all"))
			f.approve(theTemplate, f.propose(leaf("misspelt"), "1 fail a child with InvalidParameter, update TemplateInstance"))
			f.phase(api.PhaseComplete)
		},
		"a risk that comes after the plan": func(f family) {
			f.begin(leaf("less"))
			f.template("t", revert+", rollout: {approval: Always}", leaf("all"))
			id := f.awaitsApproval("1 create ConfigMap of a child, update TemplateInstance").ID
			f.patch("Template leaf", fmt.Sprintf("{spec: {gotemplate: %q}}", `{{ if eq .parameters.keep "less" }}`+"\n"+configMap("stays", "")+"{{ end }}\n"+claim("data")))
			f.field("TemplateInstance leaf", ".status.resolvedTemplateRef.generation", "2")
			f.approve(theTemplate, id)
			f.phase(api.PhaseAwaitingApproval, "would delete ConfigMap")
			f.get("ConfigMap stays")
		},
	}, func(s scenario, test func(family)) { test(family{s}) })
}
