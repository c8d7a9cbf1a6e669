package preview

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// revision is a Template that renders the objects given, or fails.
type revision struct {
	engine.World
	text    string
	objects []object.Rendered
	err     error
}

func (r revision) Template(object.Key) *engine.Template {
	return engine.Compile(&api.Template{ObjectMeta: metav1.ObjectMeta{Namespace: "home"}, Spec: api.TemplateSpec{GoTemplate: r.text}})
}

func (r revision) Render(context.Context, *engine.Inputs) (render.Result, error) {
	return render.Result{Objects: r.objects}, r.err
}

func (revision) PlatformSources() resolve.Reader                 { return nil }
func (revision) Sources() resolve.Reader                         { return nil }
func (revision) Instance(object.Key) *api.TemplateInstance       { return nil }
func (revision) InstanceKinds() object.InstanceKinds             { return nil }
func (revision) ClusterScoped(kind schema.GroupVersionKind) bool { return kind.Kind == crdKind }

const crdKind = "CustomResourceDefinition"

// site is one instance, the caches and the server.
type site struct {
	*testing.T
	instance      *api.TemplateInstance
	cache, server map[object.Ref]*object.Live
	servesWidgets bool
	// read has the names of the objects that were read from the server.
	read []string
}

func newSite(t *testing.T) *site {
	return &site{
		T: t, instance: &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: "app", UID: "instance"}},
		cache: map[object.Ref]*object.Live{}, server: map[object.Ref]*object.Live{},
	}
}

func (s *site) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	if kind.Kind == "Widget" && !s.servesWidgets {
		return object.Resource{}, object.ErrUnknownKind
	}
	return object.Resource{Namespaced: kind.Kind != crdKind}, nil
}

func (s *site) Rendered(ref object.Ref) (*object.Live, error) { return s.cache[ref], nil }
func (s *site) InstanceKinds() object.InstanceKinds           { return nil }
func (s *site) Terminating(string) bool                       { return false }

func (s *site) ExistingCRD(object.Rendered) (*object.Live, error) {
	if !s.servesWidgets {
		return nil, nil
	}
	return &object.Live{}, nil
}

func (s *site) evaluate(r revision) *engine.Evaluation { return engine.Evaluate(s.instance, nil, r) }

// install leaves the objects and the status as a pass over the revision would.
func (s *site) install(r revision) {
	s.Helper()
	applied := s.evaluate(r)
	if !applied.Through(s.Context(), engine.RenderObjects) {
		s.Fatal(applied.Err)
	}
	s.instance.Status.InputsDigest = applied.Inputs.Digest
	for _, rendered := range applied.Objects {
		u := &unstructured.Unstructured{Object: Content(rendered)}
		marks.OwnerOf(s.instance, "").Mark(u, false)
		u.SetUID(types.UID(rendered.Name))
		u.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: api.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:same":{},"f:value":{}}}`),
		}})
		live := object.NewRenderedLive(u)
		s.cache[rendered.Ref], s.server[rendered.Ref] = live, live
		s.record(rendered.Ref, inventory.Entry{UID: inventory.UIDDigest(live.UID), Content: inventory.ContentDigest(live.UID, rendered.JSON)})
	}
}

func (s *site) record(ref object.Ref, entry inventory.Entry) {
	entry.Ref = ref
	s.instance.Status.RenderedResources = append(s.instance.Status.RenderedResources, entry.Stored())
}

func (s *site) readFromServer(ref object.Ref) (*object.Live, error) {
	s.read = append(s.read, ref.Name)
	return s.server[ref], nil
}

func (s *site) preview(subject Subject) *Preview {
	s.Helper()
	subject.Caches = s
	p, err := Of(s.Context(), subject)
	if err != nil {
		s.Fatal(err)
	}
	return p
}

// expect checks the changes, each as "VERB NAME FIELDS".
func (s *site) expect(p *Preview, want ...string) {
	s.Helper()
	var got []string
	for _, change := range p.Objects {
		got = append(got, strings.Join(append([]string{string(change.Verb), change.Ref.Name}, change.Fields...), " "))
	}
	if !slices.Equal(got, want) || p.Failure != nil {
		s.Errorf("the changes are %q with the failure %+v, want %q", got, p.Failure, want)
	}
}

