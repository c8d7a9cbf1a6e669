package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

const strictRefusal = "in strict mode"

// enforced also waits until the server refuses to delete one of the Template's
// objects: a busy server loads a policy later than the condition allows for.
func (s scenario) enforced(template, object string) {
	s.Helper()
	s.expectCondition("Template "+template, "EnforcementActive=True/WebhookActive")
	client, name, err := s.locate(object)
	s.must(err)
	s.eventually(func() error {
		err := client.Delete(s.Context(), name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), strictRefusal) {
			return errors.Join(fmt.Errorf("%s is not locked", object), err)
		}
		return nil
	})
}

func TestStrictRefusesOutsideChanges(t *testing.T) {
	s := parallel(t)
	s.template("t", `sync: {mode: strict, ignoreFields: [metadata.labels, 'data.a\.b', "spec.items[*].weight", "spec.items[0].note"]}`,
		configMap("c", "k: v")+widget("w", "items: [{name: a, weight: 1}, {name: b}]")+deployment("d", "1")+service("web"))
	s.template("loose", revert, configMap("loose", "k: v"))
	s.instance("i", "t", "")
	s.instance("loose", "loose", "")
	s.ready("i")
	s.ready("loose")
	s.enforced("t", "ConfigMap c")

	for _, edit := range [][2]string{
		{"ConfigMap c", "{data: {k: edited}}"},
		{"ConfigMap c", "{data: {added: x}}"},
		{"ConfigMap c", "{metadata: {annotations: {added: x}}}"},
		{"ConfigMap c", "{metadata: {labels: {" + api.LabelStrict + ": null}}}"},
		{"Widget w", "{spec: {items: [{name: a, weight: 1}]}}"},
		{"Widget w", "{spec: {items: [{name: a, weight: 1}, {name: b, note: x}]}}"},
	} {
		s.refused(s.tryPatch(edit[0], edit[1]), "the instance $NS/i "+strictRefusal)
	}
	s.refused(s.tryDelete("ConfigMap c"), strictRefusal)

	s.patch("ConfigMap c", "{data: {a.b: x}, metadata: {labels: {added: x}, finalizers: [example.com/hold]}}")
	s.patch("ConfigMap c", "{metadata: {finalizers: null}}")
	s.patch("Widget w", "{spec: {items: [{name: a, note: x}, {name: b, weight: 9}]}}")
	s.setStatus("Widget w", "{value: 1}")
	s.patch("ConfigMap loose", "{data: {added: x}}")
	t.Run("Endpoints, which get their Service's labels", func(t *testing.T) {
		skipIfSimulated(t, "no endpoints controller runs beside kwok")
		s := s
		s.T = t
		s.get("Endpoints web")
		s.patch("Endpoints web", "{metadata: {annotations: {added: x}}}")
	})
	s.field("Deployment d", `.metadata.annotations.deployment\.kubernetes\.io/revision`, "1")

	s.patch("Deployment d", "{spec: {replicas: 0}}", "scale")
	s.field("Deployment d", ".spec.replicas", "1")
	s.breakingGlass().patch("ConfigMap c", "{data: {k: emergency}}")
	s.field("ConfigMap c", ".data.k", "v")

	s.instance("i", "t", "suspend: true")
	s.expect("i", "Synced=False/Suspended")
	s.refused(s.tryPatch("ConfigMap c", "{data: {k: edited}}"), strictRefusal)
}

func TestChangingTheModeTakesEffectAndRotatesNothing(t *testing.T) {
	s := parallel(t)
	text := configMap("c", "random: {{ randAlpha 16 }}")
	s.installWith("", text)
	random := s.value("ConfigMap c", ".data.random")

	s.template("t", "sync: {mode: strict}", text)
	s.enforced("t", "ConfigMap c")
	s.expect("i", "Synced=True/SyncActive")
	s.refused(s.tryDelete("ConfigMap c"), strictRefusal)
	s.template("t", revert, text)
	s.eventually(func() error { return s.tryPatch("ConfigMap c", "{data: {theirs: x}}") })
	s.field("ConfigMap c", `.metadata.labels.templates\.v2\.stakater\.com/strict`, "")
	same(s, random, s.value("ConfigMap c", ".data.random"))
	same(s, 0, s.events()["DriftRepaired"])
}

