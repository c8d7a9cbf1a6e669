package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	ungrantedGroup    = "ungranted.example.com"
	controllerAccount = "{kind: ServiceAccount, name: templet, namespace: templet-system}"
)

// custom is a Template's spec and text for one object of a kind, named after the instance, with its status as an output.
func custom(group, kind string) (spec, text string) {
	return fmt.Sprintf(`%s, outputs: [{name: o, fromAll: {apiVersion: %s/v1, kind: %s}, keyTemplate: key, fields: [{name: value, jsonPath: "{.status.value}"}]}]`, revert, group, kind),
		fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: {{ .instance.name }} } }", group, kind)
}

func TestDeniedVerbsNameTheirRuleAndHeal(t *testing.T) {
	s := parallel(t)
	kind, _ := s.newKind(ungrantedGroup)
	s.apply(definition(ungrantedGroup, kind, "Namespaced", "v1"))
	spec, text := custom(ungrantedGroup, kind)
	s.template("t", spec, text)
	rule := fmt.Sprintf(`{apiGroups: [%q], resources: [%q], verbs: [%%s]}`, ungrantedGroup, strings.ToLower(kind)+"s")
	const all = "get, list, watch, create, patch, delete"

	s.instance("abandoned", "t", "")
	s.failed("abandoned", "Applied", "ApplyFailed", fmt.Sprintf(rule, all))
	s.uninstall("abandoned")

	s.grant("$NS", controllerAccount, fmt.Sprintf(rule, "get, create, patch, delete"))
	for i := range 10 {
		s.instance(fmt.Sprint("i", i), "t", "")
	}
	for i := range 10 {
		s.expect(fmt.Sprint("i", i), "OutputsResolved=False/OutputsWatchFailed", fmt.Sprintf(rule, all))
		s.expect(fmt.Sprint("i", i), "Synced=False/SyncActive", "forbidden")
	}
	s.template("other", "", dump())
	s.instance("other", "other", "")
	s.ready("other")

	// A grant in this namespace alone is enough.
	s.grant("$NS", controllerAccount, fmt.Sprintf(rule, all))
	s.setStatus(kind+"."+ungrantedGroup+" i9", "{value: seen}")
	s.outputs("i9", "{value: {key: seen}}")
	s.expect("i0", "Synced=True/SyncActive")
}

func TestKindsComeAndGo(t *testing.T) {
	s := exclusive(t)
	kind, crd := s.newKind(testGroup)
	spec, text := custom(testGroup, kind)
	s.template("t", spec, text)
	s.quiet()
	const watches, goroutines = "templet_informers", "go_goroutines"
	baseline := s.metrics()
	s.instance("i", "t", "")
	s.failed("i", "Applied", "ApplyFailed", "does not serve", kind)

	for round := range 20 {
		s.apply(definition(testGroup, kind, "Namespaced", "v1", "v2"))
		s.ready("i")
		s.eventually(func() error { return s.tryPatch(kind+" i", fmt.Sprintf("{status: {value: %d}}", round), "status") })
		s.outputs("i", `{value: {key: "%d"}}`, round)
		if round%2 == 0 {
			s.delete(crd)
			s.gone(crd)
		} else {
			s.apply(strings.Replace(definition(testGroup, kind, "Namespaced", "v1", "v2"), "served: true", "served: false", 1))
		}
		s.expect("i", "Ready=False/ApplyFailed", "does not serve")
		s.outputs("i", "{}")
	}
	// Its recorded version is not served, so the object must be found through the other.
	s.uninstall("i")
	s.apply(definition(testGroup, kind, "Namespaced", "v1", "v2"))
	s.gone(kind + " i")
	s.metric(func(count float64) bool { return count <= baseline.Value(watches) }, watches)
	s.metric(func(count float64) bool { return count <= baseline.Value(goroutines)+10 }, goroutines)
}

