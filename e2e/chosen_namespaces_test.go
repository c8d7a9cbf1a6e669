package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	choosing = revert + ", parameters: [{name: p}]"
	chosen   = "{{ .parameters.p }}"
	byP      = `depends on parameter "p"`
)

func (s scenario) choose(namespace string) {
	s.Helper()
	s.instance("i", "t", "parameters: [{name: p, value: "+namespace+"}]")
}

func plantedIn(namespace string) string { return configMap("planted, namespace: "+namespace, "k: v") }

// notCreated waits for the refusal of a Namespace that the render gives.
func (s scenario) notCreated() string {
	s.Helper()
	return s.failed("i", "Applied", api.ReasonOwnershipConflict, byP, "anyNamespace")
}

func TestATenantCannotBecomeAdminOfAnotherTeamsNamespace(t *testing.T) {
	eachSource(t, func(s scenario) {
		// The controller can bind only a role whose rights it has.
		const admin = "rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]"
		inChosen := func(kind, body string) string {
			return document(rbacGroup+"/v1", kind, "admin, namespace: "+chosen+" ", body)
		}
		s.template("t", choosing, namespaceNamed(chosen+" ")+inChosen("Role", admin)+
			inChosen("RoleBinding", "roleRef: {kind: Role, name: admin}\nsubjects: [{kind: User, name: edit-in-$NS}]")+plantedIn(chosen+" ")+configMap("at-home", "target: "+chosen+" "))
		theirs, user := s.namespace("$NS-theirs", "{}"), s.userWith("edit", "$NS")
		s.apply(plantedIn(theirs))

		user.choose(theirs)
		if message := s.notCreated(); strings.Contains(message, "exists") {
			s.Errorf("the message tells of another team's object: %s", message)
		}
		s.absent("RoleBinding " + theirs + "/admin")
		s.absent("ConfigMap at-home")
		_, err := user.tryGet("Secret " + theirs + "/none")
		s.refused(err, "forbidden")

		s.removeAfterwards("Namespace $NS-new")
		user.choose("$NS-new")
		s.ready("i")
		s.get("RoleBinding $NS-new/admin")

		kept := s.unchanged("Namespace $NS-new", "RoleBinding $NS-new/admin", "ConfigMap at-home")
		user.choose(theirs)
		s.notCreated()
		s.consistently(kept)
		s.absent("RoleBinding " + theirs + "/admin")
	})
}

func TestATenantsValueChoosesNoOtherNamespace(t *testing.T) {
	eachSource(t, func(s scenario) {
		theirs, user := s.namespace("$NS-theirs", "{}"), s.userWith("edit", "$NS")
		s.template("t", choosing, plantedIn(chosen+" "))
		user.choose("$NS")
		s.ready("i")
		kept := s.unchanged("ConfigMap planted")

		user.apply(configMap("source", "target: "+theirs))
		user.instance("i", "t", "parameters: [{name: p, valueFrom: {configMapKeyRef: {name: source, key: target}}}]")
		existing := s.failed("i", "Rendered", "TemplateExecutionFailed", byP, "anyNamespace", "add $NS to --trusted-namespaces")
		user.choose("$NS-absent")
		absent := s.failed("i", "Rendered", "TemplateExecutionFailed", "$NS-absent")
		same(s, existing, strings.ReplaceAll(absent, "-absent", "-theirs"))

		user.choose(theirs)
		s.template("t", choosing, document(api.GroupVersion, api.KindInstance, "child, namespace: "+chosen+" ", "spec: {templateRef: {name: t}}"))
		s.failed("i", "Rendered", "TemplateExecutionFailed", theirs+"/child", byP)
		s.template("t", choosing, plantedIn(`{{ (lookup "v1" "ConfigMap" "$NS" "source").data.target }} `))
		s.failed("i", "Rendered", "TemplateExecutionFailed", "depends on the lookup of ConfigMap source")
		s.consistently(kept)
		s.absent("ConfigMap " + theirs + "/planted")

		s.template("t", revert+", parameters: [{name: p, anyNamespace: true}]", plantedIn(chosen+" "))
		s.ready("i")
		s.get("ConfigMap " + theirs + "/planted")

		// The inputs stay the same, as at an upgrade, so only a repair meets the rule.
		s.edit(choosing, plantedIn(chosen+" "))
		s.patch("ConfigMap "+theirs+"/planted", "{data: {k: edited}}")
		s.failed("i", "Rendered", "TemplateExecutionFailed", byP)
		s.consistently(s.has("ConfigMap "+theirs+"/planted", ".data.k", "edited"))
	})
}

