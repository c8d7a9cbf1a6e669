package e2e

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestSomeoneElsesDataOutlivesAnInstance(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a team's claim": func(s scenario) {
			s.leftBehind("$NS-team")
			s.install(namespaceNamed("$NS-team") + claim("own"))
			s.apply(withMetadata(claim("theirs"), "namespace: $NS-team"))
			intact := s.surviving("Namespace $NS-team", "PersistentVolumeClaim $NS-team/theirs")
			s.uninstall("i")
			s.must(intact())
			s.released("i", "Namespace $NS-team")
			s.gone("PersistentVolumeClaim own")
			s.event("DataKept", 1)
		},
		"a team's resource": func(s scenario) {
			kind, crd := s.newKind(testGroup)
			s.install(definition(testGroup, kind, "Namespaced", "v1"))
			s.eventually(func() error { return s.tryApply(resourceOf(kind, "theirs")) })
			intact := s.surviving(crd, kind+" theirs")
			s.uninstall("i")
			s.must(intact())
			s.event("DataKept", 1)
		},
		"resources that templet may not list": func(s scenario) {
			kind, crd := s.newKind("ungranted.example.com")
			s.install(definition("ungranted.example.com", kind, "Namespaced", "v1"))
			s.eventually(func() error { return s.tryApply(document("ungranted.example.com/v1", kind, "theirs", "")) })
			s.uninstall("i")
			s.released("i", crd)
			s.event("DataKept", 1)
		},
	})
}

func TestValuesOutliveAnInstanceWithItsClaim(t *testing.T) {
	database := strings.Replace(statefulSet("db", ""), "replicas: 0",
		"replicas: 1, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }]", 1)
	sideBySide(t, map[string]struct{ spec, password string }{
		"generated":        {revert + ", parameters: [{name: password, generate: {}}]", "{{ .parameters.password }}"},
		"random":           {revert, "{{ randAlphaNum 24 | quote }}"},
		"kept by a lookup": {revert, `{{ with lookup "v1" "Secret" .instance.namespace "login" }}{{ b64dec .data.password }}{{ else }}x{{ randAlphaNum 24 }}{{ end }}`},
	}, func(s scenario, c struct{ spec, password string }) {
		text := database + secret("login", "password: "+c.password)
		s.installWith(c.spec, text)
		s.edit(c.spec, text+configMap("later", ""))
		s.ready("i")
		s.get("PersistentVolumeClaim data-db-0")
		password := s.secretValue("login", "password")
		s.uninstall("i")
		s.instance("i", "t", "")
		s.ready("i")
		same(s, password, s.secretValue("login", "password"))
	})
}

func TestAnOrphaningDeleteWhileTheControllerIsDown(t *testing.T) {
	deletedMeanwhile := func(prepare, remove func(scenario), stays bool) restartCase {
		return func(s scenario, restart func(func())) {
			s.install(configMap("c", ""))
			prepare(s)
			restart(func() {
				remove(s)
				// The garbage collector has taken its own finalizer off again.
				s.field(theInstance, ".metadata.finalizers[*]", api.FinalizerInstance)
			})
			if s.gone(theInstance); stays {
				s.released("i", "ConfigMap c")
			} else {
				s.gone("ConfigMap c")
			}
		}
	}
	orphan, nothing := func(s scenario) { s.deleteOrphaning("i") }, func(scenario) {}
	edited := func(s scenario) {
		s.instance("i", "t", "deletionPolicy: Delete")
		s.patch(theInstance, "{metadata: {labels: {a: b}}}")
		s.ready("i")
	}
	acrossARestart(t, map[string]restartCase{
		"keeps the objects":  deletedMeanwhile(nothing, orphan, true),
		"also after an edit": deletedMeanwhile(edited, orphan, true),
		"or a reset of managedFields": deletedMeanwhile(func(s scenario) {
			s.clearManagers(theInstance)
			s.field(theInstance, `.metadata.managedFields[?(@.manager=="templet-orphan-watch")].operation`, "Update")
		}, orphan, true),
		"and a plain one does not": deletedMeanwhile(edited, func(s scenario) { s.delete(theInstance) }, false),
		"nor one in the foreground": deletedMeanwhile(nothing, func(s scenario) {
			s.runKubectl("delete", api.ResourceInstances+"."+api.Group, "i", "--cascade=foreground", "--wait=false")
		}, false),
	})
}

