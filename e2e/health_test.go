package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	isHealthy     = "Healthy=True/Healthy"
	isProgressing = "Healthy=Unknown/Progressing"
	isUnhealthy   = "Healthy=False/Unhealthy"
	isTimedOut    = "Healthy=False/HealthTimeout"

	byState = `healthy: "self.status.state == 'up'", failed: "self.status.state == 'error'"`
)

// widgetHealth is spec.health with one check for Widgets, and more members.
func widgetHealth(check, rest string) string {
	return "health: {checks: [{apiVersion: " + testGroup + "/v1, kind: Widget, " + check + "}], " + rest + "}"
}

// Under these specs a Widget is progressing until setState is called.
var (
	checked        = revert + "," + widgetHealth(byState, "")
	checkedAndWait = revert + "," + widgetHealth(byState, "wait: true")
)

// setState does the work of a Widget's controller, for the generation that the Widget has now.
func (s scenario) setState(name, state string) {
	s.Helper()
	s.setStatus("Widget "+name, fmt.Sprintf("{state: %s, observedGeneration: %d}", state, s.get("Widget "+name).GetGeneration()))
}

func TestHealthIsReportedInEveryMode(t *testing.T) {
	sideBySide(t, map[string]string{"off": frozen, "revert": revert, "strict": strictMode}, func(s scenario, mode string) {
		s.installWith(mode+","+widgetHealth(byState, ""), widget("w", "")+configMap("a", "")+configMap("b", ""))
		s.expect("i", isProgressing, "1 of 3 objects", "Widget $NS/w")
		s.setState("w", "up")
		same(s, "all 3 objects are healthy", s.expect("i", isHealthy).Message)
		s.setState("w", "error")
		s.failed("i", "Healthy", "Unhealthy", "1 of 3 objects is unhealthy: Widget $NS/w (")

		table, err := suite.admin.Kubectl("get", api.ResourceInstances, "--namespace="+s.ns)
		s.must(err)
		header, row, _ := strings.Cut(table, "\n")
		column := strings.Index(header, "HEALTHY")
		if column < 0 || !strings.HasPrefix(row[column:], "False") && !strings.HasPrefix(row[column:], "Unhealthy") {
			s.Fatalf("no column shows the health:\n%s", table)
		}
	})
}

func TestTheBuiltInRulesOfHealth(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a missing object": func(s scenario) {
			s.installWith(frozen, configMap("c", ""))
			s.expect("i", isHealthy)
			s.delete("ConfigMap c")
			s.expect("i", isUnhealthy, "ConfigMap $NS/c")
			s.staysAt("Ready=True/Reconciled")
		},
		"workloads": func(s scenario) {
			s.install(deployment("web", "0") + statefulSet("db", ""))
			s.expect("i", isHealthy)
			s.edit(revert, deployment("web", "1")+statefulSet("db", ""))
			s.expect("i", isProgressing, "1 of 2 objects", "Deployment $NS/web")
		},
		"a Job that completes and is removed": func(s scenario) {
			s.install(manualJob("one", ""))
			// kstatus takes a Job for done as soon as it has started.
			s.setStatus("Job j", "{startTime: "+s.value("Job j", ".metadata.creationTimestamp")+"}")
			s.staysAt(isProgressing, "Job $NS/j")
			s.setStatus("Job j", fmt.Sprintf(`{succeeded: 1, completionTime: %[1]s, conditions: [
				{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`, s.value("Job j", ".status.startTime")))
			s.expect("i", isHealthy)
			s.delete("Job j")
			s.gone("Job j")
			s.staysAt(isHealthy)
		},
		"a Job that fails": func(s scenario) {
			s.install(manualJob("one", ""))
			s.endJob("Failed")
			s.expect("i", isUnhealthy, "Job $NS/j")
		},
		"a Pod that fails": func(s scenario) {
			s.apply(document("v1", "ServiceAccount", "runner", ""))
			// No scheduler has that name, so the Pod stays Pending on any cluster.
			s.install(document("v1", "Pod", "p", "spec: {schedulerName: none, serviceAccountName: runner, restartPolicy: Never, containers: [{name: main, image: app}]}"))
			s.expect("i", isProgressing, "Pod $NS/p")
			s.setStatus("Pod p", "{phase: Failed}")
			s.expect("i", isUnhealthy, "Pod $NS/p")
		},
		"a LoadBalancer": func(s scenario) {
			s.install(service("front") + serviceWith("inner", "ports: [{port: 80}]"))
			s.expect("i", isProgressing, "1 of 2 objects", "Service $NS/front")
			s.setStatus("Service front", "{loadBalancer: {ingress: [{hostname: front.example.com}]}}")
			s.expect("i", isHealthy)
		},
		"custom resources without a status": func(s scenario) {
			s.install(resourceOf("Beacon", "b") + widget("w", ""))
			s.expect("i", isProgressing, "1 of 2 objects", "Beacon $NS/b")
			s.setStatus("Beacon b", `{conditions: [{type: Ready, status: "True"}]}`)
			s.expect("i", isHealthy)
			s.setStatus("Beacon b", `{conditions: [{type: Stalled, status: "True", reason: Broken, message: no power}]}`)
			s.expect("i", isUnhealthy, "Beacon $NS/b", "no power")
		},
		"an old status":          awaitsItsGeneration(revert, "{observedGeneration: %d}"),
		"an old Ready condition": awaitsItsGeneration(revert, `{conditions: [{type: Ready, status: "True", observedGeneration: %d}]}`),
		"a child instance": func(s scenario) {
			s.template("inner", checked+", parameters: [{name: size, value: small}]", widget("w", ""))
			s.install(childInstance())
			s.ready("child")
			s.staysAt(isProgressing, "TemplateInstance $NS/child")
			s.setState("w", "error")
			s.failed("i", "Healthy", "Unhealthy", "TemplateInstance $NS/child")
			s.setState("w", "up")
			s.expect("i", isHealthy)
			s.ready("i")

			lift := s.fail(http.MethodPut, "templateinstances/child/status", cluster.Fault{Status: http.StatusServiceUnavailable})
			s.edit(revert, document(api.GroupVersion, api.KindInstance, "child", "spec: {templateRef: {name: inner}, parameters: [{name: size, value: large}] }"))
			s.ready("i")
			s.expect("i", isProgressing, "TemplateInstance $NS/child")
			lift()
			s.expect("i", isHealthy)
		},
		"many objects": func(s scenario) {
			s.installWith(checked, "{{ range until 20 }}\n"+widget("w{{ . }}", "")+"{{ end }}")
			message := s.expect("i", isProgressing, "20 of 20 objects", "Widget $NS/w").Message
			if strings.Count(message, "Widget ") > 10 {
				s.Fatalf("the message names more than a few objects: %s", message)
			}
		},
	})
}

