package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func (s scenario) shippedPod() corev1.PodSpec {
	deployment, err := cluster.Convert[appsv1.Deployment](s.get("Deployment templet-system/templet"))
	s.must(err)
	return deployment.Spec.Template.Spec
}

func TestTheShippedPodIsRestricted(t *testing.T) {
	s := parallel(t)
	if s.shippedPod().HostNetwork {
		t.Skip("`make e2e-kind` has moved the controller to the node's network, after it ran as it ships")
	}
	same(s, "restricted", s.get("Namespace templet-system").GetLabels()["pod-security.kubernetes.io/enforce"])
	core, err := corev1client.NewForConfig(suite.admin.Config)
	s.must(err)
	admit := func(spec corev1.PodSpec) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: spec}
		_, err := core.Pods("templet-system").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	spec := s.shippedPod()
	s.must(admit(spec))
	same(s, true, *spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	spec.SecurityContext = nil
	s.refused(admit(spec), "violates PodSecurity")
}

// OpenShift gives each namespace a range of IDs, and refuses a Pod that asks for one outside it.
func TestTheShippedPodLeavesItsUserToTheImage(t *testing.T) {
	s := parallel(t)
	// The installed Deployment could have been patched, so this reads what ships.
	manifests, err := suite.admin.Kubectl("kustomize", filepath.Join(suite.root, "manifests"))
	s.must(err)
	same(s, nil, regexp.MustCompile(`(runAsUser|runAsGroup|fsGroup|supplementalGroups):.*`).FindAllString(manifests, -1))
	same(s, true, *s.shippedPod().SecurityContext.RunAsNonRoot)

	dockerfile, err := os.ReadFile(filepath.Join(suite.root, "Dockerfile"))
	s.must(err)
	users := regexp.MustCompile(`(?m)^USER .*`).FindAllString(string(dockerfile), -1)
	if len(users) != 1 || !regexp.MustCompile(`^USER [1-9]\d*(:\d+)?$`).MatchString(users[0]) {
		t.Errorf("the Dockerfile has %q, and runAsNonRoot needs one USER that is a number other than 0", users)
	}
}

func TestTheBinaryStartsWithTheDeploymentsArguments(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	s.stop(false)
	container := s.shippedPod().Containers[0]
	// The harness adds the kubeconfig, and moves the two ports to loopback.
	launch := cluster.Launch{Binary: plainBinary(), Args: container.Args}
	for _, variable := range container.Env {
		launch.Env = append(launch.Env, variable.Name+"="+variable.Value)
	}
	controller, err := suite.stack.StartController(suite.admin, launch)
	s.must(err)
	t.Cleanup(controller.Kill)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		_, err := cluster.Fetch(controller.HealthAddress, probe.HTTPGet.Path)
		s.must(err)
	}
	_, err = cluster.Fetch(controller.MetricsAddress, "/debug/pprof/")
	s.refused(err, "404")
	s.installWith("", dump())
	same(s, 0, controller.Stop())
}

func TestProfilingIsOptIn(t *testing.T) {
	needLoopback(t)
	s := exclusive(t)
	addresses, err := cluster.FreeAddresses(1)
	s.must(err)
	s.stop(false)
	s.start("--pprof-bind-address=" + addresses[0])
	page, err := cluster.Fetch(addresses[0], "/debug/pprof/goroutine?debug=1")
	s.must(err)
	same(s, true, strings.HasPrefix(page, "goroutine profile"))
}

func TestARealPodShowsInAnOutput(t *testing.T) {
	s := parallel(t)
	if nodes, err := suite.admin.Kubectl("get", "nodes", "-o", "name"); err != nil || nodes == "" {
		t.Skip("needs a cluster with a node, such as kind")
	}
	skipIfSimulated(t, "kwok runs no container")
	// The controller's own image is the one that every node is sure to have. As a
	// standby for a lease that it may not read, it keeps running and does nothing.
	s.template("t", `outputs: [{name: d, fromAll: {apiVersion: apps/v1, kind: Deployment}, fields: [{name: available, jsonPath: "{.status.availableReplicas}"}]}]`, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: real}
spec:
  selector: {matchLabels: {app: real} }
  template:
    metadata: {labels: {app: real} }
    spec:
      containers: [{name: main, image: "`+s.shippedPod().Containers[0].Image+`", imagePullPolicy: IfNotPresent, args: [run, --leader-elect]}]`)
	s.instance("i", "t", "")
	s.outputs("i", `{available: {$NS/real: "1"}}`)
}
