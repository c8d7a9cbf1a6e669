package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestAnOperatorOutlivesItsResources(t *testing.T) {
	t.Parallel()
	for how, remove := range map[string]func(scenario){
		"deleted": func(s scenario) { s.delete("TemplateInstance i") },
		"pruned": func(s scenario) {
			// Without consent, the claim, the Namespace and the CRD would be held.
			for _, entry := range s.status("i").RenderedResources {
				s.patch(entry.Kind+" "+entry.Name, "{metadata: {annotations: {"+deletePolicy+"}}}")
			}
			s.quiet()
			s.template("t", revert, configMap("rest", ""))
		},
	} {
		t.Run(how, func(t *testing.T) {
			s := observed(t).withChart(true)
			kind, crd := s.newKind(testGroup)
			text, objects := s.operator()
			objects = append(objects, crd, "Namespace $NS-own")
			s.install(text + namespaceNamed("$NS-own") + definition(testGroup, kind, "Namespaced", "v1") + resourceOf(kind, "db, "+finalized))
			intact := s.surviving(objects...)
			remove(s)
			s.deleted(kind + " db")
			s.expect("i", "Ready=False/DeletionBlocked", kind+" $NS/db")
			s.quiet()
			s.must(intact())

			s.finalize(kind + " db")
			s.deleted(objects...)
			if how == "deleted" {
				s.gone("TemplateInstance i")
			} else {
				s.inventory("i", "rest")
				s.ready("i")
			}
		})
	}
}

func TestAnOperatorOutlivesTheResourcesOfAChild(t *testing.T) {
	s := parallel(t)
	s.template("inner", "", widget("w, "+finalized, "")+statefulSet("db", ""))
	s.installWith("", deployment("operator", "0")+childInstance())
	s.ready("child")
	intact := s.surviving("Deployment operator", "StatefulSet db")
	s.delete("TemplateInstance i")
	s.expect("child", "Ready=False/DeletionBlocked", "Widget $NS/w")
	s.expect("i", "Ready=False/DeletionBlocked", "TemplateInstance $NS/child")
	s.must(intact())
	s.finalize("Widget w")
	s.gone("TemplateInstance i")
	s.deleted("Deployment operator", "StatefulSet db")
}

func TestTheWaitForAResourceEndsWithTheHealthTimeout(t *testing.T) {
	s := parallel(t)
	s.installWith("health: {timeout: 4s}", statefulSet("operator, "+finalized, "")+widget("w, "+finalized, ""))
	s.uninstall("i")
	// The finalizers keep both objects, and with them the server's record of when each was deleted.
	s.deleted("StatefulSet operator")
	if waited := s.get("StatefulSet operator").GetDeletionTimestamp().Sub(s.get("Widget w").GetDeletionTimestamp().Time); waited.Seconds() < 4 {
		t.Errorf("the operator was deleted %s after its resource", waited)
	}
	s.finalize("Widget w")
	s.finalize("StatefulSet operator")
}

func TestAMissingGrantHoldsNoTerminatingNamespace(t *testing.T) {
	s := parallel(t)
	doomed := s.namespace("$NS-doomed", "{}")
	kind, _ := s.newKind(ungrantedGroup)
	s.apply(definition(ungrantedGroup, kind, "Namespaced", "v1"))
	s.grant(doomed, controllerAccount, fmt.Sprintf(`{apiGroups: [%s], resources: ["*"], verbs: [get, list, watch, create, patch, delete]}`, ungrantedGroup))
	s.template("t", anywhere, document(ungrantedGroup+"/v1", kind, "{{ .instance.name }}, namespace: "+doomed+", "+finalized, ""))
	for _, instance := range []string{doomed + "/inside", "outside"} {
		s.instance(instance, "t", "")
		s.ready(instance)
	}
	objects := kind + "." + ungrantedGroup + " " + doomed
	s.delete("RoleBinding " + doomed + "/grant")
	s.eventually(func() error {
		if _, err := s.as(cluster.ControllerUser).tryGet(objects + "/inside"); !apierrors.IsForbidden(err) {
			return fmt.Errorf("the grant is still in force")
		}
		return nil
	})

	// This deletion is stuck before the namespace terminates, and must notice when it does.
	s.delete("TemplateInstance outside")
	s.expect("outside", "Ready=False/DisposalFailed")
	s.delete("Namespace " + doomed)
	s.gone("TemplateInstance outside")
	s.gone("TemplateInstance " + doomed + "/inside")
	s.finalize(objects + "/inside")
	s.finalize(objects + "/outside")
}

