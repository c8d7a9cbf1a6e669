package e2e

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// chartWithCRD publishes the Template "t". Its chart renders a resource only if it finds its own CRD.
func (s scenario) chartWithCRD(helm, folder string) (kind, crd string) {
	s.Helper()
	kind, crd = s.newKind(testGroup)
	server := charttest.NewRepository(s.T, charttest.Auth{})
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
