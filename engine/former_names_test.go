package engine

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func instanceWith(t *testing.T, apiVersion, parameters string) *api.TemplateInstance {
	t.Helper()
	return yamltest.Parse[*api.TemplateInstance](t, "{apiVersion: "+apiVersion+", spec: {parameters: ["+parameters+"]}}")
}

func TestASwitchOfNamesIsNoEdit(t *testing.T) {
	const ofKind, source = "example.com/v1", "valueFrom: {secretKeyRef: {name: db, key: k}}"
	renamed := compiledFrom(t, "gotemplate: text, parameters: [{name: z, formerNames: [a, b], reference: Optional}, {name: m, formerNames: [k]}]")
	forgetful := compiledFrom(t, "gotemplate: text, parameters: [{name: z}, {name: m}]")
	for name, c := range map[string]struct {
		apiVersion, applied, now string
		thaws                    bool
	}{
		"to the new name":    {api.GroupVersion, "{name: a, value: x}", "{name: z, value: x}", false},
		"to another former":  {api.GroupVersion, "{name: a, value: x}", "{name: b, value: x}", false},
		"two at once":        {api.GroupVersion, "{name: b, value: x}, {name: k, value: z}", "{name: z, value: x}, {name: m, value: z}", false},
		"of a source":        {api.GroupVersion, "{name: a, " + source + "}", "{name: z, " + source + "}", false},
		"in a kind's order":  {ofKind, "{name: a, " + source + "}, {name: m, value: z}", "{name: m, value: z}, {name: z, " + source + "}", false},
		"with another value": {api.GroupVersion, "{name: a, value: x}", "{name: z, value: z}", true},
		"to another one":     {api.GroupVersion, "{name: a, value: x}", "{name: m, value: x}", true},
	} {
		t.Run(name, func(t *testing.T) {
			applied, now := instanceWith(t, c.apiVersion, c.applied), instanceWith(t, c.apiVersion, c.now)
			now.Status = api.InstanceStatus{FirstAppliedAt: new(metav1.Now()), AppliedSpec: SpecOf(applied, renamed).String()}
			thaws := renamed.Thaws(now)
			renamed.NoteSwitchOfNames(now, &now.Status)
			if thaws != c.thaws || forgetful.Thaws(now) != c.thaws {
				t.Errorf("thaws: %t, and once the names are forgotten: %t", thaws, forgetful.Thaws(now))
			}
			before, errBefore := renamed.Resolve(applied, true, secret{}, Generated{})
			after, errAfter := renamed.Resolve(now, true, secret{}, Generated{})
			if errBefore != nil || errAfter != nil || before.Digest != after.Digest != c.thaws {
				t.Errorf("the inputs went from %+v (%v) to %+v (%v)", before, errBefore, after, errAfter)
			}
		})
	}
}

func TestAGeneratedValueFollowsItsParameter(t *testing.T) {
	template := compiledFrom(t, "gotemplate: text, parameters: [{name: p, formerNames: [old], generate: {length: 8}}]")
	in, err := template.Resolve(&api.TemplateInstance{}, true, nil, Generated{Values: map[string]string{"old": "drawn"}})
	if err != nil || in.Values[0].Data != "drawn" {
		t.Errorf("got %+v, %v", in, err)
	}
	if generates := template.generates(instanceWith(t, api.GroupVersion, "{name: old, value: x}")); len(generates) > 0 {
		t.Errorf("generates %v, although the instance sets it", generates)
	}
}

func TestAFormerNameIsNeededUntilItsValueHasMoved(t *testing.T) {
	for name, c := range map[string]struct {
		before, renamed, sets string
		untilApplied, after   bool
	}{
		"a default":       {before: mutableA, renamed: "value: a"},
		"a literal":       {before: mutableA, renamed: "value: a", sets: setsX, untilApplied: true, after: true},
		"a fixed default": {before: fixedA, renamed: "value: b, immutable: true", untilApplied: true},
		"a password":      {before: "name: p, generate: {length: 8}", renamed: "generate: {length: 8}", untilApplied: true},
	} {
		l := newLife()
		l.edit(t, moment{definition: c.before, sets: c.sets})
		l.apply()
		l.instance.Status.Generated = []string{"p"}
		l.edit(t, moment{definition: "name: q, formerNames: [p], " + c.renamed, sets: c.sets})
		untilApplied := l.template.NeedsFormerName(l.instance, l.template.Spec.Parameters[0], "p")
		l.apply()
		l.instance.Status.Generated = []string{"p", "q"}
		if after := l.template.NeedsFormerName(l.instance, l.template.Spec.Parameters[0], "p"); untilApplied != c.untilApplied || after != c.after {
			t.Errorf("%s: needed until applied: %t, and after: %t", name, untilApplied, after)
		}
	}
}

func TestAnObjectOfAKindFindsItsLateSource(t *testing.T) {
	template := compiledFrom(t, "gotemplate: text, parameters: [{name: p, formerNames: [old], reference: Optional}]")
	instance := instanceWith(t, "example.com/v1", "{name: old, valueFrom: {secretKeyRef: {name: db, key: k}}, defaultValue: f}")
	fellBack := api.ResolvedParameter{Name: "old", ValueFrom: instance.Spec.Parameters[0].ValueFrom, UsedDefault: true}
	if err := template.ReadSource(&Evaluation{Instance: instance}, fellBack, secret{}); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatIsUsedIsDeprecated(t *testing.T) {
	template := compiledFrom(t, "gotemplate: text, parameters: [{name: p, formerNames: [old], deprecated: use q}, {name: q}]")
	for parameters, want := range map[string][]string{
		"{name: q, value: x}":   nil,
		"{name: p, value: x}":   {`parameter "p" is deprecated: use q`},
		"{name: old, value: x}": {`parameter "p" is deprecated: use q`},
	} {
		if got := template.Deprecations(instanceWith(t, api.GroupVersion, parameters)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", parameters, got)
		}
	}
}
