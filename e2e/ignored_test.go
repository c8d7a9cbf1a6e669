package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const ignoring = `sync: {mode: revert, ignoreFields: [spec.replicas, data.theirs, "spec.template.spec.containers[*].image"]}`

// ignoredEdit is an edit of an ignored field, which must outlast a change of the field beside it.
type ignoredEdit struct {
	renderChange
	meddle func(s scenario, object string)
}

func scaledTo(counts ...string) func(scenario, string) {
	return func(s scenario, object string) {
		for _, count := range counts {
			s.patch(object, "{spec: {replicas: "+count+"}}", "scale")
		}
	}
}

func replicasEndAt(count string) renderChange {
	return renderChange{"Deployment d", pausedDeployment("replicas: 3", "", "workingDir: /one"), pausedDeployment("replicas: 3", "", "workingDir: /two"),
		fieldValues{".spec.replicas": count, mainPath + ".workingDir": "/two"}}
}

var ignoredEdits = map[string]ignoredEdit{
	// Scaling up from zero leaves the field without a manager.
	"scaled up from zero": {replicasEndAt("5"), scaledTo("0", "5")},
	"left without managers": {replicasEndAt("5"), func(s scenario, object string) {
		scaledTo("5")(s, object)
		s.clearManagers(object)
	}},
	"removed": {
		renderChange{"ConfigMap c", configMap("c", "k: one, theirs: ours"), configMap("c", "k: two, theirs: ours"), fieldValues{".data": `{"k":"two"}`}},
		byPatch("{data: {theirs: null}}")},
	"applied as stringData": {
		renderChange{"Secret s", secret("s", "k: one, theirs: ours"), secret("s", "k: v, theirs: ours"), fieldValues{".data": `{"k":"dg==","theirs":"eA=="}`}},
		func(s scenario, _ string) { s.apply(secret("s", "theirs: x")) }},
	"taken, and dropped from the render": {
		renderChange{"ConfigMap c", configMap("c", "k: one, theirs: ours"), configMap("c", "k: two"), fieldValues{".data": `{"k":"two","theirs":"taken"}`}},
		byPatch("{data: {theirs: taken}}")},
	"beside a clashing field": {
		renderChange{"Deployment d", withContainer(httpReadiness), withContainer("workingDir: /two, " + httpReadiness),
			fieldValues{mainPath + ".image": "theirs", mainPath + ".readinessProbe.httpGet.port": "80", mainPath + ".workingDir": "/two"}},
		byReplacing(mainPointer, "{name: main, image: theirs, readinessProbe: {tcpSocket: {port: 81}}}")},
}

func (c ignoredEdit) stays(s scenario, restart func(func())) {
	s.installWith(ignoring, c.before)
	restart(func() { c.meddle(s, c.object) })
	s.edit(ignoring, c.after)
	s.settlesAt(c.object, c.want)
}

func TestAnIgnoredFieldIsNeverReset(t *testing.T) {
	sideBySide(t, ignoredEdits, func(s scenario, c ignoredEdit) { c.stays(s, withoutRestart) })
}

func TestAnIgnoredFieldThatChangesInMidRepairStays(t *testing.T) {
	// A probe with two handlers is invalid, so the repair takes three writes.
	sideBySide(t, map[string]int32{"before the refused apply": 1, "before the update": 2, "before the last apply": 3}, func(s scenario, nth int32) {
		s.installWith(ignoring, pausedDeployment("replicas: 3", "", "readinessProbe: {tcpSocket: {port: 80} }"))
		s.quiet()
		var writes atomic.Int32
		scaled := make(chan error, 1)
		s.Cleanup(s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
			isWrite := request.Method == http.MethodPatch && !request.DryRun && strings.HasSuffix(request.Path, s.ns+"/deployments/d")
			if isWrite && writes.Add(1) == nth {
				scaled <- s.tryPatch("Deployment d", "{spec: {replicas: 5}}", "scale")
			}
			return cluster.Fault{}
		}))
		s.patch("Deployment d", "{spec: {template: {spec: {containers: [{name: main, image: app, readinessProbe: {httpGet: {port: 80}}}]}}}}")
		s.field("Deployment d", mainPath+".readinessProbe.tcpSocket.port", "80")
		s.quiet()
		same(s, 1, len(scaled))
		s.must(<-scaled)
		same(s, "5", s.value("Deployment d", ".spec.replicas"))
	})
}

func TestAFieldThatIsDroppedAndIgnoredInOneEditStays(t *testing.T) {
	sideBySide(t, map[string]renderChange{
		"replicas": {"Deployment d", pausedDeployment("replicas: 4", "", ""), withPod(""), fieldValues{".spec.replicas": "4"}},
		"a key":    {"ConfigMap c", configMap("c", "k: v, theirs: ours, dropped: x"), configMap("c", "k: v"), fieldValues{".data": `{"k":"v","theirs":"ours"}`}},
	}, func(s scenario, c renderChange) {
		s.install(c.before)
		s.edit(ignoring, c.after)
		s.settlesAt(c.object, c.want)
		// A later apply must keep it too.
		s.edit(ignoring, withMetadata(c.after, "labels: {edit: later}"))
		s.field(c.object, ".metadata.labels.edit", "later")
		s.settlesAt(c.object, c.want)
	})
}

func TestAnIgnoredFieldThatNobodyTouchedFollowsTheTemplate(t *testing.T) {
	s := observed(t)
	s.installWith(ignoring, pausedDeployment("replicas: 3", "", ""))
	s.patch("Deployment d", "{spec: {minReadySeconds: 7}}")
	s.edit(ignoring, pausedDeployment("replicas: 4, strategy: {type: Recreate}", "", ""))
	s.field("Deployment d", ".spec.replicas", "4")
	// That change took more than an apply, which must not count as someone else's write.
	s.edit(ignoring, pausedDeployment("replicas: 5, strategy: {type: Recreate}", "", ""))
	s.settlesAt("Deployment d", fieldValues{".spec.replicas": "5", ".spec.minReadySeconds": "7"})
}
