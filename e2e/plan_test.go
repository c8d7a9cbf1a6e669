package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestATemplateCountsItsInstances(t *testing.T) {
	s := observed(t)
	f := s.newFleet("none", atVersion("v1"), "a", "b", "c")
	first := s.value(theTemplate, ".status.revision")
	s.field("TemplateInstance a", ".status.appliedRevision", first)
	s.instance(s.namespace("$NS-other", "{}")+"/refused", "t", "")

	f.spec = "targetNamespaces: {explicit: {allow: {literal: [$NS]}}}"
	same(s, first, f.release(atVersion("v1")))
	second := f.release(`{{ if eq .instance.name "c" }}{{ fail "not c" }}{{ end }}` + "\n" + atVersion("v2"))
	s.counts("3 2 2 1 1")
	s.field("TemplateInstance a", ".status.appliedRevision", second)
	s.field("TemplateInstance c", ".status.appliedRevision", first)
	s.field(theTemplate, ".status.rollout", "")
	s.stores()

	failing, err := suite.admin.Kubectl("get", "tpli", "-n", s.ns, "--field-selector=spec.templateRef.name=t,status.phase=Failed", "-o=jsonpath={.items[*].metadata.name}")
	s.must(err)
	same(s, "c", failing)
	s.uninstall("c")
	s.counts("2 2 2 0 0")
	s.quiet()
}

func TestADestructiveEditWaitsForApproval(t *testing.T) {
	const parent = `{{ range list "a" "b" "c" }}{{ if eq "active" "%s" }}` + "\n%s{{ end }}{{ end }}"
	eachSource(t, func(s scenario) {
		spec := revert + ", rollout: {}"
		s.installWith(spec, fmt.Sprintf(parent, "active", namespaceNamed("$NS-{{ . }}")))
		stable := s.phase(api.PhaseComplete).StableRevision
		s.stores(stable)
		s.quiet()
		untouched := s.unchanged(theInstance, "Namespace $NS-a", "Namespace $NS-c")

		s.template("t", spec, fmt.Sprintf(parent, "Active", namespaceNamed("$NS-{{ . }}")))
		plan := s.awaitsApproval("1 delete Namespace")
		same(s, []string{s.ns + "/i"}, plan.Changes[0].Examples)
		s.readsAs(theTemplate, kstatus.InProgressStatus)
		s.quiet()
		s.must(untouched())
		s.approve(theInstance, plan.ID)
		s.approve(theTemplate, "0123456789ab")
		s.phase(api.PhaseAwaitingApproval, plan.ID)
		s.consistently(s.surviving("Namespace $NS-a", "Namespace $NS-c"))

		s.approve(theTemplate, plan.ID)
		s.deleted("Namespace $NS-a", "Namespace $NS-b", "Namespace $NS-c")
		s.stores(s.phase(api.PhaseComplete).StableRevision)
		s.kubectlWaits(api.ConditionRolledOut, "templates", "t")
		s.readsAs(theTemplate, kstatus.CurrentStatus)
		s.quiet()
	})
}

