package verdict

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

//go:embed kinds.yaml
var kindsYAML []byte

// row is one entry of kinds.yaml, which explains the fields.
type row struct {
	Project string   `json:"project"`
	Groups  []string `json:"groups"`
	Kinds   []string `json:"kinds"`
	When    string   `json:"when"`
	Paused  string   `json:"paused"`
	Failed  string   `json:"failed"`
	Healthy string   `json:"healthy"`
	Blame   []string `json:"blame"`
	Reason  string   `json:"reason"`
	Message string   `json:"message"`

	// compiled waits for the first object of these kinds, so that a command pays only for those that it meets.
	compiled func() (compiledRow, error)
}

type compiledRow struct {
	when  *Expression
	check *Check
}

var table = sync.OnceValue(func() (rows []*row) {
	if err := yaml.UnmarshalStrict(kindsYAML, &rows); err != nil {
		panic(fmt.Sprintf("the embedded kinds.yaml: %v", err))
	}
	for _, one := range rows {
		one.compiled = sync.OnceValues(one.compile)
	}
	return rows
})

var tableEnv = sync.OnceValues(func() (*cel.Env, error) {
	env, err := templateEnv()
	if err != nil {
		return nil, err
	}
	return env.Extend(cel.Variable("conditions", cel.ListType(cel.StringType)), cel.Variable("parts", cel.ListType(cel.StringType)))
})

func (r *row) compile() (_ compiledRow, faults error) {
	one := func(source string, result *cel.Type) *Expression {
		if source == "" {
			return nil
		}
		compiled, err := compile(tableEnv, "the built-in check", source, result)
		faults = errors.Join(faults, err)
		return compiled
	}
	compiled := compiledRow{when: one(r.When, cel.BoolType), check: &Check{
		Healthy: one(r.Healthy, cel.BoolType), Failed: one(r.Failed, cel.BoolType), paused: one(r.Paused, cel.BoolType),
		reason: one(r.Reason, cel.StringType), message: one(r.Message, cel.StringType), blame: r.Blame, builtIn: true,
	}}
	return compiled, faults
}

func (r *row) covers(kind schema.GroupKind) bool {
	matches := func(name string) func(string) bool {
		return func(pattern string) bool {
			suffix, isWildcard := strings.CutPrefix(pattern, "*")
			return pattern == name || isWildcard && strings.HasSuffix(name, suffix)
		}
	}
	return slices.ContainsFunc(r.Groups, matches(kind.Group)) && slices.ContainsFunc(r.Kinds, matches(kind.Kind))
}

// builtInCheck returns the check of the first row that fits an object, or nil.
func builtInCheck(kind schema.GroupKind, content map[string]any) *Check {
	for _, one := range table() {
		if !one.covers(kind) {
			continue
		}
		// An expression that does not compile says so in its verdicts.
		compiled, _ := one.compiled()
		if compiled.when == nil {
			return compiled.check
		}
		if fits, _ := compiled.when.holds(variablesOf(content, report{})); fits {
			return compiled.check
		}
	}
	return nil
}
