package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestTheThreeOutputModes(t *testing.T) {
	s := parallel(t)
	s.template("t", `parameters: [{name: name}], outputs: [
		{name: service, from: {apiVersion: v1, kind: Service, name: "{.parameters.name}"}, fields: [
			{name: clusterIP, jsonPath: "{.spec.clusterIP}"}, {name: ingress, jsonPath: "{.status.loadBalancer.ingress[*].ip}"}]},
		{name: deployments, fromAll: {apiVersion: apps/v1, kind: Deployment}, keyTemplate: "{.metadata.namespace}/{.metadata.name}",
			fields: [{name: pods, jsonPath: "{.status.replicas}"}]},
		{name: ports, from: {apiVersion: v1, kind: Service, name: "{.parameters.name}"}, forEach: "{.spec.ports}", keyTemplate: "{.__index}-{.name}",
			fields: [{name: port, jsonPath: "{.port}"}]}]`,
		service("{{ .parameters.name }}")+deployment("web", "3")+deployment("worker", "1"))
	s.instance("i", "t", "parameters: [{name: name, value: front}]")
	known := fmt.Sprintf(`clusterIP: {front: %s}, pods: {$NS/web: "3", $NS/worker: "1"}, port: {0-http: "80", 1-https: "443"}`, s.value("Service front", ".spec.clusterIP"))
	s.outputs("i", "{%s}", known)
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", `"ingress"`)
	status := s.ready("i")
	same(s, []string{"/v1/Service", "apps/v1/Deployment"}, status.TrackedGVKs)

	s.setStatus("Service front", "{loadBalancer: {ingress: [{ip: 10.0.0.1}, {ip: 10.0.0.2}]}}")
	s.outputs("i", `{%s, ingress: {front: '["10.0.0.1","10.0.0.2"]'}}`, known)
	s.expect("i", "OutputsResolved=True/OutputsResolved")
	for _, condition := range s.status("i").Conditions {
		// No Pod runs here, so the Deployments never become healthy.
		if condition.Status != metav1.ConditionTrue && condition.Reason != api.ReasonFrozen && condition.Type != api.ConditionHealthy {
			t.Errorf("a working instance has the condition %+v", condition)
		}
	}
}

func TestOutputKeysVanishWithTheirValues(t *testing.T) {
	s := parallel(t)
	const items = `{name: items, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, forEach: "{.status.items}", keyTemplate: "{.k}",
		fields: [{name: item, jsonPath: "{.v}"}]}`
	s.template("t", `outputs: [`+items+`, {name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, fields: [
		{name: value, jsonPath: "{.status.value}"}, {name: first, jsonPath: "{.status.items[0].k}"},
		{name: big, jsonPath: "{.status.items[?(@.v>1)].k}", default: "[]"},
		{name: ref, jsonPath: "{.metadata.annotations['templates.v2.stakater.com/instance-ref']}"}]}]`, widget("w", ""))
	s.instance("i", "t", "")
	s.ready("i")
	s.setStatus("Widget w", "{value: false, items: [{k: a, v: 0}, {k: b, v: 1.5}]}")
	s.outputs("i", `{value: {w: "false"}, first: {w: a}, big: {w: '["b"]'}, item: {a: "0", b: "1.5"}, ref: {w: $NS/i}}`)
	s.setStatus("Widget w", "{value: null, items: []}")
	s.outputs("i", `{big: {w: "[]"}, ref: {w: $NS/i}}`)
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", `"value"`, `"first"`)

	s.template("t", "outputs: ["+items+"]", widget("w", ""))
	s.outputs("i", "{}")
	s.expect("i", "OutputsResolved=True/OutputsResolved")
	s.delete("Widget w")
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", "Widget $NS/w is absent")
	s.ready("i")
}

