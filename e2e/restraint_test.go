package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestAnOrdinaryChangeIsOneApplyWithNoRead(t *testing.T) {
	sideBySide(t, map[string]renderChange{
		"a value": {"Deployment d", withContainer("workingDir: /one"), withContainer("workingDir: /two"), fieldValues{mainPath + ".workingDir": "/two"}},
		"a dropped item": {"Deployment d", withContainer(twoVariables), withContainer("env: [{name: A, value: a}]"),
			fieldValues{mainPath + ".env[*].name": "A"}},
		"a new item": {"Service web", serviceWith("web", "ports: [{name: https, port: 443}]"), serviceWith("web", webPorts),
			fieldValues{".spec.ports[*].port": "80 443"}},
		"a dropped key":     {"Secret s", secret("s", "a: x, b: x"), secret("s", "a: v"), fieldValues{".data": `{"a":"dg=="}`}},
		"a custom resource": {"Widget w", widget("w", "a: 1, b: 1"), widget("w", "a: 2"), fieldValues{".spec": `{"a":2}`}},
	}, func(s scenario, c renderChange) {
		s.install(c.before)
		s.patch(c.object, "{metadata: {labels: {theirs: stays}}}")
		s.quiet()
		requests := s.recordObjects()
		c.applied(s)
		same(s, []string{"PATCH " + strings.Replace(strings.ToLower(c.object), " ", "s/", 1)}, requests())
	})
}

func defaultsAreNotDrift(s scenario, restart func(func())) {
	s.webhook("Mutating", "CREATE, UPDATE", func() *admissionv1.AdmissionResponse {
		return &admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op": "add", "path": "` + podPointer +
			`/initContainers", "value": [{"name": "injected", "image": "mesh"}, {"name": "b", "image": "mirror/b"}, {"name": "a", "image": "mirror/a"}]}]`)}
	})
	objects := []string{"Deployment d", "Service web", "Secret s", "RoleBinding b", "StatefulSet db"}
	s.installWith(revert+","+widgetOutput, widget("w", "")+
		withMetadata(pausedDeployment("minReadySeconds: 0", "hostNetwork: false, tolerations: [], nodeSelector: {}, "+twoInits,
			`resources: {limits: {cpu: 0.5, memory: 1024Mi} }, env: [{name: A, value: ""}, {name: B, `+fromPodName+" }]"), guarded)+
		serviceWith("web", `type: NodePort, clusterIP: "", `+webPorts)+secret("s", `k: v, empty: ""`)+
		readerRole("r")+bindingTo("b", "r", "{kind: User, name: u}")+claimingStatefulSet("1024Mi"))
	same(s, "injected b a", s.value("Deployment d", podPath+".initContainers[*].name"))
	s.quiet()
	requests := s.recordObjects()
	touch := func(value string) {
		for _, object := range objects {
			s.patch(object, "{metadata: {labels: {theirs: "+value+"}}}")
		}
	}
	touch("up")
	s.quiet()
	restart(func() { s.setStatus("Widget w", "{value: meanwhile}") })
	s.outputs("i", "{value: {w: meanwhile}}")
	touch("again")
	s.quiet()
	for _, request := range requests() {
		if !strings.HasPrefix(request, http.MethodGet) && !strings.HasSuffix(request, "(dry run)") {
			s.Errorf("the controller made the request %s", request)
		}
	}
	same(s, 0, s.events()["DriftRepaired"])
}

