package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/resolve"
)

// life is a Template with one parameter and an instance of it, with all that the controller stores for them.
type life struct {
	template  *Template
	instance  *api.TemplateInstance
	secret    secret
	generated Generated
	record    Fixed
	reads     int
}

// moment is an edit and the pass that follows it.
type moment struct {
	// definition and sets are the members of flow mappings. An empty definition stays as it was.
	definition, sets string
	before           func(*life)
	// unapplied is set while the instance is suspended.
	unapplied bool
	// want is the value, or a part of the refusal after "!".
	want string
}

func (l *life) edit(t *testing.T, m moment) {
	t.Helper()
	if m.definition != "" {
		stored := yamltest.Parse[*api.Template](t, "spec: {gotemplate: text, parameters: [{"+m.definition+"}]}")
		if l.template != nil {
			stored.Status = l.template.Status
		}
		l.template = Compile(stored)
	}
	if l.instance.Spec.Parameters = nil; m.sets != "" {
		l.instance.Spec.Parameters = yamltest.Parse[[]api.Parameter](t, "[{"+m.sets+"}]")
	}
	if m.before != nil {
		m.before(l)
	}
	l.template.Status.Defaults = l.template.DefaultsInUse([]*api.TemplateInstance{l.instance})
	l.template.NoteAppliedValues(l.instance, &l.instance.Status)
}

func (l *life) apply() string {
	in, err := l.template.resolveWith(resolve.Request{Instance: l.instance, Tenant: true, Reader: l.secret}, l.generated, func() (Fixed, error) { l.reads++; return l.record, nil })
	if err != nil {
		return "!" + err.Error()
	}
	applied, status := in.Applied, &l.instance.Status
	if l.record = in.Fixed("salt"); l.template.HasImmutable() {
		applied.Recorded = "r"
	}
	status.AppliedValues, status.AppliedSpec, status.FirstAppliedAt = applied.String(), SpecOf(l.instance, l.template).String(), new(metav1.Now())
	return jsonvalue.Text(in.Values[0].Bare())
}

func newLife() *life {
	return &life{instance: &api.TemplateInstance{}, secret: secret{uid: "one", value: "canary"}, generated: Generated{Values: map[string]string{"p": "drawn"}, Salt: "s"}}
}

func loseStatuses(l *life) {
	l.instance.Status, l.template.Status = api.InstanceStatus{}, api.TemplateStatus{}
}
func loseRecord(l *life) { l.record = Fixed{} }
func predate(l *life)    { l.instance.Status.AppliedValues = "" }

func switchTemplates(l *life) { l.template.Name, l.template.Status = "other", api.TemplateStatus{} }

func secretIs(uid, value string) func(*life) {
	return func(l *life) { l.secret = secret{uid: uid, value: value} }
}

const (
	mutableA, mutableB = "name: p, value: a", "name: p, value: b"
	fixedA, fixedB     = mutableA + ", immutable: true", mutableB + ", immutable: true"
	setsA, setsB       = mutableA, mutableB
	setsX              = "name: p, value: x"
	fromSecret         = "name: p, valueFrom: {secretKeyRef: {name: db, key: k}}"
	fromOtherSecret    = "name: p, valueFrom: {secretKeyRef: {name: other, key: k}}"
	locked             = ", disableOverride: true"
	changed            = "!has another value than it was applied with"
)

func withSchemaDefault(keep int) string {
	return fmt.Sprintf("name: p, type: object, immutable: true, schema: {properties: {at: {type: string}, keep: {type: integer, default: %d}}}", keep)
}

