package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
)

// awaitingWithMarkup has a revision whose JSON needs escapes. A patch must leave that data as it is.
func (s scenario) awaitingWithMarkup() (stable, proposed string) {
	f := s.newFleet("", "# <a> & é\n"+withData("v1"), "a")
	proposed = f.release(atVersion("v2"))
	return s.phase(api.PhaseAwaitingApproval).StableRevision, proposed
}

func (s scenario) repairsOnTheStableRevision() {
	s.Helper()
	s.patch("Widget a", "{spec: {version: drifted}}")
	s.versions("v1")
}

func (s scenario) deleteInTheForeground() {
	s.runKubectl("delete", "template", "t", "--cascade=foreground", "--wait=false")
	s.field(theTemplate, ".metadata.finalizers[*]", api.FinalizerTemplate)
}

func TestStoredRevisionsLastAsLongAsTheirTemplate(t *testing.T) {
	stories(t, map[string]func(scenario){
		"through a foreground delete that the finalizer holds": func(s scenario) {
			stable, proposed := s.awaitingWithMarkup()
			s.deleteInTheForeground()
			s.stores(stable, proposed)
			s.repairsOnTheStableRevision()
			s.uninstall("a")
			s.gone(theTemplate)
			s.stores()
		},
		"which is no edit that would resume a rollout": func(s scenario) {
			f := s.newFleet(oneByOne, atVersion("v1"), "a", "b")
			f.release(atVersion("v2"))
			s.breaks("v2", "a")
			s.phase(api.PhasePaused)
			s.passes("v2", "a")
			s.deleteInTheForeground()
			s.phase(api.PhasePaused)
			s.versions("v2 v1")
		},
		"and no longer, if someone takes the finalizer off": func(s scenario) {
			s.awaitingWithMarkup()
			s.deleteInTheForeground()
			s.patch(theTemplate, "{metadata: {finalizers: null}}")
			s.stores()
		},
		"through a restore without any status": func(s scenario) {
			stable, proposed := s.awaitingWithMarkup()
			objects := []string{"ControllerRevision.apps t-" + stable, "ControllerRevision.apps t-" + proposed, theTemplate, "Widget a", "ConfigMap a-data", "TemplateInstance a"}
			saved := &backup{}
			saved.take(s, objects...)
			s.uninstall("a")
			s.delete(theTemplate)
			s.gone(theTemplate)
			s.stores()
			saved.restore(s, objects[:len(objects)-1]...)
			s.phase(api.PhaseProgressing, "from a backup")
			saved.restore(s, "TemplateInstance a")
			same(s, stable, s.phase(api.PhaseAwaitingApproval).StableRevision)
			s.stores(stable, proposed)
			s.repairsOnTheStableRevision()
		},
	})
}

func TestARevisionLosesTheOwnerThatAReleaseGaveIt(t *testing.T) {
	s := exclusive(t)
	stable, proposed := s.awaitingWithMarkup()
	stored := "ControllerRevision.apps t-" + stable
	s.stop(false)
	s.patch(stored, "{metadata: {annotations: null, "+s.ownedBy(theTemplate)+"}}")
	s.start()
	s.field(stored, ".metadata.ownerReferences", "")
	s.deleteInTheForeground()
	s.stores(stable, proposed)
}
