package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// inStep puts the text's last object in a step.
func inStep(step, text string) string {
	return withMetadata(text, "annotations: {"+api.Group+`/step: "`+step+`"}`)
}

// twoSteps is the Widget "w", and the ConfigMap "c" that waits for it. Both hold the version.
func twoSteps(version string) string {
	return widget("w", "version: v"+version) + inStep("1", configMap("c", "version: v"+version))
}

// installSteps takes the instance "i" through twoSteps and more objects.
func (s scenario) installSteps(more string) {
	s.Helper()
	s.begin(checked, twoSteps("1")+more)
	s.setState("w", "up")
	s.ready("i")
}

// waitsFor checks that the instance "i" waits for an object, and makes no request meanwhile.
func (s scenario) waitsFor(object string) {
	s.Helper()
	s.inProgress(object)
	s.quiet()
}

func TestStepsAreAppliedInOrder(t *testing.T) {
	s := observed(t).withChart(true)
	// Neither the order of the text nor that of the strings is the right one.
	s.begin(checked, inStep("10", configMap("last", ""))+inStep("9", widget("third", ""))+
		widget("second", "")+inStep("0", widget("sibling", ""))+inStep("-1", widget("first", "")))
	s.waitsFor("Widget $NS/first")
	s.expect("i", isProgressing, "5 of 5 objects")
	s.absent("Widget second")
	s.setState("first", "up")
	s.setState("second", "up")
	s.waitsFor("Widget $NS/sibling")
	s.absent("Widget third")
	s.setState("sibling", "up")
	s.inProgress("Widget $NS/third")
	s.absent("ConfigMap last")
	s.setState("third", "up")
	s.ready("i")
	s.get("ConfigMap last")
	s.expect("i", isHealthy)
}

func TestWhatAStepWaitsFor(t *testing.T) {
	stories(t, map[string]func(scenario){
		"an object that is late": func(s scenario) {
			s.begin(revert+","+widgetHealth(byState, "timeout: 2s"), twoSteps("1"))
			s.failed("i", "Healthy", "HealthTimeout", "Widget $NS/w")
			s.absent("ConfigMap c")
			s.setState("w", "up")
			s.ready("i")
		},
		"not a pending claim": func(s scenario) {
			s.install(claim("data") + inStep("1", configMap("c", "")))
			s.get("ConfigMap c")
			s.expect("i", isProgressing, "PersistentVolumeClaim $NS/data")
			// The volume controller would undo a written phase, so the claim gets a volume that is reserved for it.
			s.removeAfterwards("PersistentVolume $NS")
			s.apply(document("v1", "PersistentVolume", "$NS", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, "+
				"claimRef: {namespace: $NS, name: data}, csi: {driver: example.com, volumeHandle: $NS}}"))
			s.expect("i", isHealthy)
		},
		"not a claim that its check lets wait": func(s scenario) {
			s.installWith(revert+`, health: {wait: true, checks: [{apiVersion: v1, kind: PersistentVolumeClaim,
				healthy: "self.status.phase != 'Lost'", failed: "self.status.phase == 'Lost'"}]}`, claim("data"))
			s.expect("i", isHealthy)
			s.field("PersistentVolumeClaim data", ".status.phase", "Pending")
		},
		"Namespaces and CRDs, which go first": func(s scenario) {
			const instance = cluster.TrustedNamespace + "/$NS"
			kind, _ := s.newKind(testGroup)
			s.template("t", revert+","+anywhere, inStep("-5", resourceOf(kind, "r, namespace: $NS-inner"))+
				namespaceNamed("$NS-inner")+definition(testGroup, kind, "Namespaced", "v1"))
			s.instance(instance, "t", "")
			s.ready(instance)
			s.get(kind + " $NS-inner/r")
		},
	})
}

func TestWhileAStepWaits(t *testing.T) {
	stories(t, map[string]func(scenario){
		"no request is made": func(s scenario) {
			s.begin(checked, twoSteps("1"))
			s.waitsFor("Widget $NS/w")
			// One quiet period could fall between two retries.
			requests := s.record()
			s.idle()
			s.idle()
			s.absent("ConfigMap c")
			same(s, nil, requests())
		},
		"no worker is held": func(s scenario) {
			const moreThanTheWorkers = 8
			s.template("t", checked, widget("{{ .instance.name }}", "")+inStep("1", configMap("{{ .instance.name }}", "")))
			for i := range moreThanTheWorkers {
				s.instance(fmt.Sprint("i", i), "t", "")
			}
			for i := range moreThanTheWorkers {
				s.expect(fmt.Sprint("i", i), "Applied=Unknown/Progressing", fmt.Sprint("Widget $NS/i", i))
			}
			s.setState("i0", "up")
			s.ready("i0")
		},
		"repairs go on" + inBothForms: func(s scenario) {
			s.installSteps(configMap("early", "k: v"))
			s.edit(checked, twoSteps("2")+configMap("early", "k: v"))
			s.waitsFor("Widget $NS/w")
			s.delete("ConfigMap early")
			s.field("ConfigMap early", ".data.k", "v")
			s.patch("ConfigMap c", "{data: {version: edited}}")
			s.field("ConfigMap c", ".data.version", "v1")
			s.setState("w", "up")
			s.field("ConfigMap c", ".data.version", "v2")
		},
		"an off instance is not yet frozen" + inBothForms: func(s scenario) {
			s.begin(frozen+","+widgetHealth(byState, ""), twoSteps("1"))
			s.waitsFor("Widget $NS/w")
			s.absent("ConfigMap c")
			s.setState("w", "up")
			s.expect("i", "Synced=False/Frozen")
			s.must(s.has("ConfigMap c", ".data.version", "v1")())
		},
	})
}