func TestDeletionPolicies(t *testing.T) {
	s := parallel(t)
	s.removeAfterwards("Namespace $NS-kept")
	s.template("t", revert, annotated("orphan", orphanPolicy)+annotated("keep", helmKeep)+configMap("late", "")+
		annotated("deleted", deletePolicy)+
		annotated("inside, namespace: $NS-kept", orphanPolicy)+"---\n{apiVersion: v1, kind: Namespace, metadata: {name: $NS-kept, annotations: {"+api.AnnotationDeletionPolicy+": Delete} } }")
	s.instance("i", "t", "")
	s.ready("i")
	s.patch("ConfigMap late", "{metadata: {annotations: {"+orphanPolicy+"}}}")
	s.uninstall("i")
	s.gone("ConfigMap deleted")
	for _, name := range []string{"orphan", "keep", "late", "$NS-kept/inside"} {
		kept := s.get("ConfigMap " + name)
		if len(kept.GetLabels()) != 0 || len(kept.GetAnnotations()) != 2 || kept.GetAnnotations()[releasedFrom] == "" {
			t.Errorf("%s still has marks: %v %v", name, kept.GetLabels(), kept.GetAnnotations())
		}
	}
	// Deleting the Namespace would have taken the orphan with it.
	same(s, "Active", s.value("Namespace $NS-kept", ".status.phase"))

	s.template("bad", `parameters: [{name: p}]`, configMap("fine", "")+annotated("typo", api.AnnotationDeletionPolicy+": orphan"))
	s.instance("bad", "bad", "")
	s.failed("bad", "Applied", "InvalidDeletionPolicy", "ConfigMap $NS/typo", `"orphan"`)
	s.absent("ConfigMap fine")
}

func TestARefusedDeleteIsTriedAgain(t *testing.T) {
	s := observed(t)
	s.install(configMap("a", "") + configMap("b", ""))
	lift := s.fail(http.MethodDelete, "configmaps/a", cluster.Fault{Status: http.StatusForbidden})
	s.template("t", revert, configMap("b", ""))
	s.expect("i", "Ready=False/DisposalFailed", "ConfigMap $NS/a")
	s.inventory("i", "a b")

	s.delete("TemplateInstance i")
	s.gone("ConfigMap b")
	s.inventory("i", "a")
	lift()
	s.gone("ConfigMap a")
	s.gone("TemplateInstance i")
}

func TestAnInstanceOutlivesNothingItDependedOn(t *testing.T) {
	s := parallel(t)
	kind, crd := s.newKind(testGroup)
	s.apply(definition(testGroup, kind, "Namespaced", "v1") + configMap("source", "k: v"))
	s.template("t", "parameters: [{name: p}]", dump()+strings.Replace(widget("w", ""), "Widget", kind, 1))
	s.instance("i", "t", "parameters: [{name: p, valueFrom: {configMapKeyRef: {name: source, key: k}}}]")
	s.ready("i")
	s.delete(crd)
	s.gone(crd)
	s.delete("ConfigMap source")
	s.field("Template t", ".metadata.finalizers[*]", api.FinalizerTemplate)
	s.delete("Template t")
	s.patch("Template t", "{metadata: {finalizers: null}}")
	s.failed("i", "TemplateResolved", "TemplateNotFound")
	s.get("ConfigMap i")

	s.uninstall("i")
	s.gone("ConfigMap i")
}

func TestATemplateWaitsForItsPermittedInstances(t *testing.T) {
	s := parallel(t)
	s.template("t", "", dump())
	outsider := s.namespace("$NS-other", "{}") + "/i"
	for _, name := range []string{"a", "b", outsider} {
		s.instance(name, "t", "")
	}
	s.ready("a")
	s.ready("b")
	s.failed(outsider, "TargetNamespaceAllowed", "NamespaceNotPermitted")
	s.expectCondition("Template t", "Valid=True/ValidationSucceeded")
	s.delete("Template t")
	s.expectCondition("Template t", "Deleting=False/DeletionBlocked", "2 ")
	s.delete("TemplateInstance a")
	s.expectCondition("Template t", "Deleting=False/DeletionBlocked", "1 ")
	s.delete("TemplateInstance b")
	s.gone("Template t")
}

func TestAnInstanceThatOutlastsItsObjectsSaysSo(t *testing.T) {
	s := parallel(t)
	s.installWith(revert, widget("w", "")+service("web"))
	s.patch(theInstance, "{metadata: {finalizers: [example.com/other, "+api.FinalizerInstance+"]}}")
	s.delete(theInstance)
	s.gone("Service web")
	s.expect("i", "Ready=False/DeletionBlocked", "metadata.finalizers")
	s.expect("i", "Healthy=False/Unhealthy", "no objects left")
	s.inventory("i", "")
	s.field(theInstance, ".metadata.finalizers[*]", "example.com/other")
	s.quiet()
	s.finalize(theInstance)
	s.gone(theInstance)
}
