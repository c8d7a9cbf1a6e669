package e2e

import (
	"errors"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	before     = "pre-install,pre-upgrade"
	afterwards = "post-install,post-upgrade"
	cleanedUp  = "before-hook-creation,hook-succeeded"
)

// fromSecret sets the parameter v from a key of the Secret "source".
func fromSecret(key string) string {
	return "parameters: [{name: v, valueFrom: {secretKeyRef: {name: source, key: " + key + "}}}]"
}

func randomSecret(name string) string { return secret(name, "password: {{ randAlphaNum 20 | quote }}") }

func releaseFacts() string {
	return configMap("app", `v: {{ .Values.v }}, release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"`)
}

// certificateChart has the hooks of a chart whose webhook gets its certificate from Jobs. Both use one account.
func certificateChart(helm string) testChart {
	return testChart{helm: "version: " + helm, text: releaseFacts() + widget("w", "") +
		asHook(before+","+afterwards, document("v1", "ServiceAccount", "admission", ""), deletedOn(cleanedUp)) +
		asHook(before, namedJob("create", ""), deletedOn(cleanedUp)) +
		asHook(afterwards, namedJob("patch", ""), deletedOn(cleanedUp)) +
		asHook("test", namedJob("smoke", ""))}
}

func TestHooksRunAroundAnInstallAndAnUpgrade(t *testing.T) {
	sideBySide(t, map[string]string{"Helm 3": "v3", "Helm 4" + inBothForms: "v4"}, func(s scenario, helm string) {
		ran := s.jobRuns()
		s.publish(certificateChart(helm))
		s.setValue("one")
		s.inProgress("the pre-install hook Job $NS/create")
		ran("create")
		s.absent("ConfigMap app")
		newAccount := s.replaced("ServiceAccount admission")
		s.runHook("pre-install", "create", "Complete")
		s.inProgress("the post-install hook Job $NS/patch")
		s.must(newAccount())
		s.field("ConfigMap app", ".data.release", "1 true false")
		s.runHook("post-install", "patch", "Complete")
		s.ready("i")
		s.expect("i", "Healthy=True/Healthy")
		s.gone("ServiceAccount admission")
		s.inventory("i", "app w")

		s.patch("ConfigMap app", "{data: {release: drifted}}")
		s.field("ConfigMap app", ".data.release", "1 true false")
		ran("create patch")

		s.setValue("two")
		s.inProgress("the pre-upgrade hook Job $NS/create")
		s.patch("ConfigMap app", "{data: {v: drifted}}")
		s.field("ConfigMap app", ".data.v", "one")
		s.runHook("pre-upgrade", "create", "Complete")
		s.runHook("post-upgrade", "patch", "Complete")
		s.ready("i")
		s.field("ConfigMap app", ".data", `{"release":"2 false true","v":"two"}`)
		ran("create patch create patch")
		same(s, 0, s.events()["HooksSkipped"])
	})
}

func (s scenario) beginHooks(c testChart) (ran func(string)) {
	s.Helper()
	ran = s.jobRuns()
	s.publish(c)
	s.setValue("one")
	return ran
}