var lives = map[string][]moment{
	"a default stays":            {{definition: fixedA, want: "a"}, {definition: fixedB, want: "a"}, {definition: "name: p, value: c, immutable: true", want: "a"}},
	"no default stays":           {{definition: "name: p, type: string, immutable: true"}, {definition: fixedB + ", type: string, enum: [b]"}},
	"the fixed default, spelt":   {{definition: fixedA, want: "a"}, {definition: fixedB, sets: setsB, want: changed}, {sets: setsA, want: "a"}},
	"a literal":                  {{definition: fixedA, sets: setsX, want: "x"}, {sets: setsB, want: changed}, {want: changed}, {sets: setsX, want: "x"}},
	"a literal that was default": {{definition: fixedA, sets: setsA, want: "a"}, {want: "a"}, {definition: fixedB, want: "a"}},
	"a former name": {
		{definition: fixedA, sets: setsX, want: "x"}, {definition: "name: q, immutable: true, formerNames: [p]", sets: "name: q, value: z", want: changed}, {sets: "name: q, value: x", want: "x"},
	},
	"a renamed default": {{definition: mutableA, want: "a"}, {definition: "name: q, value: b, immutable: true, formerNames: [p]", want: "a"}},
	"another spelling": {
		{definition: `name: p, type: number, value: "1.50", immutable: true`, want: "1.50"}, {sets: "name: p, value: 1.5", want: "1.5"}, {sets: "name: p, value: 15", want: changed},
	},
	"a schema's default": {
		{definition: withSchemaDefault(7), sets: "name: p, value: {at: x}", want: `{"at":"x","keep":7}`},
		{definition: withSchemaDefault(9), sets: "name: p, value: {at: x}", want: `{"at":"x","keep":7}`}, {sets: "name: p, value: {at: z}", want: changed},
	},
	"a locked default":          {{definition: fixedA + locked, want: "a"}, {definition: fixedB + locked, before: loseStatuses, want: "a"}},
	"another Template":          {{definition: fixedA, want: "a"}, {definition: fixedB, before: switchTemplates, want: "a"}},
	"that, into a lock":         {{definition: fixedA, want: "a"}, {definition: fixedB + locked, before: switchTemplates, want: "!another Template"}},
	"that, out of a lock":       {{definition: fixedA + locked, want: "a"}, {definition: fixedB, before: switchTemplates, want: "!another Template"}},
	"that, with the same lock":  {{definition: fixedA + locked, want: "a"}, {definition: fixedA + locked, before: switchTemplates, want: "a"}},
	"a default that is dropped": {{definition: fixedA, want: "a"}, {definition: fixedB + ", enum: [b]", want: "!no longer accepts the default"}},
	"a Secret": {
		{definition: fixedA, sets: fromSecret, want: "canary"}, {sets: fromSecret, before: secretIs("one", "canary2"), want: changed},
		{sets: fromSecret, before: secretIs("two", "canary2"), want: changed}, {sets: fromOtherSecret, before: secretIs("two", "canary"), want: "canary"},
	},
	"a generated value": {
		{definition: "name: p, generate: {length: 8}, immutable: true", want: "drawn"},
		{before: func(l *life) { l.generated.Values["p"] = "edited" }, want: "!its generated value is not the one"}, {sets: "name: p, value: drawn", want: "drawn"},
	},
	"immutable is removed":         {{definition: fixedA, want: "a"}, {definition: mutableB, want: "b"}, {definition: fixedA, want: "b"}},
	"later":                        {{definition: mutableA, want: "a"}, {sets: setsX, want: "x"}, {definition: fixedA, sets: setsX, want: "x"}, {sets: setsB, want: changed}},
	"later, with a new default":    {{definition: mutableA, want: "a"}, {definition: fixedB, want: "a"}, {want: "a"}},
	"later, past unseen defaults":  {{definition: mutableA, want: "a"}, {definition: mutableB, unapplied: true}, {definition: fixedB, want: "a"}},
	"later, with an edit":          {{definition: mutableA, sets: setsX, want: "x"}, {sets: setsB, unapplied: true}, {definition: fixedA, sets: setsB, want: changed}},
	"later, with another source":   {{definition: mutableA, sets: fromSecret, want: "canary"}, {definition: fixedA, sets: fromOtherSecret, before: secretIs("two", "z"), want: "!its new source"}},
	"later, and newly required":    {{definition: "name: p"}, {definition: "name: p, required: true, immutable: true", sets: setsX, want: "x"}, {sets: setsA, want: changed}},
	"a new parameter":              {{definition: "name: other"}, {definition: fixedA, sets: setsX, want: "x"}},
	"an older version's status":    {{definition: mutableA, sets: setsX, want: "x"}, {sets: setsX, before: predate, unapplied: true}, {definition: fixedA, sets: setsB, want: changed}},
	"that, with an unapplied edit": {{definition: mutableA, sets: setsX, want: "x"}, {definition: fixedA, sets: setsB, before: predate, want: "!undo the edit"}, {sets: setsX, want: "x"}},
	"a first failure":              {{definition: fixedA + ", enum: [a, b]", sets: setsX, want: "!must be one of"}, {sets: setsB, want: "b"}},
	"a restore without statuses":   {{definition: fixedA, want: "a"}, {definition: fixedB, before: loseStatuses, want: "a"}, {want: "a"}, {before: loseRecord, want: "!is lost"}, {sets: setsA, want: "a"}},
	"that, with another literal":   {{definition: fixedA, sets: setsX, want: "x"}, {sets: setsB, before: loseStatuses, want: changed}},
	"a restore without the record": {{definition: fixedA, want: "a"}, {definition: fixedB, before: loseRecord, want: "a"}, {sets: setsB, before: loseRecord, want: changed}},
	"that, with a Secret": {
		{definition: fixedA, sets: fromSecret, want: "canary"}, {sets: fromSecret, before: func(l *life) { l.record, l.secret.uid = Fixed{}, "two" }, want: "canary"},
	},
}

