package app

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// This test runs alone, because it closes the node to hold the install at its first step.
func TestItInstallsInOrder(t *testing.T) {
	s := newSite(t)
	s.kubectl("cordon", cluster.SimulatedNode)
	t.Cleanup(func() { s.kubectl("uncordon", cluster.SimulatedNode) })
	s.install()
	s.expect("Applied=Unknown/Progressing", s.named(database))
	s.expect("Ready=Unknown/Progressing", s.named(database))
	s.same(instance, ".status.phase", api.PhaseProgressing)

	s.kubectl("uncordon", cluster.SimulatedNode)
	s.runs("1.0")
	s.inOrder(databaseReady(), gets(migration, "1.0"), migrated("1.0"), gets(app, "1.0"), rolledOut("1.0"), readyAt(1))
	s.same(claim, ".status.phase", "Bound")
	s.ranMigrations("1.0")
	s.keptItsPassword()
}

func TestAnUpgradeMigratesOnceAndThenRollsTheApp(t *testing.T) {
	t.Parallel()
	s := installed(t)
	s.upgrade("1.1")
	s.runs("1.1")
	// The second upgrade finds no Job to replace, as after its TTL.
	s.remove(migration)
	s.upgrade("1.2")
	s.runs("1.2")
	s.inOrder(migrated("1.1"), gets(app, "1.1"), rolledOut("1.1"), readyAt(2), migrated("1.2"), gets(app, "1.2"), rolledOut("1.2"), readyAt(3))
	s.ranMigrations("1.0", "1.1", "1.2")
	s.same(database, ".metadata.generation", "1")
	s.keptItsPassword()
}

func TestAFailedMigrationLeavesTheOldAppRunning(t *testing.T) {
	t.Parallel()
	s := installed(t)
	s.upgrade(cluster.BrokenTag)
	for _, condition := range []string{"Healthy=False/Unhealthy", "Ready=False/Unhealthy"} {
		s.expect(condition, s.named(migration), "BackoffLimitExceeded")
	}
	s.same(instance, ".status.phase", api.PhaseFailed)
	s.same(instance, `.status.conditions[?(@.type=="Stalled")].status`, "True")
	if deployment := s.get(app); !serves(deployment, "1.0") {
		t.Fatalf("the old app does not run: %v", deployment)
	}

	s.upgrade("1.1")
	s.runs("1.1")
	s.inOrder(migrated("1.1"), gets(app, "1.1"))
	if len(s.history.matching(gets(app, cluster.BrokenTag).matches)) > 0 {
		t.Error("the app got the image whose migration failed")
	}
	s.ranMigrations("1.0", cluster.BrokenTag, "1.1")
	s.keptItsPassword()
}

func TestItIsDeletedBackwards(t *testing.T) {
	t.Parallel()
	s := installed(t)
	appPods := s.history.matching(func(c change) bool {
		return c.GetKind() == "Pod" && c.GetLabels()["app"] == "wiki" && c.event == watch.Added
	})
	if len(appPods) == 0 {
		t.Fatal("the app has no Pods")
	}
	s.uninstall()
	for _, object := range []string{database, service, secret} {
		s.inOrder(isGone(app), startsToGo(migration), isGone(migration), startsToGo(object), isGone(instance))
	}
	for _, pod := range appPods {
		s.inOrder(isGone("Pod "+pod.GetName()), startsToGo(database))
	}
	s.inOrder(startsToGo(database), isGone(generated))
}
