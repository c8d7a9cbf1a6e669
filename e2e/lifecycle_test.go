package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestObjectsAreMarkedRecordedAndPruned(t *testing.T) {
	bothForms(t, func(s scenario) {
		name := "long-" + strings.Repeat("n", 70)
		s.template("t", revert, configMap("a, labels: {own: label, "+api.LabelInstanceUID+": forged}", "")+configMap("b", ""))
		s.instance(name, "t", "")
		first := s.ready(name).FirstAppliedAt
		instance, a := s.get("TemplateInstance "+name), s.get("ConfigMap a")
		short := a.GetLabels()[api.LabelInstanceName]
		labels, ref := map[string]string{
			"own": "label", api.LabelInstance: short, api.LabelInstanceName: short,
			api.LabelInstanceNamespace: s.ns, api.LabelInstanceUID: string(instance.GetUID()),
		}, s.ns+"/"+name
		if s.isKind() {
			labels[api.LabelInstanceKind], ref = s.expand(databaseKind), s.expand(databaseKind)+"/"+ref
		}
		same(s, labels, a.GetLabels())
		same(s, name[:52], short[:52])
		same(s, map[string]string{api.AnnotationInstanceRef: ref}, a.GetAnnotations())
		same(s, "template-operator Apply", s.value("ConfigMap a", ".metadata.managedFields[*]['manager','operation']"))
		same(s, 0, len(a.GetFinalizers()))
		same(s, []string{api.FinalizerInstance}, instance.GetFinalizers())

		s.template("t", revert, configMap("b", ""))
		s.gone("ConfigMap a")
		s.inventory(name, "b")
		s.template("t", revert, "# nothing")
		s.holds(name, "ConfigMap $NS/b")
		s.approve(api.KindInstance+" "+name, s.status(name).HeldPrune.ID)
		s.gone("ConfigMap b")
		s.inventory(name, "")
		same(s, first, s.ready(name).FirstAppliedAt)
		s.event("Pruned", 2)
	})
}

func TestOnlyWhatChangedIsApplied(t *testing.T) {
	needLoopback(t)
	bothForms(t, func(s scenario) {
		s.template("t", revert+", parameters: [{name: count, type: number, value: 3}]",
			"{{ range until (int .parameters.count) }}\n"+configMap("c{{ . }}", "")+"{{ end }}")
		s.instance("i", "t", "")
		s.ready("i")
		s.quiet()
		requests := s.record()
		s.instance("i", "t", "parameters: [{name: count, value: 4}]")
		s.ready("i")
		s.quiet()
		same(s, []string{"PUT templateinstances/i/status", "PATCH configmaps/c3", "PUT templateinstances/i/status"}, requests())
	})
}

func TestANewAPIVersionKeepsTheObject(t *testing.T) {
	s := parallel(t)
	s.installWith(revert+","+widgetOutput, widget("w", "a: 1"))
	uid := s.value("Widget w", ".metadata.uid")
	s.template("t", revert+","+widgetOutput, strings.Replace(widget("w", "a: 2"), "/v1", "/v2", 1))
	s.field("TemplateInstance i", ".status.renderedResources[*].apiVersion", testGroup+"/v2")
	s.field("Widget w", ".spec.a", "2")
	s.setStatus("Widget w", "{value: live}")
	s.outputs("i", "{value: {w: live}}")
	same(s, uid, s.value("Widget w", ".metadata.uid"))

	s.template("t", revert+","+widgetOutput, strings.Replace(widget("w", "a: 3"), "/v1", "/v9", 1))
	s.failed("i", "Applied", "ApplyFailed", "does not serve")
	s.setStatus("Widget w", "{value: still}")
	s.outputs("i", "{value: {w: still}}")
}

func TestAClusterScopedKindDefinedInTheSameRender(t *testing.T) {
	s := parallel(t)
	kind, _ := s.newKind(testGroup)
	s.installWith("", strings.Replace(widget("$NS", ""), "Widget", kind, 1)+definition(testGroup, kind, "Cluster", "v1"))
	s.field("TemplateInstance i", ".status.renderedResources[*].namespace", "")
	s.get(kind + " $NS")
}

func TestNothingIsPrunedWhileItsSuccessorTerminates(t *testing.T) {
	s := parallel(t)
	s.install(configMap("a, finalizers: [example.com/hold]", ""))
	s.template("t", revert, configMap("b", ""))
	s.inventory("i", "b")
	s.template("t", revert, configMap("a", ""))
	s.failed("i", "Applied", "ApplyFailed", "being deleted")
	s.inventory("i", "a b")
	s.patch("ConfigMap a", "{metadata: {finalizers: null}}")
	s.gone("ConfigMap b")
}

func TestARefusedFinalizerIsReported(t *testing.T) {
	needLoopback(t)
	bothForms(t, func(s scenario) {
		lift := s.fail(http.MethodPatch, "templateinstances/i", cluster.Fault{Status: http.StatusForbidden})
		s.template("t", "", dump())
		s.instance("i", "t", "")
		s.failed("i", "Applied", "ApplyFailed", "finalizer")
		s.absent("ConfigMap i")
		lift()
		s.ready("i")
	})
}