func TestALateKindNeedsNoRetry(t *testing.T) {
	s := parallel(t)
	kind, _ := s.newKind(testGroup)
	s.template("t", revert+", parameters: [{name: p}]", dump())
	s.instance("i", "t", s.expand("parameters: [{name: p, valueFrom: {objectFieldRef: {apiVersion: %s/v1, kind: %s, name: source, jsonPath: .spec.k}}, defaultValue: none}]", testGroup, kind))
	// A Ready instance has no retry pending, so only the watch on CRDs can bring it back.
	s.ready("i")
	s.field("TemplateInstance i", ".status.resolvedParameters[0].fallbackReason", "SourceNotFound")
	s.apply(definition(testGroup, kind, "Namespaced", "v1"))
	s.eventually(func() error { return s.tryApply(strings.Replace(widget("source", "k: late"), "Widget", kind, 1)) })
	s.field("ConfigMap i", ".data.all", `{"p":"late"}`)
}

func TestAnAPIThatIsDownAffectsOnlyItsUsers(t *testing.T) {
	s := exclusive(t)
	s.removeAfterwards("APIService v1.down.example.com")
	s.apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com}, spec: {group: down.example.com, version: v1,
		groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {name: absent, namespace: $NS}}}`)
	s.field("APIService v1.down.example.com", ".status.conditions[0].status", "False")
	s.stop(false)
	s.start()
	s.installWith(revert+", parameters: [{name: p}], "+widgetOutput, widget("w", "")+configMap("c", ""))

	s.instance("i", "t", `parameters: [{name: p, valueFrom: {objectFieldRef: {apiVersion: down.example.com/v1, kind: Thing, name: x, jsonPath: .a}}, defaultValue: never}]`)
	s.failed("i", "ParametersValid", "ParameterResolutionFailed", "down.example.com")
	s.setStatus("Widget w", "{value: live}")
	s.outputs("i", "{value: {w: live}}")
	s.inventory("i", "c w")
}

func TestAnExpiredWatchMissesNothing(t *testing.T) {
	s := observed(t)
	// A source of a kind that other tests read too might share their watch.
	kind, _ := s.newKind(testGroup)
	plural := strings.ToLower(kind) + "s"
	s.apply(definition(testGroup, kind, "Namespaced", "v1"))
	s.eventually(func() error { return s.tryApply(strings.Replace(widget("source", "k: one"), "Widget", kind, 1)) })
	s.template("t", revert+", parameters: [{name: p}]", dump())
	s.instance("i", "t", s.expand("parameters: [{name: p, valueFrom: {objectFieldRef: {apiVersion: %s/v1, kind: %s, name: source, jsonPath: .spec.k}}, defaultValue: gone}]", testGroup, kind))
	s.field("ConfigMap i", ".data.all", `{"p":"one"}`)
	lift := s.fail(http.MethodGet, plural, cluster.Fault{Status: http.StatusGone})
	requests := s.record()
	s.proxy().DropWatches(func(request cluster.Request) bool { return strings.Contains(request.Path, s.ns) })
	s.eventually(func() error {
		if !strings.Contains(fmt.Sprint(requests()), "GET "+plural) {
			return fmt.Errorf("the watch was not tried again")
		}
		return nil
	})
	s.delete(kind + " source")
	lift()
	s.field("ConfigMap i", ".data.all", `{"p":"gone"}`)
}

func TestUnrelatedSecretsAreNeverFetched(t *testing.T) {
	// How a source is watched depends on how many others the controller reads.
	s := exclusive(t)
	requests := s.proxy().Record()
	s.template("t", revert+", parameters: [{name: p}]", "{apiVersion: v1, kind: Secret, metadata: {name: rendered-{{ .instance.name }} } }")
	const moreThanGetAWatchEach = 10
	for i := range moreThanGetAWatchEach {
		name := fmt.Sprint("i", i)
		s.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {k: v}}", name)
		s.instance(name, "t", s.expand("parameters: [{name: p, valueFrom: {secretKeyRef: {name: %s, key: k}}}]", name))
		s.ready(name)
	}
	narrowed, abridged := false, false
	for _, request := range append(requests(), s.proxy().Watches()...) {
		switch {
		case request.Method != http.MethodGet || !strings.HasSuffix(request.Path, "/secrets"):
		case request.Selector != "":
			narrowed = true
		case request.MetadataOnly:
			abridged = true
		default:
			t.Errorf("the controller asked for the content of every Secret: %+v", request)
		}
	}
	same(s, true, narrowed)
	same(s, true, abridged)
}
