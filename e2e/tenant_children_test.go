package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
)

const (
	childRefusal = "only those who may edit that one"
	teamsChild   = "TemplateInstance $NS-team/child"
)

// parentOf makes "i" the parent of teamsChild, whose spec may have more members.
func (s scenario) parentOf(parentSpec, more string) {
	s.Helper()
	s.namespace("$NS-team", "{}")
	s.template("inner", revert+", "+anywhere+", parameters: [{name: pods, value: few}, {name: sizes, type: object, value: {}}]", dump())
	s.installWith(parentSpec, document(api.GroupVersion, api.KindInstance, "child, namespace: $NS-team",
		"spec: {templateRef: {name: inner, namespace: $NS}, "+more+" }"))
	s.ready("$NS-team/child")
}

func TestOnlyWhoeverMayEditAParentMayEditItsChild(t *testing.T) {
	s := parallel(t)
	s.parentOf(frozen, "")
	team := s.userWith("edit", "$NS-team")
	for _, patch := range []string{
		`{spec: {parameters: [{name: pods, value: "9999"}]}}`, "{spec: {suspend: true}}", "{metadata: {labels: null}}",
		"{metadata: {annotations: null}}", "{metadata: {finalizers: null}}",
	} {
		s.refused(team.tryPatch(teamsChild, patch), childRefusal)
	}
	s.refused(team.tryDelete(teamsChild), childRefusal)
	s.refused(team.client.Instances(s.expand("$NS-team")).DeleteCollection(s.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}), childRefusal)

	copied := s.get(teamsChild)
	copied.SetName("copy")
	copied.SetResourceVersion("")
	_, err := team.client.Instances(copied.GetNamespace()).Create(s.Context(), copied, metav1.CreateOptions{})
	s.must(err)
	team.delete("TemplateInstance $NS-team/copy")

	s.grant("$NS", "{kind: User, name: edit-in-$NS-team}", "{apiGroups: ["+api.Group+"], resources: [templateinstances], resourceNames: [i], verbs: [update]}")
	s.eventually(func() error { return team.tryPatch(teamsChild, "{metadata: {labels: {by: team}}}") })
	s.grant("$NS-team", "{kind: User, name: firefighter}", "{apiGroups: ["+api.Group+"], resources: [templateinstances], verbs: [patch]}")
	s.eventually(func() error {
		return s.as("firefighter", "templet:break-glass").tryPatch(teamsChild, "{metadata: {labels: {by: firefighter}}}")
	})
	s.refused(s.as("firefighter").tryPatch(teamsChild, "{metadata: {labels: {by: anyone}}}"), childRefusal)

	s.delete("Namespace $NS-team")
	s.gone("Namespace $NS-team")
}

func TestAReleasedChildIsItsNamespacesOwn(t *testing.T) {
	s := parallel(t)
	s.parentOf(revert, "")
	team := s.userWith("edit", "$NS-team")
	s.instance("i", "t", "deletionPolicy: Orphan")
	s.delete("TemplateInstance i")
	s.gone("TemplateInstance i")
	team.delete(teamsChild)
}

func TestAParentOwnsItsChildsWholeSpec(t *testing.T) {
	const sizes = "parameters: [{name: sizes, value: {a: b} }]"
	for name, c := range map[string]struct{ ignored, rendered, patch, path, want string }{
		"a first parameter":    {patch: `[{op: add, path: /spec/parameters, value: [{name: pods, value: many}]}]`, path: ".spec.parameters"},
		"one in an empty list": {rendered: "parameters: []", patch: `[{op: add, path: /spec/parameters/-, value: {name: pods, value: many}}]`, path: ".spec.parameters[*].name"},
		"one more": {
			rendered: sizes, patch: `[{op: add, path: /spec/parameters/0, value: {name: pods, value: many}}]`, path: ".spec.parameters[*].name", want: "sizes",
		},
		"a key of a value": {rendered: sizes, patch: `[{op: add, path: /spec/parameters/0/value/c, value: d}]`, path: ".spec.parameters[0].value.c"},
		"an account":       {patch: `[{op: add, path: /spec/serviceAccountRef, value: {name: a}}]`, path: ".spec.serviceAccountRef"},
		"beside suspend": {
			patch: `[{op: add, path: /spec/suspend, value: true}, {op: add, path: /spec/deletionPolicy, value: Orphan}]`,
			path:  ".spec['suspend','deletionPolicy']", want: "true",
		},
		"beside an ignored field": {
			ignored: "spec.deletionPolicy", patch: `[{op: add, path: /spec/parameters, value: [{name: pods, value: many}]}, {op: add, path: /spec/deletionPolicy, value: Delete}]`,
			path: ".spec['parameters','deletionPolicy']", want: "Delete",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.parentOf("sync: {mode: revert, ignoreFields: ["+c.ignored+"]}", c.rendered)
			s.must(s.tryEdit(teamsChild, types.JSONPatchType, c.patch))
			s.event("DriftRepaired", 1)
			s.settlesAt(teamsChild, fieldValues{c.path: c.want})
		})
	}
}

func TestAnAdditionToAChildStaysUntilItsParentReverts(t *testing.T) {
	s := parallel(t)
	s.parentOf(frozen, "")
	s.patch(teamsChild, "{spec: {parameters: [{name: pods, value: many}]}}")
	s.settlesAt(teamsChild, fieldValues{".spec.parameters[0].value": "many"})
	s.patch("Template t", "{spec: {sync: {mode: revert}}}")
	s.settlesAt(teamsChild, fieldValues{".spec.parameters": ""})

	s.patch(teamsChild, "{spec: {suspend: true}}")
	s.settlesAt(teamsChild, fieldValues{".spec.suspend": "true"})
}

func TestTheFlagsExemptWritersOfChildren(t *testing.T) {
	s := exclusive(t)
	s.parentOf(revert, "")
	team, attempt := s.userWith("edit", "$NS-team"), 0
	label := func() error {
		attempt++
		return team.tryPatch(teamsChild, fmt.Sprintf("{metadata: {labels: {attempt: a%d}}}", attempt))
	}
	s.refused(label(), childRefusal)
	s.stop(false)
	s.start("--strict-exempt-users=" + s.expand("edit-in-$NS-team"))
	s.eventually(label)
	_, err := suite.admin.Kubectl("apply", "-f", filepath.Join(suite.root, "manifests", "policy-children.yaml"))
	s.must(err)
	s.quiet()
	s.must(label())

	s.stop(false)
	s.start()
	s.eventually(func() error {
		if label() == nil {
			return errors.New("the user is still exempt")
		}
		return nil
	})
	s.refused(label(), childRefusal)
}

func TestAParentSettlesOverFieldsThatItSharesWithOthers(t *testing.T) {
	s := observed(t)
	s.template("inner", "", dump())
	child := func(name string) string {
		return document(api.GroupVersion, api.KindInstance, name, "spec: {templateRef: {name: inner} }")
	}
	const spec = "sync: {mode: revert, ignoreFields: [metadata.labels.free]}"
	s.installWith(spec, child("a")+child("b"))
	for _, name := range []string{"a", "b"} {
		s.apply("%s", child(name))
		s.ready(name)
		s.quiet()
	}
	requests := s.record()
	s.edit(spec, child("a")+child("b")+configMap("c", ""))
	s.ready("i")
	s.patch("TemplateInstance i", "{metadata: {labels: {woken: once}}}")
	s.quiet()
	same(s, -1, slices.IndexFunc(requests(), func(request string) bool {
		return strings.HasSuffix(request, "/a") || strings.HasSuffix(request, "/b")
	}))
}