func TestAnAggregatedClusterRolesRulesAreNotFoughtOver(t *testing.T) {
	s := observed(t)
	for _, object := range []string{"ClusterRole $NS-part", "ClusterRole $NS-grant", "ClusterRoleBinding $NS-grant"} {
		s.removeAfterwards(object)
	}
	// Kubernetes asks for escalate of whoever writes an aggregationRule.
	s.apply(document(rbacGroup+"/v1", "ClusterRole", "$NS-part, labels: {part-of: $NS}", `rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]`) +
		document(rbacGroup+"/v1", "ClusterRole", "$NS-grant", "rules: [{apiGroups: ["+rbacGroup+"], resources: [clusterroles], resourceNames: [$NS], verbs: [escalate]}]") +
		document(rbacGroup+"/v1", "ClusterRoleBinding", "$NS-grant", "roleRef: {apiGroup: "+rbacGroup+", kind: ClusterRole, name: $NS-grant}\nsubjects: ["+controllerAccount+"]"))
	s.eventually(func() error {
		_, err := s.client.Kubectl("auth", "can-i", "escalate", "clusterroles/"+s.ns, "--as", cluster.ControllerUser)
		return err
	})
	requests := s.proxy().Record()
	applies := func() (count int) {
		for _, request := range requests() {
			if request.Method == http.MethodPatch && !request.DryRun && strings.HasSuffix(request.Path, "/clusterroles/"+s.ns) {
				count++
			}
		}
		return count
	}
	text := document(rbacGroup+"/v1", "ClusterRole", "$NS", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: $NS} }]}\nrules: []")
	s.install(text)
	s.settlesAt("ClusterRole $NS", fieldValues{".rules[*].resources[*]": "configmaps"})
	same(s, 1, applies())

	// Even a moment without rules would lock the role's users out.
	roles, _, err := s.locate("ClusterRole $NS")
	s.must(err)
	events, err := roles.Watch(s.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + s.ns, ResourceVersion: s.value("ClusterRole $NS", ".metadata.resourceVersion")})
	s.must(err)
	defer events.Stop()
	s.edit(revert, withMetadata(text, "labels: {edit: later}"))
	s.settlesAt("ClusterRole $NS", fieldValues{".metadata.labels.edit": "later", ".rules[*].resources[*]": "configmaps"})
	same(s, 2, applies())
	rules, _, _ := unstructured.NestedSlice((<-events.ResultChan()).Object.(*unstructured.Unstructured).Object, "rules")
	same(s, 1, len(rules))
}

func TestEveryKindOfRepairBacksOff(t *testing.T) {
	type rival struct {
		object, text, path, rendered string
		// operation is a JSON patch's. Without one, the rival deletes the object.
		operation string
	}
	sideBySide(t, map[string]rival{
		"a delete":         {"ConfigMap c", configMap("c", "k: v"), ".data.k", "v", ""},
		"a reorder":        {"Service web", serviceWith("web", webPorts), ".spec.ports[*].port", "80 443", swapFirstTwo("/spec/ports")},
		"a clashing field": {"Service web", serviceWith("web", webPorts), ".spec.ports[*].port", "80 443", "{op: replace, path: /spec/ports/0/port, value: 81}"},
		"a recreate": {"ConfigMap c", recreatable(configMap("c", "k: v")), ".data.k", "v",
			"{op: replace, path: /data/k, value: theirs}, {op: add, path: /immutable, value: true}"},
	}, func(s scenario, c rival) {
		s.install(c.text)
		strike := func() error { return s.tryDelete(c.object) }
		if c.operation != "" {
			strike = func() error { return s.tryEdit(c.object, types.JSONPatchType, "["+c.operation+"]") }
		}
		fight, ceasefire := context.WithCancel(s.Context())
		defer ceasefire()
		rounds := make(chan int, 1)
		go func() {
			count := 0
			for fight.Err() == nil {
				if cluster.Await(fight, s.has(c.object, c.path, c.rendered)) == nil && strike() == nil {
					count++
				}
			}
			rounds <- count
		}()
		message := s.expect("i", "Synced=False/DriftContested", strings.Replace(c.object, " ", " $NS/", 1)).Message
		s.idle()
		ceasefire()
		if count := <-rounds; count > 12 {
			s.Errorf("the object was fought over %d times", count)
		}
		if strings.Contains(message, "by ;") {
			s.Errorf("the message names nobody: %s", message)
		}
		s.field(c.object, c.path, c.rendered)
	})
}