func renderedAs(ref object.Ref, content map[string]any) object.Rendered {
	content["apiVersion"], content["kind"], content["metadata"] = ref.APIVersion, ref.Kind, map[string]any{"name": ref.Name}
	return object.Rendered{Ref: ref, JSON: []byte(jsonvalue.Text(content))}
}

func configMap(name, value string) object.Rendered {
	return renderedAs(object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: name}, map[string]any{"data": map[string]any{"same": "x", "value": value}})
}

// editedSite has an edit that does one thing to each object. Only "cached" has its content in the cache.
func editedSite(t *testing.T) (s *site, before, after revision) {
	before = revision{text: "# before", objects: []object.Rendered{
		configMap("cached", "old"), configMap("deleted", "old"), configMap("dropped", "old"), configMap("unchanged", "old"),
	}}
	after = revision{text: "# after", objects: []object.Rendered{
		configMap("cached", "new"), configMap("created", "new"), configMap("dropped", "new"), configMap("unchanged", "old"),
	}}
	s = newSite(t)
	s.install(before)
	for ref, live := range s.cache {
		if ref.Name != "cached" {
			s.cache[ref] = live.WithoutContent()
		}
	}
	return s, before, after
}

func TestAnObjectIsReadOnlyWhenNothingElseShowsWhatItsUpdateChanges(t *testing.T) {
	for name, c := range map[string]struct {
		before func(s *site, applied revision) *engine.Evaluation
		read   string
	}{
		"the applied render is repeated": {(*site).evaluate, ""},
		"its revision is not known":      {func(*site, revision) *engine.Evaluation { return nil }, "dropped"},
		"its inputs have changed": {func(s *site, applied revision) *engine.Evaluation {
			applied.text = "# never applied"
			return s.evaluate(applied)
		}, "dropped"},
		"it fails now": {func(s *site, applied revision) *engine.Evaluation {
			applied.err = errors.New("the chart is gone")
			return s.evaluate(applied)
		}, "dropped"},
	} {
		t.Run(name, func(t *testing.T) {
			s, before, after := editedSite(t)
			p := s.preview(Subject{Before: c.before(s, before), After: s.evaluate(after), Read: s.readFromServer})
			s.expect(p, "update cached data.value", "create created", "delete deleted", "update dropped data.value")
			if got := strings.Join(s.read, " "); got != c.read {
				t.Errorf("it read %q, want %q", got, c.read)
			}
		})
	}
}

func TestAFailedReadIsAFailureThatMayHeal(t *testing.T) {
	s, _, after := editedSite(t)
	p := s.preview(Subject{After: s.evaluate(after), Read: func(object.Ref) (*object.Live, error) { return nil, errors.New("no answer") }})
	want := Failure{Reason: api.ReasonApplyFailed, Message: "reading ConfigMap home/dropped: no answer", MayHeal: true}
	if p.Failure == nil || *p.Failure != want {
		t.Errorf("the failure is %+v, want %+v", p.Failure, want)
	}
}

func TestASharedCRDIsNoChange(t *testing.T) {
	ref := object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: crdKind, Name: "widgets.example.com"}
	crd := func(shortName string, fromChartCRDs bool) revision {
		rendered := renderedAs(ref, map[string]any{"spec": map[string]any{
			"group": "example.com", "names": map[string]any{"kind": "Widget", "shortNames": []any{shortName}},
			"versions": []any{map[string]any{"name": "v1", "served": true}},
		}})
		rendered.FromChartCRDs = fromChartCRDs
		return revision{text: "# " + shortName, objects: []object.Rendered{rendered}}
	}
	before := crd("old", true)
	// A pass records an object before it applies it.
	recorded := func(s *site) { s.record(ref, inventory.Entry{Source: inventory.ChartCRDs}) }
	created := []string{"create widgets.example.com"}
	for name, c := range map[string]struct {
		given                 func(*site)
		exists, fromChartCRDs bool
		want                  []string
	}{
		"one that exists":                         {func(*site) {}, true, true, nil},
		"one that is recorded, but not applied":   {recorded, true, true, nil},
		"but not one that is missing":             {recorded, false, true, created},
		"nor one among the chart's templates":     {recorded, true, false, created},
		"nor one that the instance has installed": {func(s *site) { s.install(before) }, true, true, []string{"update widgets.example.com spec.names.shortNames[*]"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.servesWidgets = c.exists
			c.given(s)
			s.expect(s.preview(Subject{Before: s.evaluate(before), After: s.evaluate(crd("new", c.fromChartCRDs))}), c.want...)
		})
	}
}
