package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
)

func (s scenario) deleteOrphaning(instance string) {
	s.Helper()
	s.runKubectl("delete", api.ResourceInstances+"."+api.Group, instance, "--cascade=orphan", "--wait=false")
}

func TestAnOrphaningDeleteReleasesEverything(t *testing.T) {
	t.Parallel()
	for how, remove := range map[string]func(scenario){
		"deletionPolicy": func(s scenario) {
			s.instance("i", "t", "deletionPolicy: Orphan")
			s.delete("TemplateInstance i")
		},
		"cascade": func(s scenario) { s.deleteOrphaning("i") },
	} {
		t.Run(how, func(t *testing.T) {
			eachSource(t, func(s scenario) {
				s.leftBehind("$NS-own")
				text, objects := s.operator()
				objects = append(objects, "Widget w", "TemplateInstance child", "ConfigMap disposable", "Namespace $NS-own")
				s.template("inner", "", configMap("inner", ""))
				s.installWith("sync: {mode: strict}", text+widget("w", "")+childInstance()+annotated("disposable", deletePolicy)+namespaceNamed("$NS-own"))
				intact := s.surviving(append(objects, "ConfigMap inner")...)
				remove(s)
				s.gone("TemplateInstance i")
				s.must(intact())
				s.released("i", objects...)
				s.owned("child", "ConfigMap inner")
				// Strict no longer guards what was released.
				s.patch("Secret operator", "{stringData: {k: mine}}")
			})
		})
	}
}

func TestAMisspelledDeletionPolicyIsRefused(t *testing.T) {
	s := parallel(t)
	s.refused(s.tryApply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: typo}, spec: {templateRef: {name: t}, deletionPolicy: orphan}}", api.GroupVersion),
		"Unsupported value")
}
