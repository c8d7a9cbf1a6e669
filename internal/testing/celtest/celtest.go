// Package celtest runs the expressions of an admission policy as the oldest supported API server does.
package celtest

import (
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Failer is a test or a property test.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

var admissionEnv = sync.OnceValues(func() (*cel.Env, error) {
	var variables []cel.EnvOption
	for _, name := range []string{"object", "oldObject", "request", "namespaceObject"} {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	return environment.MustBaseEnvSet(version.MajorMinor(1, 32)).NewExpressionsEnv().Extend(variables...)
})

// Compile returns a function that says whether an expression allows an update.
func Compile(t Failer, expression string) func(before, after any) bool {
	t.Helper()
	env, err := admissionEnv()
	if err != nil {
		t.Fatalf("%v", err)
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil || ast.OutputType() != cel.BoolType {
		t.Fatalf("compiling %.500s: %.500v", expression, issues.Err())
	}
	program, err := env.Program(ast)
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
