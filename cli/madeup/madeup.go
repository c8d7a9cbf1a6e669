// Package madeup makes up values that pass a parameter's type and constraints. The same input always gives the same values.
package madeup

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
)

// Key goes into each map that takes any key. Where it lands, an instance can add what it likes.
const Key = "made-up"

const (
	// orderlyRounds take the first, the second and so on of what each scalar may be.
	orderlyRounds = 16
	// drawnRounds are for the rules that tie scalars together, which no orderly round may meet.
	drawnRounds = 400
	// maxNodes bounds one value.
	maxNodes = 2000
)

type schema = apiextensionsv1.JSONSchemaProps

// Hints say which of the values that pass are of most use.
type Hints struct {
	// Word is the text to use where nothing else is asked.
	Word string
	// Texts are further ones to try.
	Texts []string
	// Shape is what a template reads below the parameter.
	Shape *Shape
	// Least leaves out all that is optional.
	Least bool
}

// Values returns different values that an instance could give, the plainest first. It returns none if it finds none that pass.
func Values(definition api.ParameterDefinition, hints Hints) []any {
	m := newMaker(definition, hints)
	if m.root.Default != nil {
		m.offer(decoded(*m.root.Default))
	}
	build := func() any { return m.value(m.root, hints.Shape, 0) }
	m.search(build)
	// An empty list or map would show nothing of a template, so it is the last resort.
	if m.hints.Least = true; len(m.found) == 0 || !isBlank(build()) {
		m.offer(build())
	}
	return m.found
}

// Filled returns values that differ from the parameter's default only where that is empty or zero. It returns none if it has no such place.
func Filled(definition api.ParameterDefinition, hints Hints) []any {
	defaults, _, problems := resolve.Defaults([]api.ParameterDefinition{Settable(definition)})
	if len(problems) > 0 || !hasBlank(defaults[0].Data) {
		return nil
	}
	m := newMaker(definition, hints)
	m.search(func() any { return m.fill(defaults[0].Data, m.root, hints.Shape) })
	return m.found
}

// Settable returns a definition that takes a literal from an instance, and reads no source.
func Settable(definition api.ParameterDefinition) api.ParameterDefinition {
	definition.DisableOverride, definition.Reference, definition.ValueFrom = false, "", nil
	return definition
}

// Override returns the entry by which an instance gives a value.
func Override(name string, value any) api.Parameter {
	// The values of this package are all JSON.
	raw, _ := jsonvalue.Encode(value)
	return api.Parameter{Name: name, Value: &apiextensionsv1.JSON{Raw: raw}}
}

// SchemaOf describes any parameter as a schema, so that one piece of code serves it and the keys below it.
func SchemaOf(definition api.ParameterDefinition) (described apiextensionsv1.JSONSchemaProps) {
	if definition.Schema != nil {
		// The Template's status reports a schema that cannot be read.
		_ = json.Unmarshal(definition.Schema.Raw, &described)
	}
	described.Type, described.Default = string(definition.Type), cmp.Or(definition.Value, described.Default)
	described.Description = cmp.Or(definition.Description, described.Description)
	described.Pattern, described.Minimum, described.Maximum = definition.Pattern, definition.Minimum, definition.Maximum
	for _, allowed := range definition.Enum {
		described.Enum = append(described.Enum, *Override("", allowed).Value)
	}
	return described
}

// passes asks the code that judges an instance.
func passes(definition api.ParameterDefinition, value any) bool {
	instance := &api.TemplateInstance{}
	instance.Spec.Parameters = []api.Parameter{Override(definition.Name, value)}
	_, err := resolve.Parameters(resolve.Request{Template: &api.TemplateSpec{Parameters: []api.ParameterDefinition{definition}}, Instance: instance})
	return err == nil
}

// maker serves one parameter.
type maker struct {
	definition api.ParameterDefinition
	root       schema
	hints      Hints
	found      []any
	// literals are those of the schema's CEL rules.
	literals []string
	// scalars are by their schema, which is slow to ask.
	scalars map[string][]any

	round int
	// dice is nil in an orderly round.
	dice  *rand.Rand
	nodes int
	// forms are the values that some untyped places must take.
	forms map[*Shape]any
}

func newMaker(definition api.ParameterDefinition, hints Hints) *maker {
	m := &maker{definition: Settable(definition), root: SchemaOf(definition), hints: hints, scalars: map[string][]any{}}
	// These hold for each scalar of the value, and are taken from the definition.
	m.root.Pattern, m.root.Minimum, m.root.Maximum = "", nil, nil
	m.root.Enum = m.root.Enum[:len(m.root.Enum)-len(definition.Enum)]
	m.literals = ruleLiterals(definition)
	return m
}

func (m *maker) search(build func() any) {
	for m.round = range orderlyRounds {
		m.offer(build())
	}
	m.dice = rand.New(rand.NewPCG(1, 1)) //nolint:gosec // It must repeat.
	for i := 0; i < drawnRounds && len(m.found) == 0 && m.definition.Schema != nil; i++ {
		m.offer(build())
	}
	m.round, m.dice = 0, nil
	m.varyLeaves(build)
}

func (m *maker) offer(value any) {
	m.nodes = 0
	if value == nil {
		return
	}
	if of := m.definition.Type; isScalar(value) && (of == "" || of == api.TypeString) {
		// An unquoted number or boolean is refused for these types.
		value = jsonvalue.Text(value)
	}
	if !slices.ContainsFunc(m.found, func(other any) bool { return reflect.DeepEqual(other, value) }) && passes(m.definition, value) {
		m.found = append(m.found, value)
	}
}

// pick chooses one of some options, of which the first are the likeliest to do.
func (m *maker) pick(options int) int {
	const likeliest = 4
	switch {
	case m.dice == nil:
		return m.round % options
	case m.dice.IntN(2) == 0:
		return m.dice.IntN(min(options, likeliest))
	}
	return m.dice.IntN(options)
}

func decoded(raw apiextensionsv1.JSON) any {
	value, _ := jsonvalue.Decode(raw.Raw)
	return value
}

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

func isBlank(value any) bool {
	return value == nil || slices.Contains([]string{"", "0", "{}", "[]"}, jsonvalue.Text(value))
}

func hasBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(value)), hasBlank)
	case []any:
		return len(value) == 0 || slices.ContainsFunc(value, hasBlank)
	}
	return isBlank(value)
}
