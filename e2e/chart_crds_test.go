package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// chartWithCRD publishes the Template "t". Its chart renders a resource only if it finds its own CRD.
func (s scenario) chartWithCRD(helm, folder string) (kind, crd string) {
	s.Helper()
	kind, crd = s.newKind(testGroup)
	server := s.chartRepository()
	server.Add(charttest.Pack(s.T, map[string]string{
		"Chart.yaml":         charttest.ChartYAML("app", "1.0.0"),
		folder + "/crd.yaml": definition(testGroup, kind, "Namespaced", "v1"),
		"templates/resource.yaml": `{{ if .Capabilities.APIVersions.Has "` + testGroup + "/v1/" + kind + "\" }}\n" +
			resourceOf(kind, "{{ .Release.Name }}, namespace: "+s.ns) + "{{ end }}",
	}))
	s.apply(`{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {%s, %s,
		helm: {version: %s, chart: {repository: {url: %q, name: app, version: 1.0.0}}}}}`, api.GroupVersion, revert, anywhere, helm, server.URL)
	return kind, crd
}

func TestAChartsCRDsServeEveryone(t *testing.T) {
	const first, second = cluster.TrustedNamespace + "/$NS-a", cluster.TrustedNamespace + "/$NS-b"
	sideBySide(t, map[string]string{"Helm 3": "v3", "Helm 4": "v4"}, func(s scenario, helm string) {
		kind, crd := s.chartWithCRD(helm, "crds")
		s.instance(first, "t", "")
		s.ready(first)
		s.get(kind + " $NS-a")
		untouched := s.unchanged(crd)
		s.instance(second, "t", "")
		s.instance("tenant", "t", "")
		s.ready(second)
		s.ready("tenant")
		s.uninstall("tenant")
		s.must(untouched())

		s.apply(resourceOf(kind, "unmanaged"))
		left := s.surviving(crd, kind+" unmanaged", kind+" $NS-b")
		s.uninstall(first)
		s.gone(kind + " $NS-a")
		s.consistently(left)
		s.instance(first, "t", "")
		s.ready(first)
		s.get(kind + " $NS-a")
	})
}

func TestACRDAmongAChartsTemplatesGoesWithItsInstance(t *testing.T) {
	const instance = cluster.TrustedNamespace + "/$NS"
	s := parallel(t)
	_, crd := s.chartWithCRD("v3", "templates")
	s.instance(instance, "t", "")
	s.ready(instance)
	s.get(crd)
	s.uninstall(instance)
	s.gone(crd)
}

// A second apply could meet the chart's own webhook before its server is up.
func TestAResourceOfANewCRDIsAppliedOnce(t *testing.T) {
	const instance = cluster.TrustedNamespace + "/$NS"
	s := observed(t)
	s.chartWithCRD("v3", "crds")
	requests := s.recordObjects()
	s.instance(instance, "t", "")
	s.ready(instance)
	s.expect(instance, "Synced=True/SyncActive")
	s.quiet()
	same(s, 1, len(requests()))
}

func TestAnUpdateThatWouldDropFromAChartsCRDIsLeftOut(t *testing.T) {
	const instance, fieldsPath = cluster.TrustedNamespace + "/$NS", ".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties"
	// publish gives the CRD's first version these fields. The ConfigMap shows which chart has been applied.
	publish := func(s scenario, kind, fields string, versions ...string) {
		properties := strings.Join(strings.Fields(fields), ": {type: string}, ") + ": {type: string}"
		crd := strings.Replace(definition(testGroup, kind, "Namespaced", versions...),
			"x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object, properties: {"+properties+"}}}", 1)
		label := fields + " in " + strings.Join(versions, " ")
		s.publish(testChart{text: configMap("c, namespace: $NS", "chart: "+label), files: map[string]string{"crds/crd.yaml": crd}, spec: anywhere})
		s.instance(instance, "t", "")
		s.field("ConfigMap c", ".data.chart", label)
		s.ready(instance)
	}
	warns := func(s scenario, dropped string) {
		s.eventually(func() error {
			events, err := suite.admin.Kubectl("get", "events", "--namespace="+cluster.TrustedNamespace,
				"--field-selector=type=Warning,reason=CRDUpdateSkipped,involvedObject.name="+s.ns)
			if err == nil && !strings.Contains(events, "would drop "+dropped) {
				err = fmt.Errorf("no Event names %s:\n%s", dropped, events)
			}
			return err
		})
	}
	keepsOutsidersField := func(moreEdits string) restartCase {
		return func(s scenario, restart func(func())) {
			kind, crd := s.newKind(testGroup)
			publish(s, kind, "a", "v1")
			restart(func() {
				s.must(s.tryEdit(crd, types.JSONPatchType,
					"[{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/newer, value: {type: string}}"+moreEdits+"]"))
			})
			warns(s, "v1 .spec.newer")
			s.consistently(s.has(crd, fieldsPath+".newer.type", "string"))
			s.ready(instance)
		}
	}
	acrossARestart(t, map[string]restartCase{
		"by a new chart": func(s scenario, restart func(func())) {
			kind, crd := s.newKind(testGroup)
			publish(s, kind, "a b", "v1", "v2")
			s.field(crd, `.status.conditions[?(@.type=="Established")].status`, "True")
			untouched := s.unchanged(crd)
			publish(s, kind, "a b", "v1")
			warns(s, "version v2")
			publish(s, kind, "a c", "v1", "v2")
			warns(s, "v1 .spec.b")
			restart(func() { s.patch("ConfigMap c", "{data: {chart: drifted}}") })
			s.field("ConfigMap c", ".data.chart", "a c in v1 v2")
			s.expect(instance, "Synced=True/SyncActive")
			s.ready(instance)
			s.consistently(allOf([]func() error{untouched, s.unchanged(api.KindInstance + " " + instance)}))

			publish(s, kind, "a b c", "v1", "v2")
			s.field(crd, fieldsPath+".c.type", "string")
		},
		"by a repair": keepsOutsidersField(""),
		"by a repair of one that has lost its marks": keepsOutsidersField(", {op: remove, path: /metadata/labels}, {op: remove, path: /metadata/annotations}"),
	})
}