func TestHooksFollowTheirWeightsAndPolicies(t *testing.T) {
	stories(t, map[string]func(scenario){
		"by weight, then by name": func(s scenario) {
			ran := s.beginHooks(testChart{text: asHook(before, namedJob("a", ""), weight(5)) + asHook(before, namedJob("c", ""), weight(-1)) +
				asHook(before, namedJob("b", ""), weight(5))})
			ran("c")
			s.runHook("pre-install", "c", "Complete")
			ran("c a")
			s.runHook("pre-install", "a", "Complete")
			s.runHook("pre-install", "b", "Complete")
			s.ready("i")
			s.consistently(s.surviving("Job a", "Job b", "Job c"))
			s.uninstall("i")
			s.gone("Job a")
		},
		"earlier inputs again are an upgrade": func(s scenario) {
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook("pre-upgrade", namedJob("migrate-{{ .Release.Revision }}", ""))})
			s.ready("i")
			s.setValue("two")
			s.runHook("pre-upgrade", "migrate-2", "Complete")
			s.ready("i")
			s.setValue("one")
			s.runHook("pre-upgrade", "migrate-3", "Complete")
			s.gone("Job migrate-2")
			ran("migrate-2 migrate-3")
		},
		"with health.wait after the objects are healthy, and before pruning" + inBothForms: func(s scenario) {
			text := widget("w", "v: {{ .Values.v }}") + configMap("{{ .Values.v }}", "") + asHook("post-upgrade", namedJob("j", ""))
			ran := s.beginHooks(testChart{text: text, spec: `health: {wait: true, checks: [{apiVersion: e2e.example.com/v1, kind: Widget, healthy: "self.status.state == self.spec.v"}]}`})
			s.get("Widget w")
			s.setState("w", "one")
			s.ready("i")
			s.setValue("two")
			s.inProgress("the post-upgrade hook Job $NS/j waits for these to be healthy: Widget $NS/w")
			ran("")
			s.setState("w", "two")
			ran("j")
			s.get("ConfigMap one")
			s.runHook("post-upgrade", "j", "Complete")
			s.gone("ConfigMap one")
		},
		"Pods may need what a post-install Job makes" + inBothForms: func(s scenario) {
			s.beginHooks(testChart{text: deployment("app", "1") + asHook("post-install", namedJob("seed", ""))})
			s.runHook("post-install", "seed", "Complete")
			s.ready("i")
			s.expect("i", "Healthy=Unknown/Progressing", "Deployment $NS/app")
		},
		"what an install hook made stays": func(s scenario) {
			s.beginHooks(testChart{text: releaseFacts() + "{{ if .Release.IsInstall }}\n" + asHook("pre-install", randomSecret("s")) +
				asHook("pre-install", configMap("c", "")) + "{{ end }}"})
			s.ready("i")
			left := s.surviving("Secret s", "ConfigMap c")
			s.setValue("two")
			s.field("ConfigMap app", ".data.v", "two")
			s.ready("i")
			s.consistently(left)
			s.uninstall("i")
			s.gone("ConfigMap c")
			s.released("i", "Secret s")
		},
		"an object with a hook's name goes first": func(s scenario) {
			s.beginHooks(testChart{text: inStep("-1", releaseFacts()) + configMap("shared", "") + asHook(before, configMap("shared", ""), weight(-1), deletedOn(cleanedUp)) +
				asHook(before, namedJob("j", ""))})
			s.inProgress("Job $NS/j")
			s.absent("ConfigMap app")
			stays := s.surviving("ConfigMap shared")
			s.runHook("pre-install", "j", "Complete")
			s.ready("i")
			s.must(stays())
		},
		"a Secret is updated in place": func(s scenario) {
			s.beginHooks(testChart{text: asHook(before, keptPassword()) + releaseFacts()})
			s.ready("i")
			stays, password := s.surviving("Secret db"), s.steady("Secret db", ".data.password")
			s.setValue("two")
			s.field("ConfigMap app", ".data.v", "two")
			s.must(errors.Join(stays(), password()))
		},
		"off freezes after the last hook": func(s scenario) {
			ran := s.beginHooks(testChart{spec: `sync: {mode: "off"}`, text: releaseFacts() + asHook(afterwards, namedJob("j", removedAtOnce))})
			s.runHook("post-install", "j", "Complete")
			s.expect("i", "Synced=False/Frozen")
			ran("j")
			s.setValue("two")
			s.runHook("post-upgrade", "j", "Complete")
			s.expect("i", "Synced=False/Frozen")
			ran("j j")
		},
		"strict": func(s scenario) {
			c := certificateChart("v3")
			c.spec = strictMode
			s.beginHooks(c)
			s.runHook("pre-install", "create", "Complete")
			s.runHook("post-install", "patch", "Complete")
			s.ready("i")
		},
	})
}

