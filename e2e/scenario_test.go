package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	testGroup = "e2e.example.com"
	patience  = 90 * time.Second
	// quietPeriod is how long a test watches where a sentinel cannot help.
	quietPeriod = 1500 * time.Millisecond
)

// scenario is one test's namespace. In its YAML and in object names, $NS is that
// namespace. An object is named "Kind NAME" or "Kind NAMESPACE/NAME".
type scenario struct {
	*testing.T
	ns     string
	client *cluster.Client
	// chart makes template serve its text as a chart.
	chart bool
	// alone is set if the test has the controller to itself.
	alone bool
	// databases is set by asKind, and has the NAMESPACE/NAME of each instance that is a Database.
	databases *sync.Map
}

// parallel starts a scenario that shares the controller.
func parallel(t *testing.T) scenario {
	t.Parallel()
	return newScenario(t)
}

// observed is parallel for a test that may serve the controller or the API server from loopback. On a
// deployed controller it is skipped once it comes to see or fail the controller's requests.
func observed(t *testing.T) scenario {
	needLoopback(t)
	return parallel(t)
}

// exclusive starts a scenario that has the controller to itself.
func exclusive(t *testing.T) scenario {
	if suite.stack == nil && suite.deployed == nil {
		t.Skip("needs a controller that the suite can restart")
	}
	s := newScenario(t)
	s.alone = true
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	s.must(suite.sentinel.Remove(ctx))
	return s
}

func needLocal(t *testing.T) {
	if suite.stack == nil {
		t.Skip("needs the suite's own controller")
	}
}

// onLoopback reports whether the cluster and the controller run on this machine's network, for this run alone.
func onLoopback() bool { return suite.stack != nil || os.Getenv("TEMPLET_E2E_LOOPBACK") != "" }

func needLoopback(t *testing.T) {
	if !onLoopback() {
		t.Skip("needs a controller that can reach this machine's loopback")
	}
}

// proxy stands between the suite's own controller and the API server.
func (s scenario) proxy() *cluster.Proxy {
	needLocal(s.T)
	return suite.proxy
}

// skipIfSimulated skips a test on the cluster of `make dev`, whose node is kwok.
func skipIfSimulated(t *testing.T, reason string) {
	if _, err := suite.admin.Kubectl("get", "node", cluster.SimulatedNode); err == nil {
		t.Skip(reason)
	}
}

func newScenario(t *testing.T) scenario {
	s := scenario{T: t, ns: "e2e-" + strings.ToLower(rand.Text()[:8]), client: suite.admin}
	s.namespace(s.ns, "{}")
	t.Cleanup(s.showLogOfFailure)
	return s
}

func (s scenario) showLogOfFailure() {
	const shownLines = 20
	if s.Failed() && suite.controller != nil {
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(suite.controller.Log())), func(line string) bool { return !strings.Contains(line, s.ns) })
		s.Logf("the controller's last words on %s:\n%s", s.ns, strings.Join(lines[max(0, len(lines)-shownLines):], ""))
	}
}

func (s scenario) namespace(name, labels string) string {
	s.Helper()
	name = s.expand(name)
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: %s}}", name, labels)
	s.leftBehind(name)
	s.Cleanup(func() {
		_ = suite.admin.Instances(name).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})
	})
	return name
}

// removeAfterwards deletes an object outside the scenario's namespaces when the test ends.
func (s scenario) removeAfterwards(object string) {
	s.Cleanup(func() {
		if client, name, err := s.locate(object); err == nil {
			_ = client.Delete(context.Background(), name, metav1.DeleteOptions{})
		}
	})
}

func (s scenario) as(user string, groups ...string) scenario {
	s.Helper()
	client, err := suite.admin.As(user, groups...)
	s.must(err)
	s.client = client
	return s
}

func (s scenario) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scenario) expand(format string, args ...any) string {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	// Go indents with tabs, which YAML refuses.
	return strings.NewReplacer("$NS", s.ns, "\t", " ").Replace(format)
}

func (s scenario) tryApply(format string, args ...any) error {
	file := "---\n" + s.expand(format, args...)
	if s.isKind() {
		return s.applyAsKind(file)
	}
	return s.client.Apply(s.Context(), s.ns, file)
}

func (s scenario) apply(format string, args ...any) {
	s.Helper()
	s.must(s.tryApply(format, args...))
}

func splitName(name, fallback string) (namespace, rest string) {
	if namespace, rest, qualified := strings.Cut(name, "/"); qualified {
		return namespace, rest
	}
	return fallback, name
}

// template applies a Template: the rest of its spec as the members of a flow mapping, and its text.
func (s scenario) template(name, spec, gotemplate string) {
	s.Helper()
	source := fmt.Sprintf("gotemplate: %q", gotemplate)
	if s.chart {
		source = s.serveAsChart(gotemplate)
		// A Template that outlived its repository would keep the controller busy.
		s.removeAfterwards(api.KindTemplate + " " + name)
	}
	namespace, name := splitName(name, s.ns)
	s.apply("{apiVersion: %s, kind: Template, metadata: {name: %s, namespace: %s}, spec: {%s, %s}}", api.GroupVersion, name, namespace, source, spec)
}

