package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

func TestOffFreezesObjectsAndKeepsOutputsLive(t *testing.T) {
	s := parallel(t)
	spec := "parameters: [{name: name}], " + strings.Replace(widgetOutput, "name: w}", `name: "{.parameters.name}"}`, 1)
	text := widget("{{ .parameters.name }}", "") + configMap("edited", "k: v") + configMap("deleted", "")
	s.template("t", spec, text)
	s.apply(configMap("source", "name: first"))
	s.instance("i", "t", "parameters: [{name: name, valueFrom: {configMapKeyRef: {name: source, key: name}}}]")
	s.expect("i", "Synced=False/Frozen")
	s.patch("ConfigMap edited", "{data: {k: mine}}")
	s.delete("ConfigMap deleted")
	s.patch("ConfigMap source", "{data: {name: second}}")
	s.ready("i")
	s.setStatus("Widget first", "{value: live}")
	s.outputs("i", "{value: {first: live}}")
	s.consistently(s.has("ConfigMap edited", ".data.k", "mine"))
	s.absent("ConfigMap deleted")
	s.absent("Widget second")

	s.template("t", revert+","+spec, text)
	s.expect("i", "Synced=True/SyncActive")
	s.field("ConfigMap edited", ".data.k", "v")
	s.get("ConfigMap deleted")
	s.gone("Widget first")
	s.setStatus("Widget second", "{value: moved}")
	s.outputs("i", "{value: {second: moved}}")
}

func TestRevertUndoesOnlyWhatItRenders(t *testing.T) {
	s := parallel(t)
	s.install(configMap("c", "k: v, random: {{ randAlpha 16 }}") + deployment("d", "1"))
	random, uid := s.value("ConfigMap c", ".data.random"), s.value("ConfigMap c", ".metadata.uid")
	restored := fmt.Sprintf(`{"k":"v","random":%q,"theirs":"stays"}`, random)

	s.patch("ConfigMap c", "{data: {k: edited, random: null, theirs: stays}}")
	s.field("ConfigMap c", ".data", restored)
	s.patch("ConfigMap c", "{metadata: {labels: null, annotations: null}}")
	s.field("ConfigMap c", `.metadata.labels.templates\.v2\.stakater\.com/instance`, "i")
	same(s, uid, s.value("ConfigMap c", ".metadata.uid"))
	s.patch("Deployment d", "{spec: {replicas: 0}}", "scale")
	s.field("Deployment d", ".spec.replicas", "1")

	s.patch("ConfigMap c", "{metadata: {finalizers: [example.com/hold]}}")
	s.delete("ConfigMap c")
	s.failed("i", "Applied", "ApplyFailed", "ConfigMap $NS/c", "being deleted")
	s.patch("ConfigMap c", "{metadata: {finalizers: null}}")
	s.ready("i")
	s.field("ConfigMap c", ".data", fmt.Sprintf(`{"k":"v","random":%q}`, random))
	s.event("DriftRepaired", 4)
}

func TestIgnoredFieldsBelongToWhoeverSetThem(t *testing.T) {
	s := parallel(t)
	change := func(value string) {
		s.template("t", `sync: {mode: revert, ignoreFields: [spec.replicas, "spec.template.spec.containers[*].image", "spec.items[*].weight", 'data.a\.b']}`,
			deployment("d", value)+configMap("c", fmt.Sprintf("a.b: v%s, k: v%[1]s", value))+widget("w", fmt.Sprintf("items: [{name: n%s, weight: %[1]s}]", value)))
		s.instance("i", "t", "")
		s.field("ConfigMap c", ".data.k", "v"+value)
		s.field("Widget w", ".spec.items[0].name", "n"+value)
		s.ready("i")
	}
	change("1")
	change("2")
	s.field("Deployment d", ".spec.replicas", "2")
	s.field("Widget w", ".spec.items[0].weight", "2")

	s.patch("Deployment d", "{spec: {replicas: 0}}", "scale")
	_, err := suite.admin.Kubectl("set", "image", "deployment/d", "main=theirs", "--namespace", s.ns)
	s.must(err)
	s.patch("ConfigMap c", "{data: {a.b: theirs}}")
	s.patch("Widget w", "{spec: {items: [{name: n2, weight: 50}]}}")
	for _, value := range []string{"3", "4"} {
		change(value)
		s.consistently(func() error {
			return errors.Join(s.has("Deployment d", ".spec.replicas", "0")(), s.has("Deployment d", ".spec.template.spec.containers[0].image", "theirs")(),
				s.has("ConfigMap c", `.data.a\.b`, "theirs")(), s.has("Widget w", ".spec.items[0].weight", "50")())
		})
	}
	same(s, 0, s.events()["DriftRepaired"])

	s.patch("Template t", "{spec: {sync: {ignoreFields: null}}}")
	s.field("Deployment d", ".spec.replicas", "4")
	s.field("ConfigMap c", `.data.a\.b`, "v4")
}

