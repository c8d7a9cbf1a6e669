package e2e

import (
	"net/http"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestARestartInMidDeletionLosesNothing(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"a Namespace whose orphan was released": func(s scenario, restart func(func())) {
			h := holders["Namespace"](s)
			s.install(h.text + h.contentText(orphanPolicy))
			intact := s.surviving(h.name, h.content)
			s.template("t", revert, h.text)
			s.inventory("i", "$NS-held")
			restart(func() { s.delete("TemplateInstance i") })
			s.gone("TemplateInstance i")
			s.must(intact())
		},
		"an orphaning delete whose release failed": func(s scenario, restart func(func())) {
			s.install(configMap("a", "") + claim("b"))
			intact := s.surviving("ConfigMap a", "PersistentVolumeClaim b")
			lift := s.fail(http.MethodPatch, "configmaps/a", cluster.Fault{Status: http.StatusForbidden})
			s.deleteOrphaning("i")
			s.expect("i", "Ready=False/DisposalFailed", "ConfigMap $NS/a")
			restart(func() {
				// The garbage collector does the same, but needs up to 30 s to learn of a new kind.
				s.patch("TemplateInstance i", "{metadata: {finalizers: ["+api.FinalizerInstance+"]}}")
				lift()
			})
			s.gone("TemplateInstance i")
			s.must(intact())
			s.released("i", "ConfigMap a", "PersistentVolumeClaim b")
		},
		"an operator that waits for its resource": func(s scenario, restart func(func())) {
			s.installWith("", deployment("operator", "0")+widget("w, "+finalized, ""))
			intact := s.surviving("Deployment operator")
			s.delete("TemplateInstance i")
			s.expect("i", "Ready=False/DeletionBlocked", "Widget $NS/w")
			restart(func() {})
			s.quiet()
			s.must(intact())
			s.finalize("Widget w")
			s.gone("TemplateInstance i")
			s.gone("Deployment operator")
		},
		"an inventory that gives a ClusterRole a namespace": func(s scenario, restart func(func())) {
			s.removeAfterwards("ClusterRole $NS")
			role := document(rbacGroup+"/v1", "ClusterRole", "$NS", "")
			s.install(role)
			intact := s.surviving("ClusterRole $NS")
			restart(func() {
				s.setStatus("TemplateInstance i", "{renderedResources: [{apiVersion: "+rbacGroup+"/v1, kind: ClusterRole, name: $NS, namespace: $NS}]}")
				s.template("t", revert, role+configMap("new", ""))
			})
			s.get("ConfigMap new")
			s.field("TemplateInstance i", `.status.renderedResources[?(@.kind=="ClusterRole")].namespace`, "")
			s.ready("i")
			s.must(intact())
		},
	})
}
