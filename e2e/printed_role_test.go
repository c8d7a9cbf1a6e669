package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/internal/testing/charttest"
)

func TestThePrintedRoleIsEnough(t *testing.T) {
	needLocal(t)
	t.Parallel()
	stack, err := cluster.StartStack(t.TempDir(), cluster.Options{Pods: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stack.Stop)
	s := scenario{T: t, ns: "default", client: stack.Admin}
	proxy, err := stack.NewProxy()
	s.must(err)
	t.Cleanup(proxy.Close)
	denied := recordDenials(proxy)
	controller, err := stack.Run(proxy, "--trusted-namespaces="+cluster.TrustedNamespace+",tools")
	s.must(err)
	t.Cleanup(controller.Kill)

	// Each gets its role alone, so that neither lives on the other's.
	for _, folder := range []string{filepath.Join(suite.root, "examples"), filepath.Join("testdata", "grants")} {
		input := s.readDeployable(folder)
		role := s.printRole(folder)
		s.grantOnly(role)
		input.deploy(s)
		input.remove(s)
		s.must(s.tryDelete("ClusterRole " + role.GetName()))
		if requests := denied(); len(requests) > 0 {
			t.Fatalf("for %s, these were denied: %q\n%s", folder, requests, jsonvalue.Text(role.Object["rules"]))
		}
	}

	// A denial would have been seen.
	s.template("t", "", "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}}")
	s.instance("i", "t", "")
	s.eventually(func() error {
		if !strings.Contains(strings.Join(denied(), ""), "poddisruptionbudgets") {
			return errors.New("no request was denied for a kind that is not granted")
		}
		return nil
	})
}

func TestThePrintedRoleNamesEachBuiltInResource(t *testing.T) {
	s := parallel(t)
	served, err := discovery.NewDiscoveryClientForConfigOrDie(s.client.Config).ServerPreferredResources()
	if !discovery.IsGroupDiscoveryFailedError(err) {
		s.must(err)
	}
	var text string
	var want []string
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"patch"}}, served) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if !(object.ID{Group: version.Group}).IsCustom() {
				text += fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: a}}\n", version, resource.Kind)
				want = append(want, version.WithResource(resource.Name).GroupResource().String())
			}
		}
	}
	file := filepath.Join(t.TempDir(), "template.yaml")
	s.must(os.WriteFile(file, fmt.Appendf(nil, "{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {gotemplate: %q}}", api.GroupVersion, text), 0o600))
	var got []string
	for _, rule := range rbac.RulesOf(s.printRole(file)) {
		for _, resource := range rule.Resources {
			got = append(got, schema.GroupResource{Group: rule.APIGroups[0], Resource: resource}.String())
		}
	}
	slices.Sort(got)
	same(s, slices.Sorted(slices.Values(want)), slices.Compact(got))
}

func (s scenario) printRole(path string) *unstructured.Unstructured {
	s.Helper()
	var warnings strings.Builder
	command := exec.Command(plainBinary(), "rbac", "-f", path)
	command.Stderr = &warnings
	printed, err := command.Output()
	if err != nil {
		s.Fatalf("%v: %s", err, &warnings)
	}
	objects, err := cluster.Parse(string(printed))
	s.must(err)
	return objects[0]
}

// grantOnly waits until the role is all that has been added to the shipped ones.
func (s scenario) grantOnly(role *unstructured.Unstructured) {
	s.Helper()
	s.must(s.client.Apply(s.Context(), "", jsonvalue.Text(role.Object)))
	s.eventually(func() error {
		aggregated := s.get("ClusterRole templet-rendered-kinds")
		if got, want := jsonvalue.Text(aggregated.Object["rules"]), jsonvalue.Text(role.Object["rules"]); got != want {
			return fmt.Errorf("the controller is granted %s, want %s", got, want)
		}
		return nil
	})
	rule := rbac.RulesOf(role)[slices.IndexFunc(rbac.RulesOf(role), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Verbs, "create") })]
	s.must(s.client.AwaitGrant(s.Context(), rule.APIGroups[0], rule.Resources[0]))
}

// deployable is a folder of manifests, less its test cases and its grants to the controller.
type deployable struct {
	others, templates, orders []*unstructured.Unstructured
}

