package preview

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

func TestWhichTemplateAChildFollowsAfterItsParentsWrites(t *testing.T) {
	child := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "home"}}
	child.Spec.TemplateRef.Name = "inner"
	stored := engine.Compile(&api.Template{ObjectMeta: metav1.ObjectMeta{Namespace: "home"}, Spec: api.TemplateSpec{GoTemplate: "old"}})
	for name, c := range map[string]struct {
		followed   *engine.Template
		spec, want string
	}{
		"an edit":                    {stored, `"sync":{"mode":"revert"}`, "new"},
		"not one that is rolled out": {stored, `"rollout":{}`, "old"},
		"but a first revision":       {nil, `"rollout":{}`, "new"},
		"not what is no Template":    {stored, `"parameters":7`, "old"},
		"with the default length":    {stored, `"parameters":[{"name":"p","generate":{}}]`, "new"},
		"and no length past the cap": {stored, `"parameters":[{"name":"p","generate":{"length":2000000000}}]`, "new"},
	} {
		text := `{"apiVersion":"` + api.GroupVersion + `","kind":"Template","metadata":{"name":"inner"},"spec":{"gotemplate":"new",` + c.spec + `}}`
		ref := object.Ref{APIVersion: api.GroupVersion, Kind: api.KindTemplate, Namespace: "home", Name: "inner"}
		got := written{ref.ID(): {Ref: ref, JSON: []byte(text)}}.templateOf(child, c.followed)
		if got.Spec.GoTemplate != c.want || got.Namespace != "home" {
			t.Errorf("%s: got %q in the namespace %q, want %q", name, got.Spec.GoTemplate, got.Namespace, c.want)
		}
		for _, parameter := range got.Spec.Parameters {
			if parameter.Generate.Length != 32 {
				t.Errorf("%s: the length is %d", name, parameter.Generate.Length)
			}
		}
	}
}
