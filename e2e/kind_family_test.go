package e2e

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/api"
)

const cacheKind = "Cache." + kindGroup

// offerCache serves another Template as the kind Cache.
func (s scenario) offerCache(template, spec, text string) {
	s.Helper()
	s.removeAfterwards(api.KindTemplate + " " + template)
	s.template(template, "api: {group: "+kindGroup+", kind: Cache}, "+spec, text)
}

func TestInstancesOfOneNameShareNothing(t *testing.T) {
	s := parallel(t)
	const generates = "parameters: [{name: password, generate: {}}]"
	text := func(name string) string {
		return secret(name, "generated: {{ .parameters.password }}, drawn: x{{ randAlphaNum 20 }}")
	}
	s.template("plain", revert+", "+generates, text("plain"))
	s.offerCache("cache", generates, text("cache"))
	s.offer(asDatabase+", "+generates, text("database"))
	s.expectCondition("Template cache", kindIsServed)
	s.removeAfterwards(cacheKind + " shop")
	s.instance("shop", "plain", "")
	s.apply(document(kindGroup+"/v1", "Cache", "shop", ""))
	s.order("shop", "")

	values := map[string]bool{}
	for _, name := range []string{"plain", "cache", "database"} {
		values[s.secretValue(name, "generated")], values[s.secretValue(name, "drawn")] = true, true
	}
	same(s, 6, len(values))

	plain, cache := s.steady("Secret plain", ".data"), s.steady("Secret cache", ".data")
	s.delete(theDatabase)
	s.gone(theDatabase)
	s.absent("Secret database")
	// A repair needs the stored values.
	for name, intact := range map[string]func() error{"Secret plain": plain, "Secret cache": cache} {
		s.delete(name)
		s.get(name)
		s.must(intact())
	}
}

// childForm is how a parent renders the instance "child" of the Template "inner".
type childForm struct {
	object, kind string
	// render takes the value of the parameter keep.
	render func(keep string) string
	// addition sets the parameter extra, which then stands at extraPath.
	addition, extraPath string
}

var (
	plainChild = childForm{
		object: "TemplateInstance child", kind: api.KindInstance, render: func(keep string) string { return instanceFile("child", "inner", keeping(keep)) },
		addition: "{spec: {parameters: [{name: keep, value: all}, {name: extra, value: mine}]}}", extraPath: `.spec.parameters[?(@.name=="extra")].value`,
	}
	cacheChild = childForm{
		object: cacheKind + " child", kind: "Cache", addition: "{spec: {extra: mine}}", extraPath: ".spec.extra",
		render: func(keep string) string {
			return document(kindGroup+"/v1", "Cache", "child", `spec: {keep: "`+keep+`" }`)
		},
	}
)

func TestParentsAndChildrenOfEachForm(t *testing.T) {
	// Other tests have a TemplateInstance as both.
	type mix struct {
		parentIsKind bool
		child        childForm
	}
	sideBySide(t, map[string]mix{
		"a kind under a TemplateInstance": {false, cacheChild},
		"a TemplateInstance under a kind": {true, plainChild},
		"a kind under a kind":             {true, cacheChild},
	}, func(s scenario, m mix) {
		if m.parentIsKind {
			s = s.asKind()
		}
		s.beginFamily(m.child)
		s.guardsChild(m.child)

		const spec = familySpec + ", parameters: [{name: p}]"
		s.template("t", spec, configMap("c", "")+m.child.render("less"))
		id := s.awaitsApproval("1 delete ConfigMap of a child, update " + m.child.kind).ID
		s.must(s.surviving("ConfigMap extra")())
		s.approve(theTemplate, id)
		s.gone("ConfigMap extra")
		s.phase(api.PhaseComplete)

		s.apply(secret("source", "k: "+canary))
		s.instance("i", "t", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: source, key: k}}}]")
		s.template("t", revert+", parameters: [{name: p}]", configMap("c", "")+m.child.render("{{ .parameters.p }}"))
		s.failed("i", "Rendered", api.ReasonTemplateExecutionFailed, "a Secret's value", "secretKeyRef")

		s.template("t", revert+", parameters: [{name: p}]", configMap("c", ""))
		s.expect("i", "Synced=False/PruneHeld", m.child.kind+" $NS/child")
		s.must(s.surviving(m.child.object, "PersistentVolumeClaim data")())
		s.approve(theInstance, s.status("i").HeldPrune.ID)
		s.deleted(m.child.object, "PersistentVolumeClaim data")
	})
}

// beginFamily ends with a healthy parent, whose health has followed its child's.
func (s scenario) beginFamily(child childForm) {
	s.Helper()
	spec := "parameters: [{name: keep}, {name: extra}], " + widgetHealth(byState+`}, {apiVersion: v1, kind: PersistentVolumeClaim, healthy: "has(self.spec)"`, "")
	text := widget("w", "") + claim("data") + `{{ if eq .parameters.keep "all" }}` + "\n" + configMap("extra", "") + "{{ end }}"
	if child.kind == api.KindInstance {
		s.template("inner", revert+", "+spec, text)
	} else {
		s.offerCache("inner", spec, text)
	}
	// The parent does not wait for its child's kind to be served.
	s.begin(familySpec+", parameters: [{name: p}]", configMap("c", "")+child.render("all"))
	s.expectCondition(child.object, isProgressing, "Widget $NS/w")
	s.expect("i", isProgressing, child.kind+" $NS/child")
	s.setState("w", "error")
	s.expect("i", isUnhealthy, child.kind+" $NS/child")
	s.setState("w", "up")
	s.expect("i", isHealthy)
	s.phase(api.PhaseComplete)
}

// guardsChild checks that only the parent's editors may edit the child, and that the parent undoes it.
func (s scenario) guardsChild(child childForm) {
	s.Helper()
	const rule = `{apiGroups: ["*"], resources: [%s], resourceNames: [%s], verbs: [get, patch, delete]}`
	ofChild := fmt.Sprintf(rule, "templateinstances, caches", "child")
	team := s.as("team")
	s.grant("$NS", "{kind: User, name: team}", ofChild)
	team.get(child.object)
	s.refused(team.tryPatch(child.object, child.addition), childRefusal)
	s.refused(team.tryDelete(child.object), childRefusal)

	s.grant("$NS", "{kind: User, name: team}", ofChild+", "+fmt.Sprintf(rule, s.instanceResource(), "i"))
	s.eventually(func() error { return team.tryPatch(child.object, child.addition) })
	s.field(child.object, child.extraPath, "")
}