func TestAJobHasFailed(t *testing.T) {
	eachSource(t, func(s scenario) {
		s.install(manualJob("one", ""))
		s.endJob("Failed")
		s.failed("i", "Healthy", "Unhealthy", "Job $NS/j")
		s.readsAs(theInstance, kstatus.FailedStatus)
		s.quiet()
		s.edit(revert, manualJob("two", ""))
		s.ready("i")
		s.readsAs(theInstance, kstatus.CurrentStatus)
	})
}

func TestReadyFailsWithAnObject(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a Deployment past its deadline": func(s scenario) {
			withDeadline := func(replicas string) string {
				return strings.Replace(deployment("web", replicas), "  replicas:", "  progressDeadlineSeconds: 1\n  replicas:", 1)
			}
			s.begin(revert, withDeadline("1"))
			s.failed("i", "Healthy", "Unhealthy", "Deployment $NS/web", "ProgressDeadlineExceeded")
			s.edit(revert, withDeadline("0"))
			s.expect("i", isHealthy)
			s.ready("i")
		},
		"a suspended instance": func(s scenario) {
			s.installWith(checked, widget("w", ""))
			s.instance("i", "t", "suspend: true")
			s.expect("i", "Synced=False/Suspended")
			s.setState("w", "error")
			s.failed("i", "Healthy", "Unhealthy", "Widget $NS/w")
			s.setState("w", "up")
			s.ready("i")
		},
		"not with a child that only misses one": func(s scenario) {
			s.template("inner", frozen+", parameters: [{name: size, value: small}]", configMap("c", ""))
			s.install(childInstance())
			s.expect("i", isHealthy)
			s.delete("ConfigMap c")
			s.expect("i", isUnhealthy, "TemplateInstance $NS/child")
			s.staysAt("Ready=True/Reconciled")
		},
	})
}

func TestAFailureOutlastsARestart(t *testing.T) {
	failsIn := func(mode string) restartCase {
		return func(s scenario, restart func(func())) {
			s.installWith(mode, manualJob("one", ""))
			s.endJob("Failed")
			s.failed("i", "Healthy", "Unhealthy", "Job $NS/j")
			s.quiet()
			unwritten := s.unchanged(theInstance)
			restart(func() {})
			s.consistently(unwritten)
		}
	}
	acrossARestart(t, map[string]restartCase{"off": failsIn(frozen), "revert": failsIn(revert)})
}

// awaitsItsGeneration changes a healthy Widget. The status has a slot for the generation that it describes.
func awaitsItsGeneration(spec, status string) func(scenario) {
	return func(s scenario) {
		s.installWith(spec, widget("w", "size: 1"))
		s.setStatus("Widget w", fmt.Sprintf(status, 1))
		s.expect("i", isHealthy)
		s.edit(spec, widget("w", "size: 2"))
		s.field("Widget w", ".metadata.generation", "2")
		s.staysAt(isProgressing, "Widget $NS/w")
		s.setStatus("Widget w", fmt.Sprintf(status, 2))
		s.expect("i", isHealthy)
	}
}