func TestAFailedHookStopsWhatFollows(t *testing.T) {
	begin := func(s scenario, policy string) func(string) {
		ran := s.beginHooks(testChart{text: releaseFacts() + asHook(before, namedJob("a", ""), deletedOn(policy)) + asHook(before, namedJob("b", ""))})
		s.runHook("pre-install", "a", "Failed")
		s.expect("i", "Ready=False/Unhealthy", "Job $NS/a (a pre-install hook that has failed")
		ran("a")
		s.absent("ConfigMap app")
		return ran
	}
	stories(t, map[string]func(scenario){
		"until it is deleted": func(s scenario) {
			ran := begin(s, cleanedUp)
			s.expect("i", "Applied=Unknown/Progressing", "delete it")
			s.delete("Job a")
			ran("a a")
			s.runHook("pre-install", "a", "Complete")
			s.runHook("pre-install", "b", "Complete")
			s.ready("i")
		},
		"until the inputs change": func(s scenario) {
			ran := begin(s, "hook-failed")
			s.gone("Job a")
			s.expect("i", "Applied=Unknown/Progressing", "runs again when the inputs change")
			s.setValue("two")
			s.runHook("pre-install", "a", "Complete")
			s.runHook("pre-install", "b", "Complete")
			s.field("ConfigMap app", ".data.release", "1 true false")
			ran("a a b")
		},
		"until its Pod is deleted, also in strict" + inBothForms: func(s scenario) {
			pod := document("v1", "Pod", "check", `spec: {restartPolicy: Never, containers: [{name: main, image: "check:1"}]}`)
			s.apply(document("v1", "ServiceAccount", "default", ""))
			s.beginHooks(testChart{spec: strictMode, text: releaseFacts() + asHook(before, pod)})
			s.get("Pod check")
			s.expectCondition(theTemplate, "EnforcementActive=True/WebhookActive")
			s.refused(s.tryDelete("Pod check"), strictRefusal)
			s.setStatus("Pod check", "{phase: Failed}")
			s.expect("i", "Applied=Unknown/Progressing", "delete it")
			again := s.replaced("Pod check")
			s.delete("Pod check")
			s.eventually(again)
			s.setStatus("Pod check", "{phase: Succeeded}")
			s.ready("i")
		},
		"and the fix finishes the install": func(s scenario) {
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook("pre-install", randomSecret("s")) + asHook("post-install", namedJob("a", ""))})
			s.runHook("post-install", "a", "Failed")
			password := s.steady("Secret s", ".data.password")
			s.setValue("two")
			s.field("ConfigMap app", ".data.release", "2 false true")
			ran("a a")
			s.runHook("post-install", "a", "Complete")
			s.ready("i")
			s.must(password())
		},
		"and a running one is not cut short": func(s scenario) {
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook(before, namedJob("a", ""))})
			ran("a")
			s.setValue("two")
			s.inProgress("a hook of earlier inputs that is still running")
			ran("a")
			s.endJobNamed("a", "Failed")
			ran("a a")
		},
		"unless it has timed out": func(s scenario) {
			ran := s.beginHooks(testChart{spec: "health: {timeout: 3s}", text: releaseFacts() + asHook(before, namedJob("a", ""))})
			s.get("Job a")
			s.setValue("two")
			ran("a a")
		},
	})
}

