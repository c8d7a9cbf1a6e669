package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
)

// limit sets a quota from outside, and waits until admission has its numbers.
func (s scenario) limit(resource, count string) {
	s.Helper()
	s.apply(quotaOf(fmt.Sprintf("%s: %q", resource, count)))
	s.field("ResourceQuota q", ".status.hard."+strings.ReplaceAll(resource, ".", `\.`), count)
}

func TestACurableRefusalHoldsBackOneObjectAndPruning(t *testing.T) {
	// Each case returns an object that is refused, its text, and the cure.
	sideBySide(t, map[string]func(scenario) (string, string, func()){
		"an exceeded quota": func(s scenario) (string, string, func()) {
			s.limit("services", "0")
			return "Service held", serviceWith("held", webPorts), func() { s.limit("services", "1") }
		},
		"a missing namespace": func(s scenario) (string, string, func()) {
			return "ConfigMap $NS-late/held", configMap("held, namespace: $NS-late", ""), func() { s.namespace("$NS-late", "{}") }
		},
		"a missing kind": func(s scenario) (string, string, func()) {
			kind, _ := s.newKind(testGroup)
			return kind + " held", resourceOf(kind, "held"), func() { s.apply(definition(testGroup, kind, "Namespaced", "v1")) }
		},
		"a missing Role": func(s scenario) (string, string, func()) {
			return "RoleBinding held", bindingTo("held", "late", "{kind: User, name: u}"), func() { s.apply(readerRole("late")) }
		},
		"a webhook that is down": func(s scenario) (string, string, func()) {
			var up atomic.Bool
			s.webhook("Validating", "CREATE", func() *admissionv1.AdmissionResponse {
				if !up.Load() {
					return nil
				}
				return &admissionv1.AdmissionResponse{Allowed: true}
			})
			return "ConfigMap held", configMap("held, "+guarded, ""), func() { up.Store(true) }
		},
	}, func(s scenario, prepare func(scenario) (string, string, func())) {
		s.install(configMap("sibling", "k: one") + configMap("stale", ""))
		unpruned := s.surviving("ConfigMap stale")
		object, text, cure := prepare(s)
		s.edit(revert, text+configMap("sibling", "k: two")+configMap("new", ""))
		s.failed("i", "Applied", "ApplyFailed", "held")
		s.field("ConfigMap sibling", ".data.k", "two")
		s.get("ConfigMap new")
		s.consistently(unpruned)
		s.absent(object)

		cure()
		s.get(object)
		s.gone("ConfigMap stale")
		s.ready("i")
	})
}

func claimLimit(size string) string {
	return document("v1", "LimitRange", "l", "spec: {limits: [{type: PersistentVolumeClaim, max: {storage: "+size+"} }]}")
}

func TestASiblingCuresARefusal(t *testing.T) {
	stories(t, map[string]func(scenario){
		"a raised quota": func(s scenario) {
			s.install(serviceWith("a", webPorts) + quotaOf(`services: "1"`))
			s.field("ResourceQuota q", ".status.used.services", "1")
			s.edit(revert, serviceWith("a", webPorts)+serviceWith("b", webPorts)+quotaOf(`services: "2"`))
			s.settlesAt("Service b", fieldValues{".spec.ports[*].port": "80 443"})
		},
		"a raised LimitRange": func(s scenario) {
			s.install(claimLimit("1Mi"))
			s.edit(revert, claim("data")+claimLimit("1Gi"))
			s.settlesAt("PersistentVolumeClaim data", fieldValues{".spec.resources.requests.storage": "1Gi"})
		},
		"a child's Namespace": func(s scenario) {
			s.template("inner", revert, namespaceNamed("$NS-made"))
			s.install(configMap("c, namespace: $NS-made", "k: v") + childInstance())
			s.settlesAt("ConfigMap $NS-made/c", fieldValues{".data.k": "v"})
		},
		"a child's CRD": func(s scenario) {
			kind, _ := s.newKind(testGroup)
			s.template("inner", revert, definition(testGroup, kind, "Namespaced", "v1"))
			s.install(resourceOf(kind, "thing") + childInstance())
			s.get(kind + " thing")
		},
	})
}

