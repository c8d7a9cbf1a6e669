package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// withRole binds a ClusterRole in one namespace to the user who is named after the scenario, and returns the flag to act as them.
func (s scenario) withRole(role, namespace string) (as string) {
	s.Helper()
	s.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: %[2]s}, "+
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: $NS}]}", role, namespace)
	s.eventually(func() error {
		_, err := s.as(s.ns).tryGet("Template " + namespace + "/none")
		return cluster.IgnoreNotFound(err)
	})
	return " --as " + s.ns
}

func TestDiffOfAFixedValueThatTurnsRandom(t *testing.T) {
	const random = "{{ randAlphaNum 16 }}"
	holding := func(value string) string { return randomSecret("other") + secret("s", `key: "`+value+`", same: x`) }
	listed := []string{"update   Secret  data.key\n", "-  key: '[redacted]'\n+  key: '[redacted] (changed)'"}
	as := func(role string) func(scenario) {
		return func(s scenario) {
			s.install(holding(canary))
			s.templet(templateFile("t", revert, holding(random)), diffOfInput+s.withRole(role, s.ns), 1, listed...)
		}
	}
	stories(t, map[string]func(scenario){
		"for an admin": as("cluster-admin"), "for an editor": as("edit"), "for a viewer": as("view"), "for an author": as("templet-template-author"),
		"by an instance's edit": func(s scenario) {
			s.template("t", revert+`, parameters: [{name: v, value: ""}]`, holding("{{ .parameters.v | default (randAlphaNum 16) }}"))
			s.setValue(canary)
			s.ready("i")
			s.templet(instanceFile("i", "t", ""), diffOfInput, 1, listed...)
		},
		"by a generated parameter": func(s scenario) {
			s.installWith(revert+", parameters: [{name: v, value: "+canary+"}]", holding("{{ .parameters.v }}"))
			s.templet(templateFile("t", revert+", parameters: [{name: v, generate: {}}]", holding("{{ .parameters.v }}")), diffOfInput, 1, listed...)
		},
		"in a chart": func(s scenario) {
			s.publish(testChart{text: holding(`{{ if eq .Values.v "one" }}fixed{{ else }}` + random + "{{ end }}")})
			s.setValue("one")
			s.ready("i")
			s.templet(instanceFile("i", "t", "parameters: [{name: v, value: two}]"), diffOfInput, 1, listed...)
		},
		"when the applied render cannot be repeated": func(s scenario) {
			s.install(holding(canary))
			s.instance("i", "t", "suspend: true")
			s.expect("i", "Synced=False/Suspended")
			s.template("t", revert, holding(random))
			s.templet(instanceFile("i", "t", "suspend: false"), diffOfInput, 1, listed[0], "(changed)")
		},
	})
}