func TestSuspendHoldsOneInstance(t *testing.T) {
	s := parallel(t)
	s.template("t", revert, configMap("{{ .instance.name }}", "k: one"))
	s.instance("held", "t", "")
	s.instance("free", "t", "")
	s.instance("never", "t", "suspend: true")
	s.ready("held")
	s.instance("held", "t", "suspend: true")
	s.expect("held", "Synced=False/Suspended")
	s.template("t", revert, configMap("{{ .instance.name }}", "k: two"))
	s.field("ConfigMap free", ".data.k", "two")
	s.field("TemplateInstance held", ".status.resolvedTemplateRef.generation", "2")
	s.ready("held")
	same(s, "one", s.value("ConfigMap held", ".data.k"))
	s.expect("never", "Ready=Unknown/Suspended")
	s.absent("ConfigMap never")

	s.instance("held", "t", "")
	s.field("ConfigMap held", ".data.k", "two")
	s.expect("held", "Synced=True/SyncActive")
}

func TestRepairsBackOffFromARival(t *testing.T) {
	s := parallel(t)
	s.installWith(revert+","+widgetOutput, configMap("c", "k: ours")+widget("w", ""))

	configMaps, _, err := s.locate("ConfigMap c")
	s.must(err)
	fight, ceasefire := context.WithCancel(t.Context())
	defer ceasefire()
	events, err := configMaps.Watch(fight, metav1.ListOptions{FieldSelector: "metadata.name=c"})
	s.must(err)
	rounds := make(chan int)
	go func() {
		count := 0
		for range events.ResultChan() {
			if s.has("ConfigMap c", ".data.k", "ours")() == nil && s.tryPatch("ConfigMap c", "{data: {k: theirs}}") == nil {
				count++
			}
		}
		rounds <- count
	}()
	s.expect("i", "Synced=False/DriftContested", "ConfigMap $NS/c", "outsider")
	s.setStatus("Widget w", "{value: fresh}")
	s.outputs("i", "{value: {w: fresh}}")
	s.idle()
	ceasefire()
	if count := <-rounds; count > 12 {
		t.Errorf("the field was fought over %d times", count)
	}
	s.field("ConfigMap c", ".data.k", "ours")
	s.expect("i", "Synced=True/SyncActive")
}

func TestNormalisedFieldsAreNotAppliedTwice(t *testing.T) {
	s := observed(t)
	s.rewriteWidgets()
	s.installWith(revert+","+widgetOutput, deployment("d", "1")+widget("w", "size: small")+configMap("c", "at: {{ now | quote }}"))
	same(s, "rewritten", s.value("Widget w", ".spec.size"))
	s.field("Deployment d", ".status.replicas", "1")
	s.quiet()
	requests := s.record()
	for i := range 5 {
		s.setStatus("Widget w", fmt.Sprintf("{value: %d}", i))
		s.outputs("i", `{value: {w: "%d"}}`, i)
	}
	s.patch("TemplateInstance i", "{metadata: {annotations: {touched: by-a-tool}}}")
	s.quiet()
	for _, request := range requests() {
		same(s, "PUT templateinstances/i/status", request)
	}
}

func TestNothingMovesWhileIdle(t *testing.T) {
	s := parallel(t)
	const badLabels = ", labels: {a: '!', b: '!', c: '!', d: '!'}"
	s.template("failing", revert, configMap("a"+badLabels, "")+configMap("b"+badLabels, "")+configMap("c"+badLabels, ""))
	s.instance("failing", "failing", "")
	s.template("wildcard", revert+","+strings.Replace(widgetOutput, ".status.value", ".spec.*", 1), widget("w", "c: 3, a: 1, d: 4, b: 2"))
	s.instance("wildcard", "wildcard", "")
	s.template("lister", revert+", parameters: [{name: all, exposeInStatus: true}]", dump())
	for _, name := range []string{"lister", "second-lister"} {
		s.instance(name, "lister", "parameters: [{name: all, valueFrom: {objectFieldRef: {apiVersion: "+api.GroupVersion+
			", kind: TemplateInstance, namespace: $NS, jsonPath: .items}}}]")
	}
	s.failed("failing", "Applied", "ApplyFailed", "$NS/a", "$NS/b", "$NS/c")
	s.outputs("wildcard", `{value: {w: "[1,2,3,4]"}}`)
	s.ready("lister")
	s.ready("second-lister")
	s.eventually(func() error {
		still := s.unchanged("TemplateInstance failing", "TemplateInstance wildcard", "TemplateInstance lister", "TemplateInstance second-lister", "ConfigMap lister")
		s.idle()
		s.idle()
		return still()
	})
	s.event("ApplyFailed", 1)
}
