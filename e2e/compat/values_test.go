package compat

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// lasting is an instance with generated or random values. Its Template has the same name.
type lasting struct {
	instance string
	// drifts are edited and lost are deleted, one at a time, and each must be repaired.
	drifts, lost []string
}

var firstValues = map[string]lasting{
	"a password in two Secrets, a CA and a name": {instance: "random", drifts: []string{"Secret client"}, lost: []string{"Secret certificate"}},
	"a chart's token": {instance: "chart", drifts: []string{"ConfigMap chart"}, lost: []string{"Secret chart"}},
}

var laterValues = map[string]lasting{
	"a generated parameter":        {instance: "generated", lost: []string{"Secret generated"}},
	"a password in one Secret":     {instance: "single", lost: []string{"Secret single"}},
	"a password in a longer text":  {instance: "shared", lost: []string{"Secret shared", "Secret shared-url"}},
	"a SHA-256":                    {instance: "hashed", lost: []string{"Secret hashed", "ConfigMap hashed"}},
	"an htpasswd":                  {instance: "htpasswd", lost: []string{"Secret htpasswd-auth", "Secret htpasswd"}},
	"a signed certificate":         {instance: "signed", lost: []string{"Secret signed", "ConfigMap signed"}},
	"annotations":                  {instance: "annotated", drifts: []string{"ConfigMap annotated"}},
	"a password that is looked up": {instance: "lookup", drifts: []string{"ConfigMap lookup"}, lost: []string{"Secret lookup"}},
}

// valuesLast disturbs all instances at once, so that they share each wait for quiet.
func (r rig) valuesLast(values map[string]lasting) {
	before := map[string]objects{}
	for _, value := range values {
		before[value.instance] = r.objectsOf(r.get("TemplateInstance " + value.instance))
	}
	kept := func(r rig, paths ...string) {
		r.quiet()
		sideBySide(r, values, func(r rig, value lasting) { r.sameFields(before[value.instance], paths...) })
	}
	r.step("objects are repaired", func(r rig) { sideBySide(r, values, rig.disturb) })
	r.step("a repair keeps", func(r rig) { kept(r, ".data", ".metadata.annotations.roll", ".metadata.annotations.at") })
	r.step("Templates are edited", func(r rig) { sideBySide(r, values, rig.editTemplate) })
	// An edit draws the annotations again.
	r.step("an edit keeps", func(r rig) { kept(r, ".data") })
}

func (r rig) disturb(value lasting) {
	for _, object := range value.drifts {
		r.repair(object)
	}
	for _, object := range value.lost {
		r.delete(object)
		r.eventually(func() error { _, err := r.tryGet(object); return err })
	}
}

// repair changes the keys of a ConfigMap or Secret that hold no random value, and waits until they are back.
func (r rig) repair(object string) {
	r.Helper()
	for _, key := range []string{"text", "greeting", "user"} {
		if rendered := r.value(r.get(object), ".data."+key); rendered != "" {
			r.patch(object, fmt.Sprintf("{data: {%s: %s}}", key, encoded("drifted")))
			r.field(object, ".data."+key, rendered)
			return
		}
	}
	r.Fatalf("%s has no key to change", object)
}

// editTemplate puts a new password in front of the others, so that none keeps its place. A chart gets new values instead.
func (r rig) editTemplate(value lasting) {
	name := value.instance
	template := "Template " + name
	text := r.value(r.get(template), ".spec.gotemplate")
	if text == "" {
		r.patch(template, `{spec: {helm: {valuesTemplate: "{greeting: hello, label: edited}"}}}`)
		r.field("ConfigMap "+name, ".metadata.labels.label", "edited")
		return
	}
	added := "apiVersion: v1\nkind: Secret\nmetadata: {name: NAME-added}\nstringData: {password: {{ randAlphaNum 24 | quote }}}\n---\n"
	r.setText(template, strings.Replace(added, "NAME", name, 1)+text)
	r.field("Secret "+name+"-added", ".type", "Opaque")
}

func (r rig) sameFields(before objects, paths ...string) {
	r.Helper()
	for name, was := range before {
		is := r.get(name)
		for _, path := range paths {
			if difference := cmp.Diff(r.value(was, path), r.value(is, path)); difference != "" {
				r.Errorf("%s of %s changed (-was +is):\n%.600s", path, name, difference)
			}
		}
	}
}