// readDeployable serves the folder's charts on loopback, and points the Templates there.
func (s scenario) readDeployable(folder string) (d deployable) {
	s.Helper()
	found := manifestfiles.Search([]string{folder}, nil, nil)
	if len(found.Problems) > 0 {
		s.Fatal(found.Problems)
	}
	repository := charttest.NewRepository(s.T, charttest.Auth{})
	for _, chart := range found.Charts {
		repository.Add(charttest.PackDir(s.T, chart))
	}
	instanceKinds := []string{api.KindInstance}
	for _, document := range found.Documents {
		if kind, isServed, _ := unstructured.NestedString(document.Object.Object, "spec", "api", "kind"); isServed {
			instanceKinds = append(instanceKinds, kind)
		}
	}
	for _, document := range found.Documents {
		switch u := document.Object; {
		case u.GetKind() == api.KindTemplate:
			if _, isChart, _ := unstructured.NestedMap(u.Object, "spec", "helm"); isChart {
				s.must(unstructured.SetNestedField(u.Object, repository.URL, "spec", "helm", "chart", "repository", "url"))
			}
			d.templates = append(d.templates, u)
		case slices.Contains(instanceKinds, u.GetKind()):
			d.orders = append(d.orders, u)
		case u.GetKind() == "Namespace":
			d.others = slices.Insert(d.others, 0, u)
		case u.GetLabels()[rbac.AggregationLabel] == "":
			d.others = append(d.others, u)
		}
	}
	return d
}

func (d deployable) deploy(s scenario) {
	s.Helper()
	for _, group := range [][]*unstructured.Unstructured{slices.Concat(d.others, d.templates), d.orders} {
		for _, u := range group {
			s.eventually(func() error { return s.client.Apply(s.Context(), s.ns, jsonvalue.Text(u.Object)) })
		}
	}
	for _, u := range slices.Concat(d.templates, d.orders) {
		s.eventually(func() error {
			live, err := d.clientOf(s, u).Get(s.Context(), u.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			if ready, _ := cluster.Field(live, `.status.conditions[?(@.type=="Ready")].status`); ready != "True" {
				return fmt.Errorf("%s %s is not Ready: %s", u.GetKind(), u.GetName(), jsonvalue.Text(live.Object["status"]))
			}
			return nil
		})
	}
}

// remove deletes the instances and then the Templates, and waits until nothing that they rendered is left.
func (d deployable) remove(s scenario) {
	s.Helper()
	for _, group := range [][]*unstructured.Unstructured{d.orders, d.templates} {
		var left []func() error
		for _, u := range group {
			client := d.clientOf(s, u)
			live, err := client.Get(s.Context(), u.GetName(), metav1.GetOptions{})
			s.must(err)
			for _, one := range append(inventoryOf(live), u) {
				left = append(left, d.goneCheck(s, one))
			}
			s.must(client.Delete(s.Context(), u.GetName(), metav1.DeleteOptions{}))
		}
		s.eventually(allOf(left))
	}
}

// inventoryOf names the objects of an instance of any kind.
func inventoryOf(instance *unstructured.Unstructured) (objects []*unstructured.Unstructured) {
	plain, _, _ := unstructured.NestedSlice(instance.Object, "status", "renderedResources")
	served, _, _ := unstructured.NestedSlice(instance.Object, "status", "templet", "renderedResources")
	for _, item := range slices.Concat(plain, served) {
		entry := item.(map[string]any)
		objects = append(objects, &unstructured.Unstructured{Object: map[string]any{"apiVersion": entry["apiVersion"], "kind": entry["kind"], "metadata": entry}})
	}
	return objects
}

// goneCheck lets an object stay that was released on purpose, as a Secret is beside a claim.
func (d deployable) goneCheck(s scenario, u *unstructured.Unstructured) func() error {
	client := d.clientOf(s, u)
	return func() error {
		live, err := client.Get(s.Context(), u.GetName(), metav1.GetOptions{})
		if err != nil || u.GetKind() == "Secret" && live.GetLabels()[api.LabelInstanceUID] == "" {
			return cluster.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s %s is still there: %s", u.GetKind(), u.GetName(), jsonvalue.Text(live.Object["status"]))
	}
}

func (deployable) clientOf(s scenario, u *unstructured.Unstructured) dynamic.ResourceInterface {
	client, err := s.client.For(u.GroupVersionKind(), cmp.Or(u.GetNamespace(), s.ns))
	s.must(err)
	return client
}

// recordDenials returns a function that gives the requests that RBAC has refused so far.
func recordDenials(proxy *cluster.Proxy) func() []string {
	var mu sync.Mutex
	var denied []string
	proxy.Emulate(func(server http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			server.ServeHTTP(&refusalWriter{ResponseWriter: w, note: func(answer string) {
				// A namespace that is being deleted refuses with the same code.
				if !strings.Contains(answer, "being terminated") {
					mu.Lock()
					defer mu.Unlock()
					denied = append(denied, r.Method+" "+r.URL.String()+": "+answer)
				}
			}}, r)
		})
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(denied)
	}
}

// refusalWriter passes the body of each Forbidden answer to note.
type refusalWriter struct {
	http.ResponseWriter
	note      func(answer string)
	forbidden bool
}

func (w *refusalWriter) WriteHeader(code int) {
	w.forbidden = code == http.StatusForbidden
	w.ResponseWriter.WriteHeader(code)
}

func (w *refusalWriter) Write(body []byte) (int, error) {
	if w.forbidden {
		w.note(string(body))
	}
	return w.ResponseWriter.Write(body)
}

// Unwrap lets the proxy flush a watch.
func (w *refusalWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
