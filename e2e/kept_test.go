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
	s := observed(t).withChart(true)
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
	s.holds("i", "Namespace $NS-pruned")
	s.approve(theInstance, s.status("i").HeldPrune.ID)
	s.inventory("i", "$NS-bare $NS-emptied $NS-helm $NS-orphan")
	s.uninstall("i")
	s.must(intact())
	s.released("i", append(holding, kept...)...)
	s.deleted("Namespace $NS-emptied")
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

// Only the other instance's spec says that the object is kept, so this takes both a search and the cache of instances.
func TestAHolderIsReleasedForTheObjectOfAnOrphaningInstance(t *testing.T) {
	t.Parallel()
	for kind, newHolder := range holders {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			h := newHolder(s)
			s.install(h.text)
			s.template("other", revert+","+anywhere, h.contentText(""))
			s.instance("other", "other", "deletionPolicy: Orphan")
			s.ready("other")
			intact := s.surviving(h.name, h.content)
			s.uninstall("i")
			s.must(intact())
			s.released("i", h.name)
		})
	}
}

func TestAChartsHolderSurvivesADeletionOfSeveralAttempts(t *testing.T) {
	t.Parallel()
	for kind, newHolder := range holders {
		t.Run(kind, func(t *testing.T) {
			s := observed(t).withChart(true)
			h := newHolder(s)
			// The sibling is in the holder too, so the holder's fate is still open when the orphan has been released.
			s.install(h.text + h.contentText(orphanPolicy) + strings.Replace(h.contentText(""), "name: data", "name: sibling", 1))
			intact := s.surviving(h.name, h.content)
			lift := s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
				if request.Method == http.MethodDelete && strings.Contains(request.Path, strings.TrimPrefix(s.ns, "e2e-")) && path.Base(request.Path) == "sibling" {
					return cluster.Fault{Status: http.StatusForbidden}
				}
				return cluster.Fault{}
			})
			t.Cleanup(lift)
			s.delete("TemplateInstance i")
			s.expect("i", "Ready=False/DisposalFailed", "sibling")
			lift()
			s.gone("TemplateInstance i")
			s.must(intact())
			s.gone(strings.TrimSuffix(h.content, "data") + "sibling")
			s.released("i", h.name, h.content)
		})
	}
}