func TestAFailedRenderOrReadDeletesNothing(t *testing.T) {
	bothForms(t, func(s scenario) {
		s.apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {k: v}}")
		spec := revert + "," + widgetOutput + ", parameters: [{name: p}]"
		s.template("t", spec, widget("w", "")+configMap("c", ""))
		s.instance("i", "t", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: source, key: k}}}]")
		s.ready("i")
		untouched := s.unchanged("ConfigMap c")
		for i, c := range []struct{ text, message string }{
			{"{{ if }}", "gotemplate:1"},
			{widget("w", "") + "---\na: b: c\n", "gotemplate:7: document 2: invalid YAML"},
			{"{{ range until 3 }}\n" + configMap("c{{ . }}", "") + "{{ end }}\n  a: b: c\n", "gotemplate:8: document 3: invalid YAML"},
			{widget("w", "") + widget("w", ""), "duplicate object"},
			{widget("w", "") + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {} }", "metadata.name is missing"},
			{configMap("x, labels: {country: NO}", ""), `metadata.labels["country"] must be a string`},
			{configMap("x", "a: b, a: c"), `key "a" is repeated`},
		} {
			s.template("t", spec, c.text)
			s.failed("i", "Rendered", "TemplateExecutionFailed", c.message)
			s.setStatus("Widget w", fmt.Sprintf("{value: %d}", i))
			s.outputs("i", `{value: {w: "%d"}}`, i)
		}
		s.event("TemplateExecutionFailed", 7)
		s.delete("Secret source")
		s.failed("i", "ParametersValid", "ParameterResolutionFailed")
		s.setStatus("Widget w", "{value: still}")
		s.outputs("i", "{value: {w: still}}")
		s.must(untouched())
		s.inventory("i", "c w")
	})
}

func TestARefusedChangeChangesNothingInItsStage(t *testing.T) {
	s := parallel(t)
	text := func(value string) string {
		return configMap("a", "k: "+value) + configMap("frozen", "k: "+value) + "immutable: true\n" + configMap("z", "k: "+value)
	}
	s.install(text("one") + configMap("stale", ""))
	untouched := s.unchanged("ConfigMap a", "ConfigMap frozen", "ConfigMap z", "ConfigMap stale")
	s.template("t", revert, text("two")+configMap("new", ""))
	s.failed("i", "Applied", "ApplyFailed", "ConfigMap $NS/frozen", "field is immutable")
	s.field("TemplateInstance i", `.status.renderedResources[?(@.status=="Failed")].name`, "frozen")
	s.must(untouched())
	s.absent("ConfigMap new")

	s.delete("ConfigMap frozen")
	s.ready("i")
	s.field("ConfigMap a", ".data.k", "two")
	s.gone("ConfigMap stale")
}

func TestAKeyDroppedFromStringDataLeavesTheSecret(t *testing.T) {
	s := parallel(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {%s} }"
	s.template("t", revert, fmt.Sprintf(secret, "a: x, b: x"))
	s.instance("i", "t", "")
	s.field("Secret s", ".data", `{"a":"eA==","b":"eA=="}`)
	s.template("t", revert, fmt.Sprintf(secret, "a: x"))
	s.field("Secret s", ".data", `{"a":"eA=="}`)
	s.patch("Secret s", "{stringData: {a: edited}}")
	s.field("Secret s", ".data", `{"a":"eA=="}`)
}

func TestDependenciesConvergeInAnyOrder(t *testing.T) {
	s := parallel(t)
	kind, crd := s.newKind(testGroup)
	s.template("t", "", fmt.Sprintf(`
{apiVersion: %s/v1, kind: %s, metadata: {name: thing, namespace: $NS-new} }
%s---
{apiVersion: %[4]s/v1, kind: RoleBinding, metadata: {name: b, namespace: $NS-new}, roleRef: {apiGroup: %[4]s, kind: Role, name: r}, subjects: [{kind: User, name: u}]}
---
{apiVersion: %[4]s/v1, kind: Role, metadata: {name: r, namespace: $NS-new}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: $NS-new} }`, testGroup, kind, definition(testGroup, kind, "Namespaced", "v1"), rbacGroup))
	s.instance("i", "t", "")
	same(s, 5, len(s.ready("i").RenderedResources))
	s.get(kind + " $NS-new/thing")
	s.uninstall("i")
	s.gone(crd)
	s.gone("RoleBinding $NS-new/b")
}

func TestATerminatingNamespaceStallsNobody(t *testing.T) {
	s := parallel(t)
	doomed := s.namespace("$NS-doomed", "{}")
	s.apply(configMap("anchor, namespace: "+doomed+", finalizers: [example.com/hold]", ""))
	text := func(value string) string {
		return configMap("there, namespace: "+doomed, "k: "+value) + configMap("here", "k: "+value)
	}
	s.install(text("one") + configMap("stale", ""))
	s.delete("Namespace " + doomed)
	s.template("t", revert, text("two")+configMap("late, namespace: "+doomed, ""))
	s.field("ConfigMap here", ".data.k", "two")
	s.gone("ConfigMap stale")
	s.expect("i", "Applied=True/Success", "skipped 2")
	s.ready("i")
	s.patch("ConfigMap "+doomed+"/anchor", "{metadata: {finalizers: null}}")
}