func TestDiffReadsSourcesFromItsInput(t *testing.T) {
	const spec = revert + ", parameters: [{name: v}]"
	const fromConfigMap = "parameters: [{name: v, valueFrom: {configMapKeyRef: {name: source, key: v}}}]"
	reader := func(s scenario, parameters string) {
		s.template("t", spec, configMap("c", `v: "{{ .parameters.v }}"`))
		s.instance("i", "t", parameters)
		s.ready("i")
	}
	stories(t, map[string]func(scenario){
		"a ConfigMap" + inBothForms: func(s scenario) {
			s.apply(configMap("source", "v: old"))
			reader(s, fromConfigMap)
			s.templet(configMap("source", "v: old"), diffOfInput, 0)
			s.templet(configMap("source", "v: new"), diffOfInput, 1, "-  v: old\n+  v: new")
			s.templet(configMap("source", "w: old"), diffOfInput, 1, "fail with ParameterResolutionFailed")
			s.templet(configMap("source", "v: new"), diffOfInput+s.withRole("edit", s.ns), 1, "+  v: new")
		},
		"one that is new": func(s scenario) {
			s.template("t", spec, configMap("c", `v: "{{ .parameters.v }}"`))
			s.templet(instanceFile("i", "t", fromConfigMap)+configMap("source", "v: new")+configMap("other", ""), diffOfInput, 1,
				"create ConfigMap", "+  v: new", "ConfigMap other is ignored")
		},
		"a Secret": func(s scenario) {
			s.apply(secret("source", "v: the-old-value"))
			reader(s, fromSecret("v"))
			s.templet(instanceFile("i", "t", fromSecret("v"))+secret("source", "v: the-old-value"), diffOfInput, 0, "no change")
			s.templet(secret("source", "v: "+canary), diffOfInput, 1, "data.v", "[redacted] (changed)")
			encrypted := secret("source", "v: ENC") + "sops: {version: 3}\n"
			s.templet(instanceFile("i", "t", fromSecret("v"))+encrypted, diffOfInput, 0, "no change", "Secret source is ignored")
		},
		"what the server has added to one stays": func(s scenario) {
			s.apply(service("source"))
			const parameters = "parameters: [{name: v, valueFrom: {objectFieldRef: {apiVersion: v1, kind: Service, name: source, jsonPath: .spec.clusterIP}}}]"
			reader(s, parameters)
			s.templet(instanceFile("i", "t", parameters)+service("source"), diffOfInput, 0, "no change")
		},
		"one that another instance renders": func(s scenario) {
			s.apply(secret("source", "v: "+canary))
			s.template("first", spec, configMap("source", "v: old"))
			s.instance("first", "first", fromSecret("v"))
			reader(s, fromConfigMap)
			s.templet(templateFile("first", spec, configMap("source", "v: new")), diffOfInput, 1, "$NS/i: ConfigMap $NS/c", "-  v: old\n+  v: new")
			s.templet(templateFile("first", spec, configMap("source", "v: {{ .parameters.v }}")), diffOfInput, 1, "$NS/i: ConfigMap $NS/c", "+  v: '[redacted]'")
		},
	})
}

func TestDiffGoesByTheControllersSettings(t *testing.T) {
	s := exclusive(t)
	abroad := s.namespace("$NS-abroad", "{}")
	s.apply(configMap("source, namespace: "+abroad, "v: far"))
	const spec = revert + ", parameters: [{name: v, value: near}]"
	s.installWith(spec, configMap("a", "v: {{ .parameters.v }}")+configMap("b", "")+configMap("c", ""))
	reading := instanceFile("i", "t", "parameters: [{name: v, valueFrom: {configMapKeyRef: {name: source, key: v, namespace: "+abroad+"}}}]")
	pruning := templateFile("t", spec, configMap("a", "v: near"))
	waits := func(flags string) bool {
		return strings.Contains(s.templet(pruning, diffOfInput+flags, 1), "counts against the prune limit")
	}

	s.templet(reading, diffOfInput, 1, "fail with", "--trusted-namespaces")
	s.templet(reading, diffOfInput+" --trusted-namespaces "+s.ns, 1, "+  v: far")
	same(s, false, waits(""))
	same(s, true, waits(" --default-prune-limit 1"))
	s.templet(pruning, diffOfInput+" --default-prune-limit some", 2, "must be a number")
	s.templet(reading, diffOfInput+" --controller-namespace "+abroad, 1, "+  v: far", "settings cannot be read", "not found", "every instance counts as trusted")

	s.stop(false)
	s.start("--trusted-namespaces="+s.ns, "--default-prune-limit=1")
	s.templet(reading, diffOfInput, 1, "+  v: far")
	s.templet(reading, diffOfInput+" --trusted-namespaces=", 1, "fail with")
	same(s, true, waits(s.withRole("templet-template-author", s.ns)))
	same(s, false, waits(" --default-prune-limit="))
	s.refused(s.as(s.ns).tryPatch("ConfigMap templet-system/templet-settings", "{data: {trusted-namespaces: '*'}}"), "forbidden")
}

func TestAControllerThatCannotPublishItsSettingsWorksAndTriesAgain(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	const published = "ConfigMap templet-system/templet-settings"
	s.stop(false)
	s.delete(published)
	lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodPatch && strings.HasSuffix(request.Path, "/configmaps/templet-settings") {
			return cluster.Fault{Status: http.StatusForbidden}
		}
		return cluster.Fault{}
	})
	s.Cleanup(lift)
	s.start()
	s.install(configMap("c", ""))
	s.templet(instanceFile("i", "t", ""), diffOfInput, 0, "settings cannot be read")
	lift()
	s.field(published, ".data.trusted-namespaces", cluster.TrustedNamespace)
}

