package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/resolve"
)

const (
	hidden = "[redacted]"
	// maxObjectsShown keeps the diff of a parent to a length that can be read.
	maxObjectsShown = 20
)

// masker hides the Secret values in the objects of one render.
type masker struct {
	secrets redactobjects.Secrets
	decoys  map[object.ID]object.Rendered
	// random knows the random values of the render.
	random redacttext.Redactor
}

func (s *session) maskerFor(w *world, e *engine.Evaluation) *masker {
	m := &masker{}
	if w == nil || e.Passed < engine.RenderObjects {
		return m
	}
	for _, text := range e.Random.Texts() {
		m.random.Add(text, "(random)")
	}
	inherits := func(_ resolve.Value, scalar any) bool { return s.inherited[jsonvalue.Text(scalar)] }
	m.decoys = m.secrets.RenderDecoys(s.ctx, s.pool, redactobjects.Render{Evaluation: e, Input: w.input, Picks: inherits})
	return m
}

func (m *masker) mask(ref object.Ref, content map[string]any) any {
	if content == nil {
		return nil
	}
	// The result is changed in place, and shares with its argument.
	return m.secrets.Object(runtime.DeepCopyJSON(content), preview.Content(m.decoys[ref.ID()]))
}

func (m *masker) maskRandom(content any) any {
	return jsonvalue.Map(content, func(scalar any) any {
		if text, isText := scalar.(string); isText && strings.Contains(m.random.Text(text), "(random)") {
			return m.random.Text(text)
		}
		return scalar
	})
}

// inherit hides the parameters that a child has now, if its parent may have taken them from a Secret.
func (s *session) inherit(child *api.TemplateInstance) {
	if child == nil || !engine.MayInheritSecrets(child, s.newWorld(child, nil).Instance) {
		return
	}
	for _, parameter := range child.Spec.Parameters {
		if parameter.Value == nil {
			continue
		}
		var secrets redactobjects.Secrets
		// The server has stored it as JSON.
		value, _ := jsonvalue.Decode(parameter.Value.Raw)
		jsonvalue.Map(value, secrets.Decoy)
		secrets.PassOn(s.inherited)
		secrets.AddTo(&s.passedOn)
	}
}

// passOn learns which values of the children's specs come from Secrets.
func (s *session) passOn(p previewed) {
	before, after := s.maskerFor(p.before, p.Before), s.maskerFor(p.after, p.After)
	for _, change := range p.Objects {
		if change.Ref.ID().Group == api.Group {
			before.mask(change.Ref, change.Before)
			after.mask(change.Ref, change.After)
		}
	}
	for _, m := range []*masker{before, after} {
		m.secrets.PassOn(s.inherited)
		m.secrets.AddTo(&s.passedOn)
	}
}

// unified returns the diff of one instance's objects, deletions first.
func (s *session) unified(k key, p previewed) string {
	changes := slices.DeleteFunc(slices.Clone(p.Objects), func(change preview.ObjectChange) bool {
		return change.Verb == preview.Run || change.Verb == plan.Release || change.Verb == plan.Defer
	})
	slices.SortStableFunc(changes, func(a, b preview.ObjectChange) int { return preview.Urgency(a.Verb) - preview.Urgency(b.Verb) })
	before, after := s.maskerFor(p.before, p.Before), s.maskerFor(p.after, p.After)
	var text strings.Builder
	for _, change := range changes[:min(len(changes), maxObjectsShown)] {
		// A live object may hold a Secret's old value, which nothing knows.
		unknown := change.FromLive && (p.readSecrets || !after.secrets.Empty() || len(s.inherited) > 0)
		// The old object may be a live one, whose values only the new render knows.
		shownBefore := after.maskRandom(before.maskRandom(before.mask(change.Ref, change.Before)))
		shownAfter := after.maskRandom(after.mask(change.Ref, change.After))
		if change.After == nil && (change.Before == nil || unknown) {
			shownBefore = map[string]any{"apiVersion": change.Ref.APIVersion, "kind": change.Ref.Kind, "metadata": map[string]any{"name": change.Ref.Name}}
		} else if change.Before != nil && change.After != nil {
			shownBefore, shownAfter = tellApart(sides{change.Before, change.After}, sides{shownBefore, shownAfter}, unknown)
		}
		from, to := k.String()+": "+change.Ref.String(), k.String()+": "+change.Ref.String()+" ("+string(change.Verb)+")"
		for line := range strings.Lines(udiff.Unified(from, to, asYAML(shownBefore), asYAML(shownAfter))) {
			text.WriteString(s.passedOn.Text(line))
		}
	}
	if more := len(changes) - maxObjectsShown; more > 0 {
		fmt.Fprintf(&text, "# and %d more objects\n", more)
	}
	return text.String()
}

func asYAML(content any) string {
	if content == nil {
		return ""
	}
	// It was decoded from JSON.
	text, _ := yamlvalue.Marshal(content)
	return text
}

// sides is a value before and after a change.
type sides struct{ before, after any }

// tellApart shows that a hidden value changes. With hideOld, it hides every old value that does.
func tellApart(actual, shown sides, hideOld bool) (before, after any) {
	if reflect.DeepEqual(actual.before, actual.after) {
		return shown.after, shown.after
	}
	if members, isMap := shown.before.(map[string]any); isMap {
		next, _ := shown.after.(map[string]any)
		for name := range members {
			old, changed := tellApart(actual.member(name), shown.member(name), hideOld)
			if members[name] = old; changed != nil {
				next[name] = changed
			}
		}
		return members, shown.after
	}
	if items, isList := shown.before.([]any); isList {
		next, _ := shown.after.([]any)
		for i := range items {
			old, changed := tellApart(actual.item(i), shown.item(i), hideOld)
			if items[i] = old; i < len(next) {
				next[i] = changed
			}
		}
		return items, shown.after
	}
	if hideOld {
		shown.before = hidden
	}
	if text, isText := shown.after.(string); isText && shown.before == text {
		return text, text + " (changed)"
	}
	return shown.before, shown.after
}

func (s sides) member(name string) sides {
	before, _ := s.before.(map[string]any)
	after, _ := s.after.(map[string]any)
	return sides{before[name], after[name]}
}

func (s sides) item(i int) (item sides) {
	if before, _ := s.before.([]any); i < len(before) {
		item.before = before[i]
	}
	if after, _ := s.after.([]any); i < len(after) {
		item.after = after[i]
	}
	return item
}
