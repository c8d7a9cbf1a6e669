package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestARestartWritesNothingAndRepairsOnlyDrift(t *testing.T) {
	s := exclusive(t)
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {k: w}}")
	const random = "k: {{ randAlphaNum 16 | quote }}, at: {{ now | quote }}"
	spec := "parameters: [{name: p}], " + strings.Replace(widgetOutput, "name: w}", `name: "{.parameters.p}"}`, 1)
	text := widget("{{ .parameters.p }}", "") + configMap("a", random+", fixed: v") + configMap("b", random) + configMap("x{{ randNumeric 9 }}", "") +
		configMap("ca", `crt: {{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | quote }}`)
	s.template("t", "sync: {mode: strict}, "+spec, text)
	s.instance("i", "t", "parameters: [{name: p, valueFrom: {secretKeyRef: {name: source, key: k}}}]")
	s.ready("i")
	s.enforced("t", "ConfigMap a")
	s.setStatus("Widget w", "{value: before}")
	s.outputs("i", "{value: {w: before}}")
	s.quiet()

	s.stop(false)
	requests := s.proxy().Record()
	s.start()
	s.metric(func(passes float64) bool { return passes > 0 }, "templet_parameter_resolution_duration_seconds")
	s.quiet()
	for _, request := range requests() {
		if request.Method != http.MethodGet && !strings.HasSuffix(request.Path, "/selfsubjectreviews") {
			t.Errorf("a restart made the request %+v", request)
		}
	}

	s.stop(true)
	names := s.value("TemplateInstance i", ".status.renderedResources[*].name")
	intact, old := s.unchanged("ConfigMap b", "ConfigMap ca"), s.value("ConfigMap a", ".data")
	s.breakingGlass().patch("ConfigMap a", "{data: {fixed: null}}")
	s.patch("Secret source", "{metadata: {labels: {touched: x}}}")
	s.setStatus("Widget w", "{value: meanwhile}")
	s.start()
	s.outputs("i", "{value: {w: meanwhile}}")
	s.event("DriftRepaired", 1)
	same(s, old, s.value("ConfigMap a", ".data"))
	s.template("t", "sync: {mode: strict, ignoreFields: [metadata.annotations]}, "+spec, text)
	s.field("TemplateInstance i", ".status.ignoredFields[*]", "metadata.annotations")
	s.quiet()
	s.must(intact())
	s.inventory("i", names)
}

func TestACrashBetweenApplyAndStatusForgetsNothing(t *testing.T) {
	s := exclusive(t)
	s.install(configMap("kept", "k: one"))

	// The applies land, and the controller never hears of it.
	hung := make(chan struct{})
	lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodPut && strings.Contains(request.Path, s.ns+"/templateinstances") && s.has("ConfigMap kept", ".data.k", "two")() == nil {
			<-hung
			return cluster.Fault{Status: http.StatusInternalServerError}
		}
		return cluster.Fault{}
	})
	s.template("t", revert, configMap("kept", "k: two")+configMap("new", ""))
	s.get("ConfigMap new")
	s.stop(true)
	lift()
	close(hung)
	s.inventory("i", "kept new")

	s.template("t", revert, configMap("kept", "k: one"))
	s.start()
	s.gone("ConfigMap new")
	s.field("ConfigMap kept", ".data.k", "one")
}

func TestTwoReplicasHandOver(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	s.stop(false)
	s.removeAfterwards("Lease templet-system/templet")
	replica := func() *cluster.Controller {
		controller, err := launch("--leader-elect")
		s.must(err)
		t.Cleanup(controller.Kill)
		return controller
	}
	first, second := replica(), replica()
	s.installWith(revert+","+widgetOutput, widget("w", "k: ours"))
	change := func(value string) {
		s.setStatus("Widget w", "{value: "+value+"}")
		s.outputs("i", "{value: {w: %s}}", value)
	}
	change("first")
	for controller, leads := range map[*cluster.Controller]float64{first: 1, second: 0} {
		scraped, err := controller.Scrape()
		s.must(err)
		same(s, leads, scraped.Value("templet_leader"))
		same(s, leads > 0, scraped["templet_instances"] != nil)
	}

	holder := s.value("Lease templet-system/templet", ".spec.holderIdentity")
	same(s, 0, first.Stop())
	if s.value("Lease templet-system/templet", ".spec.holderIdentity") == holder {
		t.Error("a clean shutdown kept the lease")
	}
	change("second")

	// A leader that is paused past its lease finds work waiting when it wakes, and must not do it.
	third := replica()
	second.Signal(syscall.SIGSTOP)
	s.patch("Widget w", "{spec: {k: drifted}}")
	s.eventually(func() error {
		if len(s.status("i").Outputs) == 0 {
			t.Fatal("the new leader blanked an output")
		}
		return s.has("Widget w", ".spec.k", "ours")()
	})
	change("third")
	s.event("DriftRepaired", 1)
	third.Kill()
	s.setStatus("Widget w", "{value: unwritten}")
	requests := s.recordAll()
	second.Signal(syscall.SIGCONT)
	s.awaitExit(second.Process)
	for _, request := range requests() {
		if !strings.HasPrefix(request, http.MethodGet) {
			t.Errorf("the deposed leader sent %s", request)
		}
	}
	same(s, 1, second.Stop())
}
