package faults

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// workload has its own Template and instances, and models one feature. It moves
// at most once after each check that passes, so it always knows where it starts from.
type workload interface {
	// move makes one change. It cannot wait for the controller, which may be dead.
	move()
	// check says where the last move must end.
	check(*audit)
	// agree takes in a cluster that has passed the check.
	agree(*audit)
	// judge says why the controller had no right to a write.
	judge(write) error
	// end deletes the Templates and instances.
	end()
}

func (r *run) startWorkloads() {
	r.workloads = []workload{
		newVault(r, "left"), newVault(r, "right"), newPipeline(r), newShelf(r), newFleet(r),
		newEstate(r, inNamespace), newEstate(r, inCRD), newEstate(r, inChartCRD),
		newChart(r), newCanary(r), newFreezer(r), newGuard(r), newDepot(r), newOffering(r), newChain(r),
	}
}

// moveWorkloads leaves some for the next edit, so that a move also meets the later of several faults.
func (r *run) moveWorkloads() {
	// A move may allow what was forbidden until now.
	r.judgeWrites()
	for _, w := range r.rested {
		if r.random.IntN(4) > 0 {
			r.rested = without(r.rested, w)
			w.move()
		}
	}
}

// converge waits until the cluster matches the model.
func (r *run) converge() {
	r.t.Helper()
	r.awaitLeader()
	var passed *audit
	r.await("the cluster matches the model", func() (err error) {
		passed, err = r.audit()
		return err
	})
	r.agree(passed)
}

func (r *run) agree(passed *audit) {
	r.judgeWrites()
	for _, w := range r.workloads {
		w.agree(passed)
	}
	r.rested = r.workloads
}

// moved notes a workload's move, and counts it.
func (r *run) moved(subject id, move string) {
	r.note("%s: %s", subject, move)
	r.moves[subject.namespace+": "+move]++
}

func templateOf(instance id, name string) id { return id{api.KindTemplate, instance.namespace, name} }

// instanceOf gives the manifest of an instance with literal parameters.
func instanceOf(template id, parameters fields) fields {
	list := []fields{}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		list = append(list, fields{"name": name, "value": parameters[name]})
	}
	return fields{"spec": fields{"templateRef": fields{"name": template.name}, "parameters": list}}
}

// document gives one object of a Template. The metadata starts with its name.
func document(kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s }\n%s\n", resourceOf(kind).GroupVersion(), kind, metadata, rest)
}

// jobSpec is of a Job that only the test finishes, since Kubernetes leaves one alone that someone else manages.
func jobSpec(version, more string) string {
	container := "{name: main, image: migrate, args: [" + version + "]}"
	return "spec: {managedBy: example.com/tests, template: {spec: {restartPolicy: Never, containers: [" + container + "] } }, " + more + "}"
}

var drawnPassword = fmt.Sprintf("{{ randAlphaNum %d | quote }}", valueLength)

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } }"

func (r *run) finish(job id) {
	now := time.Now().UTC().Format(time.RFC3339)
	r.patch(job, fields{"status": fields{"startTime": now, "completionTime": now, "succeeded": 1, "conditions": []fields{
		{"type": "SuccessCriteriaMet", "status": "True", "lastTransitionTime": now},
		{"type": "Complete", "status": "True", "lastTransitionTime": now},
	}}}, "status")
}

func atVersion(version int) map[string]string {
	return map[string]string{"version": strconv.Itoa(version)}
}

// healthOfWidgets has a timeout that no run reaches, since a workload may rest for long between its moves.
func healthOfWidgets(healthy, failed string) *api.Health {
	return &api.Health{
		Timeout: &metav1.Duration{Duration: 12 * time.Hour},
		Checks:  []api.HealthCheck{{APIVersion: "example.com/v1", Kind: widget, Healthy: healthy, Failed: failed}},
	}
}

// publishChart serves a chart with these files until the test ends.
func publishChart(t *testing.T, files map[string]string) api.HelmChart {
	files["Chart.yaml"] = charttest.ChartYAML("chart", "1.0.0")
	repository := charttest.NewRepository(t, charttest.Auth{})
	repository.Add(charttest.Pack(t, files))
	return api.HelmChart{Repository: api.ChartRepository{URL: repository.URL, Name: "chart", Version: "1.0.0"}}
}

// hookOf gives the metadata of a hook, for document.
func hookOf(name, events, deletePolicy string) string {
	return fmt.Sprintf("%s, annotations: {%s: %q, helm.sh/hook-delete-policy: %q}", name, hookAnnotation, events, deletePolicy)
}

func (r *run) annotate(at id, key, value string) {
	r.patch(at, fields{"metadata": fields{"annotations": fields{key: value}}})
}

func (r *run) approve(at id, planID string) { r.annotate(at, api.AnnotationApprove, planID) }
