package strict

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/testing/celtest"
)

func TestAnOversizedRuleIsLeftOut(t *testing.T) {
	templates := []Template{{Mark: "plain"}, {Mark: "scaled", Ignored: ignore.Keys("spec", "replicas")}}
	want, _ := Policy(templates, nil, Exempt{Users: []string{"controller"}})
	policy, leftOut := Policy(append(templates, ignoring("huge", 500)), nil, Exempt{Users: []string{"controller"}})
	if !maps.Equal(leftOut, map[string]error{"huge": errTooLarge}) || policy.String() != want.String() {
		t.Fatalf("left out %v with\n%v\nwant\n%v", leftOut, policy, want)
	}
	for mark, want := range map[string]bool{"plain": false, "scaled": true} {
		scaledTo := func(replicas int) any {
			return map[string]any{"metadata": map[string]any{"labels": map[string]any{api.LabelStrict: mark}}, "spec": map[string]any{"replicas": replicas}}
		}
		allowed := true
		for _, validation := range policy.Spec.Validations {
			allowed = celtest.Compile(t, validation.Expression)(scaledTo(1), scaledTo(2)) && allowed
		}
		if allowed != want {
			t.Errorf("scaling an object of %s: allowed is %t", mark, allowed)
		}
	}
}

// ignoring returns a Template with paths of its own.
func ignoring(mark string, paths int) Template {
	template := Template{Mark: mark}
	for i := range paths {
		template.Ignored = append(template.Ignored, ignore.Keys("spec", fmt.Sprint(mark, i), "b")...)
	}
	return template
}

func TestAGuardedTemplateStaysGuarded(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		var templates []Template
		var policy *admissionv1.ValidatingAdmissionPolicy
		var leftOut map[string]error
		for round := range 6 {
			before, wasLeftOut, edited := slices.Clone(templates), leftOut, ""
			if round > 0 {
				at := random.IntN(len(templates))
				edited, templates[at] = templates[at].Mark, ignoring(templates[at].Mark, 1+random.IntN(40))
			}
			for i := range 12 {
				// An old Template may turn strict at any time.
				templates = slices.Insert(templates, random.IntN(len(templates)+1), ignoring(fmt.Sprintf("t%dx%d", round, i), random.IntN(30)))
			}
			policy, leftOut = Policy(templates, policy, Exempt{})
			for _, template := range before {
				if mark := template.Mark; mark != edited && wasLeftOut[mark] == nil && leftOut[mark] != nil {
					t.Fatalf("seed %d, round %d: %s has lost its guard: %v", seed, round, mark, leftOut[mark])
				}
			}
			if again, _ := Policy(templates, policy, Exempt{}); !reflect.DeepEqual(again, policy) {
				t.Fatalf("seed %d, round %d: the policy does not settle", seed, round)
			}
		}
		if len(leftOut) == 0 {
			t.Errorf("seed %d never fills the policy", seed)
		}
	}
}

// The manual states these limits.
func TestPastTheLimitTheNewestAreLeftOut(t *testing.T) {
	for name, c := range map[string]struct{ paths, fit int }{"one path of its own": {1, 170}, "no path": {0, 14000}} {
		templates := make([]Template, c.fit*11/10)
		for i := range templates {
			templates[i] = ignoring(fmt.Sprintf("m%023d", i), c.paths)
		}
		_, leftOut := Policy(templates, nil, Exempt{})
		fit := len(templates) - len(leftOut)
		if fit < c.fit || len(leftOut) == 0 || !errors.Is(leftOut[templates[fit].Mark], errFull) || leftOut[templates[fit-1].Mark] != nil {
			t.Errorf("%s: %d fit, want the first %d at least", name, fit, c.fit)
		}
	}
}

func TestThePolicyForChildrenExemptsWhomStrictDoes(t *testing.T) {
	manifest, err := os.ReadFile("../../manifests/policy-children.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if want := (Exempt{}).withBuiltIn().Condition(); !strings.Contains(strings.Join(strings.Fields(string(manifest)), " "), want) {
		t.Errorf("the manifest lacks %s", want)
	}
}
