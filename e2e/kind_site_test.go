package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/rbac"
)

// grantController gives the controller exactly these rules, as its messages ask.
func (s *site) grantController(rules ...string) {
	s.Helper()
	s.apply(`{apiVersion: %s/v1, kind: ClusterRole, metadata: {name: asked-for, labels: {%s: "true"}}, rules: [%s]}`, rbacGroup, rbac.AggregationLabel, strings.Join(rules, ", "))
}

// followRemedies adds each rule that KindServed asks for, until the kind is served.
func (s *site) followRemedies() (rules []string) {
	s.Helper()
	remedy := regexp.MustCompile(`apply manifests/kinds.yaml, or add the rule (\{.*\}) to a ClusterRole labelled`)
	for served := false; !served; {
		s.eventually(func() error {
			template, err := cluster.Convert[api.Template](s.get(theTemplate))
			s.must(err)
			condition := meta.FindStatusCondition(template.Status.Conditions, api.ConditionKindServed)
			if served = meta.IsStatusConditionTrue(template.Status.Conditions, api.ConditionKindServed); served {
				return nil
			}
			if condition != nil {
				if match := remedy.FindStringSubmatch(condition.Message); match != nil && !slices.Contains(rules, match[1]) {
					rules = append(rules, match[1])
					s.grantController(rules...)
					return nil
				}
			}
			return fmt.Errorf("after the rules %q, KindServed is %v", rules, condition)
		})
	}
	return rules
}

func TestTheGrantsOfAKind(t *testing.T) {
	s := newSite(t)
	s.shell("kubectl delete -f manifests/kinds.yaml")
	s.template("t", asDatabase, rendersNothing)
	s.expectCondition(theTemplate, "Ready=False/KindNotGranted")
	s.absent(databaseCRD)
	same(s.scenario, 3, len(s.followRemedies()))
	s.orderReady("shop", "")
	s.delete(theDatabase)
	s.delete(theTemplate)
	s.gone(theTemplate)
	s.gone("ClusterRole templet:databases." + kindGroup + ":controller")

	t.Log("The manifest is enough, and gives a Template nothing")
	// An aggregated role keeps its rules when its last part goes.
	s.grantController(`{apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	s.eventually(func() error {
		return contains(s.shell("kubectl auth can-i create crd -A --as "+cluster.ControllerUser+" || true"), "no")
	})
	s.shell("kubectl apply -f manifests/kinds.yaml")
	s.template("t", asDatabase, rendersNothing)
	s.expectCondition(theTemplate, kindIsServed)
	for name, text := range map[string]string{
		"customresourcedefinitions": definition(testGroup, "Rendered", "Namespaced", "v1"), "clusterroles": document(rbacGroup+"/v1", "ClusterRole", "rendered", ""),
	} {
		s.template(name, "", text)
		s.instance(name, name, "")
		s.failed(name, "Applied", "ApplyFailed", `resources: ["`+name+`"]`)
	}
	s.absent("ClusterRole rendered")
	s.absent("CustomResourceDefinition rendereds." + testGroup)
}

func TestUninstallingWithKinds(t *testing.T) {
	s := newSite(t)
	s.shell("kubectl apply -f e2e/testdata/setup.yaml")
	s.awaitGrant(testGroup, "widgets")
	install := func() {
		s.template("t", asDatabase+", parameters: [{name: password, generate: {}}]", secret("{{ .instance.name }}", "password: {{ .parameters.password }}"))
		s.expectCondition(theTemplate, kindIsServed)
		for _, name := range []string{"shop", "blog"} {
			s.eventually(func() error { return s.tryOrder(name, "") })
			s.field("Secret "+name, instanceUIDPath, s.value(databaseKind+" "+name, ".metadata.uid"))
			s.expectCondition(databaseKind+" "+name, "Ready=True/Reconciled")
		}
	}
	uninstall := func(recipe string) {
		s.follow(recipe)
		left := s.shell("kubectl get crd,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings -o name")
		ours := slices.DeleteFunc(regexp.MustCompile(`.*(/templet|databases).*`).FindAllString(left, -1), func(name string) bool {
			return strings.Contains(name, "templet-e2e")
		})
		same(s.scenario, "", strings.Join(ours, " "))
	}
	reinstall := func() {
		s.shell("kubectl apply -f manifests/kinds.yaml")
		s.reinstall()
		install()
	}
	install()
	intact := allOf([]func() error{s.surviving("Secret shop", "Secret blog"), s.steady("Secret shop", ".data"), s.steady("Secret blog", ".data")})

	t.Log("Someone deletes templet's own CRDs")
	s.shell("kubectl delete crd templates." + api.Group + " templateinstances." + api.Group + " --wait=false")
	s.expectCondition(theTemplate, "Deleting=False/DeletionBlocked", "deleting the CRD databases."+kindGroup)
	s.delete(theDatabase)
	s.field("Secret shop", instanceUIDPath, "")
	s.delete(databaseCRD)
	s.field("Secret blog", instanceUIDPath, "")
	s.gone("CustomResourceDefinition templates." + api.Group)
	s.must(intact())
	s.controller.Stop()

	reinstall()
	uninstall("keep")
	s.must(intact())
	reinstall()
	s.must(intact())
	uninstall("delete")
	s.deleted("Secret shop", "Secret blog")
}
