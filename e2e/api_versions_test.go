package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// graduation is a kind that starts in v1beta1. Its v1 adds the fields mode, which has a default, and extra.
type graduation struct {
	scenario
	kind, thing string
}

func (s scenario) newGraduation() graduation {
	kind, _ := s.newKind(testGroup)
	g := graduation{scenario: s, kind: kind, thing: kind + " thing"}
	g.define(versionWith("v1beta1", "served: true, storage: true", ""))
	return g
}

func versionWith(name, state, moreFields string) string {
	return fmt.Sprintf("{name: %s, %s, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {"+
		"status: {type: object, properties: {seen: {type: string}}}, spec: {type: object, properties: {a: {type: string, maxLength: 9}, "+
		"dropped: {type: string}, tuned: {type: string}, theirs: {type: string}, also: {type: string}, %s}}}}}}", name, state, moreFields)
}

func (g graduation) define(versions ...string) {
	g.Helper()
	plural := strings.ToLower(g.kind) + "s"
	g.apply(document("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+"."+testGroup, fmt.Sprintf(
		"spec: {group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [%s]}", testGroup, g.kind, plural, strings.Join(versions, ", "))))
}

const newFields = "mode: {type: string, default: auto}, extra: {type: string}"

func (g graduation) addV1(betaIsServed bool, moreFields string) {
	g.Helper()
	g.define(versionWith("v1beta1", fmt.Sprintf("served: %t, storage: false", betaIsServed), ""), versionWith("v1", "served: true, storage: true", moreFields))
}

// graduate adds v1. A write has the object stored in that version, and from then on it is read with the default.
func (g graduation) graduate() {
	g.Helper()
	g.addV1(true, newFields)
	g.eventually(func() error {
		return errors.Join(g.write("v1beta1", "{status: {seen: x"+rand.Text()+"}}", "status"), g.hasDefault())
	})
}

func (g graduation) hasDefault() error {
	client, err := g.clientOf("v1")
	if err != nil {
		return err
	}
	thing, err := client.Get(g.Context(), "thing", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if mode, _ := cluster.Field(thing, ".spec.mode"); mode != "auto" {
		return errors.New("the object lacks the default")
	}
	return nil
}

func (g graduation) clientOf(version string) (dynamic.ResourceInterface, error) {
	return g.client.For(schema.GroupVersionKind{Group: testGroup, Version: version, Kind: g.kind}, g.ns)
}

func (g graduation) in(version, spec string) string {
	return document(testGroup+"/"+version, g.kind, "thing", "spec: {"+spec+" }")
}

// write is an outsider's patch in one version.
func (g graduation) write(version, patch string, subresource ...string) error {
	client, err := g.clientOf(version)
	if err != nil {
		return err
	}
	return cluster.PatchAsOutsider(g.Context(), client, "thing", types.MergePatchType, patch, subresource...)
}

func (g graduation) outsiderOwns(fields ...string) {
	g.Helper()
	managers := g.get(g.thing).GetManagedFields()
	for _, field := range fields {
		if !slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == "outsider" && strings.Contains(entry.FieldsV1.GetRawString(), `"f:`+field+`"`)
		}) {
			g.Errorf("the outsider no longer owns %s: %v", field, managers)
		}
	}
}

// The server converts an object to the version of each entry in its managedFields, and fails on a field that this version lacks.
func TestAResourceMovesToAVersionWithANewField(t *testing.T) {
	moves := func(betaIsServed bool) func(scenario) {
		return func(s scenario) {
			g := s.newGraduation()
			s.install(g.in("v1beta1", "a: old, dropped: x"))
			s.must(g.write("v1beta1", "{spec: {theirs: stays}}"))
			s.must(g.write("v1beta1", "{status: {seen: old}}", "status"))
			// The outsider gets an entry for each version.
			g.addV1(true, "")
			s.eventually(func() error { return g.write("v1", "{spec: {also: stays}}") })
			g.addV1(betaIsServed, newFields)
			s.eventually(g.hasDefault)
			s.edit(revert, g.in("v1", "a: new, extra: given"))
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","also":"stays","extra":"given","mode":"auto","theirs":"stays"}`, ".status.seen": "old"})
			g.outsiderOwns("theirs", "also", "seen")
		}
	}
	stories(t, map[string]func(scenario){
		"while the old one is served":        moves(true),
		"once the old one is served no more": moves(false),
		"with only the default": func(s scenario) {
			g := s.newGraduation()
			s.install(g.in("v1beta1", "a: old"))
			g.graduate()
			s.must(g.write("v1beta1", "{spec: {theirs: stays}}"))
			s.edit(revert, g.in("v1", "a: new"))
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","mode":"auto","theirs":"stays"}`})

			s.Log("and is repaired after an edit in the old version")
			s.must(g.write("v1beta1", "{spec: {a: drifted, also: stays}}"))
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","also":"stays","mode":"auto","theirs":"stays"}`})
			g.outsiderOwns("theirs", "also")
		},
		// Some servers drop all of managedFields when they cannot convert for an update.
		"after an update in the new version": func(s scenario) {
			g := s.newGraduation()
			s.install(g.in("v1beta1", "a: old, dropped: x"))
			g.graduate()
			s.must(g.write("v1", "{spec: {theirs: stays}}"))
			s.edit(revert, g.in("v1", "a: new"))
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","mode":"auto","theirs":"stays"}`})
		},
		"with an ignored field": func(s scenario) {
			const ignoring = "sync: {mode: revert, ignoreFields: [spec.tuned]}"
			g := s.newGraduation()
			s.installWith(ignoring, g.in("v1beta1", "a: old, tuned: ours"))
			s.must(g.write("v1beta1", "{spec: {tuned: theirs}}"))
			g.graduate()
			s.edit(ignoring, g.in("v1", "a: new, tuned: ours, extra: given"))
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","extra":"given","mode":"auto","tuned":"theirs"}`})
		},
		// Of a Helm 3 chart, the fields that the server calls undeclared are dropped. This one is not.
		"in a chart": func(s scenario) {
			g := s.newGraduation()
			s.publish(testChart{text: g.in("v1beta1", "a: old")})
			s.setValue("one")
			s.ready("i")
			g.graduate()
			s.must(g.write("v1beta1", "{spec: {theirs: stays}}"))
			s.publish(testChart{text: g.in("v1", "a: new, mode: manual")})
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","mode":"manual","theirs":"stays"}`})
		},
		"in a diff": func(s scenario) {
			g := s.newGraduation()
			s.install(g.in("v1beta1", "a: old"))
			g.graduate()
			s.quiet()
			untouched := s.unchanged(g.thing)
			s.templet(templateFile("t", revert, g.in("v1", "a: new, extra: given")), diffOfInput, 1, "~ 1 instance: update", "+  extra: given")
			s.templet(templateFile("t", revert, g.in("v1", "a: far-too-long, extra: given")), diffOfInput, 1, "fail with ApplyFailed", "spec.a: Too long")
			s.must(untouched())
		},
		"in a plan": func(s scenario) {
			const planned = revert + ", rollout: {approval: Always}"
			g := s.newGraduation()
			s.installWith(planned, g.in("v1beta1", "a: old"))
			g.graduate()
			s.quiet()
			untouched := s.unchanged(g.thing)
			s.template("t", planned, g.in("v1", "a: new, extra: given"))
			plan := s.awaitsApproval("1 update " + g.kind)
			s.must(untouched())
			s.approve("Template t", plan.ID)
			s.settlesAt(g.thing, fieldValues{".spec": `{"a":"new","extra":"given","mode":"auto"}`})
		},
	})
}
