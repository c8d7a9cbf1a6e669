package strict

import (
	"fmt"
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/testing/celtest"
)

func TestAnOversizedRuleIsLeftOut(t *testing.T) {
	templates := map[string]ignore.Paths{"plain": nil, "scaled": ignore.Keys("spec", "replicas")}
	want, _ := Policy(templates, Exempt{Users: []string{"controller"}})
	for i := range 500 {
		templates["huge"] = append(templates["huge"], ignore.Keys("spec", fmt.Sprint("a", i), "b")...)
	}
	policy, guarded := Policy(templates, Exempt{Users: []string{"controller"}})
	if !slices.Equal(guarded, []string{"plain", "scaled"}) || policy.String() != want.String() {
		t.Fatalf("guarded %v with\n%v\nwant\n%v", guarded, policy, want)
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