func TestAChangeOfHealthCostsOneWrite(t *testing.T) {
	sideBySide(t, map[string]string{"alone": checked, "with an output": checked + "," + widgetOutput}, func(s scenario, spec string) {
		s.installWith(spec, widget("w", ""))
		s.staysAt(isProgressing)
		for _, change := range [][2]string{{"up", isHealthy}, {"error", "Ready=False/Unhealthy"}, {"starting", "Ready=True/Reconciled"}} {
			requests := s.record()
			s.setStatus("Widget w", fmt.Sprintf("{state: %s, value: %[1]s}", change[0]))
			s.staysAt(change[1])
			same(s, []string{"PUT templateinstances/i/status"}, requests())
		}
		if spec != checked {
			s.outputs("i", "{value: {w: starting}}")
		}
	})
}

func TestHealthChecks(t *testing.T) {
	doesNotCompile := func(check, field string) func(scenario) {
		return func(s scenario) {
			s.install(configMap("c", "k: old") + configMap("dropped", ""))
			intact := s.unchanged("ConfigMap c", "ConfigMap dropped")
			s.template("t", revert+","+widgetHealth(check, ""), configMap("c", "k: new"))
			s.expectCondition("Template t", "Valid=False/ValidationFailed", field)
			s.field("Template t", ".status.phase", api.PhaseInvalid)
			s.failed("i", "Applied", "ApplyFailed")
			s.consistently(intact)
		}
	}
	stories(t, map[string]func(scenario){
		"a check replaces the built-in rule": func(s scenario) {
			s.installWith(checked, widget("w", ""))
			s.setStatus("Widget w", `{state: up, conditions: [{type: Stalled, status: "True"}, {type: Ready, status: "False", observedGeneration: 0}]}`)
			s.expect("i", isHealthy)
		},
		"a missing field means progressing": func(s scenario) {
			s.installWith(checked, widget("w", ""))
			s.setState("w", "up")
			s.expect("i", isHealthy)
			s.setStatus("Widget w", "{state: null}")
			s.expect("i", isProgressing, "Widget $NS/w")
		},
		"a check gives way to an old status": awaitsItsGeneration(checked, "{state: up, observedGeneration: %d}"),
		"healthy does not compile":           doesNotCompile(`healthy: "self.status.state =="`, "spec.health.checks[0].healthy"),
		"failed does not compile":            doesNotCompile(`healthy: "true", failed: "other.state"`, "spec.health.checks[0].failed"),
		"a check runs over its cost": func(s scenario) {
			const cubic = `healthy: "self.spec.n.all(a, self.spec.n.all(b, self.spec.n.all(c, a + b + c >= 0)))"`
			text := widget("w", `"n": {{ until 300 | toJson }}`)
			s.install(text + configMap("dropped", ""))
			intact := s.surviving("Widget w", "ConfigMap dropped")
			s.edit(revert+","+widgetHealth(cubic, "wait: true"), text)
			s.expect("i", isUnhealthy, "Widget $NS/w", "spec.health.checks[0].healthy")
			s.consistently(intact)
		},
	})
}

func TestWaitingForHealth(t *testing.T) {
	stories(t, map[string]func(scenario){
		"Ready follows Healthy": func(s scenario) {
			s.begin(checkedAndWait, widget("w", ""))
			s.expect("i", "Applied=True/Success")
			s.staysAt("Ready=Unknown/Progressing")
			same(s, api.PhaseProgressing, s.status("i").Phase)
			s.setState("w", "up")
			s.ready("i")
			s.setState("w", "error")
			s.failed("i", "Healthy", "Unhealthy", "Widget $NS/w")
			s.setState("w", "starting")
			s.expect("i", "Ready=Unknown/Progressing")
		},
		"pruning waits": func(s scenario) {
			s.install(configMap("old", ""))
			intact := s.surviving("ConfigMap old")
			s.edit(checkedAndWait, widget("w", "")+configMap("new", ""))
			// The object that awaits pruning is not counted.
			s.staysAt(isProgressing, "1 of 2 objects")
			s.must(intact())
			s.setState("w", "up")
			s.gone("ConfigMap old")
			s.ready("i")
		},
		"by default pruning does not wait": func(s scenario) {
			s.install(configMap("old", ""))
			s.edit(checked, widget("w", ""))
			s.gone("ConfigMap old")
			s.ready("i")
			s.expect("i", isProgressing)
		},
		"a timeout ends when all is healthy": func(s scenario) {
			s.begin(revert+","+widgetHealth(byState, "wait: true, timeout: 2s"), widget("w", ""))
			s.failed("i", "Healthy", "HealthTimeout", "Widget $NS/w")
			s.setState("w", "up")
			s.expect("i", isHealthy)
			s.ready("i")
		},
		"new inputs start the timeout again": func(s scenario) {
			s.installWith(revert+", parameters: [{name: size, value: small}],"+widgetHealth(byState, "timeout: 3s"), widget("w", "size: {{ .parameters.size }}"))
			first := s.expect("i", isTimedOut).LastTransitionTime
			s.ready("i")
			s.instance("i", "t", "parameters: [{name: size, value: large}]")
			// The progress in between may be too short to see, but it moves the time.
			if second := s.expect("i", isTimedOut).LastTransitionTime; !first.Before(&second) {
				s.Fatalf("the timeout of %s outlasted a change of inputs", first)
			}
		},
	})
}
