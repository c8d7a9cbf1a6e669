package monitoring

import (
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const ruleTests = "testdata/alerts_test.yaml"

type rule struct {
	Alert, Expr string
	Annotations map[string]string
}

func rules(t *testing.T) (all []rule) {
	t.Helper()
	for _, group := range load[struct{ Groups []struct{ Rules []rule } }](t, manifests, "alerts.yaml").Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatal("alerts.yaml has no rules")
	}
	return all
}

func TestAlertsFireAsTheirCasesSay(t *testing.T) {
	if out, err := exec.Command(tool(t, "promtool"), "test", "rules", ruleTests).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestEveryAlertHasAFiringAndAQuietCase(t *testing.T) {
	type check struct {
		Expr    string
		Samples []any `json:"exp_samples"`
	}
	var checks []check
	for _, test := range load[struct {
		Tests []struct {
			Checks []check `json:"promql_expr_test"`
		}
	}](t, ruleTests).Tests {
		checks = append(checks, test.Checks...)
	}
	for _, r := range rules(t) {
		for _, firing := range []bool{true, false} {
			if !slices.ContainsFunc(checks, func(c check) bool { return strings.Contains(c.Expr, `"`+r.Alert+`"`) && firing == (len(c.Samples) > 0) }) {
				t.Errorf("%s has no case with firing = %t", r.Alert, firing)
			}
		}
	}
}

func TestEveryAlertHasARunbook(t *testing.T) {
	text := readFile(t, manual)
	for _, r := range rules(t) {
		if !strings.Contains(text, "\n### "+r.Alert+"\n") {
			t.Errorf("the manual has no section on %s", r.Alert)
		}
		if link := r.Annotations["runbook_url"]; !strings.HasSuffix(link, "/docs/monitoring.md#"+strings.ToLower(r.Alert)) {
			t.Errorf("%s links to %q", r.Alert, link)
		}
	}
}

// promtool's cases bring their own series, so they would pass after a metric was renamed.
func TestAlertsUseServedMetrics(t *testing.T) {
	families, histogramPart := served(t), regexp.MustCompile(`_(bucket|count|sum)$`)
	for _, r := range rules(t) {
		for _, name := range metricName.FindAllString(r.Expr, -1) {
			if families[histogramPart.ReplaceAllString(name, "")] == "" {
				t.Errorf("%s uses %s, which is not served", r.Alert, name)
			}
		}
	}
}

// operatorSpec returns the spec of one kind in the optional kustomization.
func operatorSpec[T any](t *testing.T, kind string) (spec T) {
	t.Helper()
	stream, err := shared.Admin.Kubectl("kustomize", manifests)
	must(t, err)
	objects, err := cluster.Parse(stream)
	must(t, err)
	for _, object := range objects {
		if object.GetKind() == kind {
			text, err := yaml.Marshal(object.Object["spec"])
			must(t, err)
			must(t, yaml.Unmarshal(text, &spec))
			return spec
		}
	}
	t.Fatalf("the kustomization has no %s", kind)
	return spec
}

func TestPrometheusRuleEqualsTheRuleFile(t *testing.T) {
	if got, want := operatorSpec[any](t, "PrometheusRule"), load[any](t, manifests, "alerts.yaml"); !reflect.DeepEqual(got, want) {
		t.Errorf("the spec of prometheusrule.yaml is\n%v\nbut alerts.yaml is\n%v", got, want)
	}
}

func TestServiceMonitorSelectsTheMetricsPort(t *testing.T) {
	monitor := operatorSpec[struct {
		Selector  metav1.LabelSelector
		Endpoints []struct{ Port string }
	}](t, "ServiceMonitor")
	services, err := shared.Admin.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace("templet-system").
		List(t.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&monitor.Selector)})
	must(t, err)
	if len(services.Items) != 1 || len(monitor.Endpoints) != 1 {
		t.Fatalf("%d Services and %d endpoints, want one of each", len(services.Items), len(monitor.Endpoints))
	}
	service, err := cluster.Convert[corev1.Service](&services.Items[0])
	must(t, err)
	if port := monitor.Endpoints[0].Port; !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port }) {
		t.Errorf("the Service %s has no port %q", service.Name, port)
	}
}
