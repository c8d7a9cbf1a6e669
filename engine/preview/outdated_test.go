package preview

import (
	"errors"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

func (s *site) unchanged(today revision) *Preview {
	s.Helper()
	p, err := OfUnchanged(s.Context(), Subject{After: s.evaluate(today), Caches: s})
	if err != nil {
		s.Fatal(err)
	}
	return p
}

func TestTheSameInputsMayRenderOtherObjectsToday(t *testing.T) {
	s := newSite(t)
	applied := revision{text: "# same", objects: []object.Rendered{configMap("changed", "old"), configMap("dropped", "old"), configMap("gone", "old"), configMap("same", "old")}}
	s.install(applied)
	s.expect(s.unchanged(applied))

	home := func(name string) object.Ref {
		return object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "home", Name: name}
	}
	delete(s.cache, home("gone"))
	s.record(home("pending"), inventory.Entry{})
	today := revision{text: applied.text, objects: []object.Rendered{
		configMap("added", "new"), configMap("changed", "new"), configMap("gone", "old"), configMap("pending", "new"), configMap("same", "old"),
	}}
	s.expect(s.unchanged(today), "create added", "update changed data.value", "delete dropped")
	s.expect(s.preview(Subject{Before: s.evaluate(today), After: s.evaluate(today)}))

	failing := s.unchanged(revision{text: applied.text, err: &render.Error{Message: "no"}})
	if failing.Failure == nil || failing.Failure.Reason != api.ReasonTemplateExecutionFailed || failing.Failure.MayHeal {
		t.Errorf("the failure is %+v", failing.Failure)
	}
	if p := s.unchanged(revision{text: "# other", err: errors.New("it must not be rendered")}); p != nil {
		t.Errorf("other inputs gave %+v", p)
	}
}

func TestAnEditAlsoBringsWhatTheRulesHaveChanged(t *testing.T) {
	s := newSite(t)
	s.install(revision{text: "# before", objects: []object.Rendered{configMap("edited", "old"), configMap("outdated", "old")}})
	repeated := revision{text: "# before", objects: []object.Rendered{configMap("edited", "old"), configMap("outdated", "new")}}
	edited := revision{text: "# after", objects: []object.Rendered{configMap("edited", "new"), configMap("outdated", "new")}}
	p := s.preview(Subject{Before: s.evaluate(repeated), After: s.evaluate(edited)})
	s.expect(p.AgainstLive(), "update edited data.value", "update outdated data.value")
	s.expect(p, "update edited data.value")
}
