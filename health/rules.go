// Package health judges an instance's objects by its Template's checks and the
// built-in rules, and sums them up. It makes no API call.
package health

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// Rules is a Template's health checks, compiled once and safe to share. The zero value has none.
type Rules struct {
	checks map[schema.GroupKind]*check
}

type check struct{ healthy, failed *expression }

type expression struct {
	path    *field.Path
	program cel.Program
}

// Fault is a mistake in a check.
type Fault struct {
	Path    *field.Path
	Message string
}

// The API server's environment brings its libraries, and its limit on the cost of one call.
var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Extend(cel.Variable("self", cel.DynType))
})

// Compile prepares the checks. One with a fault finds every object of its kind unhealthy.
func Compile(spec *api.Health) (rules Rules, faults []Fault) {
	if spec == nil {
		return rules, nil
	}
	rules.checks = map[schema.GroupKind]*check{}
	compile := func(path *field.Path, text string) *expression {
		program, err := newProgram(text)
		if err != nil {
			faults = append(faults, Fault{Path: path, Message: fmt.Sprintf("%s: %v", path, err)})
		}
		return &expression{path: path, program: program}
	}
	for i, definition := range spec.Checks {
		path, kind := field.NewPath("spec", "health", "checks").Index(i), schema.FromAPIVersionAndKind(definition.APIVersion, definition.Kind).GroupKind()
		if rules.checks[kind] != nil {
			faults = append(faults, Fault{Path: path, Message: fmt.Sprintf("%s: %s already has a check", path, kind)})
		}
		rules.checks[kind] = &check{healthy: compile(path.Child("healthy"), definition.Healthy)}
		if definition.Failed != "" {
			rules.checks[kind].failed = compile(path.Child("failed"), definition.Failed)
		}
	}
	return rules, faults
}

func newProgram(text string) (cel.Program, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if result := ast.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("it gives %s, and must give true or false", result)
	}
	program, err := env.Program(ast)
	if err != nil {
		return nil, err
	}
	if _, _, err := program.Eval(map[string]any{"self": map[string]any{}}); isOverCost(err) {
		return nil, errors.New("it runs over the cost limit on any object")
	}
	return program, nil
}

func isOverCost(err error) bool {
	cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err)
	return ok && cancelled.Cause == interpreter.CostLimitExceeded
}

// Checks reports whether a Template's check, and not a built-in rule, judges an object.
func (r Rules) Checks(ref object.Ref) bool { return r.checkFor(ref) != nil }

func (r Rules) checkFor(ref object.Ref) *check {
	return r.checks[schema.GroupKind{Group: ref.ID().Group, Kind: ref.Kind}]
}

// Definitions returns the CRD of an object's kind, or nil if it has none.
type Definitions func(object.Ref) (*object.Live, error)

// Judge returns the health of a live object. The error is that of definitions.
func (r Rules) Judge(ref object.Ref, live *object.Live, definitions Definitions) (verdict.Verdict, error) {
	builtIn := live.Health()
	if c := r.checkFor(ref); c != nil && !live.Terminating {
		return live.HealthBy(c, func() verdict.Verdict { return c.judge(live.Content()) }), nil
	}
	if !builtIn.NoStatus || !ref.ID().IsCustom() {
		return builtIn, nil
	}
	crd, err := definitions(ref)
	if err != nil || crd != nil && slices.Contains(crd.Definition().WithConditions, ref.GVK().Version) {
		return verdict.InProgress("no status yet"), err
	}
	return builtIn, nil
}

func (c *check) judge(content map[string]any) verdict.Verdict {
	// What an expression reads from an older status says nothing about the object as it is now.
	if verdict.IsStale(content) {
		return verdict.OfOlderGeneration()
	}
	if c.failed != nil {
		if failed, fault := c.failed.holds(content); fault != nil {
			return *fault
		} else if failed {
			return verdict.Failure(c.failed.path.String() + " is true")
		}
	}
	if healthy, fault := c.healthy.holds(content); fault != nil {
		return *fault
	} else if !healthy {
		return verdict.InProgress(c.healthy.path.String() + " is not true yet")
	}
	return verdict.Verdict{}
}

var missingField = regexp.MustCompile(`^(no such key|no such attribute|index out of bounds)`)

// holds is false for an expression that meets a missing field.
func (e *expression) holds(content map[string]any) (_ bool, fault *verdict.Verdict) {
	broken := func(what, message string) *verdict.Verdict {
		return &verdict.Verdict{State: verdict.Unhealthy, Reason: e.path.String() + " " + what, Message: message}
	}
	if e.program == nil {
		return false, broken("does not compile", "")
	}
	result, _, err := e.program.Eval(map[string]any{"self": content})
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
