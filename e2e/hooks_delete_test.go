package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
)

func (s scenario) installWithDeleteHooks(spec string) (ran func(string)) {
	s.Helper()
	ran = s.beginHooks(testChart{spec: spec, text: releaseFacts() + asHook("pre-delete", namedJob("drain", "")) +
		asHook("post-delete", document("v1", "ServiceAccount", "sweeper", "")) + asHook("post-delete", namedJob("sweep", ""), weight(1))})
	s.ready("i")
	return ran
}

func (s scenario) deleteHooksRun(ran func(string)) {
	s.Helper()
	s.expect("i", "Ready=False/DeletionBlocked", "the pre-delete hook Job $NS/drain")
	ran("drain")
	s.must(s.surviving("ConfigMap app")())
	s.endJobNamed("drain", "Complete")
	s.expect("i", "Ready=False/DeletionBlocked", "the post-delete hook Job $NS/sweep")
	s.absent("ConfigMap app")
	s.get("ServiceAccount sweeper")
	s.endJobNamed("sweep", "Complete")
	s.gone(theInstance)
	for _, object := range []string{"Job drain", "Job sweep", "ServiceAccount sweeper"} {
		s.gone(object)
	}
	ran("drain sweep")
}

func TestDeleteHooks(t *testing.T) {
	givesUp := func(s scenario, ran func(string)) {
		s.gone(theInstance)
		s.gone("ConfigMap app")
		s.gone("Job drain")
		s.event("HooksSkipped", 1)
		ran("drain")
	}
	stories(t, map[string]func(scenario){
		"run around the deletion" + inBothForms: func(s scenario) {
			ran := s.installWithDeleteHooks("")
			s.delete(theInstance)
			s.deleteHooksRun(ran)
		},
		"never hold it past the timeout": func(s scenario) {
			ran := s.installWithDeleteHooks("health: {timeout: 30s}")
			s.delete(theInstance)
			givesUp(s, ran)
		},
		"nor does one that failed": func(s scenario) {
			ran := s.installWithDeleteHooks("health: {timeout: 30s}")
			s.delete(theInstance)
			s.get("Job drain")
			s.endJobNamed("drain", "Failed")
			s.expect("i", "Ready=False/DeletionBlocked", "the pre-delete hook Job $NS/drain has failed", "at the latest")
			givesUp(s, ran)
		},
		"do not run against a release that was in the way": func(s scenario) {
			s.apply(annotated("app", "meta.helm.sh/release-name: i, meta.helm.sh/release-namespace: $NS"))
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook("pre-delete", namedJob("drain", ""))})
			s.failed("i", "Applied", "OwnershipConflict", "ConfigMap $NS/app")
			s.uninstall("i")
			s.get("ConfigMap app")
			ran("")
		},
		"run to the end after an install that has not finished": func(s scenario) {
			ran := s.beginHooks(testChart{text: releaseFacts() + asHook("post-install", namedJob("seed", "")) + asHook("post-delete", namedJob("sweep", ""))})
			s.runHook("post-install", "seed", "Failed")
			s.delete(theInstance)
			s.get("Job sweep")
			s.absent("ConfigMap app")
			s.endJobNamed("sweep", "Complete")
			s.gone(theInstance)
			ran("seed sweep")
		},
		"do not run for objects that stay" + inBothForms: func(s scenario) {
			ran := s.installWithDeleteHooks("")
			s.patch(theInstance, "{spec: {deletionPolicy: Orphan}}")
			s.uninstall("i")
			s.released("i", "ConfigMap app")
			ran("")
		},
	})
}

func TestDeleteHooksAfterARestart(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"the Template waits for them" + inBothForms: func(s scenario, restart func(func())) {
			ran := s.installWithDeleteHooks("")
			restart(func() {
				s.delete(api.KindTemplate + " t")
				s.delete(theInstance)
			})
			s.deleteHooksRun(ran)
			s.gone(api.KindTemplate + " t")
		},
		"they go on where they were": func(s scenario, restart func(func())) {
			ran := s.installWithDeleteHooks("")
			s.delete(theInstance)
			s.get("Job drain")
			restart(func() {})
			s.deleteHooksRun(ran)
		},
		"a refused one quotes no Secret": func(s scenario, restart func(func())) {
			s.apply(secret("source", "key: "+canary))
			s.beginHooks(testChart{text: lookedUpValue + "\n" + asHook("pre-delete", configMap(`c, labels: {a: "{{ $v }}!"}`, ""))})
			s.ready("i")
			restart(func() { s.delete(theInstance) })
			s.expect("i", "Ready=False/ApplyFailed", "could quote a Secret")
			s.leaksNothing()
			s.patch(theInstance, "{spec: {deletionPolicy: Orphan}}")
		},
		"they need no source": func(s scenario, restart func(func())) {
			ran := s.installWithSourceAndDeleteHooks()
			restart(func() {
				s.delete("ConfigMap source")
				s.delete(theInstance)
			})
			s.deleteHooksRun(ran)
		},
		"a lost record and a lost source do not hold the instance": func(s scenario, restart func(func())) {
			ran := s.installWithSourceAndDeleteHooks()
			restart(func() {
				s.loseRecords()
				s.delete("ConfigMap source")
				s.delete(theInstance)
			})
			s.gone(theInstance)
			s.event("HooksSkipped", 1)
			ran("")
		},
	})
}

func (s scenario) installWithSourceAndDeleteHooks() (ran func(string)) {
	s.Helper()
	ran = s.installWithDeleteHooks("")
	s.apply(configMap("source", "v: two"))
	s.instance("i", "t", "parameters: [{name: v, valueFrom: {configMapKeyRef: {name: source, key: v}}}]")
	s.field("ConfigMap app", ".data.v", "two")
	s.ready("i")
	return ran
}