func TestAPlan(t *testing.T) {
	const always = "approval: Always"
	stories(t, map[string]func(scenario){
		"groups by shape, with deletions and failures first, and writes nothing": func(s scenario) {
			f := s.newFleet("", withData("v1"), "a", "b", "c", "d", "e", "f")
			s.quiet()
			requests := s.record()
			f.release(`{{ if eq .instance.name "e" "f" }}{{ fail "too small" }}{{ end }}` + "\n" + atVersion("v2") +
				`{{ if ne .instance.name "d" }}` + "\n" + configMap("{{ .instance.name }}-data", "") + "{{ end }}")
			plan := s.awaitsApproval("1 delete ConfigMap, update Widget", "2 fail with TemplateExecutionFailed", "3 update Widget")
			same(s, []string{"delete ConfigMap", "fail with TemplateExecutionFailed"}, plan.Risks)
			same(s, []api.PlannedChange{{Verb: "update", Kind: "Widget", Fields: []string{"spec.version"}}}, plan.Changes[2].Objects)
			same(s, true, strings.Contains(plan.Changes[1].Message, "too small"))
			made := slices.DeleteFunc(requests(), func(request string) bool {
				return strings.HasPrefix(request, "GET ") || strings.HasSuffix(request, "templates/t/status") || request == "POST controllerrevisions"
			})
			isWrite := func(request string) bool { return !strings.HasSuffix(request, "(dry run)") }
			if len(made) != 2 || slices.ContainsFunc(made, isWrite) {
				s.Errorf("the plan made the requests %v, want one dry run for each of the two shapes that change objects", made)
			}

			f.join("g", "")
			same(s, plan.ID, s.awaitsApproval("1 delete ConfigMap, update Widget", "2 fail with TemplateExecutionFailed", "4 update Widget").ID)
			s.uninstall("d")
			if s.awaitsApproval("2 fail with TemplateExecutionFailed", "4 update Widget").ID == plan.ID {
				s.Error("the ID does not cover the shapes")
			}
		},
		"repeats no dry run that is under way": func(s scenario) {
			f := s.newFleet(always, atVersion("v1"), "a")
			s.quiet()
			requests, answered := s.record(), make(chan struct{})
			answer := sync.OnceFunc(func() { close(answered) })
			defer answer()
			s.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
				if request.DryRun && strings.Contains(request.Path, s.ns) {
					<-answered
				}
				return cluster.Fault{}
			}))
			dryRuns := func() int { return strings.Count(strings.Join(requests(), " "), "(dry run)") }
			f.release(atVersion("v2"))
			s.eventually(func() error {
				if dryRuns() == 0 {
					return errors.New("the dry run has not begun")
				}
				return nil
			})
			// The rollout looks at its instances again when one of them counts differently.
			f.setState("a", "starting")
			s.field(theTemplate, ".status.instances.healthy", "0")
			answer()
			s.awaitsApproval("1 update Widget")
			s.quiet()
			same(s, 1, dryRuns())
		},
		"shows what only the server knows": func(s scenario) {
			text := func(version, port string) string {
				return atVersion("v1") + `{{ if eq .instance.name "a" }}` + "\n" + immutableConfigMap("a", version) + `{{ else if eq .instance.name "b" }}` + "\n" +
					recreatable(secret("b", "k: "+version)) + "immutable: true\n{{ else }}\n" + serviceWith("c", "ports: [{port: "+port+"}]") + "{{ end }}"
			}
			f := s.newFleet("", text("one", "80"), "a", "b", "c")
			f.release(text("two", "99999"))
			plan := s.phase(api.PhaseAwaitingApproval).Plan
			same(s, []string{"fail with ApplyFailed", "recreate Secret"}, plan.Risks)
			same(s, 3, len(plan.Changes))
			s.field("ConfigMap a", ".data.k", "one")
		},
		"takes no new namespace or kind for a failure": func(s scenario) {
			kind, _ := s.newKind(testGroup)
			f := s.newFleet(always, atVersion("v1"), "a")
			f.release(atVersion("v1") + namespaceNamed("$NS-new") + configMap("c, namespace: $NS-new", "") + definition(testGroup, kind, "Namespaced", "v1") + resourceOf(kind, "r"))
			same(s, nil, s.phase(api.PhaseAwaitingApproval, "Always").Plan.Risks)
		},
		"counts a replaced Job as a risk": func(s scenario) {
			s.installWith(revert+", rollout: {}", manualJob("one", ""))
			s.template("t", revert+", rollout: {}", manualJob("two", ""))
			s.awaitsApproval("1 recreate Job")
		},
		"counts what it cannot see as a risk": func(s scenario) {
			f := s.newFleet("", withData("v1"), "a")
			f.spec = `outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: a}, fields: [{name: ip, jsonPath: "{.status.ip}"}]}]`
			f.release(atVersion("v1") + configMap("new", `ip: {{ output "ip" "a" }}`))
			s.awaitsApproval("1 defer ConfigMap")
		},
		"counts the time, and no lasting value": func(s scenario) {
			text := func(host string) string {
				return atVersion("v1") + randomSecret("s") + configMap("c", `at: "{{ now }}", url: "db://u:{{ randAlphaNum 16 }}@`+host+`"`)
			}
			f := s.newFleet(always, text("old"), "a")
			f.release(text("new"))
			entry := s.awaitsApproval("1 update ConfigMap").Changes[0]
			same(s, []string{"data.at", "data.url"}, entry.Objects[0].Fields)
		},
		"holds no value of a Secret": func(s scenario) {
			s.apply(secret("source", "key: "+canary))
			f := s.newFleet(always, atVersion("v1"))
			for _, name := range []string{"a", "b", "c"} {
				f.join(name, "parameters: [{name: size, valueFrom: {secretKeyRef: {name: source, key: key}}}]")
			}
			f.release(`{{ if eq .instance.name "a" }}{{ fail .parameters.size }}{{ else if eq .instance.name "b" }}` + "\n" +
				widget("b", "{{ .parameters.size }}: key") + "{{ else }}\n" + widget(`c, labels: {l: "{{ .parameters.size }}!"}`, "") + "{{ end }}")
			same(s, 3, len(s.phase(api.PhaseAwaitingApproval).Plan.Changes))
			s.leaksNothing()
		},
		"is bounded": func(s scenario) {
			const count = 25
			spec := revert + ", rollout: {}"
			text := configMap("{{ .instance.name }}", `{{ range until 30 }}"{{ $.instance.name }}-{{ . }}": %s, {{ end }}`)
			s.template("t", spec, fmt.Sprintf(text, "a")+`{{ if eq .instance.name "i9" }}`+"\n"+claim("data")+"{{ end }}")
			for i := range count {
				s.instance(fmt.Sprint("i", i), "t", "")
			}
			s.field(theTemplate, ".status.instances.updated", fmt.Sprint(count))
			s.template("t", spec, fmt.Sprintf(text, "b"))
			plan := s.phase(api.PhaseAwaitingApproval).Plan
			same(s, 20, len(plan.Changes))
			same(s, "delete PersistentVolumeClaim, update ConfigMap", plan.Changes[0].Summary)
			same(s, "and 22 more", plan.Changes[1].Objects[0].Fields[8])
			same(s, count-19, plan.Changes[19].Instances)
		},
		"needs no approval without a risk, or with Never": func(s scenario) {
			f := s.newFleet("", withData("v1"), "a")
			f.release(withData("v2"))
			s.passes("v2", "a")
			s.phase(api.PhaseComplete)
			f.rollout = "approval: Never"
			f.release(atVersion("v2"))
			s.gone("ConfigMap a-data")
		},
		"stops the rollout for a risk that it lacked": func(s scenario) {
			large := `{{ if eq .parameters.size "large" }}` + "\n" + claim("{{ .instance.name }}") + "{{ end }}"
			f := s.newFleet("maxInFlight: 1", withData("v1")+large, "a", "b")
			f.release(atVersion("v2"))
			s.approve(theTemplate, s.awaitsApproval("2 delete ConfigMap, update Widget").ID)
			s.versions("v2 v1")
			s.instance("b", "t", "parameters: [{name: size, value: large}]")
			stays := s.surviving("PersistentVolumeClaim b")
			s.passes("v2", "a")
			plan := s.awaitsApproval("1 delete ConfigMap, delete PersistentVolumeClaim, update Widget")
			s.phase(api.PhaseAwaitingApproval, "would delete PersistentVolumeClaim")
			s.versions("v2 v1")
			s.must(stays())
			s.approve(theTemplate, plan.ID)
			s.passes("v2", "b")
			s.deleted("PersistentVolumeClaim b")
		},
		"is checked again at the instance's turn": func(s scenario) {
			const wanted = `{{ if not (lookup "v1" "ConfigMap" "$NS" "switch") }}` + "\n"
			f := s.newFleet(always, withData("v1"), "a")
			f.release(atVersion("v2") + wanted + configMap("a-data", "") + "{{ end }}")
			id := s.awaitsApproval("1 update Widget").ID
			s.apply(configMap("switch", ""))
			s.approve(theTemplate, id)
			s.phase(api.PhaseAwaitingApproval, "would delete ConfigMap")
			s.versions("v1")
		},
		"can be approved only by an author": func(s scenario) {
			f := s.newFleet("", withData("v1"), "a")
			f.release(atVersion("v1"))
			approval := fmt.Sprintf("{metadata: {annotations: {%s: %q}}}", api.AnnotationApprove, s.awaitsApproval("1 delete ConfigMap").ID)
			for user, role := range map[string]string{"tenant": "edit", "author": "templet-template-author"} {
				s.runKubectl("create", "rolebinding", user, "--clusterrole="+role, "--user="+user)
			}
			s.eventually(func() error { return s.as("tenant").tryPatch("TemplateInstance a", approval) })
			s.refused(s.as("tenant").tryPatch(theTemplate, approval), "forbidden")
			s.refused(s.as("tenant").tryPatch("TemplateInstance a", "{status: {turn: {revision: a, from: b}}}", "status"), "forbidden")
			s.consistently(s.surviving("ConfigMap a-data"))
			s.must(s.as("author").tryPatch(theTemplate, approval))
			s.gone("ConfigMap a-data")
		},
		"waits while its revision cannot be stored": func(s scenario) {
			f := s.newFleet("", atVersion("v1"), "a")
			lift := s.fail(http.MethodPost, "controllerrevisions", cluster.Fault{Status: http.StatusInternalServerError})
			f.release(atVersion("v2"))
			s.phase(api.PhasePlanning, "storing revision")
			s.versions("v1")
			lift()
			s.passes("v2", "a")
		},
	})
}
