package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/templet-io/templet/api"
)

// A webhook or a policy for ConfigMaps counts in every namespace, so these tests run alone.

// awaitScreening creates instances until the controller has seen the webhooks and policies of other tests go.
func (s scenario) awaitScreening() (requests []string) {
	s.Helper()
	s.template("three", revert, configMap("a-{{ .instance.name }}", "k: v")+configMap("b-{{ .instance.name }}", "k: v")+configMap("c-{{ .instance.name }}", "k: v"))
	s.expectCondition("Template three", "Ready=True/ValidationSucceeded")
	for name := "i"; len(name) < 20; name += "i" {
		made := s.record()
		s.instance(name, "three", "")
		s.ready(name)
		s.quiet()
		if requests = made(); !slices.ContainsFunc(requests, func(request string) bool { return strings.HasSuffix(request, "(dry run)") }) {
			return requests
		}
	}
	s.Fatalf("new ConfigMaps still get dry runs: %v", requests)
	return nil
}

func TestNewConfigMapsTakeNoDryRunWhereAdmissionIgnoresThem(t *testing.T) {
	needLocal(t)
	s := exclusive(t)
	counts := map[string]int{}
	for _, request := range s.awaitScreening() {
		if method, path, _ := strings.Cut(request, " "); strings.HasPrefix(path, "configmaps/") {
			counts[method]++
		}
	}
	same(s, map[string]int{http.MethodGet: 2, http.MethodPatch: 3}, counts)
	same(s, 0, s.events()["Applied"])
	s.template("three", revert, configMap("a-{{ .instance.name }}", "k: changed"))
	s.awaitEvent(api.KindInstance, "Applied")
}

func TestARefusedConfigMapLeavesItsSiblingsUnwritten(t *testing.T) {
	needLocal(t)
	denying := func() *admissionv1.AdmissionResponse { return &admissionv1.AdmissionResponse{} }
	for name, c := range map[string]struct {
		prepare      func(scenario)
		refused      string
		reason, part string
	}{
		"a policy":             {func(s scenario) { s.denyByPolicy("CREATE") }, configMap("z, "+guarded, ""), "ApplyFailed", "denied"},
		"a validating webhook": {func(s scenario) { s.webhook("Validating", "CREATE", denying) }, configMap("z, "+guarded, ""), "ApplyFailed", "denied"},
		"a mutating webhook":   {func(s scenario) { s.webhook("Mutating", "CREATE", denying) }, configMap("z, "+guarded, ""), "ApplyFailed", "denied"},
		"a name that is taken": {func(s scenario) { s.apply(configMap("z", "")) }, configMap("z", ""), "OwnershipConflict", "$NS/z"},
		"an invalid key":       {nil, configMap("z", `"a b": v`), "ApplyFailed", "a b"},
		"an invalid label":     {nil, configMap(`z, labels: {a: "b c"}`, ""), "ApplyFailed", "b c"},
		"an invalid name":      {nil, configMap("z_z", ""), "ApplyFailed", "z_z"},
		"a number":             {nil, configMap("z", "port: 80"), "ApplyFailed", "port"},
		"an unknown field":     {nil, configMap("z", "") + "date: {}\n", "ApplyFailed", "date"},
	} {
		t.Run(name, func(t *testing.T) {
			s := exclusive(t)
			s.awaitScreening()
			if c.prepare != nil {
				c.prepare(s)
				s.quiet()
			}
			s.template("t", "", configMap("first", "")+c.refused+configMap("zz", ""))
			s.instance("refused", "t", "")
			s.failed("refused", "Applied", c.reason, c.part)
			s.absent("ConfigMap zz")
			// What is rendered before an object goes on if admission refuses that, since it may end the refusal.
			if c.part != "denied" {
				s.absent("ConfigMap first")
			}
		})
	}
}