func TestQuotasAndLimitRangesComeBeforeWhatTheyGovern(t *testing.T) {
	s := observed(t)
	requests := s.record()
	s.install(configMap("a", "") + claim("data") + quotaOf(`services: "5"`) + claimLimit("5Gi"))
	made := requests()
	for _, governor := range []string{"PATCH resourcequotas/q", "PATCH limitranges/l"} {
		for _, governed := range []string{"PATCH configmaps/a", "PATCH persistentvolumeclaims/data"} {
			if at := slices.Index(made, governor); at < 0 || at > slices.Index(made, governed) {
				s.Errorf("%s does not come before %s: %v", governor, governed, made)
			}
		}
	}
}

func TestAnInvalidObjectHoldsBackChangesAndNoRepair(t *testing.T) {
	const invalid = "bad, labels: {a: '!'}"
	sideBySide(t, map[string]string{
		"in the same stage":   configMap(invalid, ""),
		"in an earlier stage": document("v1", "ServiceAccount", invalid, ""),
	}, func(s scenario, bad string) {
		steady := configMap("edited", "k: v") + configMap("deleted", "k: v")
		s.install(steady + configMap("changed", "k: one") + configMap("stale", ""))
		held := s.unchanged("ConfigMap changed", "ConfigMap stale")
		s.edit(revert, bad+steady+configMap("changed", "k: two")+configMap("new", ""))
		s.failed("i", "Applied", "ApplyFailed", "$NS/bad")
		s.patch("ConfigMap edited", "{data: {k: edited}}")
		s.delete("ConfigMap deleted")
		s.field("ConfigMap edited", ".data.k", "v")
		s.field("ConfigMap deleted", ".data.k", "v")
		s.failed("i", "Applied", "ApplyFailed", "$NS/bad")
		s.must(held())
		s.absent("ConfigMap new")
	})
}

func TestARefusedRepairStopsNoOther(t *testing.T) {
	s := parallel(t)
	s.install(configMap("stuck", "k: v") + configMap("sibling", "k: v"))
	s.patch("ConfigMap stuck", "{immutable: true, data: {k: edited}}")
	s.failed("i", "Applied", "ApplyFailed", "ConfigMap $NS/stuck")
	s.patch("ConfigMap sibling", "{data: {k: edited}}")
	s.field("ConfigMap sibling", ".data.k", "v")
}

func TestARenamedServiceNamesTheHolderOfItsNodePort(t *testing.T) {
	// Kubernetes gives out the lowest node ports last, so no other test has these.
	onPort := func(name, port string) string {
		return serviceWith(name, "type: NodePort, ports: [{port: 80, nodePort: "+port+"}]")
	}
	rename := func(s scenario, port string) {
		s.installWith(strictMode, onPort("old", port))
		s.enforced("t", "Service old")
		serving := s.surviving("Service old")
		s.edit(strictMode, onPort("new", port))
		s.failed("i", "Applied", "ApplyFailed", "Service $NS/old", "drop", "another port")
		s.must(serving())
	}
	stories(t, map[string]func(scenario){
		"two edits": func(s scenario) {
			rename(s, "30011")
			s.edit(strictMode, configMap("c", ""))
			s.gone("Service old")
			s.edit(strictMode, onPort("new", "30011"))
			s.settlesAt("Service new", fieldValues{".spec.ports[0].nodePort": "30011"})
		},
		"another port": func(s scenario) {
			rename(s, "30012")
			s.edit(strictMode, onPort("new", "30013"))
			s.gone("Service old")
			s.settlesAt("Service new", fieldValues{".spec.ports[0].nodePort": "30013"})
		},
	})
}
