package health

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

func live(t *testing.T, text string) (object.Ref, *object.Live) {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{metadata: {name: x, generation: 2}, "+text+"}"), u); err != nil {
		t.Fatal(err)
	}
	return object.Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Name: "x"}, object.NewRenderedLive(u)
}

func TestJudge(t *testing.T) {
	const (
		job      = "apiVersion: batch/v1, kind: Job, "
		beacon   = "apiVersion: example.com/v1, kind: Beacon, "
		database = "apiVersion: example.com/v1, kind: Database, "
		child    = "apiVersion: " + api.GroupVersion + ", kind: TemplateInstance, "
	)
	rules, faults := Compile(&api.Health{Checks: []api.HealthCheck{
		{APIVersion: "example.com/v1", Kind: "Database", Healthy: "self.status.state == 'up'", Failed: "self.status.errors > 0"},
	}})
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	_, crd := live(t, "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
		"spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {status: {properties: {conditions: {}}}}}}}]}")
	for text, want := range map[string]verdict.State{
		job + "status: {startTime: '2026-01-01T00:00:00Z', active: 1}":                                                          verdict.Progressing,
		job + "status: {conditions: [{type: Complete, status: 'True'}]}":                                                        verdict.Healthy,
		job + "status: {conditions: [{type: Failed, status: 'True'}]}":                                                          verdict.Unhealthy,
		"apiVersion: v1, kind: Pod, status: {phase: Failed}":                                                                    verdict.Unhealthy,
		"apiVersion: v1, kind: Service, spec: {type: LoadBalancer, clusterIP: a}":                                               verdict.Progressing,
		"apiVersion: v1, kind: ServiceAccount":                                                                                  verdict.Healthy,
		beacon + "spec: {}":                                                                                                     verdict.Progressing,
		"apiVersion: example.com/v2, kind: Beacon":                                                                              verdict.Healthy,
		beacon + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}":                                 verdict.Progressing,
		beacon + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}":                                 verdict.Healthy,
		child + "status: {conditions: [{type: Ready, status: 'True'}]}":                                                         verdict.Healthy,
		child + "status: {conditions: [{type: Ready, status: 'True'}, {type: Healthy, status: 'False'}]}":                       verdict.Unhealthy,
		child + "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}, {type: Healthy, status: 'True'}]}": verdict.Healthy,
		database + "spec: {}":                                   verdict.Progressing,
		database + "status: {state: up}":                        verdict.Healthy,
		database + "status: {state: up, observedGeneration: 1}": verdict.Progressing,
		database + "status: {state: up, errors: 1}":             verdict.Unhealthy,
		database + "status: {state: up, errors: many}":          verdict.Unhealthy,
	} {
		ref, one := live(t, text)
		if got, err := rules.Judge(ref, one, func(object.Ref) (*object.Live, error) { return crd, nil }); err != nil || got.State != want {
			t.Errorf("%s: got %+v and %v, want state %d", text, got, err, want)
		}
	}
}

func TestFaultsNameTheirField(t *testing.T) {
	for expression, want := range map[string]string{"self.": "line 1, column", "1 + 1": "must give true or false", "other": "undeclared reference"} {
		_, faults := Compile(&api.Health{Checks: []api.HealthCheck{{APIVersion: "v1", Kind: "Pod", Healthy: "true", Failed: expression}}})
		if len(faults) != 1 || !strings.HasPrefix(faults[0].Message, "spec.health.checks[0].failed: ") || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %+v", expression, faults)
		}
	}
}

