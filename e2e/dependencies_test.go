package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	awaitsDependency = "Ready=Unknown/DependencyNotReady"
	isHeldByOthers   = "Ready=False/DeletionBlocked"
	theDB, theApp    = api.KindInstance + " db", api.KindInstance + " app"
)

// offerWidgets makes each instance of "t" a Widget of its own name, which is healthy once a test says so.
func (s scenario) offerWidgets() {
	s.Helper()
	const state = `outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: "{.instance.name}"}, fields: [{name: state, jsonPath: "{.status.state}"}]}]`
	s.template("t", strings.Join([]string{revert, state, fleetParameters, widgetHealth(byState, "")}, ", "), atVersion("v1"))
}

// dependsOn names instances of "t".
func (s scenario) dependsOn(names ...string) string {
	kind := ""
	if s.isKind() {
		kind = "apiVersion: " + kindGroup + "/v1, kind: Database"
	}
	var entries []string
	for _, name := range names {
		entries = append(entries, fmt.Sprintf("{name: %s, %s}", name, kind))
	}
	return "dependsOn: [" + strings.Join(entries, ", ") + "]"
}

func (s scenario) bringUp(name, spec string) {
	s.Helper()
	s.instance(name, "t", spec)
	s.get("Widget " + name)
	s.setState(name, "up")
	s.expect(name, "Healthy=True/Healthy")
}

// databaseWithClient brings up "db", and "app", which depends on it and has another Template.
func (s scenario) databaseWithClient() {
	s.Helper()
	s.offerWidgets()
	s.template("client", "", dump())
	s.bringUp("db", "")
	s.instance("app", "client", s.dependsOn("db"))
	s.ready("app")
}

// heldDatabase leaves "db" deleted, and held by "app".
func (s scenario) heldDatabase() (intact func() error) {
	s.Helper()
	s.offerWidgets()
	s.bringUp("db", "")
	s.bringUp("app", s.dependsOn("db"))
	intact = s.surviving("Widget db")
	s.delete(theDB)
	s.expect("db", isHeldByOthers, " app; delete those")
	return intact
}

func TestOnlyTheFirstApplyWaitsForADependency(t *testing.T) {
	bothForms(t, func(s scenario) {
		s.offerWidgets()
		s.instance("app", "t", s.dependsOn("db"))
		s.expect("app", awaitsDependency, " db (there is no such instance")
		s.field(theApp, ".status.phase", api.PhaseProgressing)
		s.instance("db", "t", "")
		s.expect("app", awaitsDependency, " db (it is not Ready and Healthy yet)")
		s.quiet()
		s.absent("Widget app")

		s.setState("db", "up")
		s.get("Widget app")
		s.expect("app", "Synced=True/SyncActive")

		s.setState("db", "starting")
		s.expect("db", isProgressing)
		s.instance("app", "t", s.dependsOn("db")+", parameters: [{name: size, value: large}]")
		s.field("Widget app", ".spec.size", "large")
		s.delete("Widget app")
		s.get("Widget app")
	})
}

func TestADependantTakesAnOutputWithoutFailingFirst(t *testing.T) {
	bothForms(t, func(s scenario) {
		s.offerWidgets()
		s.template("client", "parameters: [{name: state, required: true}, {name: port, type: integer, value: 1}]", dump())
		source := `apiVersion: ` + api.GroupVersion + `, kind: TemplateInstance, jsonPath: .status.outputs.state.db`
		if s.isKind() {
			source = "apiVersion: " + kindGroup + "/v1, kind: Database, jsonPath: .status.state"
		}
		spec := s.dependsOn("db") + ", parameters: [{name: state, valueFrom: {objectFieldRef: {name: db, " + source + "}}}, {name: port, value: %s}]"
		s.instance("db", "t", "")
		s.instance("typo", "client", fmt.Sprintf(spec, "eighty"))
		s.failed("typo", api.ConditionParametersValid, api.ReasonInvalidParameter, `"port"`)
		s.instance("app", "client", fmt.Sprintf(spec, `"80"`))
		s.expect("app", awaitsDependency)
		s.get("Widget db")
		s.setState("db", "up")
		s.field("ConfigMap app", ".data.all", `{"port":80,"state":"up"}`)
		s.ready("app")
		same(s, 0, s.events()[api.ReasonParameterResolutionFailed])
	})
}