func TestAChangeCostsOneWriteAndASettledClusterNone(t *testing.T) {
	s := exclusive(t)
	s.apply(configMap("source", "k: v"))
	s.template("t", revert+","+widgetOutput+", parameters: [{name: p}]", widget("w", "")+dump())
	s.instance("i", "t", "parameters: [{name: p, valueFrom: {configMapKeyRef: {name: source, key: k}}}]")
	s.ready("i")
	s.quiet()

	before, all := s.metrics(), s.proxy().Record()
	const changes = 5
	for i := range changes {
		s.setStatus("Widget w", fmt.Sprintf("{value: %d}", i))
		s.outputs("i", `{value: {w: "%d"}}`, i)
	}
	observedAt := s.status("i").OutputsObservedAt
	s.setStatus("Widget w", "{unrelated: true}")
	s.quiet()

	for _, request := range all() {
		if request.Method != http.MethodPut || !strings.HasSuffix(request.Path, "/templateinstances/i/status") {
			t.Errorf("unexpected request %+v", request)
		}
	}
	same(s, changes, len(all()))
	same(s, observedAt, s.status("i").OutputsObservedAt)
	after := s.metrics()
	for family, growth := range map[string]float64{
		"templet_output_refresh_latency_seconds": changes, "templet_render_duration_seconds": 0, "templet_parameter_resolution_duration_seconds": 0,
	} {
		if got := after.Value(family) - before.Value(family); got != growth {
			t.Errorf("%s grew by %v, want %v", family, got, growth)
		}
	}
}

func TestFreshnessMetricsTellTheTruth(t *testing.T) {
	s := exclusive(t)
	s.template("t", widgetOutput, widget("w", ""))
	s.instance("i", "t", "")
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed")
	s.metric(func(count float64) bool { return count == 1 }, "templet_outputs_unresolved_instances", "template_namespace="+s.ns)

	const pending, latency = "templet_output_oldest_pending_seconds", "templet_output_refresh_latency_seconds"
	before := s.metrics().Sum(latency)
	lift := s.fail(http.MethodPut, "templateinstances/i/status", cluster.Fault{Status: http.StatusInternalServerError})
	s.setStatus("Widget w", "{value: 1}")
	s.metric(func(age float64) bool { return age > 1 }, pending)
	s.setStatus("Widget w", "{value: 2}")
	lift()
	s.outputs("i", `{value: {w: "2"}}`)
	s.metric(func(age float64) bool { return age == 0 }, pending)
	if delay := s.metrics().Sum(latency) - before; delay < 1 {
		t.Errorf("the histogram shows a delay of %v s for a change that was pending for over 1 s", delay)
	}

	isWidgets := func(request cluster.Request) bool { return strings.HasSuffix(request.Path, "/v1/widgets") }
	lift = s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if isWidgets(request) {
			return cluster.Fault{Status: http.StatusServiceUnavailable}
		}
		return cluster.Fault{}
	})
	t.Cleanup(lift)
	s.proxy().DropWatches(isWidgets)
	s.metric(func(count float64) bool { return count == 1 }, "templet_informers", "state=broken")
	s.setStatus("Widget w", "{value: 3}")
	s.expect("i", "OutputsResolved=False/OutputsWatchFailed")
	s.outputs("i", `{value: {w: "2"}}`)
	lift()
	s.outputs("i", `{value: {w: "3"}}`)
	s.metric(func(count float64) bool { return count == 0 }, "templet_informers", "state=broken")
}

