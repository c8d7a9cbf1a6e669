package e2e

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestANamespaceOutlivesWhatWasReleasedInIt(t *testing.T) {
	eachSource(t, func(s scenario) {
		in := func(namespace, policy string) string {
			s.leftBehind("$NS-" + namespace)
			return "data, namespace: $NS-" + namespace + ", annotations: {" + policy + "} "
		}
		contents := configMap(in("orphan", orphanPolicy), "") + claim(in("helm", helmKeep)) + secret(in("bare", orphanPolicy), "") +
			statefulSet(in("pruned", orphanPolicy), "") + configMap(in("emptied", orphanPolicy), "")
		namespaces := namespaceNamed("$NS-orphan") + namespaceNamed("$NS-helm") + namespaceNamed("$NS-bare") + namespaceNamed("$NS-emptied")
		s.install(namespaces + namespaceNamed("$NS-pruned") + contents)
		kept := []string{"ConfigMap $NS-orphan/data", "PersistentVolumeClaim $NS-helm/data", "Secret $NS-bare/data", "StatefulSet $NS-pruned/data"}
		holding := []string{"Namespace $NS-orphan", "Namespace $NS-helm", "Namespace $NS-bare", "Namespace $NS-pruned"}
		intact := s.surviving(append(holding, kept...)...)

		s.template("t", revert, namespaces+namespaceNamed("$NS-pruned"))
		s.inventory("i", "$NS-bare $NS-emptied $NS-helm $NS-orphan $NS-pruned")
		// Having been released is enough, whatever becomes of the policy.
		s.patch("Secret $NS-bare/data", "{metadata: {annotations: {"+api.AnnotationDeletionPolicy+": null}}}")
		s.delete("ConfigMap $NS-emptied/data")
		s.template("t", revert, namespaces)
		s.inventory("i", "$NS-bare $NS-emptied $NS-helm $NS-orphan")
		s.uninstall("i")
		s.must(intact())
		s.released("i", append(holding, kept...)...)
		s.deleted("Namespace $NS-emptied")
	})
}

// holder is a Namespace or a CRD, with one object that its deletion would take along.
type holder struct {
	name, text string
	// content is the object's name, and contentText its document with the annotations given.
	content     string
	contentText func(annotations string) string
}

var holders = map[string]func(scenario) holder{
	"Namespace": func(s scenario) holder {
		s.leftBehind("$NS-held")
		return holder{"Namespace $NS-held", namespaceNamed("$NS-held, annotations: {" + deletePolicy + "}"), "Secret $NS-held/data", func(annotations string) string {
			return secret("data, namespace: $NS-held, annotations: {"+annotations+"}", "k: v")
		}}
	},
	"CRD": func(s scenario) holder {
		kind, crd := s.newKind(testGroup)
		return holder{crd, definition(testGroup, kind, "Namespaced", "v1"), kind + " data", func(annotations string) string {
			return resourceOf(kind, "data, namespace: $NS, annotations: {"+annotations+"}")
		}}
	},
}

// create applies the content by hand, once its kind is served.
func (h holder) create(s scenario, annotations string) {
	s.Helper()
	s.eventually(func() error { return s.tryApply(h.contentText(annotations)) })
}

func TestAHolderIsReleasedWhoeverKeepsAnObjectInIt(t *testing.T) {
	t.Parallel()
	render := func(s scenario, instance, text, spec string) {
		s.template("other", revert+","+anywhere, text)
		s.instance(instance, "other", spec)
		s.ready(instance)
	}
	for how, keep := range map[string]func(scenario, holder){
		"another instance's orphan": func(s scenario, h holder) { render(s, "other", h.contentText(orphanPolicy), "") },
		"of an orphaning instance":  func(s scenario, h holder) { render(s, "other", h.contentText(""), "deletionPolicy: Orphan") },
		"released by another instance": func(s scenario, h holder) {
			render(s, "other", h.contentText(""), "deletionPolicy: Orphan")
			s.uninstall("other")
		},
		"adopted": func(s scenario, h holder) {
			h.create(s, "")
			render(s, cluster.TrustedNamespace+"/$NS", h.contentText(""), "")
		},
		"let go by an older release": func(s scenario, h holder) { h.create(s, helmKeep) },
	} {
		for kind, newHolder := range holders {
			t.Run(kind+"/"+how, func(t *testing.T) {
				s := parallel(t)
				h := newHolder(s)
				s.install(h.text)
				keep(s, h)
				intact := s.surviving(h.name, h.content)
				s.uninstall("i")
				s.must(intact())
				s.released("i", h.name)
			})
		}
	}
}

func TestAHolderOfNothingKeptIsDeleted(t *testing.T) {
	t.Parallel()
	for kind, newHolder := range holders {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			h := newHolder(s)
			s.install(h.text + h.contentText(orphanPolicy))
			s.template("t", revert, h.text)
			s.event("Released", 1)
			// An object that nobody asked to keep takes the place of the kept one.
			s.delete(h.content)
			h.create(s, "")
			s.uninstall("i")
			s.deleted(h.name)
		})
	}
}

func TestAHolderSurvivesADeletionOfSeveralAttempts(t *testing.T) {
	t.Parallel()
	for kind, newHolder := range holders {
		for refused, c := range map[string]struct {
			method string
			object func(holder) string
			chart  bool
		}{
			"a sibling's delete":        {method: http.MethodDelete, object: func(holder) string { return "sibling" }},
			"a sibling's delete, chart": {method: http.MethodDelete, object: func(holder) string { return "sibling" }, chart: true},
			"the orphan's release":      {method: http.MethodPatch, object: func(holder) string { return "data" }},
			"the holder's release":      {method: http.MethodPatch, object: func(h holder) string { return strings.Fields(h.name)[1] }},
		} {
			t.Run(kind+"/"+refused, func(t *testing.T) {
				s := observed(t).withChart(c.chart)
				h := newHolder(s)
				// The sibling is in the holder too, so the holder's fate is still open when the orphan has been released.
				s.install(h.text + h.contentText(orphanPolicy) + strings.Replace(h.contentText(""), "name: data", "name: sibling", 1))
				intact, name := s.surviving(h.name, h.content), s.expand(c.object(h))
				lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
					if request.Method == c.method && strings.Contains(request.Path, strings.TrimPrefix(s.ns, "e2e-")) && path.Base(request.Path) == name {
						return cluster.Fault{Status: http.StatusForbidden}
					}
					return cluster.Fault{}
				})
				t.Cleanup(lift)
				s.delete("TemplateInstance i")
				s.expect("i", "Ready=False/DisposalFailed", name)
				lift()
				s.gone("TemplateInstance i")
				s.must(intact())
				s.gone(strings.TrimSuffix(h.content, "data") + "sibling")
				s.released("i", h.name, h.content)
			})
		}
	}
}