func TestSummaryNamesTheWorstAndCanHideTheirWords(t *testing.T) {
	summary := Summary{ReasonsOnly: true}
	summary.Add(object.Ref{APIVersion: "v1", Kind: "Pod", Name: "slow"}, verdict.InProgress("Pending"))
	summary.Add(object.Ref{APIVersion: "batch/v1", Kind: "Job", Name: "j"}, verdict.Verdict{State: verdict.Unhealthy, Reason: "Limit", Message: "tried twice"})
	for _, name := range []string{"a", "b", "c"} {
		summary.Add(object.Ref{APIVersion: "example.com/v1", Kind: "Db", Name: name}, verdict.Verdict{State: verdict.Unhealthy, Reason: "Auth", Message: "hunter2"})
	}
	const want = "4 of 5 objects are unhealthy: Job j (Limit: tried twice), Db a (Auth), Db b (Auth), and 1 more"
	if got := summary.Message(); got != want || summary.State() != verdict.Unhealthy {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAnObjectThatReportsAFailureHasFailed(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, "
		late       = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
		pod        = "apiVersion: v1, kind: Pod, "
		database   = "apiVersion: example.com/v1, kind: Database, "
	)
	child := func(ready, reason, healthy string) string {
		return "apiVersion: " + api.GroupVersion + ", kind: TemplateInstance, status: {conditions: [" +
			"{type: Ready, status: '" + ready + "', reason: " + reason + "}, {type: Healthy, status: '" + healthy + "'}]}"
	}
	rules, _ := Compile(&api.Health{Checks: []api.HealthCheck{{APIVersion: "example.com/v1", Kind: "Database", Healthy: "true", Failed: "self.status.errors > 0"}}})
	for name, c := range map[string]struct {
		text   string
		state  verdict.State
		failed bool
	}{
		"a failed Job":                {"apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: 'True'}]}", verdict.Unhealthy, true},
		"a Job that retries":          {"apiVersion: batch/v1, kind: Job, status: {failed: 2}", verdict.Progressing, false},
		"a late Deployment":           {deployment + "status: {observedGeneration: 2, " + late + "}", verdict.Unhealthy, true},
		"one that was edited since":   {deployment + "status: {observedGeneration: 1, " + late + "}", verdict.Progressing, false},
		"a failed Pod":                {pod + "status: {phase: Failed}", verdict.Unhealthy, true},
		"a Pod without a node":        {pod + "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}", verdict.Progressing, false},
		"a stalled resource":          {"apiVersion: example.com/v1, kind: Beacon, status: {conditions: [{type: Stalled, status: 'True'}]}", verdict.Unhealthy, true},
		"a check that says so":        {database + "status: {errors: 1}", verdict.Unhealthy, true},
		"a check that is broken":      {database + "status: {errors: many}", verdict.Unhealthy, false},
		"a child with a failure":      {child("False", api.ReasonUnhealthy, "False"), verdict.Unhealthy, true},
		"a child that was refused":    {child("False", api.ReasonApplyFailed, "True"), verdict.Unhealthy, true},
		"a child that is still Ready": {child("True", api.ReasonReconciled, "False"), verdict.Unhealthy, false},
		"a child with a held prune":   {child("False", api.ReasonPruneHeld, "True"), verdict.Unhealthy, false},
	} {
		ref, one := live(t, c.text)
		if got, err := rules.Judge(ref, one, nil); err != nil || got.State != c.state || got.Failed != c.failed {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestSummaryNamesAFailureBeforeWhatIsMissing(t *testing.T) {
	var summary Summary
	for _, name := range []string{"a", "b", "c"} {
		summary.Add(object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: name}, verdict.Verdict{State: verdict.Unhealthy})
	}
	if summary.AnyFailed() {
		t.Error("a missing object counts as failed")
	}
	summary.Add(object.Ref{APIVersion: "batch/v1", Kind: "Job", Name: "j"}, verdict.Failure("Limit"))
	const want = "4 of 4 objects are unhealthy: Job j (Limit), ConfigMap a, ConfigMap b, and 1 more"
	if got := summary.Message(); got != want || !summary.AnyFailed() {
		t.Errorf("got %q", got)
	}
}

func TestATemplatesCheckOverridesTheTable(t *testing.T) {
	ref, route := live(t, "apiVersion: networking.istio.io/v1, kind: VirtualService")
	checked, _ := Compile(&api.Health{Checks: []api.HealthCheck{{APIVersion: "networking.istio.io/v1beta1", Kind: "VirtualService", Healthy: "has(self.status)"}}})
	for want, rules := range map[verdict.State]Rules{verdict.Healthy: {}, verdict.Progressing: checked} {
		if got, err := rules.Judge(ref, route, nil); err != nil || got.State != want {
			t.Errorf("got %+v and %v, want state %d", got, err, want)
		}
	}
}

func TestTheTableNeedsNoContent(t *testing.T) {
	ref, gateway := live(t, "apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, status: {conditions: [{type: Programmed, status: 'False'}]}")
	var rules Rules
	if got, err := rules.Judge(ref, gateway.WithoutContent(), nil); err != nil || got.Reason != "Programmed=False" || rules.Checks(ref) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestSummaryHidesWhatADeploymentPassesOn(t *testing.T) {
	ref, refused := live(t, "apiVersion: apps/v1, kind: Deployment, "+
		"status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: a webhook dislikes hunter2}]}")
	for reasonsOnly, detail := range map[bool]string{true: "", false: ": a webhook dislikes hunter2"} {
		summary := Summary{ReasonsOnly: reasonsOnly}
		summary.Add(ref, refused.Health())
		if got := summary.Message(); got != "1 of 1 objects is progressing: Deployment x (ReplicaFailure=True/FailedCreate"+detail+")" {
			t.Errorf("got %q", got)
		}
	}
}

func TestSummaryDoesNotCallAPausedObjectHealthy(t *testing.T) {
	var summary Summary
	ref, paused := live(t, "apiVersion: apps/v1, kind: Deployment, spec: {paused: true}")
	summary.Add(ref, paused.Health())
	summary.Add(object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "c"}, verdict.Verdict{})
	if got := summary.Message(); got != "1 of 2 objects is paused, and not waited for: Deployment x" || summary.State() != verdict.Healthy {
		t.Errorf("got %q", got)
	}
}
