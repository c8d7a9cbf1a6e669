package e2e

import (
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestANewInstanceTakesBackWhatWasReleased(t *testing.T) {
	t.Parallel()
	for mode, sync := range map[string]string{"off": frozen, "revert": revert} {
		t.Run(mode, func(t *testing.T) {
			eachSource(t, func(s scenario) {
				d := database{sync: sync, instanceSpec: "deletionPolicy: Orphan"}
				d.install(s)
				s.uninstall("i")
				s.delete("ServiceAccount db")
				d.instance(s, "")
				d.takenBack(s)
				d.pruneAndDelete(s)
			})
		})
	}
}

func TestANewInstanceAppliesOtherInputsOverWhatWasReleased(t *testing.T) {
	s := parallel(t)
	d := database{sync: frozen, instanceSpec: "deletionPolicy: Orphan"}
	d.install(s)
	password := s.steady("Secret a", ".data")
	s.uninstall("i")
	s.instance("i", "t", "parameters: [{name: user, value: other}]")
	s.field("ConfigMap settings", ".data", `{"size":"small","user":"other"}`)
	s.expect("i", "Synced=False/Frozen")
	s.must(password())
}

func TestAKeptPasswordReachesTheObjectsThatAreCreatedAgain(t *testing.T) {
	eachSource(t, func(s scenario) {
		s.install(drawPassword + secret("a, annotations: {"+helmKeep+"}", "password: {{ quote $password }}") + passwordIn("b") + passwordInURL("url"))
		a, b, url := s.steady("Secret a", ".data"), s.steady("Secret b", ".data"), s.steady("Secret url", ".data")
		s.uninstall("i")
		s.gone("Secret b")
		s.instance("i", "t", "")
		s.ready("i")
		s.must(a())
		s.must(b())
		s.must(url())
	})
}

func TestOnlyItsNamesakeTakesAReleasedObject(t *testing.T) {
	s := parallel(t)
	s.template("t", revert+","+anywhere, claim("data, namespace: $NS, annotations: {"+orphanPolicy+"}"))
	s.instance("db", "t", "")
	s.ready("db")
	s.uninstall("db")
	intact := s.surviving("PersistentVolumeClaim data")
	// One name is a prefix of the released one, one has it as a prefix, and one differs only in its namespace.
	for _, stranger := range []string{"d", "db2", s.namespace("$NS-other", "{}") + "/db"} {
		s.instance(stranger, "t", "")
		s.failed(stranger, "Applied", "OwnershipConflict")
		s.uninstall(stranger)
	}
	s.released("db", "PersistentVolumeClaim data")
	s.instance("db", "t", "")
	s.ready("db")
	s.owned("db", "PersistentVolumeClaim data")
	s.must(intact())
}

func TestAnAdoptedObjectIsStillAdoptedOnceTakenBack(t *testing.T) {
	s := parallel(t)
	const instance = cluster.TrustedNamespace + "/$NS"
	s.apply(configMap("adopted", "theirs: kept"))
	intact := s.surviving("ConfigMap adopted")
	s.template("t", revert+","+anywhere, configMap("adopted, namespace: $NS", "k: ours"))
	for range 2 {
		s.instance(instance, "t", "")
		s.ready(instance)
		s.owned(instance, "ConfigMap adopted")
		s.uninstall(instance)
		s.must(intact())
		s.released(instance, "ConfigMap adopted")
	}
}
