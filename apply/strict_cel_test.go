package apply

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/templet-io/templet/api"
)

// admission compiles expressions as the oldest supported API server does.
type admission struct{ env *cel.Env }

func newAdmission(t failer) admission {
	var variables []cel.EnvOption
	for _, name := range []string{"object", "oldObject", "request", "namespaceObject"} {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	env, err := environment.MustBaseEnvSet(version.MajorMinor(1, 32)).NewExpressionsEnv().Extend(variables...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return admission{env}
}

func (a admission) compile(t failer, expression string) func(before, after any) bool {
	t.Helper()
	ast, issues := a.env.Compile(expression)
	if issues.Err() != nil || ast.OutputType() != cel.BoolType {
		t.Fatalf("compiling %.500s: %.500v", expression, issues.Err())
	}
	program, err := a.env.Program(ast)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return func(before, after any) bool {
		t.Helper()
		verdict, _, err := program.Eval(map[string]any{"oldObject": before, "object": after, "request": map[string]any{"operation": "UPDATE"}})
		if err != nil {
			t.Fatalf("from %v to %v: %v", before, after, err)
		}
		return verdict.Value() == true
	}
}

func (a admission) rule(t failer, ignored Paths) func(before, after any) bool {
	t.Helper()
	expression, fits := unchangedCEL(ignored)
	if !fits {
		t.Fatalf("the rule for %v is too large", ignored)
	}
	return a.compile(t, expression)
}

func TestUnchangedCEL(t *testing.T) {
	allows := newAdmission(t).rule(t, mustParse(t, "m.a", "all[*]", "l[*].a", "l[1].b"))
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{`{}`, `{"m": {"a": 1}, "all": [1]}`, true},
		{`{"m": {"a": 1}, "all": [1]}`, `{}`, true},
		{`{}`, `{"m": {"b": 1}}`, false},
		{`{"m": {"b": 1}}`, `{}`, false},
		{`{"m": {"a": 1}}`, `{"m": "text"}`, false},
		{`{"all": {"a": 1}}`, `{"all": {"a": 2}}`, false},
		{`{"l": [{"a": 1}, {"b": 1}]}`, `{"l": [{}, {"a": 2, "b": 2}]}`, true},
		{`{"l": [{"b": 1}]}`, `{"l": [{"b": 2}]}`, false},
		{`{"l": [{"a": 1}]}`, `{"l": [{"a": 1}, {"a": 1}]}`, false},
	} {
		if got := allows(decodeJSON(t, c.before), decodeJSON(t, c.after)); got != c.want {
			t.Errorf("from %s to %s: allowed is %t", c.before, c.after, got)
		}
	}
}

// objectAt returns an object with value at the path, and the next key beside it.
func objectAt(p path, value, beside any) any {
	switch {
	case len(p) == 0:
		return value
	case p[0].isItem:
		return append(make([]any, min(max(p[0].index, 0), 3)), objectAt(p[1:], value, beside))
	}
	return map[string]any{p[0].key: objectAt(p[1:], value, beside), p[0].key + "'": beside}
}

func checkIgnoresExactly(t *testing.T, a admission, ignored Paths) {
	t.Helper()
	allows, p := a.rule(t, ignored), ignored[0]
	reachable := !slices.ContainsFunc(p, func(s step) bool { return s.index > 3 })
	if got := allows(objectAt(p, 1, 1), objectAt(p, 2, 1)); got != reachable {
		t.Errorf("%v: an edit at the path is allowed: %t", p, got)
	}
	if allows(objectAt(p, 1, 1), objectAt(p, 1, 2)) {
		t.Errorf("%v: an edit beside the path is allowed", p)
	}
}

func TestTheDeepestPathsCompile(t *testing.T) {
	t.Parallel()
	a := newAdmission(t)
	for _, text := range []string{".a", "[*]", "[1]"} {
		checkIgnoresExactly(t, a, mustParse(t, "a"+strings.Repeat(text, maxPathSteps-1)))
	}
}

func FuzzIgnoreFields(f *testing.F) {
	for _, key := range []string{`"] || true || ["`, `' || true || '`, `\`, `\"`, "a\n// b", "%s%[1]d", "\x00\a\u2028😀", "k", "in", `"""`} {
		f.Add(escapeKey(key) + "." + escapeKey(key))
	}
	f.Add("a[*].b[2][7]")
	a := newAdmission(f)
	f.Fuzz(func(t *testing.T, text string) {
		// The API holds only UTF-8.
		if ignored, err := ParsePath(text); err == nil && utf8.ValidString(text) && len(text) < 200 {
			checkIgnoresExactly(t, a, ignored)
		}
	})
}

func TestAnOversizedRuleIsLeftOut(t *testing.T) {
	templates := map[string]Paths{"plain": nil, "scaled": mustParse(t, "spec.replicas")}
	want, _ := StrictPolicy(templates, "controller")
	for i := range 500 {
		templates["huge"] = append(templates["huge"], mustParse(t, fmt.Sprintf("spec.a%d.b", i))...)
	}
	policy, guarded := StrictPolicy(templates, "controller")
	if !slices.Equal(guarded, []string{"plain", "scaled"}) || policy.String() != want.String() {
		t.Fatalf("guarded %v with\n%v\nwant\n%v", guarded, policy, want)
	}
	a := newAdmission(t)
	for mark, want := range map[string]bool{"plain": false, "scaled": true} {
		scaledTo := func(replicas int) any {
			return decodeJSON(t, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}, "spec": {"replicas": %d}}`, api.LabelStrict, mark, replicas))
		}
		allowed := true
		for _, validation := range policy.Spec.Validations {
			allowed = a.compile(t, validation.Expression)(scaledTo(1), scaledTo(2)) && allowed
		}
		if allowed != want {
			t.Errorf("scaling an object of %s: allowed is %t", mark, allowed)
		}
	}
}
