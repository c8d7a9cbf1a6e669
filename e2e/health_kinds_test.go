package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/realcrds"
)

// serveReal installs another project's CRD, and lets the controller render that kind.
func (s scenario) serveReal(group, kind string) {
	s.Helper()
	// Someone's own cluster may have that project installed.
	needLocal(s.T)
	crd := realcrds.Of(s.T, schema.GroupKind{Group: group, Kind: kind})
	text, err := json.Marshal(crd)
	s.must(err)
	s.must(s.client.Apply(s.Context(), "", "---\n"+string(text)))
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s, labels: {%s/aggregate-to-templet: "true"}},
		rules: [{apiGroups: [%s], resources: [%s], verbs: [get, list, watch, create, patch, delete]}]}`, crd.Name, api.Group, group, crd.Spec.Names.Plural)
	s.must(suite.admin.AwaitGrant(s.Context(), group, crd.Spec.Names.Plural))
	s.eventually(func() error {
		_, _, err := s.locate(kind + "." + group + " any")
		return err
	})
}

const waitsForHealth = revert + ", health: {wait: true}"

// nextStep is the ConfigMap "next", which waits for the objects before it.
func nextStep(version string) string { return inStep("1", configMap("next", "version: "+version)) }

func TestTheHealthOfRealKinds(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a Gateway that is not programmed": func(s scenario) {
			const gateway = "Gateway.gateway.networking.k8s.io g"
			s.serveReal("gateway.networking.k8s.io", "Gateway")
			// Above 4 KiB, the cache keeps none of its content.
			s.install(withMetadata(document("gateway.networking.k8s.io/v1", "Gateway", "g", "spec: {gatewayClassName: c, listeners: [{name: web, port: 80, protocol: HTTP}] }"),
				"annotations: {filler: "+strings.Repeat("x", 5000)+"}"))
			s.staysAt(isProgressing, "Waiting for controller")
			for _, step := range []struct{ condition, healthy, cause string }{
				{"type: Programmed, status: 'False', reason: AddressNotAssigned", isProgressing, "Programmed=False/AddressNotAssigned: so it says"},
				{"type: Accepted, status: 'False', reason: Invalid", "Ready=False/Unhealthy", "Accepted=False/Invalid: so it says"},
				{"type: Programmed, status: 'True', reason: Programmed", isHealthy, ""},
			} {
				requests := s.record()
				s.setStatus(gateway, "{conditions: [{"+step.condition+", message: so it says, observedGeneration: 1, lastTransitionTime: '2026-01-01T00:00:00Z'}]}")
				s.staysAt(step.healthy, step.cause)
				same(s, []string{"PUT templateinstances/i/status"}, requests())
				s.templet("", "status tpli/i", 0, step.cause)
			}
		},
		"an Istio VirtualService": func(s scenario) {
			s.serveReal("networking.istio.io", "VirtualService")
			s.installWith(waitsForHealth, document("networking.istio.io/v1", "VirtualService", "v", "spec: {hosts: [web] }")+nextStep("v1"))
			s.expect("i", isHealthy, "all 2 objects")
			s.templet("", "status tpli/i", 0, "VirtualService v  Healthy")
		},
		"a check on an observedGeneration that is a string": func(s scenario) {
			const rollout = "Rollout.argoproj.io r"
			s.serveReal("argoproj.io", "Rollout")
			spec := revert + `, health: {checks: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, healthy: "self.status.phase == 'Healthy'"}]}`
			text := func(n int) string {
				return document("argoproj.io/v1alpha1", "Rollout", "r", fmt.Sprintf("spec: {replicas: %d}", n)) + nextStep(fmt.Sprint("v", n))
			}
			s.begin(spec, text(1))
			s.get(rollout)
			s.setStatus(rollout, `{phase: Healthy, observedGeneration: "1"}`)
			s.ready("i")
			s.edit(spec, text(2))
			s.field(rollout, ".metadata.generation", "2")
			s.staysAt(isProgressing, "older generation")
			same(s, "v1", s.value("ConfigMap next", ".data.version"))
			s.setStatus(rollout, `{observedGeneration: "2"}`)
			s.field("ConfigMap next", ".data.version", "v2")
		},
	})
}

func TestTheHealthOfWorkloads(t *testing.T) {
	const pod = "template: {metadata: {labels: {app: a} }, spec: {restartPolicy: %s, nodeSelector: {none: none}, containers: [{name: main, image: app}] } }"
	holdsUpNothing := func(text, name string) func(scenario) {
		return func(s scenario) {
			s.install(configMap("old", ""))
			s.edit(waitsForHealth, text+nextStep("v1"))
			s.field("ConfigMap next", ".data.version", "v1")
			s.gone("ConfigMap old")
			s.ready("i")
			s.expect("i", isHealthy, "is paused, and not waited for: "+name)
		}
	}
	stories(t, map[string]func(scenario){
		"an OnDelete StatefulSet with no ready Pod": func(s scenario) {
			text := func(replicas int) string {
				return document("apps/v1", "StatefulSet", "db", fmt.Sprintf("spec: {replicas: %d, updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: a} }, "+pod+" }",
					replicas, "Always")) + nextStep("v1")
			}
			s.begin(revert, text(1))
			s.field("StatefulSet db", ".status.observedGeneration", "1")
			s.staysAt(isProgressing, "StatefulSet $NS/db (LessReady: 0 of 1 Pods)")
			s.absent("ConfigMap next")
			s.edit(revert, text(0))
			s.expect("i", isHealthy)
		},
		"a paused Deployment": holdsUpNothing(pausedDeployment("", "", ""), "Deployment $NS/d"),
		"a suspended Job":     holdsUpNothing(document("batch/v1", "Job", "j", fmt.Sprintf("spec: {suspend: true, "+pod+" }", "Never")), "Job $NS/j"),
		"a child that is suspended from the start": func(s scenario) {
			s.template("inner", revert, configMap("c", ""))
			child := document(api.GroupVersion, api.KindInstance, "child", "spec: {suspend: true, templateRef: {name: inner} }")
			holdsUpNothing(child, "TemplateInstance $NS/child")(s)
		},
		"a paused Deployment in a rollout": func(s scenario) {
			text := func(version string) string { return atVersion(version) + withPod("hostname: "+version) }
			f := s.newFleet("", text("v1"), "a")
			f.release(text("v2"))
			s.field("Widget a", ".spec.version", "v2")
			s.setState("a", "up")
			s.phase(api.PhaseComplete)
		},
		"a Deployment whose Pods are refused": func(s scenario) {
			s.install(strings.Replace(deployment("web", "1"), "      nodeSelector:", "      serviceAccountName: absent\n      nodeSelector:", 1))
			s.expect("i", isProgressing, "Deployment $NS/web (ReplicaFailure=True/FailedCreate: ", `"absent" not found`)
			s.ready("i")
		},
	})
}