func TestPruningAWorkloadThatStopsSlowlyIsNoFailure(t *testing.T) {
	s := observed(t)
	s.install(configMap("first", "") + inStep("1", statefulSet("db, "+finalized, "")))
	s.template("t", revert, configMap("other", ""))
	s.waitsFor("StatefulSet $NS/db")
	s.eventually(func() error {
		if time.Since(s.get("StatefulSet db").GetDeletionTimestamp().Time) < 4*time.Second {
			return errors.New("the wait is still too short to be reported")
		}
		return nil
	})
	s.expect("i", "Ready=Unknown/Progressing", "StatefulSet $NS/db")
	s.finalize("StatefulSet db")
	s.gone("ConfigMap first")
	s.ready("i")
}

func manySteps(count int) string {
	return fmt.Sprintf("{{ range until %d }}\n%s{{ end }}", count, inStep("{{ . }}", configMap("c{{ . }}", "")))
}

func TestBadStepsChangeNothing(t *testing.T) {
	type badSteps struct{ text, reason, message string }
	notAnInteger := func(step string) badSteps {
		return badSteps{inStep(step, configMap("b", "")), "TemplateExecutionFailed", "gotemplate:9: document 2"}
	}
	sideBySide(t, map[string]badSteps{
		"a word":     notAnInteger("first"),
		"a fraction": notAnInteger("1.5"),
		"too large":  notAnInteger("99999999999999999999"),
		"too many":   {manySteps(51), "RenderLimitExceeded", "50"},
	}, func(s scenario, c badSteps) {
		s.install(configMap("a", "k: old") + configMap("dropped", ""))
		intact := s.unchanged("ConfigMap a", "ConfigMap dropped")
		s.template("t", revert, configMap("a", "k: new")+c.text)
		s.failed("i", "Rendered", c.reason, c.message)
		s.consistently(intact)
	})
}

func TestFiftyStepsAreAllowed(t *testing.T) {
	s := parallel(t)
	s.install(manySteps(50))
	s.expect("i", isHealthy, "all 50 objects")
}

func TestWaitsAndValuesOutlastARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"what the controller has not seen is in progress": unseenIsInProgress,
		"a paused render goes on":                         pausedRenderGoesOn,
		"a generated value stays":                         generatedValueStays,
		"a generated value is lost":                       generatedValueIsLostUnseen,
		"a step keeps waiting" + inBothForms: func(s scenario, restart func(func())) {
			s.installSteps(configMap("dropped", ""))
			held := s.unchanged("ConfigMap c", "ConfigMap dropped")
			s.edit(checked, twoSteps("2"))
			s.waitsFor("Widget $NS/w")
			restart(func() { s.setState("w", "error") })
			s.failed("i", "Healthy", "Unhealthy", "Widget $NS/w")
			s.consistently(held)
			s.setState("w", "up")
			s.field("ConfigMap c", ".data.version", "v2")
			s.gone("ConfigMap dropped")
		},
		"an off instance finishes its steps": func(s scenario, restart func(func())) {
			s.begin(frozen+","+widgetHealth(byState, ""), twoSteps("1"))
			s.waitsFor("Widget $NS/w")
			restart(func() { s.setState("w", "up") })
			s.get("ConfigMap c")
			s.expect("i", "Synced=False/Frozen")
		},
		"deletion keeps its order without the Template's text" + inBothForms: func(s scenario, restart func(func())) {
			s.install(configMap("first", "") + inStep("1", configMap("last, "+finalized, "")))
			first := s.surviving("ConfigMap first")
			restart(func() {
				s.template("t", revert, "{{ if }}")
				s.delete("TemplateInstance i")
			})
			s.expect("i", "Ready=False/DeletionBlocked", "ConfigMap $NS/last")
			s.must(first())
			s.finalize("ConfigMap last")
			s.gone("TemplateInstance i")
		},
	})
}