func TestWhoMayChooseANamespace(t *testing.T) {
	refusedFor := func(s scenario, origin string) {
		s.Helper()
		s.failed("i", "Rendered", "TemplateExecutionFailed", "depends on "+origin)
	}
	stories(t, map[string]func(scenario){
		"an enum may": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.template("t", "parameters: [{name: p, required: true, enum: [$NS-theirs]}]", plantedIn(chosen+" "))
			s.userWith("edit", "$NS").choose(theirs)
			s.field("ConfigMap "+theirs+"/planted", ".data.k", "v")
		},
		"a trusted instance may": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.template("t", choosing+", "+anywhere, plantedIn(chosen+" "))
			s.instance(cluster.TrustedNamespace+"/"+s.ns, "t", "parameters: [{name: p, value: $NS-theirs}]")
			s.field("ConfigMap "+theirs+"/planted", ".data.k", "v")
		},
		"the instance's name may not": func(s scenario) {
			s.template("t", revert, plantedIn("team-{{ .instance.name }} "))
			s.userWith("edit", "$NS").instance("i", "t", "")
			refusedFor(s, "the instance's name")
		},
		"nor its label": func(s scenario) {
			s.template("t", revert, plantedIn("{{ .instance.labels.team }} "))
			s.userWith("edit", "$NS").apply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: i, labels: {team: $NS-theirs}}, spec: {templateRef: {name: t}}}", api.GroupVersion)
			refusedFor(s, `instance label "team"`)
		},
		"nor an object parameter": func(s scenario) {
			s.template("t", choosing, "apiVersion: v1\nkind: ConfigMap\nmetadata: {{ toJson .parameters.p }}")
			s.userWith("edit", "$NS").choose("{name: planted, namespace: $NS-theirs}")
			refusedFor(s, `parameter "p"`)
		},
		"nor an output": func(s scenario) {
			const output = ", outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: first}, fields: [{name: target, jsonPath: '{.data.target}'}]}]"
			s.template("t", choosing+output, configMap("first", "target: "+chosen+" ")+plantedIn(`{{ output "target" "first" }} `))
			s.userWith("edit", "$NS").choose("$NS-theirs")
			refusedFor(s, `output "target"`)
		},
	})
}

