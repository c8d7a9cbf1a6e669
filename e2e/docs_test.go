package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

var yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")

// A page's blocks that start with apiVersion are applied in order, and their
// instances must become Ready. A block that starts with status must then show
// the outputs of the last TemplateInstance, apart from the IP that the cluster picks.
func TestTheManualsExamplesWork(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(suite.root, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		// A page's kinds get a group of their own, since the pages share the cluster.
		if blocks := yamlBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "platform.example.com", kindGroup), -1); len(blocks) > 0 {
			t.Run(filepath.Base(page), func(t *testing.T) {
				s, last := parallel(t), ""
				for _, block := range blocks {
					if strings.HasPrefix(block[1], "status:") {
						// A reader works in the namespace "default".
						s.expectShownOutputs(last, strings.ReplaceAll(block[1], ".default:", "."+s.ns+":"))
					} else if strings.HasPrefix(block[1], "apiVersion:") && !strings.Contains(block[1], "kind: Kustomization") {
						last = s.applyShown(block[1], last)
					}
				}
			})
		}
	}
}

func (s scenario) applyShown(block, lastInstance string) string {
	const shownRepository = "https://charts.example.com"
	if strings.Contains(block, shownRepository) {
		repository := s.chartRepository()
		repository.Add(appChart(s.T))
		block = strings.ReplaceAll(block, shownRepository, repository.URL)
	}
	objects, err := cluster.Parse(s.expand(block))
	s.must(err)
	for _, u := range objects {
		s.applyInTurn(u)
	}
	for _, u := range objects {
		if kind := u.GroupVersionKind().GroupKind(); kind.Group == s.expand(kindGroup) {
			s.removeAfterwards(kind.String() + " " + u.GetName())
			s.expectCondition(kind.String()+" "+u.GetName(), "Ready=True/Reconciled")
		}
		switch u.GetKind() {
		case api.KindTemplate:
			s.expectCondition("Template "+u.GetName(), "Valid=True/ValidationSucceeded")
		case api.KindInstance:
			lastInstance = u.GetName()
			s.ready(lastInstance)
		case "ClusterRole":
			s.removeAfterwards("ClusterRole " + u.GetName())
		}
	}
	return lastInstance
}

// applyInTurn waits for a Template's kind, which the next object may have.
func (s scenario) applyInTurn(u *unstructured.Unstructured) {
	text, err := yaml.Marshal(u.Object)
	s.must(err)
	s.apply("%s", text)
	if _, hasKind, _ := unstructured.NestedMap(u.Object, "spec", "api"); hasKind && u.GetKind() == api.KindTemplate {
		s.removeAfterwards("Template " + u.GetName())
		s.expectCondition("Template "+u.GetName(), kindIsServed)
	}
}

func (s scenario) expectShownOutputs(instance, block string) {
	var shown struct{ Status api.InstanceStatus }
	s.must(yaml.UnmarshalStrict([]byte(block), &shown))
	for service := range shown.Status.Outputs["clusterIP"] {
		shown.Status.Outputs["clusterIP"][service] = s.value("Service "+service, ".spec.clusterIP")
	}
	want, err := yaml.Marshal(shown.Status.Outputs)
	s.must(err)
	s.outputs(instance, string(want))
}