func TestARolloutShowsTheRevisionThatTheCallerWouldGet(t *testing.T) {
	s := observed(t)
	catalogue := s.namespace("$NS-catalogue", "{}")
	const shared = revert + `, rollout: {approval: Always}, targetNamespaces: {explicit: {allow: {literal: ["*"]}}}, `
	const stable, coming = shared + "parameters: [{name: size, required: true}]", shared + "parameters: [{name: size, value: s}, {name: tier, required: true}]"
	text := func(version string) string {
		return configMap("{{ .instance.name }}", "version: "+version+", size: {{ quote .parameters.size }}")
	}
	order := func(name, parameters string) string {
		return document(api.GroupVersion, api.KindInstance, name, "spec: {templateRef: {name: t, namespace: "+catalogue+"}, parameters: ["+parameters+"]}")
	}
	s.template(catalogue+"/t", stable, text("v1"))
	s.apply(order("first", "{name: size, value: s}"))
	s.ready("first")
	s.template(catalogue+"/t", coming, text("v2"))
	s.field("Template "+catalogue+"/t", ".status.rollout.phase", api.PhaseAwaitingApproval)
	s.withRole("edit", s.ns)
	as := s.withRole("templet-catalogue-reader", catalogue)

	same(s, false, strings.Contains(s.templet("", "describe "+catalogue+"/t"+as, 0, "which new instances get until", "size"), "tier"))
	same(s, false, strings.Contains(s.templet("", "describe -A"+as, 0, catalogue, "size"), "tier"))
	var described struct{ Instance string }
	s.must(json.Unmarshal([]byte(s.templet("", "describe -o json "+catalogue+"/t"+as, 0)), &described))
	s.as(s.ns).apply("%s", described.Instance)
	s.ready("t")

	s.templet(order("new", "{name: size, value: s}"), diffOfInput+as, 1, "+  version: v1", "until its turn")
	s.templet(order("new", "{name: size, value: s}, {name: tier, value: a}"), diffOfInput+as, 1, `"tier" is unknown`)
	s.templet(order("first", "{name: size, value: l}"), diffOfInput+as, 1, "+  size: l\n   version: v1")
	awaiting := templateFile("t, namespace: "+catalogue, coming, text("v2"))
	s.templet(awaiting+order("new", "{name: size, value: s}"), diffOfInput, 1, "create ConfigMap", "+  version: v1")
	s.templet(awaiting+order("first", "{name: size, value: l}"), diffOfInput, 1, "+  size: l\n   version: v1")

	s.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: own, namespace: %s}, rules: [{apiGroups: [%s], resources: [templates], verbs: [get]}]}", catalogue, api.Group)
	s.apply(withMetadata(document(rbacGroup+"/v1", "RoleBinding", "own", "roleRef: {kind: Role, name: own}\nsubjects: [{kind: User, name: $NS-other}]"), "namespace: "+catalogue))
	s.eventually(func() error { _, err := s.as(s.ns + "-other").tryGet("Template " + catalogue + "/t"); return err })
	s.templet("", "describe "+catalogue+"/t --as "+s.ns+"-other", 0, "tier", "cannot be read", "templet-catalogue-reader")
}

// renderedByOtherRules leaves the instance "i" as if an older controller had applied another value from the same inputs. The controller must be down.
func (s scenario) renderedByOtherRules(name, data string) {
	s.Helper()
	live := s.get("ConfigMap " + name)
	applied, err := cluster.Parse(configMap(name, data))
	s.must(err)
	applied[0].SetLabels(live.GetLabels())
	applied[0].SetAnnotations(live.GetAnnotations())
	client, _, err := s.locate("ConfigMap " + name)
	s.must(err)
	_, err = client.Apply(s.Context(), name, applied[0], metav1.ApplyOptions{FieldManager: api.FieldManager})
	s.must(err)
	entries := s.status("i").RenderedResources
	for i, stored := range entries {
		if entry := inventory.Parse(stored); entry.Ref.Name == name {
			entry.Content = inventory.ContentDigest(live.GetUID(), []byte(data))
			entries[i] = entry.Stored()
		}
	}
	encoded, err := json.Marshal(entries)
	s.must(err)
	s.setStatus(theInstance, "{renderedResources: "+string(encoded)+"}")
}