func TestABurstEndsOnItsLastValueAndNeverGoesBack(t *testing.T) {
	s := observed(t)
	s.installWith(widgetOutput, widget("w", ""))
	events, err := suite.admin.Instances(s.ns).Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(3 * patience.Seconds()))})
	s.must(err)
	defer events.Stop()

	const last = 500
	for i := 1; i < last; i++ {
		s.setStatus("Widget w", fmt.Sprintf("{value: %d}", i))
	}
	var failed atomic.Bool
	t.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodPut && strings.Contains(request.Path, s.ns) && !failed.Swap(true) {
			return cluster.Fault{Status: http.StatusInternalServerError}
		}
		return cluster.Fault{}
	}))
	s.setStatus("Widget w", fmt.Sprintf("{value: %d}", last))

	highest := 0
	for event := range events.ResultChan() {
		text, _, _ := unstructured.NestedString(event.Object.(*unstructured.Unstructured).Object, "status", "outputs", "value", "w")
		value, _ := strconv.Atoi(text)
		if value < highest {
			t.Fatalf("the output went back from %d to %d", highest, value)
		}
		if highest = value; value == last {
			break
		}
	}
	same(s, last, highest)
	same(s, true, failed.Load())
}

func TestAWriteWhoseAnswerIsLostIsCorrected(t *testing.T) {
	s := observed(t)
	s.installWith(widgetOutput, widget("w", ""))
	s.fail(http.MethodPut, "templateinstances/i/status", cluster.Fault{Status: http.StatusInternalServerError, Lands: true})
	for _, value := range []string{"a", "b", "a"} {
		s.setStatus("Widget w", "{value: "+value+"}")
		s.outputs("i", "{value: {w: %s}}", value)
	}
}

func TestOutputsDoNotQueueBehindApplies(t *testing.T) {
	s := exclusive(t)
	s.template("live", widgetOutput, widget("w", ""))
	s.instance("live", "live", "")
	s.ready("live")

	release := make(chan struct{})
	defer close(release)
	t.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if strings.Contains(request.Path, s.ns+"/configmaps/") {
			<-release
		}
		return cluster.Fault{}
	}))
	s.template("stuck", "", dump())
	for i := range 20 {
		s.instance(fmt.Sprint("stuck-", i), "stuck", "")
	}
	s.metric(func(depth float64) bool { return depth >= 10 }, "workqueue_depth", "name=apply")
	s.setStatus("Widget w", "{value: fresh}")
	s.outputs("live", "{value: {w: fresh}}")
	s.absent("ConfigMap stuck-0")
}

func TestOutputsGiveWayToTheInventory(t *testing.T) {
	s := parallel(t)
	fields := make([]string, 48)
	for i := range fields {
		fields[i] = fmt.Sprintf(`{name: copy%d, jsonPath: "{.status.large}"}`, i)
	}
	s.template("t", `outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, fields: [`+strings.Join(fields, ",")+
		`, {name: huge, jsonPath: "{.status.huge}"}, {name: small, jsonPath: "{.status.small}"}]}]`, widget("w", ""))
	s.instance("i", "t", "")
	s.ready("i")
	s.setStatus("Widget w", fmt.Sprintf("{small: ok, large: %s, huge: %s}", strings.Repeat("x", 32<<10), strings.Repeat("x", 32<<10+1)))
	s.expect("i", "OutputsResolved=False/OutputResolutionFailed", "1.25 MiB", "32 KiB")
	status := s.ready("i")
	same(s, "ok", status.Outputs["small"]["w"])
	same(s, 32<<10, len(status.Outputs["copy0"]["w"]))
	same(s, 0, len(status.Outputs["huge"]))
	s.inventory("i", "w")

	s.template("t", revert, `{{ fail (repeat 2000000 "é") }}`)
	if message := s.failed("i", "Rendered", "TemplateExecutionFailed"); len(message) > 8<<10 || !strings.HasSuffix(message, "é ...") {
		t.Errorf("the message has %d bytes and ends in %q", len(message), message[len(message)-10:])
	}
	s.delete("TemplateInstance i")
	s.gone("Widget w")
}

func TestEmptyListOutputsFlag(t *testing.T) {
	s := exclusive(t)
	s.stop(false)
	s.start("--empty-list-outputs")
	s.template("t", strings.Replace(widgetOutput, ".status.value", ".status.items[*]", 1), widget("w", ""))
	s.instance("i", "t", "")
	s.outputs("i", `{value: {w: "[]"}}`)
}
