package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// deletes returns a function that lists the controller's deletes of a test kind since now.
func (s scenario) deletes(kind string) func() []string {
	since := s.proxy().Record()
	return func() (paths []string) {
		for _, request := range since() {
			if request.Method == http.MethodDelete && strings.Contains(request.Path, "/"+strings.ToLower(kind)+"s/") {
				paths = append(paths, request.Path)
			}
		}
		return paths
	}
}

func TestNothingIsDeletedWhileAClusterScopedKindArrives(t *testing.T) {
	s := observed(t)
	const instances = 40
	text := "# nothing yet\n"
	s.template("t", revert, text)
	for i := range instances {
		s.instance(fmt.Sprint("i", i), "t", "")
	}
	// An edit starts every instance at once, so that some are in mid-pass when the kind arrives.
	base, _ := s.newKind(testGroup)
	for _, kind := range []string{base + "a", base + "b", base + "c"} {
		s.removeAfterwards("CustomResourceDefinition " + strings.ToLower(kind) + "s." + testGroup)
		made := s.deletes(kind)
		text += resourceOf(kind, "{{ .instance.name }}")
		s.template("t", revert, text)
		s.apply(definition(testGroup, kind, "Cluster", "v1"))
		for i := range instances {
			s.field(fmt.Sprint("TemplateInstance i", i), `.status.renderedResources[?(@.kind=="`+kind+`")]['name','namespace']`, fmt.Sprint("i", i))
			s.ready(fmt.Sprint("i", i))
			s.get(fmt.Sprint(kind, " i", i))
		}
		same(s, nil, made())
	}
}

func TestAKindThatChangesItsScopeLosesNoObject(t *testing.T) {
	eachSource(t, func(s scenario) {
		kind, crd := s.newKind(testGroup)
		s.apply(definition(testGroup, kind, "Namespaced", "v1"))
		s.install(resourceOf(kind, "thing"))
		made := s.deletes(kind)
		s.delete(crd)
		s.gone(crd)
		s.apply(definition(testGroup, kind, "Cluster", "v1"))
		s.field("TemplateInstance i", ".status.renderedResources[*].namespace", "")
		s.ready("i")
		_, err := s.client.Kubectl("get", "--raw", "/apis/"+testGroup+"/v1/"+strings.ToLower(kind)+"s/thing")
		s.must(err)
		for _, path := range made() {
			if !strings.Contains(path, "/namespaces/") {
				s.Errorf("the controller deleted %s", path)
			}
		}
	})
}

func TestAVersionThatIsNoLongerServedLosesNoObject(t *testing.T) {
	s := parallel(t)
	kind, _ := s.newKind(testGroup)
	both := definition(testGroup, kind, "Namespaced", "v1", "v1beta1")
	s.install(both + document(testGroup+"/v1beta1", kind, "thing", ""))
	intact := s.surviving(kind + " thing")
	s.template("t", revert, strings.Replace(both, "v1beta1, served: true", "v1beta1, served: false", 1)+resourceOf(kind, "thing"))
	s.field("TemplateInstance i", `.status.renderedResources[?(@.name=="thing")].apiVersion`, testGroup+"/v1")
	s.ready("i")
	s.must(intact())
}

// Kubernetes serves one Event under two groups, as it once did Deployments and Ingresses.
func TestAnObjectThatMovesToAnotherGroupIsNotDeleted(t *testing.T) {
	s := parallel(t)
	s.grant("$NS", controllerAccount, `{apiGroups: ["", events.k8s.io], resources: [events], verbs: [get, list, watch, create, patch, delete]}`)
	const (
		common = "eventTime: \"2026-01-01T00:00:00.000000Z\"\ntype: Normal\nreason: Noted\naction: Note\nreportingInstance: test\n"
		about  = ": {kind: Pod, name: p, namespace: $NS}"
	)
	s.install(document("v1", "Event", "e", common+"reportingComponent: example.com/test\ninvolvedObject"+about))
	intact := s.surviving("Event e")
	s.template("t", revert, document("events.k8s.io/v1", "Event", "e", common+"reportingController: example.com/test\nregarding"+about))
	s.field("TemplateInstance i", ".status.renderedResources[*].apiVersion", "events.k8s.io/v1")
	s.ready("i")
	s.must(intact())
}
