package instance

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

func namespaceWith(name, tier, note string) *object.Live {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	u.SetName(name)
	u.SetLabels(map[string]string{corev1.LabelMetadataName: name, "tier": tier})
	u.SetAnnotations(map[string]string{"note": note})
	return object.NewLive(u)
}

func TestWhichEditsOfANamespaceConcernAnInstance(t *testing.T) {
	const names = ".items[*].metadata.name"
	dev := &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "dev"}}
	for name, c := range map[string]struct {
		source             api.ObjectFieldReference
		edited, tier, note string
		want               bool
	}{
		"an annotation that is not read":   {api.ObjectFieldReference{Kind: "Namespace", JSONPath: names}, "other", "dev", "new", false},
		"a label that is not read":         {api.ObjectFieldReference{Kind: "Namespace", JSONPath: names}, "other", "prod", "", false},
		"a label of the instance's own":    {api.ObjectFieldReference{Kind: "Namespace", JSONPath: names}, "home", "prod", "", true},
		"an annotation that is read":       {api.ObjectFieldReference{Kind: "Namespace", JSONPath: ".items[*].metadata.annotations"}, "other", "dev", "new", true},
		"a label in a filter":              {api.ObjectFieldReference{Kind: "Namespace", JSONPath: `.items[?(@.metadata.labels.tier=="dev")].metadata.name`}, "other", "prod", "", true},
		"a label in a selector":            {api.ObjectFieldReference{Kind: "ConfigMap", JSONPath: names, NamespaceSelector: dev}, "other", "prod", "", true},
		"an annotation beside a selector":  {api.ObjectFieldReference{Kind: "ConfigMap", JSONPath: names, NamespaceSelector: dev}, "other", "dev", "new", false},
		"any, when the list is read whole": {api.ObjectFieldReference{Kind: "Namespace", JSONPath: ".items"}, "other", "dev", "new", true},
		"any, when an item goes by index":  {api.ObjectFieldReference{Kind: "Namespace", JSONPath: ".items[3].metadata.annotations"}, "other", "dev", "new", true},
	} {
		instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "home"}}
		instance.Spec.Parameters = []api.Parameter{{Name: "p", ValueFrom: &api.ValueSource{ObjectFieldRef: &c.source}}}
		change := informers.Change{Previous: namespaceWith(c.edited, "dev", ""), Next: namespaceWith(c.edited, c.tier, c.note)}
		if got := new(Reconciler).concernsInputs(instance, change); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