func TestAFinishedHookNeverRunsAgain(t *testing.T) {
	twoHooks := func(first string) testChart {
		return testChart{text: releaseFacts() + first + asHook(before, namedJob("b", ""), weight(1))}
	}
	finishes := func(s scenario) {
		s.runHook("pre-install", "b", "Complete")
		s.ready("i")
	}
	acrossARestart(t, map[string]restartCase{
		"it removed itself": func(s scenario, restart func(func())) {
			ran := s.beginHooks(twoHooks(asHook(before, namedJob("a", removedAtOnce))))
			s.runHook("pre-install", "a", "Complete")
			ran("a b")
			restart(func() { s.gone("Job a") })
			finishes(s)
			ran("a b")
		},
		"its name is random": func(s scenario, restart func(func())) {
			ran := s.beginHooks(twoHooks(asHook(before, namedJob("a-{{ randNumeric 8 }}", removedAtOnce))))
			s.inProgress("Job $NS/a-")
			name := s.list("Job")[0].GetName()
			s.runHook("pre-install", name, "Complete")
			ran(name + " b")
			restart(func() { s.gone("Job " + name) })
			finishes(s)
			ran(name + " b")
		},
		"it shares a drawn value with the objects": func(s scenario, restart func(func())) {
			s.beginHooks(twoHooks("{{ $p := randAlphaNum 20 }}\n" + asHook(before, secret("hook", "p: {{ quote $p }}")) + secret("app", "p: {{ quote $p }}")))
			s.inProgress("Job $NS/b")
			restart(func() {})
			finishes(s)
			same(s, s.secretValue("hook", "p"), s.secretValue("app", "p"))
		},
		"an object is repaired" + inBothForms: func(s scenario, restart func(func())) {
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook(before+","+afterwards, namedJob("b", ""), deletedOn(cleanedUp))})
			s.runHook("pre-install", "b", "Complete")
			s.runHook("post-install", "b", "Complete")
			s.ready("i")
			restart(func() { s.delete("ConfigMap app") })
			s.field("ConfigMap app", ".data.release", "1 true false")
			ran("b b")
		},
	})
}

func TestARestoreRunsNoHook(t *testing.T) {
	sideBySide(t, map[string]backup{"with status" + inBothForms: {status: true}, "without" + inBothForms: {managedFields: true}}, func(s scenario, b backup) {
		ran := s.jobRuns()
		s.apply(secret("source", "v: one"))
		s.publish(testChart{text: releaseFacts() + asHook(before, randomSecret("s")) + asHook(before, namedJob("j", ""), deletedOn(cleanedUp))})
		s.instance("i", "t", fromSecret("v"))
		s.runHook("pre-install", "j", "Complete")
		s.ready("i")
		s.inventory("i", "app s")
		password, objects := s.secretValue("s", "password"), []string{"Secret source", "Secret s", "ConfigMap app", api.KindInstance + " i"}
		b.take(s, objects...)
		s.uninstall("i")
		s.delete("Secret s")
		s.delete("Secret source")
		b.restore(s, objects...)
		s.owned("i", "ConfigMap app", "Secret s")
		s.ready("i")
		ran("j")
		s.field(theInstance, ".status.hooks.event", "")
		same(s, password, s.secretValue("s", "password"))
	})
}

func TestEachEditOfARestoredFrozenInstanceIsAnUpgrade(t *testing.T) {
	sideBySide(t, map[string]backup{"with status": {status: true}, "without": {managedFields: true}}, func(s scenario, b backup) {
		s.publish(testChart{spec: frozen, text: releaseFacts() + configMap("steady", "k: v") + asHook(before, namedJob("j", ""), deletedOn(cleanedUp))})
		s.setValue("one")
		s.runHook("pre-install", "j", "Complete")
		s.ready("i")
		s.patch("ConfigMap steady", "data: {k: edited}")
		objects := []string{"ConfigMap app", "ConfigMap steady", theInstance}
		b.take(s, objects...)
		s.uninstall("i")
		b.restore(s, objects...)
		s.owned("i", "ConfigMap app", "ConfigMap steady")
		s.ready("i")
		for _, value := range []string{"two", "three"} {
			s.setValue(value)
			s.runHook("pre-upgrade", "j", "Complete")
			s.field("ConfigMap app", ".data.v", value)
			s.ready("i")
		}
		// Only the status tells that this one renders as it did.
		s.field("ConfigMap steady", ".data.k", map[bool]string{true: "edited", false: "v"}[b.status])
	})
}
