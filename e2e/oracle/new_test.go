package oracle

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

const orderedNote = "ordered-as-a-kind"

func TestANewTemplateInstallsUnedited(t *testing.T) {
	folders := lifeFolders(t, "testdata/offered")
	startCluster(t)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { newRelease(t, folder, "3").offerAndOrder() })
	}
}

func (r release) offerAndOrder() {
	t, group := r.T, r.name+".example.com"
	expose, spec := slices.Clone(r.Expose), map[string]any{}
	eachValue("", yamltest.Parse[map[string]any](t, r.valuesWith(orderedNote)), func(path string, value any) {
		field := fmt.Sprint("field", len(spec))
		expose, spec[field] = append(expose, field+"="+path), value
	})
	template := r.command("", "new", "--chart", r.repository, "--name", r.Chart, "--version", r.Version, "--group", group, "--kind", "App", "--expose", strings.Join(expose, ","))
	r.command(template, "validate", "-f", "-")

	defer removeLeftovers(t, r.name)
	must(t, suite.Admin.Apply(t.Context(), r.name, template))
	defer r.kubectl("delete", "template/app")
	r.kubectl("wait", "template/app", "--for=condition=Ready")
	must(t, suite.Admin.Apply(t.Context(), r.name, fmt.Sprintf("---\n{apiVersion: %s/v1, kind: App, metadata: {name: mine}, spec: %s}", group, jsonvalue.Text(spec))))
	defer r.kubectl("delete", "apps."+group+"/mine")

	services := r.awaitOrdered(group)
	hasNote := func(u *unstructured.Unstructured) bool {
		return u.GetKind() != "App" && strings.Contains(jsonvalue.Text(u.Object), orderedNote)
	}
	if !slices.ContainsFunc(liveObjects(t), hasNote) {
		t.Error("no object has the value that was ordered")
	}
	if len(services) == 0 {
		t.Error("the status shows no Service")
	}
	table, err := suite.Admin.Kubectl("get", "apps."+group, "--namespace", r.name)
	must(t, err)
	t.Logf("%d Services\n%s", len(services), table)
}

// eachValue visits the scalars, and whole the map that holds the note.
func eachValue(prefix string, values map[string]any, visit func(path string, value any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if members, isMap := values[key].(map[string]any); isMap && members[orderedNote] == nil {
			eachValue(prefix+key+".", members, visit)
		} else {
			visit(prefix+key, values[key])
		}
	}
}

// command runs templet without a cluster.
func (r release) command(stdin string, args ...string) string {
	command := exec.CommandContext(r.Context(), os.Getenv("TEMPLET_BINARY"), args...)
	var stderr strings.Builder
	command.Env, command.Stdin, command.Stderr = []string{"KUBECONFIG=" + suite.Kubeconfig}, strings.NewReader(stdin), &stderr
	printed, err := command.Output()
	if err != nil {
		r.Fatalf("templet %s: %v: %s", args[0], err, &stderr)
	}
	return string(printed)
}

func (r release) kubectl(args ...string) {
	r.Helper()
	_, err := suite.Admin.Kubectl(append(args, "--namespace", r.name, "--timeout", patience.String())...)
	must(r.T, err)
}

// awaitOrdered waits until the object is Ready. Some charts' objects become healthy only through their own containers, which do not run here.
func (r release) awaitOrdered(group string) (services map[string]string) {
	apps, err := suite.Admin.For(schema.GroupVersionKind{Group: group, Version: "v1", Kind: "App"}, r.name)
	must(r.T, err)
	var seen struct {
		Status struct {
			Conditions []metav1.Condition
			Services   map[string]string
			Templet    api.InstanceStatus
		}
	}
	must(r.T, cluster.AwaitWithin(r.Context(), patience, func() error {
		live, err := apps.Get(r.Context(), "mine", metav1.GetOptions{})
		if err != nil {
			return err
		}
		// Decoding would keep a field that the status has lost since, such as the event of its hooks.
		seen.Status.Conditions, seen.Status.Templet = nil, api.InstanceStatus{}
		if err := errors.Join(json.Unmarshal([]byte(jsonvalue.Text(live.Object)), &seen), r.addressLoadBalancers()); err != nil {
			return err
		}
		conditions := seen.Status.Conditions
		isApplied := meta.IsStatusConditionTrue(conditions, api.ConditionApplied) && hasReached(seen.Status.Templet, 1)
		if !meta.IsStatusConditionTrue(conditions, api.ConditionReady) && (!r.NeedsContainers || !isApplied) {
			return fmt.Errorf("the conditions are %+v", conditions)
		}
		return nil
	}))
	ready := meta.FindStatusCondition(seen.Status.Conditions, api.ConditionReady)
	r.Logf("%d objects; Ready=%s: %s", len(seen.Status.Templet.RenderedResources), ready.Status, ready.Message)
	return seen.Status.Services
}

// addressLoadBalancers does a cloud's part.
func (r release) addressLoadBalancers() error {
	services, err := suite.Admin.For(corev1.SchemeGroupVersion.WithKind("Service"), r.name)
	if err != nil {
		return err
	}
	list, err := services.List(r.Context(), metav1.ListOptions{FieldSelector: "spec.type=LoadBalancer"})
	if err != nil {
		return err
	}
	for _, service := range list.Items {
		const addressed = `{"status": {"loadBalancer": {"ingress": [{"hostname": "localhost"}]}}}`
		err = errors.Join(err, cluster.PatchAsOutsider(r.Context(), services, service.GetName(), types.MergePatchType, addressed, "status"))
	}
	return err
}