// instance applies an instance of a Template in the scenario's namespace.
func (s scenario) instance(name, template, spec string) {
	s.Helper()
	namespace, name := splitName(name, s.ns)
	if namespace == cluster.TrustedNamespace {
		s.removeAfterwards(api.KindInstance + " " + namespace + "/" + name)
	}
	s.apply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: %s, namespace: %s}, spec: {templateRef: {name: %s, namespace: $NS}, %s}}",
		api.GroupVersion, name, namespace, template, spec)
}

func (s scenario) locate(object string) (dynamic.ResourceInterface, string, error) {
	kind, name, _ := strings.Cut(s.expand(object), " ")
	if s.isDatabase(object) {
		kind = s.expand(databaseKind)
	}
	namespace, name := splitName(name, s.ns)
	group := testGroup
	switch kind {
	case "ConfigMap", "Secret", "Service", "Namespace", "Event", "Pod", "Endpoints", "ServiceAccount",
		"ResourceQuota", "LimitRange", "PersistentVolume", "PersistentVolumeClaim":
		group = ""
	case "Deployment", "StatefulSet":
		group = "apps"
	case "Job":
		group = "batch"
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		group = "rbac.authorization.k8s.io"
	case "CustomResourceDefinition":
		group = "apiextensions.k8s.io"
	case "APIService":
		group = "apiregistration.k8s.io"
	case "Lease":
		group = "coordination.k8s.io"
	case "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "MutatingWebhookConfiguration":
		group = "admissionregistration.k8s.io"
	case api.KindTemplate, api.KindInstance:
		group = api.Group
	}
	if plain, qualifier, qualified := strings.Cut(kind, "."); qualified {
		kind, group = plain, qualifier
	}
	client, err := s.client.For(schema.GroupVersionKind{Group: group, Kind: kind}, namespace)
	return client, name, err
}

func (s scenario) tryGet(object string) (*unstructured.Unstructured, error) {
	client, name, err := s.locate(object)
	if err != nil {
		return nil, err
	}
	return client.Get(s.Context(), name, metav1.GetOptions{})
}

// get waits for the object to exist.
func (s scenario) get(object string) (u *unstructured.Unstructured) {
	s.Helper()
	s.eventually(func() (err error) { u, err = s.tryGet(object); return err })
	return u
}

func (s scenario) list(kind string) []unstructured.Unstructured {
	s.Helper()
	client, _, err := s.locate(kind + " all")
	s.must(err)
	list, err := client.List(s.Context(), metav1.ListOptions{})
	s.must(err)
	return list.Items
}

// tryPatch sends YAML as a merge patch, as the field manager "outsider".
func (s scenario) tryPatch(object, patch string, subresource ...string) error {
	if s.isDatabase(object) {
		patch = s.patchOfDatabase(patch)
	}
	return s.tryEdit(object, types.MergePatchType, patch, subresource...)
}

// tryEdit is tryPatch for any type of patch.
func (s scenario) tryEdit(object string, patchType types.PatchType, patch string, subresource ...string) error {
	client, name, err := s.locate(object)
	if err != nil {
		return err
	}
	return cluster.PatchAsOutsider(s.Context(), client, name, patchType, s.expand(patch), subresource...)
}

func (s scenario) patch(object, patch string, subresource ...string) {
	s.Helper()
	s.must(s.tryPatch(object, patch, subresource...))
}

func (s scenario) setStatus(object, status string) {
	s.Helper()
	s.patch(object, "{status: "+status+"}", "status")
}

func (s scenario) tryDelete(object string) error {
	client, name, err := s.locate(object)
	if err != nil {
		return err
	}
	return client.Delete(s.Context(), name, metav1.DeleteOptions{})
}

func (s scenario) delete(object string) {
	s.Helper()
	s.must(s.tryDelete(object))
}

func (s scenario) gone(object string) {
	s.Helper()
	s.eventually(func() error {
		u, err := s.tryGet(object)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("%s is still there: %v", object, u)
	})
}

func (s scenario) eventually(check func() error) {
	s.Helper()
	s.must(cluster.AwaitWithin(s.Context(), patience, check))
}

// consistently checks all the while until the controller has caught up, and once more after that.
func (s scenario) consistently(check func() error) {
	s.Helper()
	caughtUp := make(chan error, 1)
	go func() { caughtUp <- s.catchUpWithEffects() }()
	for {
		s.must(check())
		select {
		case err := <-caughtUp:
			s.must(errors.Join(err, check()))
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// idle lets time pass, for a test of something that is itself timed, such as a back-off.
// To see that nothing happens, use quiet or consistently.
func (s scenario) idle() { <-time.After(quietPeriod) }

const (
	frozen     = `sync: {mode: "off"}`
	revert     = "sync: {mode: revert}"
	strictMode = "sync: {mode: strict}"
	anywhere   = `targetNamespaces: {explicit: {allow: {literal: ["*"]}}}`
)

// newKind names a kind that no other test uses, and the CRD that would define it.
func (s scenario) newKind(group string) (kind, crd string) {
	kind = "K" + strings.TrimPrefix(s.ns, "e2e-") + "x"
	crd = "CustomResourceDefinition " + strings.ToLower(kind) + "s." + group
	s.removeAfterwards(crd)
	return kind, crd
}
