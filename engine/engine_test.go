package engine

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

func compile(t *testing.T, spec string) *Template {
	return Compile(&api.Template{Spec: yamltest.Parse[api.TemplateSpec](t, spec)})
}

// secret is a Reader that holds one Secret.
type secret struct {
	resolve.Reader
	uid, value string
}

func (s secret) Get(object.Ref) (*unstructured.Unstructured, error) {
	return &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"uid": s.uid}, "data": map[string]any{"k": base64.StdEncoding.EncodeToString([]byte(s.value))},
	}}, nil
}

type scene struct {
	template *api.Template
	instance *api.TemplateInstance
	secret   secret
}

func newScene(t *testing.T) *scene {
	return &scene{
		template: yamltest.Parse[*api.Template](t, `spec: {gotemplate: "{{ .instance.labels }}", parameters: [{name: size, value: [1]}, {name: password}]}`),
		instance: yamltest.Parse[*api.TemplateInstance](t, `
metadata: {name: app, namespace: shop, labels: {a: b}, annotations: {c: d}}
spec: {parameters: [{name: password, valueFrom: {secretKeyRef: {name: db, key: k}}}]}`),
		secret: secret{uid: "uid-1", value: "canary"},
	}
}

func (s *scene) inputs(t *testing.T) *Inputs {
	t.Helper()
	in, err := Compile(s.template).Resolve(s.instance, true, s.secret, Generated{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// Digests are stored in status. If these change, an upgrade rotates every generated password.
func TestDigestIsPinned(t *testing.T) {
	s := newScene(t)
	got := []string{s.inputs(t).Digest}
	s.template.Spec.GoTemplate = ""
	s.template.Spec.Helm = yamltest.Parse[*api.Helm](t, `{chart: {repository: {url: "oci://a", name: b, version: 1.0.0}}, valuesTemplate: "{{ .instance.annotations }}"}`)
	got = append(got, s.inputs(t).Digest)
	s.template.Spec.GoTemplate = "beside"
	s.template.Spec.Helm.Patches = []api.Patch{{Patch: "[{op: remove, path: /a}]", Target: &api.PatchTarget{Kind: "A"}}}
	got = append(got, s.inputs(t).Digest)
	if want := []string{"X8GdVJLgRz9ElrXSb0JdfA", "3TnP4X08V8oUaandKN9aHQ", "4jsKwVRphQ2Su1D8lbKwcA"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatMovesTheDigest(t *testing.T) {
	before := newScene(t).inputs(t).Digest
	for moves, changes := range map[bool]map[string]func(*scene){
		true: {
			"the text":           func(s *scene) { s.template.Spec.GoTemplate += " " },
			"a value's type":     func(s *scene) { s.template.Spec.Parameters[0].Value.Raw = []byte(`"[1]"`) },
			"a label":            func(s *scene) { s.instance.Labels["a"] = "c" },
			"the Secret's value": func(s *scene) { s.secret.value = "other" },
			"the Secret's UID":   func(s *scene) { s.secret.uid = "uid-2" },
		},
		false: {
			"an unread annotation": func(s *scene) { s.instance.Annotations["c"] = "e" },
			"parameter order":      func(s *scene) { slices.Reverse(s.template.Spec.Parameters) },
			"the sync mode":        func(s *scene) { s.template.Spec.Sync.Mode = api.SyncStrict },
			"generations":          func(s *scene) { s.template.Generation, s.instance.Generation = 2, 2 },
		},
	} {
		for name, change := range changes {
			s := newScene(t)
			change(s)
			if moved := s.inputs(t).Digest != before; moved != moves {
				t.Errorf("%s: moved is %t", name, moved)
			}
		}
	}
}

func TestInputs(t *testing.T) {
	s := newScene(t)
	s.template.Spec.Helm = &api.Helm{}
	in := s.inputs(t)
	if got := in.Redactor.Text(`bad value "canary" in [1]`); got != `bad value "[redacted: parameter password]" in [1]` {
		t.Errorf("got %s", got)
	}
	if got := in.RenderInput(); got.Chart.ReleaseName != "app" || !got.Tenant || got.Parameters[0].Untrusted || !got.Parameters[1].Untrusted {
		t.Errorf("got %+v", got)
	}
}

func TestOutputSourcesNeverPublishASecret(t *testing.T) {
	for _, value := range []string{"canary", "ab"} {
		s := newScene(t)
		s.secret.value = value
		for _, name := range []string{"{.instance.name}-{.parameters.size[0]}", "{.parameters.password}", "x{.parameters.password}x", "{.parameters}", "{..password}-db"} {
			s.template.Spec.Outputs = append(s.template.Spec.Outputs, api.Output{From: &api.OutputFrom{Name: name}})
		}
		got := jsonvalue.Text(s.inputs(t).OutputSources([]api.RenderedResource{{Name: value + "-db"}}))
		if want := `{"{..password}-db":"` + value + `-db","{.instance.name}-{.parameters.size[0]}":"app-1"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCompileFindsEveryFault(t *testing.T) {
	template := compile(t, `
gotemplate: "{{ if }}"
parameters: [{name: a}, {name: b, type: number, value: two}]
sync: {ignoreFields: [a, "b["]}
outputs: [{name: o, fromAll: {apiVersion: v1, kind: Secret}}]
targetNamespaces: {selector: {matchLabels: {"": a}}}`)
	var paths []string
	for _, fault := range template.Faults {
		paths = append(paths, fault.Path.String())
	}
	want := []string{"spec.parameters[1]", "spec.gotemplate", "spec.sync.ignoreFields[1]", "spec.outputs[0]", "spec.targetNamespaces.selector"}
	if !slices.Equal(paths, want) || len(template.Ignored) != 1 || len(template.Blockers) != 1 {
		t.Errorf("got %q, %v, %v", paths, template.Ignored, template.Blockers)
	}
}

func TestDryRunNeedsEveryDefault(t *testing.T) {
	for parameters, want := range map[string]bool{"[]": true, "[{name: a, value: b}]": true, "[{name: a}]": false} {
		if got := compile(t, "parameters: "+parameters).DryRun(nil) != nil; got != want {
			t.Errorf("%s: got %t", parameters, got)
		}
	}
}

func TestPlace(t *testing.T) {
	const crd = `{"spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": "Widget"}}}`
	for _, c := range []struct {
		level         int
		objects, want string
	}{
		{1, "v1,Pod,,a v1,Pod,bank,a v1,Node,bank,a", "Pod shop/a;Pod bank/a;Node a;"},
		{1, "example.com/v1,Widget,,a apiextensions.k8s.io/v1,CustomResourceDefinition,,b", "Widget a;CustomResourceDefinition b;"},
		{7, api.GroupVersion + ",TemplateInstance,,a", "TemplateInstance shop/a;"},
		{8, "v1,Pod,,a", "Pod shop/a;"},
		{8, api.GroupVersion + ",TemplateInstance,,a", "render limit exceeded: TemplateInstance shop/a would nest instances more than 8 levels deep"},
	} {
		var objects []object.Rendered
		for i, text := range strings.Fields(c.objects) {
			part := strings.Split(text, ",")
			ref := object.Ref{APIVersion: part[0], Kind: part[1], Namespace: part[2], Name: part[3]}
			objects = append(objects, object.Rendered{Ref: ref, Position: fmt.Sprint("document ", i+1), JSON: []byte(crd)})
		}
		given := objects[0].Ref
		placed, err := place(objects, placement{namespace: "shop", level: c.level, clusterScoped: func(kind schema.GroupVersionKind) bool {
			return kind.Kind == "Node" || kind.Kind == "CustomResourceDefinition"
		}})
		var got string
		for _, rendered := range placed {
			got += rendered.String() + ";"
		}
		if failure, ok := errors.AsType[*render.Error](err); ok && failure.Limit == (c.level == maxLevels) {
			got = failure.Message
		}
		if got != c.want || objects[0].Ref != given {
			t.Errorf("%s: got %q, %v; want %q", c.objects, got, err, c.want)
		}
	}
}

func TestLevel(t *testing.T) {
	parents := map[string]string{"root": "", "child": "shop/root", "grandchild": "shop/child", "orphan": "shop/gone", "loop": "shop/loop"}
	find := func(key object.Key) *api.TemplateInstance {
		parent, exists := parents[key.Name]
		if !exists || key.Namespace != "shop" {
			return nil
		}
		instance := &api.TemplateInstance{}
		instance.Annotations = map[string]string{api.AnnotationInstanceRef: parent}
		return instance
	}
	for name, want := range map[string]int{"root": 1, "grandchild": 3, "orphan": 1, "loop": maxLevels} {
		if got := levelOf(find(object.Key{Namespace: "shop", Name: name}), find); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}

func (secret) CheckEditRole(object.Ref) error { return nil }