func TestDeletingTempletsCRDsReleasesEverything(t *testing.T) {
	s := newSite(t)
	s.shell("kubectl apply -f e2e/testdata/setup.yaml")
	s.awaitGrant(testGroup, "widgets")
	s.template("inner", revert, configMap("inner", ""))
	s.installWith(revert+", parameters: [{name: password, generate: {}}]", claim("data")+secret("login", "password: {{ .parameters.password }}")+childInstance())
	s.ready("child")
	intact := s.surviving("PersistentVolumeClaim data", "Secret login", "Secret i-templet-generated", "ConfigMap inner")
	s.shell("kubectl delete -f manifests/crds")
	s.must(intact())
	s.released("i", "PersistentVolumeClaim data", "Secret login")
}

func TestAFinishedJobDoesNotRunAgain(t *testing.T) {
	const fromSecret = "parameters: [{name: v, valueFrom: {secretKeyRef: {name: source, key: k}}}]"
	remake := func(s scenario, value string) {
		s.delete("Secret source")
		s.expect("i", "ParametersValid=False/ParameterResolutionFailed")
		s.apply(secret("source", "k: "+value))
		s.ready("i")
	}
	stories(t, map[string]func(scenario){
		"when its source is made again": func(s scenario) {
			ran := s.countRuns()
			s.apply(secret("source", "k: one"))
			s.template("t", withJob+", parameters: [{name: v}]", manualJob("migrate", removedAtOnce)+secret("copy", "k: {{ .parameters.v }}"))
			s.instance("i", "t", fromSecret)
			s.ready("i")
			s.seenToEnd("Complete")
			s.gone("Job j")
			remake(s, "one")
			ran(1)
			// The Job's own render has not changed.
			remake(s, "two")
			s.field("Secret copy", ".data.k", inBase64("two"))
			ran(1)
		},
		"nor a hook": func(s scenario) {
			ran := s.jobRuns()
			s.apply(secret("source", "k: one"))
			s.publish(testChart{text: asHook("pre-install,pre-upgrade", namedJob("migrate", "")) + configMap("c", "")})
			s.instance("i", "t", fromSecret)
			s.runHook("pre-install", "migrate", "Complete")
			s.ready("i")
			remake(s, "one")
			ran("migrate")
		},
	})
}

func TestAJobsTTLWaitsForTheController(t *testing.T) {
	endsMeanwhile := func(spec string) restartCase {
		return func(s scenario, restart func(func())) {
			ran := s.countRuns()
			s.installWith(spec+","+jobOutput, manualJob("migrate", removedAtOnce))
			restart(func() {
				s.endJob("Complete")
				s.consistently(s.surviving("Job j"))
			})
			s.gone("Job j")
			ran(1)
			s.outputs("i", "{end: {j: Complete}}")
		}
	}
	acrossARestart(t, map[string]restartCase{"revert": endsMeanwhile(revert), "strict": endsMeanwhile(strictMode), "off": endsMeanwhile(frozen)})
}

func TestAConflictOverALaterHookIsFoundFirst(t *testing.T) {
	s := observed(t)
	ran := s.jobRuns()
	s.apply(configMap("taken", ""))
	s.publish(testChart{text: asHook("pre-install", namedJob("first", "")) + configMap("c", "") + asHook("post-install", configMap("taken", ""))})
	s.setValue("one")
	s.failed("i", "Applied", "OwnershipConflict", "ConfigMap $NS/taken")
	s.absent("Job first")
	s.absent("ConfigMap c")
	s.delete("ConfigMap taken")
	s.runHook("pre-install", "first", "Complete")
	s.ready("i")
	ran("first")
}

func TestARenameToATakenNameKeepsTheOldObject(t *testing.T) {
	eachSource(t, func(s scenario) {
		account := func(note string) string {
			return withMetadata(document("v1", "ServiceAccount", "app", ""), "labels: {note: "+note+"}")
		}
		s.apply(service("taken"))
		s.install(service("old") + account("one") + configMap("c", "k: v"))
		intact := s.unchanged("Service old", "Service taken", "ServiceAccount app")
		s.edit(revert, service("taken")+account("two")+configMap("c", "k: v"))
		s.failed("i", "Applied", "OwnershipConflict", "Service $NS/taken")
		s.delete("ConfigMap c")
		s.get("ConfigMap c")
		s.must(intact())
		s.delete("Service taken")
		s.gone("Service old")
		s.field("ServiceAccount app", ".metadata.labels.note", "two")
	})
}
