package verdict

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Expression is compiled CEL that is safe to share.
type Expression struct {
	// name is how messages call it.
	name    string
	program cel.Program
	// constant is set if it reads nothing of the object.
	constant bool
}

// The API server's environment brings its libraries, and its limit on the cost of one call.
var templateEnv = sync.OnceValues(func() (*cel.Env, error) {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Extend(cel.Variable("self", cel.DynType))
})

// Compile prepares one expression of a Template's check. After an error, the Expression finds every object unhealthy.
func Compile(name, source string) (*Expression, error) {
	compiled, err := compile(templateEnv, name, source, cel.BoolType)
	if err != nil {
		return compiled, err
	}
	if _, _, err := compiled.program.Eval(map[string]any{"self": map[string]any{}}); isOverCost(err) {
		return &Expression{name: name}, errors.New("it runs over the cost limit on any object")
	}
	return compiled, nil
}

func compile(environment func() (*cel.Env, error), name, source string, want *cel.Type) (*Expression, error) {
	broken := &Expression{name: name}
	env, err := environment()
	if err != nil {
		return broken, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return broken, fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if result := ast.OutputType(); result != want && result != cel.DynType {
		wanted := map[*cel.Type]string{cel.BoolType: "true or false", cel.StringType: "a string"}[want]
		return broken, fmt.Errorf("it gives %s, and must give %s", result, wanted)
	}
	program, err := env.Program(ast)
	if err != nil {
		return broken, err
	}
	compiled := &Expression{name: name, program: program, constant: true}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		if reference.Name == "self" || reference.Name == "conditions" || reference.Name == "parts" {
			compiled.constant = false
		}
	}
	return compiled, nil
}

func isOverCost(err error) bool {
	cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err)
	return ok && cancelled.Cause == interpreter.CostLimitExceeded
}

var missingField = regexp.MustCompile(`^(no such key|no such attribute|index out of bounds)`)

// holds is false for an expression that meets a missing field, and for none.
func (e *Expression) holds(variables map[string]any) (_ bool, fault *Verdict) {
	if e == nil {
		return false, nil
	}
	broken := func(what, message string) *Verdict {
		return new(relaying(Verdict{State: Unhealthy, Reason: e.name + " " + what}, message))
	}
	if e.program == nil {
		return false, broken("does not compile", "")
	}
	result, _, err := e.program.Eval(variables)
	switch {
	case isOverCost(err):
		return false, broken("runs over the cost limit", "")
	case err != nil && missingField.MatchString(strings.TrimSpace(err.Error())):
		return false, nil
	case err != nil:
		return false, broken("fails", err.Error())
	}
	truth, isBool := result.Value().(bool)
	if !isBool {
		return false, broken("gives neither true nor false", "")
	}
	return truth, nil
}

// text is empty unless the expression gives a string.
func (e *Expression) text(variables map[string]any) string {
	if e == nil || e.program == nil {
		return ""
	}
	result, _, err := e.program.Eval(variables)
	if err != nil {
		return ""
	}
	value, _ := result.Value().(string)
	return value
}

func (e *Expression) readsObject() bool { return e != nil && !e.constant }
