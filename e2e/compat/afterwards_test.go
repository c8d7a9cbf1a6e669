package compat

import (
	"encoding/base64"
	"strings"

	"github.com/templet-io/templet/api"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (r rig) outputsFollow() {
	r.patch("Widget app", "{status: {value: after}}", "status")
	r.field("TemplateInstance app", ".status.outputs.value.app", "after")
	r.patch("ConfigMap frozen", "{data: {text: again}}")
	r.field("TemplateInstance frozen", ".status.outputs.text.frozen", "again")
}

func (r rig) driftIsRepaired() {
	before := r.snapshot().objects
	r.delete("Service app")
	r.field("Service app", ".spec.ports[0].port", "80")
	after := r.settle().objects
	delete(before, "Service shop/app")
	delete(after, "Service shop/app")
	r.sameObjects(before, after)
}

func (r rig) strictRefuses() {
	if err := r.tryPatch("Secret strict", "{stringData: {password: edited}}"); err == nil || !strings.Contains(err.Error(), "in strict mode") {
		r.Fatalf("an edit of a strict object gave %v", err)
	}
}

func (r rig) inputsAreFollowed() {
	r.patch("Secret source", "{stringData: {password: second}}")
	r.field("Secret strict", ".data.password", encoded("second"))
	r.patch("TemplateInstance platform/parent", "{spec: {parameters: [{name: text, value: changed}]}}")
	r.field("TemplateInstance platform/parent", ".status.outputs.text.child", "changed")
}

func (r rig) pruningWorks() {
	r.get("ConfigMap extra")
	r.patch("TemplateInstance app", `{spec: {parameters: [{name: extra, value: "false"}, {name: image, value: "app:2"}]}}`)
	r.gone("ConfigMap extra")
	r.field("Deployment app", ".spec.template.spec.containers[0].image", "app:2")
	// The ignored field outlasts an apply.
	r.field("Deployment app", ".spec.replicas", "3")
}

func (r rig) newRulesWaitForNewInputs() {
	const synced = `.status.conditions[?(@.type=="Synced")].reason`
	r.field("TemplateInstance rules", synced, api.ReasonRenderChanged)
	r.patch("Widget rules", "{spec: {version: edited}}")
	r.patch("ConfigMap rules-same", "{data: {note: edited}}")
	r.field("ConfigMap rules-same", ".data.note", "first")
	r.quiet()
	r.field("Widget rules", ".spec.version", "edited")
	r.get("ConfigMap rules-on")
	r.gone("ConfigMap rules-off")

	r.patch("TemplateInstance rules", "{spec: {parameters: [{name: note, value: second}]}}")
	r.field("Widget rules", ".spec.version", "16.10")
	r.gone("ConfigMap rules-on")
	r.field("TemplateInstance rules", synced, api.ReasonSyncActive)
}

func (r rig) heldInstancesStayHeld() {
	r.patch("TemplateInstance frozen", "{spec: {deletionPolicy: Delete}}")
	r.quiet()
	r.field("ConfigMap frozen", ".data.text", "again")
	r.field("ConfigMap fallback", ".data.text", "fallback")
	r.patch("TemplateInstance frozen", "{spec: {parameters: [{name: text, value: thawed}]}}")
	r.field("ConfigMap frozen", ".data.text", "thawed")

	r.field("ConfigMap suspended", ".data.text", "edited")
	r.patch("TemplateInstance suspended", "{spec: {suspend: false}}")
	r.field("ConfigMap suspended", ".data.text", "resumed")
}

func (r rig) deletionWorks() {
	before := r.snapshot()
	for name := range before.instances {
		// The parent must delete its child.
		if name != "TemplateInstance shop/child" {
			r.delete(name)
		}
	}
	for name := range before.instances {
		r.gone(name)
	}
	for _, name := range []string{"ConfigMap shop/orphan", "ConfigMap platform/adopted", "CustomResourceDefinition /gears.example.com"} {
		if kept := r.get(name); kept.GetUID() != before.objects[name].GetUID() || kept.GetLabels()[api.LabelInstanceUID] != "" {
			r.Errorf("%s was not released: %v", name, kept.Object)
		}
		delete(before.objects, name)
	}
	for name := range before.objects {
		r.gone(name)
	}
	r.field("ConfigMap orphan", ".data.text", "kept")
	r.field("ConfigMap platform/adopted", ".data", `{"ours":"rendered","theirs":"kept"}`)
	r.field("Secret source", ".data.password", encoded("second"))
}
