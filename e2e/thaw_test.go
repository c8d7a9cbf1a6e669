package e2e

import (
	"net/http"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// These Templates have no sync, and so are off.
const thawParameters = "parameters: [{name: size, value: small, enum: [small, large]}, {name: data, type: bool, value: true}]"

func thawText(version string) string {
	return configMap("sized", "size: {{ .parameters.size }}") + configMap("edited", "k: v") + configMap("deleted", "") + configMap("version", "v: "+version) +
		"{{ if .parameters.data }}\n" + claim("data") + "{{ end }}\n"
}

func (s scenario) isFrozen() {
	s.Helper()
	s.staysAt("Synced=False/Frozen")
}

func TestAFrozenInstanceAppliesItsOwnEdit(t *testing.T) {
	const large = "parameters: [{name: size, value: large}]"
	sideBySide(t, map[string]func(scenario){
		"and writes only what has changed": func(s scenario) {
			s.patch("ConfigMap edited", "{data: {k: mine}}")
			s.delete("ConfigMap deleted")
			intact := s.unchanged("ConfigMap edited", "ConfigMap version")
			s.templet(instanceFile("i", "t", large), diffOfInput, 1, "1 instance: update ConfigMap\n", "data.size")
			s.instance("i", "t", large)
			s.field("ConfigMap sized", ".data.size", "large")
			s.isFrozen()
			s.must(intact())
			s.absent("ConfigMap deleted")
			s.templet("", "status tpli/i", 0, "frozen")
		},
		"with the Template as it is by then, and not before": func(s scenario) {
			s.edit(thawParameters, thawText("two"))
			s.instance("i", "t", "deletionPolicy: Orphan")
			s.isFrozen()
			s.field("ConfigMap version", ".data.v", "one")
			s.instance("i", "t", large)
			s.field("ConfigMap version", ".data.v", "two")
			s.isFrozen()
			s.edit(thawParameters, thawText("three"))
			s.consistently(s.has("ConfigMap version", ".data.v", "two"))
		},
		"after checking it": func(s scenario) {
			s.instance("i", "t", "parameters: [{name: size, value: huge}]")
			s.failed("i", "ParametersValid", "InvalidParameter")
			s.edit(thawParameters, thawText("two"))
			s.instance("i", "t", "")
			s.ready("i")
			s.isFrozen()
			s.field("ConfigMap version", ".data.v", "one")
		},
		"also of its templateRef": func(s scenario) {
			s.template("other", thawParameters, thawText("other"))
			s.instance("i", "other", "")
			s.field("ConfigMap version", ".data.v", "other")
			s.isFrozen()
		},
		"and prunes a claim once approved, and nothing else": func(s scenario) {
			s.instance("i", "t", "parameters: [{name: data, value: false}]")
			s.holds("i", "PersistentVolumeClaim $NS/data")
			s.edit(thawParameters, thawText("two"))
			s.quiet()
			s.templet("", "status tpli/i", 0, "frozen", "holds data")
			lift := s.fail(http.MethodDelete, "persistentvolumeclaims/data", cluster.Fault{Status: http.StatusInternalServerError})
			s.templet("", "approve tpli/i --yes", 0)
			s.expect("i", "Ready=False/DisposalFailed")
			lift()
			s.gone("PersistentVolumeClaim data")
			s.ready("i")
			s.isFrozen()
			s.field("ConfigMap version", ".data.v", "one")
		},
		"with approval for what a rollout has not shown": func(s scenario) {
			const spec = "rollout: {}, " + thawParameters
			s.edit(spec, thawText("one"))
			s.phase(api.PhaseComplete)
			s.template("t", spec, configMap("sized", "size: {{ .parameters.size }}")+claim("data"))
			s.phase(api.PhaseComplete)
			s.instance("i", "t", large)
			s.pruneHeld(3)
			s.templet("", "approve tpli/i --yes", 0)
			s.gone("ConfigMap version")
			s.isFrozen()
		},
	}, func(s scenario, test func(scenario)) {
		s.installWith(thawParameters, thawText("one"))
		s.expect("i", "Synced=False/Frozen")
		test(s)
	})
}

func TestAFrozenInstanceTakesTheRealValueAfterAFallback(t *testing.T) {
	s := parallel(t)
	s.template("t", thawParameters, thawText("one"))
	s.instance("i", "t", "parameters: [{name: size, valueFrom: {configMapKeyRef: {name: late, key: size}}, defaultValue: small}]")
	s.isFrozen()
	s.apply(configMap("late", "size: large"))
	s.field("ConfigMap sized", ".data.size", "large")
	s.isFrozen()
	s.patch("ConfigMap late", "{data: {size: small}}")
	s.consistently(s.has("ConfigMap sized", ".data.size", "large"))
}
