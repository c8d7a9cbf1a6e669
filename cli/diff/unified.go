package diff

import (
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

const hidden = "[redacted]"

// masker hides the Secret values in the objects of one render.
type masker struct {
	secrets redactobjects.Secrets
	decoys  map[object.ID]object.Rendered
	// random knows the random values of the render.
	random *redacttext.Index
}

func (s *session) maskerFor(w *world, e *engine.Evaluation) *masker {
	var random redacttext.Redactor
	if w == nil || e.Passed < engine.RenderObjects {
		return &masker{random: random.Index()}
	}
	for _, text := range e.Random.Texts() {
		random.Add(text, "(random)")
	}
	m := &masker{random: random.Index()}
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

// passOn learns which values come from Secrets, in the changes that reach other instances.
func (s *session) passOn(p previewed, reaching []preview.ObjectChange) {
	if len(reaching) == 0 {
		return
	}
	before, after := s.maskerFor(p.before, p.Before), s.maskerFor(p.after, p.After)
	for _, change := range reaching {
		before.mask(change.Ref, change.Before)
		after.mask(change.Ref, change.After)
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
	for _, change := range changes {
		// A live object may hold a Secret's old value, which nothing knows.
		unknown := change.FromLive && (p.readSecrets || !after.secrets.Empty() || len(s.inherited) > 0)
		// The old object may be a live one, whose values only the new render knows.
		shownBefore := after.maskRandom(before.maskRandom(before.mask(change.Ref, change.Before)))
		shownAfter := after.maskRandom(after.mask(change.Ref, change.After))
		if change.After == nil && (change.Before == nil || unknown) {
			shownBefore = map[string]any{"apiVersion": change.Ref.APIVersion, "kind": change.Ref.Kind, "metadata": map[string]any{"name": change.Ref.Name}}
		} else if change.Before != nil && change.After != nil {
			shownBefore, shownAfter = tellApart(sides{change.Before, change.After}, sides{shownBefore, shownAfter}, func(actual, shown sides) bool {
				return unknown && (!p.sameSecrets || !after.isRespelling(actual, shown))
			})
		}
		from, to := k.String()+": "+change.Ref.String(), k.String()+": "+change.Ref.String()+" ("+string(change.Verb)+")"
		for line := range strings.Lines(udiff.Unified(from, to, asYAML(shownBefore), asYAML(shownAfter))) {
			text.WriteString(s.passedOn.Text(line))
		}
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

// maxRespelling is too short for a hash or a random password.
const maxRespelling = 7

// isRespelling reports whether an old value gives nothing away beside the new one: that is
// shown in full, and the old one has only a few other characters, which are no known secret.
func (m *masker) isRespelling(actual, shown sides) bool {
	old, next := jsonvalue.Text(actual.before), jsonvalue.Text(actual.after)
	if actual.after == nil || !reflect.DeepEqual(shown.after, actual.after) || m.secrets.Text(old) != old {
		return false
	}
	for old != "" && next != "" && old[0] == next[0] {
		old, next = old[1:], next[1:]
	}
	for old != "" && next != "" && old[len(old)-1] == next[len(next)-1] {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	return len(old) <= maxRespelling
}

// tellApart shows that a hidden value changes. Of the old values that change, it hides those that hideOld picks.
func tellApart(actual, shown sides, hideOld func(actual, shown sides) bool) (before, after any) {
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
	if hideOld(actual, shown) {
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
