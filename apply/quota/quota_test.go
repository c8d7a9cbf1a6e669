package quota

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestWhetherAReplacementFits(t *testing.T) {
	quota := func(name, used, hard string) string {
		return "{metadata: {name: " + name + "}, status: {used: {" + used + "}, hard: {" + hard + "}}},"
	}
	full := func(amounts string) string { return quota("q", amounts, amounts) }
	scoped := func(quota string) string {
		return strings.Replace(quota, "status:", "spec: {scopes: [Terminating]}, status:", 1)
	}
	claim := func(size, more string) string {
		return "spec: {resources: {requests: {storage: " + size + "}}, " + more + "}"
	}
	pod := func(resources, more string) string {
		return "spec: {containers: [{name: c, resources: {" + resources + "}}], " + more + "}"
	}
	const (
		claims, class      = "persistentvolumeclaims", "fast.storageclass.storage.k8s.io/requests.storage"
		onePort, twoPorts  = "spec: {type: NodePort, ports: [{port: 1}]}", "spec: {type: NodePort, ports: [{port: 1}, {port: 2}]}"
		oneCPU, twoCPUs    = "requests: {cpu: 1}", "requests: {cpu: 2}"
		deadline, finished = "activeDeadlineSeconds: 1", "\nstatus: {phase: Succeeded}"
	)
	for name, c := range map[string]struct{ resource, old, next, quotas, requested, exceeded string }{
		"a count":                            {"configmaps", "{}", "{}", full("configmaps: 3, count/configmaps: 3, secrets: 0"), "", ""},
		"a count of any kind":                {"deployments.apps", "{}", "{}", full("count/deployments.apps: 1"), "", ""},
		"a limit that was lowered":           {"secrets", "{}", "{}", quota("q", "secrets: 3", "secrets: 2"), "", "q, requested: secrets=1, used without the old object: 2, limited: 2"},
		"a later quota that is passed":       {"jobs.batch", "{}", "{}", full("count/jobs.batch: 2") + quota("r", "count/jobs.batch: 2", "count/jobs.batch: 1"), "", "r, "},
		"as many node ports":                 {"services", onePort, onePort, full("services: 1, services.nodeports: 1"), "", ""},
		"more node ports":                    {"services", onePort, twoPorts, full("services: 1, services.nodeports: 1"), "", "services.nodeports=2"},
		"a first load balancer":              {"services", onePort, "spec: {type: LoadBalancer}", full("services.loadbalancers: 0"), "", "services.loadbalancers=1"},
		"a balancer without node ports":      {"services", "{}", "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 1}]}", full("services.nodeports: 0"), "", ""},
		"a larger claim that has room":       {claims, claim("2Gi", ""), claim("3Gi", ""), quota("q", "requests.storage: 4Gi", "requests.storage: 5Gi"), "", ""},
		"a larger claim that has none":       {claims, claim("2Gi", ""), claim("4Gi", ""), quota("q", "requests.storage: 4Gi", "requests.storage: 5Gi"), "", "requests.storage=4Gi"},
		"a claim in another class":           {claims, claim("1Gi", "storageClassName: slow"), claim("1Gi", "storageClassName: fast"), full(class + ": 1Gi"), "", class},
		"a claim in the default class":       {claims, claim("1Gi", "storageClassName: fast"), claim("2Gi", ""), full(class + ": 1Gi"), "", class},
		"an equal Pod":                       {"pods", pod(oneCPU, ""), pod(oneCPU, ""), full("pods: 1, cpu: 1, requests.cpu: 1"), "", ""},
		"a larger Pod":                       {"pods", pod(oneCPU, ""), pod(twoCPUs, ""), full("requests.cpu: 1"), "", "requests.cpu=2"},
		"a limit that is also a request":     {"pods", pod(oneCPU, ""), pod("limits: {cpu: 2}", ""), full("cpu: 1"), "", "cpu=2"},
		"what admission adds to a Pod":       {"pods", pod(oneCPU, ""), pod("", ""), full("cpu: 1"), "cpu: 2", "cpu=2"},
		"a finished Pod has no share":        {"pods", pod("", "") + finished, pod("", ""), full("pods: 1"), "", "pods=1"},
		"a Pod that stays in a scope":        {"pods", pod("", deadline), pod("", deadline), scoped(full("pods: 1")), "", ""},
		"a Pod that may enter a scope":       {"pods", pod("", ""), pod("", deadline), scoped(full("pods: 1")), "", "pods=1"},
		"a scope that counts no other kinds": {"secrets", "{}", "{}", scoped(quota("q", "", "count/secrets: 0")), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			replacement := Replacement{
				Resource: schema.ParseGroupResource(c.resource), Requested: parse[corev1.ResourceList](t, c.requested),
				Old: &unstructured.Unstructured{Object: parse[map[string]any](t, c.old)}, New: &unstructured.Unstructured{Object: parse[map[string]any](t, c.next)},
			}
			err := replacement.Check(parse[[]corev1.ResourceQuota](t, "["+c.quotas+"]"))
			if (err == nil) != (c.exceeded == "") || err != nil && !strings.Contains(err.Error(), c.exceeded) {
				t.Errorf("got %v, want %q", err, c.exceeded)
			}
		})
	}
}