func TestADeletedDependencyKeepsItsObjects(t *testing.T) {
	held := func(release func(scenario)) func(scenario) {
		return func(s scenario) {
			intact := s.heldDatabase()
			release(s)
			s.gone(theDB)
			if intact() == nil {
				s.Error("its Widget is still there")
			}
		}
	}
	stories(t, map[string]func(scenario){
		"until its dependant has gone" + inBothForms: func(s scenario) {
			intact := s.heldDatabase()
			s.setState("db", "busy")
			s.field(theDB, ".status.outputs.state.*", "busy")
			s.quiet()
			s.must(intact())
			s.delete(theApp)
			s.gone("Widget db")
			s.gone(theDB)
		},
		"or no longer names it": held(func(s scenario) { s.instance("app", "t", "") }),
		"or only another's finalizer keeps that": held(func(s scenario) {
			s.patch(theApp, "{metadata: {finalizers: [example.com/slow, "+api.FinalizerInstance+"]}}")
			s.Cleanup(func() { _ = s.tryPatch(theApp, "{metadata: {finalizers: []}}") })
			s.delete(theApp)
		}),
		"and so does its Template": func(s scenario) {
			s.databaseWithClient()
			s.delete(theTemplate)
			s.delete(theDB)
			s.expect("db", isHeldByOthers)
			s.consistently(s.surviving("Widget db"))
			s.field(theTemplate, `.status.conditions[?(@.type=="Deleting")].reason`, api.ReasonDeletionBlocked)
			s.delete(theApp)
			s.gone(theTemplate)
		},
		"and its delete hooks get their whole time": func(s scenario) {
			s.publish(testChart{spec: "health: {timeout: 4s}", text: configMap("c", "") + asHook("pre-delete", namedJob("backup", ""))})
			s.template("client", "", dump())
			s.instance("db", "t", "")
			s.instance("app", "client", s.dependsOn("db"))
			s.ready("app")
			s.delete(theDB)
			s.expect("db", isHeldByOthers, "TemplateInstance app")
			for range 3 {
				s.idle()
			}
			s.absent("Job backup")
			s.delete(theApp)
			s.get("Job backup")
		},
	})
}

func TestSomeDeletionsWaitForNoDependant(t *testing.T) {
	stories(t, map[string]func(scenario){
		"one with --cascade=orphan": func(s scenario) {
			intact := s.heldDatabase()
			s.must(s.client.Instances(s.ns).Delete(s.Context(), "db", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
			s.gone(theDB)
			s.must(intact())
		},
		"one with the policy Orphan": func(s scenario) {
			intact := s.heldDatabase()
			s.patch(theDB, "{spec: {deletionPolicy: Orphan}}")
			s.gone(theDB)
			s.must(intact())
		},
		"that of a namespace": func(s scenario) {
			s.heldDatabase()
			// The end of its deletion would end the wait as well.
			s.fail(http.MethodPatch, "templateinstances/app", cluster.Fault{Status: http.StatusForbidden})
			s.delete("Namespace $NS")
			s.gone(theDB)
		},
		"that of its CRD": func(s scenario) {
			s = s.asKind()
			s.databaseWithClient()
			intact := s.surviving("Widget db")
			s.delete(theDB)
			s.expect("db", isHeldByOthers)
			defined := s.value(databaseCRD, ".metadata.uid")
			s.delete(databaseCRD)
			s.eventually(func() error {
				uid, _ := s.read(databaseCRD, ".metadata.uid")
				return differs(uid, defined)
			})
			s.must(intact())
		},
		"a conversion, after which the dependant holds the heir": func(s scenario) {
			s.databaseWithClient()
			intact := s.surviving("Widget db")
			s.serveAs("t", "Database")
			s.convert("tpli/db --to "+databaseKind, 0)
			s.gone(theDB)
			s.delete(databaseKind + " db")
			s.expectCondition(databaseKind+" db", isHeldByOthers, "TemplateInstance app")
			s.must(intact())
		},
	})
}

func TestADependantThatIsConvertedGoesOnHolding(t *testing.T) {
	s := parallel(t)
	s.template("store", "", dump())
	s.instance("db", "store", "")
	s.template("t", revert, dump())
	s.instance("app", "t", "dependsOn: [{name: db}]")
	s.ready("app")
	intact := s.surviving("ConfigMap db")
	s.delete(theDB)
	s.expect("db", isHeldByOthers, "TemplateInstance app")
	s.serveAs("t", "Database")
	s.convert("tpli/app --to "+databaseKind, 0)
	s.expect("db", isHeldByOthers, "on it: Database app;")
	s.must(intact())
}

func TestARestoredInstanceWaitsForNoDependency(t *testing.T) {
	s := parallel(t)
	s.template("t", revert, dump())
	s.apply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: app, finalizers: [%s]}, spec: {templateRef: {name: t}, dependsOn: [{name: db}]}}",
		api.GroupVersion, api.FinalizerInstance)
	s.ready("app")
}