func TestANamespaceThatTheRenderGivesMustBeTheInstancesOwn(t *testing.T) {
	both := namespaceNamed(chosen+" ") + plantedIn(chosen+" ")
	installNew := func(s scenario) {
		s.removeAfterwards("Namespace $NS-new")
		s.template("t", choosing, both)
		s.userWith("edit", "$NS").choose("$NS-new")
		s.ready("i")
	}
	stories(t, map[string]func(scenario){
		"in whichever step it is": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.template("t", choosing, plantedIn(chosen+" ")+withMetadata(namespaceNamed(chosen+" "), fmt.Sprintf("annotations: { %s: '1' }", api.AnnotationStep)))
			s.userWith("edit", "$NS").choose(theirs)
			s.notCreated()
			s.absent("ConfigMap " + theirs + "/planted")
		},
		"also below a pause": func(s scenario) {
			const output = ", outputs: [{name: o, from: {apiVersion: v1, kind: ConfigMap, name: first}, fields: [{name: never, jsonPath: '{.data.never}'}]}]"
			theirs := s.namespace("$NS-theirs", "{}")
			s.template("t", choosing+output, plantedIn(chosen+" ")+configMap("second", `k: {{ output "never" "first" }} `)+namespaceNamed(chosen+" "))
			s.userWith("edit", "$NS").choose(theirs)
			s.failed("i", "Rendered", "TemplateExecutionFailed", byP, "move it above")
			s.absent("ConfigMap " + theirs + "/planted")
		},
		"a stamp that the render gives is none": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.template("t", choosing, withMetadata(namespaceNamed(chosen+" "), fmt.Sprintf("annotations: { %s: $NS/i }", api.AnnotationInstanceRef))+plantedIn(chosen+" "))
			s.userWith("edit", "$NS").choose(theirs)
			s.notCreated()
			s.absent("ConfigMap " + theirs + "/planted")
		},
		"the platform can hand one over": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {%s: $NS/i}}}", theirs, api.AnnotationInstanceRef)
			s.template("t", choosing, both)
			s.userWith("edit", "$NS").choose(theirs)
			s.ready("i")
		},
		"an adopted one is not": func(s scenario) {
			theirs := s.namespace("$NS-theirs", "{}")
			s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {%s: $NS/i, %s: 'true'}}}", theirs, api.AnnotationInstanceRef, api.AnnotationAdopted)
			s.template("t", choosing, both)
			s.userWith("edit", "$NS").choose(theirs)
			s.notCreated()
			s.absent("ConfigMap " + theirs + "/planted")
		},
		"nor one that the Template has dropped": func(s scenario) {
			installNew(s)
			kept := s.unchanged("Namespace $NS-new", "ConfigMap $NS-new/planted")
			s.template("t", choosing, plantedIn(chosen+" "))
			s.failed("i", "Rendered", "TemplateExecutionFailed", byP)
			s.consistently(kept)
		},
		"a repair goes into its own, and into no successor": func(s scenario) {
			installNew(s)
			s.delete("ConfigMap $NS-new/planted")
			s.field("ConfigMap $NS-new/planted", ".data.k", "v")

			s.patch(theInstance, "{spec: {suspend: true}}")
			s.field(theInstance, ".status.observedGeneration", "2")
			s.delete("Namespace $NS-new")
			s.gone("Namespace $NS-new")
			s.namespace("$NS-new", "{}")
			s.patch(theInstance, "{spec: {suspend: false}}")
			s.notCreated()
			s.absent("ConfigMap $NS-new/planted")
		},
	})
}

func TestAHookStaysOutOfANamespaceThatATenantChose(t *testing.T) {
	const inChosen, byV = "{{ .Values.v }} ", `depends on parameter "v"`
	begin := func(s scenario, text string) {
		s.publish(testChart{spec: "health: {timeout: 30s}", text: text})
		s.userWith("edit", "$NS").setValue(s.namespace("$NS-theirs", "{}"))
	}
	stories(t, map[string]func(scenario){
		"without the Namespace": func(s scenario) {
			begin(s, asHook("pre-delete", plantedIn(inChosen)))
			s.failed("i", "Rendered", "TemplateExecutionFailed", byV)
		},
		"before an install": func(s scenario) {
			begin(s, namespaceNamed(inChosen)+asHook("pre-install", plantedIn(inChosen)))
			s.failed("i", "Applied", api.ReasonOwnershipConflict, byV)
			s.absent("ConfigMap $NS-theirs/planted")
		},
		"at a deletion": func(s scenario) {
			begin(s, configMap("app", "")+namespaceNamed(inChosen)+asHook("pre-delete", plantedIn(inChosen), "helm.sh/resource-policy: keep"))
			s.failed("i", "Applied", api.ReasonOwnershipConflict)
			s.delete(theInstance)
			s.gone(theInstance)
			s.absent("ConfigMap $NS-theirs/planted")
		},
	})
}