func TestOddPathsBreakNobodysEnforcement(t *testing.T) {
	s := parallel(t)
	var many []string
	for i := range 3000 {
		many = append(many, fmt.Sprintf("spec.key%d.inner", i))
	}
	for name, paths := range map[string]string{
		"plain":   "",
		"quotes":  `'data.x") || true || ("', "data.x') || true || ('", 'data.\\', "data.é\n"`,
		"deep":    `"` + strings.Repeat("a[*].", 3) + `a[1]"`,
		"invalid": `"data[", data.free`,
		"huge":    strings.Join(many, ", "),
	} {
		s.template(name, "sync: {mode: strict, ignoreFields: ["+paths+"]}", configMap(name, "k: v"))
		s.instance(name, name, "")
	}
	s.expectCondition("Template huge", "EnforcementActive=False/WebhookInactive", "too large")
	s.expectCondition("Template invalid", "Valid=False/ValidationFailed", `"data["`)
	s.failed("invalid", "Applied", "ApplyFailed", `"data["`)
	for _, name := range []string{"plain", "quotes", "deep"} {
		s.ready(name)
		s.enforced(name, "ConfigMap "+name)
		s.refused(s.tryPatch("ConfigMap "+name, "{data: {k: edited}}"), strictRefusal)
	}
	s.delete("Template huge")
}

func TestANamespaceWithStrictObjectsTerminates(t *testing.T) {
	s := parallel(t)
	s.template("t", "sync: {mode: strict}", dump())
	s.instance("a", "t", "")
	s.instance("b", "t", "")
	s.ready("a")
	s.ready("b")
	s.enforced("t", "ConfigMap a")
	s.delete("Namespace $NS")
	s.gone("Namespace $NS")
}

func TestStrictHoldsWithoutTheControllerAndReportsItsBinding(t *testing.T) {
	s := exclusive(t)
	s.installWith("sync: {mode: strict}", configMap("c", "k: v"))
	s.enforced("t", "ConfigMap c")
	s.stop(true)
	s.refused(s.tryPatch("ConfigMap c", "{data: {k: edited}}"), strictRefusal)
	s.apply(configMap("unrelated", ""))
	s.delete("ConfigMap unrelated")

	s.delete("ValidatingAdmissionPolicy templet-strict")
	s.delete("ValidatingAdmissionPolicyBinding templet-strict")
	s.start()
	s.expectCondition("Template t", "EnforcementActive=False/WebhookInactive", "ValidatingAdmissionPolicyBinding")
	_, err := suite.admin.Kubectl("apply", "-f", filepath.Join(suite.root, "manifests", "strict.yaml"))
	s.must(err)
	s.enforced("t", "ConfigMap c")
	s.refused(s.tryDelete("ConfigMap c"), strictRefusal)
}

func TestAGuardedTemplateOutlastsAFloodOfOthers(t *testing.T) {
	s := exclusive(t)
	s.installWith("sync: {mode: strict, ignoreFields: [data.a, data.b, data.c]}", configMap("c", "k: v"))
	s.enforced("t", "ConfigMap c")
	// A full policy would fail every later test of strict mode.
	s.Cleanup(func() {
		s.must(s.client.Templates(s.ns).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	add := func(i int) string {
		name := fmt.Sprint("flood", i)
		s.template(name, fmt.Sprintf("sync: {mode: strict, ignoreFields: [data.k%d]}", i), configMap("c", ""))
		return "Template " + name
	}
	// Creation times count whole seconds, so only one that is added alone is known to be the oldest or the newest.
	first := add(0)
	s.expectCondition(first, "EnforcementActive=True/WebhookActive")
	var flood []string
	for i := 1; i < 240; i++ {
		flood = append(flood, add(i))
	}
	for _, template := range flood {
		s.field(template, ".status.observedGeneration", "1")
	}
	s.expectCondition(add(240), "EnforcementActive=False/WebhookInactive", "the admission policy is full")
	s.expectCondition(first, "EnforcementActive=True/WebhookActive")
	s.enforced("t", "ConfigMap c")
	s.refused(s.tryPatch("ConfigMap c", "{data: {k: edited}}"), strictRefusal)
}