func TestAnImmutableParameterKeepsItsValue(t *testing.T) {
	for name, moments := range lives {
		t.Run(name, func(t *testing.T) {
			l := newLife()
			for i, m := range moments {
				if l.edit(t, m); m.unapplied {
					continue
				}
				got := l.apply()
				refusal, refuses := strings.CutPrefix(m.want, "!")
				if refused := strings.HasPrefix(got, "!") && strings.Contains(got, refusal) && !strings.Contains(got, "canary"); refuses && !refused || !refuses && got != m.want {
					t.Fatalf("moment %d: got %q, want %q", i, got, m.want)
				}
			}
		})
	}
}

func TestKeptValuesCostNoReadAndChangeNoInputs(t *testing.T) {
	l := newLife()
	var digests []string
	for _, definition := range []string{fixedA, fixedB, ""} {
		l.edit(t, moment{definition: definition})
		l.apply()
		in, err := l.template.Resolve(l.instance, true, nil, Generated{})
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, in.Digest)
	}
	if l.reads != 1 || digests[0] != digests[1] || digests[0] != digests[2] {
		t.Errorf("%d reads, and the digests %q", l.reads, digests)
	}
}

func TestNothingStoredTellsAValue(t *testing.T) {
	stored := func(m moment) (status, record string) {
		l := newLife()
		l.edit(t, m)
		l.apply()
		return l.instance.Status.AppliedValues, jsonvalue.Text(l.record)
	}
	if status, _ := stored(moment{definition: "name: p, value: canary, immutable: true"}); strings.Contains(status, "canary") || strings.Contains(status, ShortDigest("canary")) {
		t.Errorf("the status has the default: %s", status)
	}
	status, record := stored(moment{definition: fixedA, sets: fromSecret})
	if all := status + record; strings.Contains(all, "canary") || strings.Contains(all, ShortDigest("canary")) {
		t.Errorf("a Secret's value can be told from %s", all)
	}
}

func TestAnUnreadableRecordFailsForNow(t *testing.T) {
	l := newLife()
	l.edit(t, moment{definition: fixedA})
	_, err := l.template.resolveWith(resolve.Request{Instance: l.instance}, Generated{}, func() (Fixed, error) { return Fixed{}, errors.New("timeout") })
	if problems, _ := errors.AsType[resolve.Problems](err); len(problems) != 1 || !problems[0].Transient {
		t.Errorf("got %v", err)
	}
}

func TestATemplateKeepsOnlyTheDefaultsInUse(t *testing.T) {
	l := newLife()
	for _, c := range []struct{ definition, want string }{
		{mutableA, `{"p":"a"}`}, {mutableB, `{"p":"b"}`}, {fixedB, `{"p":"b"}`}, {fixedA, `{"p":"a"}{"p":"b"}`}, {mutableA, `{"p":"a"}`},
		{"name: p, value: " + strings.Repeat("x", maxDefaultsBytes), "none"},
	} {
		l.edit(t, moment{definition: c.definition})
		l.apply()
		l.edit(t, moment{})
		var got string
		for _, defaults := range l.template.Status.Defaults {
			got += defaults.Values
		}
		if cmp.Or(got, "none") != c.want {
			t.Errorf("after %.40s: got %.40s, want %s", c.definition, got, c.want)
		}
	}
}