func TestACycleIsReportedAndHoldsNoDeletion(t *testing.T) {
	s := parallel(t)
	s.offerWidgets()
	s.instance("a", "t", s.dependsOn("b"))
	s.instance("b", "t", s.dependsOn("c"))
	s.expect("a", awaitsDependency, "TemplateInstance b")
	s.instance("c", "t", s.dependsOn("a"))
	s.failed("a", api.ConditionReady, api.ReasonDependencyCycle, "TemplateInstance a needs TemplateInstance b needs TemplateInstance c needs TemplateInstance a")
	s.failed("b", api.ConditionReady, api.ReasonDependencyCycle)
	s.failed("c", api.ConditionReady, api.ReasonDependencyCycle)
	s.quiet()

	s.instance("c", "t", "")
	s.expect("a", awaitsDependency)
	for _, name := range []string{"c", "b", "a"} {
		s.get("Widget " + name)
		s.setState(name, "up")
		s.ready(name)
	}
	reported := s.events()[api.ReasonDependencyCycle]
	s.instance("c", "t", s.dependsOn("a"))
	s.event(api.ReasonDependencyCycle, reported+1)
	s.ready("c")
	s.delete(api.KindInstance + " b")
	s.gone("Widget b")
}

func TestATenantKeepsNothingOfAnotherNamespaceFromGoing(t *testing.T) {
	s := parallel(t)
	other := s.namespace("$NS-other", "{}")
	s.template("leaf", anywhere, dump())
	child := func(name, spec string) string {
		return document(api.GroupVersion, api.KindInstance, name+", namespace: $NS", "spec: {templateRef: {name: leaf}, "+spec+" }")
	}
	s.template("fleet", revert+", "+anywhere, child("access", "")+child("audit", "dependsOn: [{name: access}]"))
	fleet := cluster.TrustedNamespace + "/" + s.ns
	s.instance(fleet, "fleet", "")
	s.instance(other+"/db", "leaf", "")
	s.ready(other + "/db")
	s.ready("audit")
	s.instance("tenants", "leaf", "dependsOn: [{name: access}]")
	s.ready("tenants")
	s.instance("tenants", "leaf", "dependsOn: [{name: access}, {name: db}, {name: "+other+"/db}]")
	s.ready("tenants")

	s.delete(api.KindInstance + " " + other + "/db")
	s.gone("ConfigMap " + other + "/db")
	s.delete(api.KindInstance + " access")
	s.expect("access", isHeldByOthers, "depend on it: TemplateInstance audit;")
	s.delete(api.KindInstance + " " + fleet)
	s.gone(api.KindInstance + " access")
	s.gone("ConfigMap access")
}

func TestAWaitingInstanceHoldsUpNoRollout(t *testing.T) {
	s := parallel(t)
	f := s.newFleet("approval: Never", atVersion("v1"), "a")
	s.instance("app", "t", s.dependsOn("db"))
	s.expect("app", awaitsDependency)
	f.release(atVersion("v2"))
	s.passes("v2", "a")
	s.phase(api.PhaseComplete)
	f.join("db", "")
	s.field("Widget app", ".spec.version", "v2")
}

func TestDependenciesHoldAcrossARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"a wait that ends meanwhile": func(s scenario, restart func(func())) {
			s.offerWidgets()
			s.instance("db", "t", "")
			s.instance("app", "t", s.dependsOn("db"))
			s.expect("app", awaitsDependency)
			s.get("Widget db")
			restart(func() { s.setState("db", "up") })
			s.get("Widget app")
		},
		"a deletion that begins meanwhile" + inBothForms: func(s scenario, restart func(func())) {
			s.offerWidgets()
			s.bringUp("db", "")
			s.bringUp("app", s.dependsOn("db"))
			intact := s.surviving("Widget db")
			restart(func() { s.delete(theDB) })
			s.expect("db", isHeldByOthers)
			s.must(intact())
		},
	})
}