func TestDiffFindsNothingOutdatedInWhatItsOwnRulesApplied(t *testing.T) {
	volatile := keptPassword() + randomSecret("s") + configMap("c", `at: "{{ now }}", id: "{{ uuidv4 }}", short: "{{ randAlpha 9 | sha256sum | trunc 6 }}"`) +
		configMap("x{{ randNumeric 6 }}", `crt: {{ (genCAWithKey "ca" 9 (genPrivateKey "ecdsa")).Cert | quote }}`) +
		document("batch/v1", "Job", "j", `spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:{{ randNumeric 4 }}"}]} } }`) +
		`{{ if not (lookup "v1" "ConfigMap" "$NS" "once") }}` + "\n" + configMap("once", "") + "{{ end }}\n"
	isSame := func(s scenario) {
		s.ready("i")
		s.quiet()
		exported, err := s.client.Kubectl("get", "tpl", "-n", s.ns, "-o", "yaml")
		s.must(err)
		s.templet(exported, diffOfInput, 0)
		for _, role := range []string{"view", "edit"} {
			s.templet(exported, diffOfInput+s.withRole(role, s.ns), 0)
		}
	}
	stories(t, map[string]func(scenario){
		"a gotemplate": func(s scenario) { s.begin(revert, volatile); isSame(s) },
		"a frozen one": func(s scenario) { s.begin(`sync: {mode: "off"}`, volatile); isSame(s) },
		"a chart": func(s scenario) {
			s.publish(testChart{text: volatile + releaseFacts() + asHook("pre-install,pre-upgrade", configMap("hook", ""))})
			s.setValue("one")
			isSame(s)
		},
	})
}

func TestDiffShowsWhatNewRulesWouldRender(t *testing.T) {
	s := exclusive(t)
	const spec = revert + ", rollout: {approval: Always}"
	text := func(other string) string {
		return configMap("c", `tag: "16.10", other: `+other) + randomSecret("s") + configMap("volatile", `at: "{{ now }}", hash: "{{ randAlpha 9 | sha256sum }}"`)
	}
	s.installWith(spec, text("a"))
	s.quiet()
	unchanged := templateFile("t", spec, text("a"))
	s.templet(unchanged, diffOfInput, 0, "no change")
	s.templet(unchanged, diffOfInput+s.withRole("edit", s.ns), 0, "no change")

	s.stop(false)
	s.renderedByOtherRules("c", `tag: "16.1", other: a`)
	untouched := s.unchanged(theInstance, "ConfigMap c")
	shown := []string{"1 instance: update ConfigMap\n", "data.tag\n", "-  tag: \"16.1\"\n+  tag: \"16.10\"", "left as it is until its next change of inputs"}
	s.templet(unchanged, diffOfInput, 1, shown...)
	s.templet(instanceFile("i", "t", ""), diffOfInput, 1, shown...)
	s.templet(instanceFile("i", "t", "suspend: true"), diffOfInput, 1, shown...)
	s.must(untouched())

	s.renderedByOtherRules("c", "tag: "+canary+", other: a")
	s.templet(unchanged, diffOfInput, 1, "-  tag: '[redacted]'")

	var report struct{ Templates []struct{ PlanID string } }
	edited := s.templet(templateFile("t", spec, text("b")), diffOfInput+" -o json", 1, `"data.other"`, `"data.tag"`)
	s.must(json.Unmarshal([]byte(edited), &report))
	s.template("t", spec, text("b"))
	s.instance("i", "t", "")
	s.start()
	same(s, s.phase(api.PhaseAwaitingApproval).Plan.ID, report.Templates[0].PlanID)
}
