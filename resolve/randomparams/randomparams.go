// Package randomparams makes sound parameter definitions, and values that may or may not suit them, for property tests.
package randomparams

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
)

// Parameter is a definition with values to try.
type Parameter struct {
	api.ParameterDefinition
	// Values have the right type, all the way down. Good is one that the parameter takes.
	Values []any
	Good   any
	// BeyondSchema is set if a CRD cannot hold all of its constraints, and so may accept more.
	BeyondSchema bool
}

// Definitions returns the parameters as a Template has them.
func Definitions(parameters []Parameter) (definitions []api.ParameterDefinition) {
	for _, parameter := range parameters {
		definitions = append(definitions, parameter.ParameterDefinition)
	}
	return definitions
}

// Maker gives the same for the same seed.
type Maker struct {
	*rand.Rand
	named int
}

// New returns a Maker.
func New(seed uint64) *Maker { return &Maker{Rand: rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](m *Maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *Maker) oneIn(n int) bool { return m.IntN(n) == 0 }

var (
	wholeNumbers = []any{int64(-1), int64(0), int64(1), int64(2), int64(80), int64(1234567)}
	scalars      = map[string][]any{
		"string":  {"", "a", "ab", "abc", "ABC", "a\nb", "abc\n", "small", "smallish", "0", "1", "1.5", "80", "1e2", "NaN", "true", "é<&>"},
		"integer": wholeNumbers,
		"number":  append([]any{-0.5, 0.5, 0.75, 1.5, 2.25}, wholeNumbers...),
		"boolean": {true, false},
	}
	patterns = []string{`[a-z]+`, `small|80`, `a|ab|abc|1|1\.5`, `(?i)abc|TRUE|0`, `(?m)^a$|2`, `(?s)a.b|-.*`, `^[0-9]+$`, `[0-9]*?`, `\Q1.5`, `.*`, `\pL+<&>|\d`}
	entries  = []string{"", "a", "small", "0", "1", "01", "2", "80", "0.5", "1.5", "1.50", "true", "null", "é<&>"}
	bounds   = []float64{-1e30, -1, -0.5, 0, 0.5, 1, 1.5, 80, 1e30}
)

// name is new each time. Most need an escape in CEL.
func (m *Maker) name() string {
	m.named++
	return fmt.Sprintf(pick(m, "p%d", "p%d", "a-b%d", "a.b%d", "a/b%d", "_a__b%d_", "p%dFrom", "P%d"), m.named)
}

// Parameters returns so many, with names that differ.
func (m *Maker) Parameters(count int) (parameters []Parameter) {
	for range count {
		parameters = append(parameters, m.parameter(m.name(), m.parameterType()))
	}
	return parameters
}

func (m *Maker) parameterType() api.ParameterType {
	return pick(m, "", api.TypeString, api.TypeInteger, api.TypeNumber, api.TypeBool, api.TypeArray, api.TypeArray, api.TypeObject, api.TypeObject, api.TypeObject)
}

// Edit returns the parameters with one added, removed, renamed or defined anew.
func (m *Maker) Edit(parameters []Parameter) []Parameter {
	if len(parameters) < 2 || m.oneIn(8) {
		return slices.Concat(parameters, m.Parameters(1))
	}
	edited, at := slices.Clone(parameters), m.IntN(len(parameters))
	switch old := parameters[at]; m.IntN(8) {
	case 0:
		return slices.Delete(edited, at, at+1)
	case 1:
		edited[at].Name, edited[at].FormerNames = m.name(), []string{old.Name}
	case 2:
		edited[at] = m.parameter(old.Name, m.parameterType())
	default:
		edited[at] = m.parameter(old.Name, old.Type)
	}
	return edited
}

// parameter tries until it has a sound one that takes some value.
func (m *Maker) parameter(name string, of api.ParameterType) Parameter {
	for {
		p := Parameter{ParameterDefinition: api.ParameterDefinition{Name: name, Type: of}}
		m.constrain(&p.ParameterDefinition)
		shape := m.shape(&p)
		for range 8 {
			p.Values = append(p.Values, shape.value(m))
		}
		good := slices.IndexFunc(p.Values, func(value any) bool { return Takes(p.ParameterDefinition, value) })
		if good < 0 {
			continue
		}
		p.Good = p.Values[good]
		m.decorate(&p)
		if _, _, problems := resolve.Defaults([]api.ParameterDefinition{p.ParameterDefinition}); len(problems) == 0 {
			return p
		}
	}
}

func (m *Maker) constrain(definition *api.ParameterDefinition) {
	if m.oneIn(4) {
		definition.Enum = []string{pick(m, entries...), pick(m, entries...), pick(m, entries...), pick(m, entries...)}
	}
	if m.oneIn(4) {
		definition.Pattern = pick(m, patterns...)
	}
	if m.oneIn(4) {
		definition.Minimum = new(pick(m, bounds...))
	}
	if m.oneIn(4) {
		definition.Maximum = new(pick(m, bounds...))
	}
}

func (m *Maker) decorate(p *Parameter) {
	// A default with members gives a list or a map without a schema the type of its members.
	if m.oneIn(2) || p.Schema == nil && (p.Type == api.TypeArray || p.Type == api.TypeObject) {
		p.Value = encode(p.Good)
	}
	p.Required = m.oneIn(8)
	p.DisableOverride = !p.Required && m.oneIn(12)
	p.Immutable = m.oneIn(4)
	p.Reference = pick(m, "", "", "", "", api.ReferenceOptional, api.ReferenceOptional, api.ReferenceRequired)
	if m.oneIn(4) {
		p.FormerNames = []string{m.name()}
	}
}

func encode(value any) *apiextensionsv1.JSON {
	raw, _ := jsonvalue.Encode(value)
	return &apiextensionsv1.JSON{Raw: raw}
}

// Takes reports whether a TemplateInstance may give a parameter a literal.
func Takes(definition api.ParameterDefinition, value any) bool {
	return resolves(definition, api.Parameter{Name: definition.Name, Value: encode(value)})
}

func resolves(definition api.ParameterDefinition, set ...api.Parameter) bool {
	_, err := resolve.Parameters(resolve.Request{
		Template: &api.TemplateSpec{Parameters: []api.ParameterDefinition{definition}},
		Instance: &api.TemplateInstance{Spec: api.InstanceSpec{Parameters: set}},
	})
	return err == nil
}

// SourceName is the ConfigMap that every source reads.
const SourceName = "values"

func sourceKey(index int) string { return fmt.Sprint("key", index) }

// SourceData returns the data of that ConfigMap, which has a good value for each parameter.
func SourceData(parameters []Parameter) map[string]any {
	data := map[string]any{}
	for i, parameter := range parameters {
		data[sourceKey(i)] = jsonvalue.Text(parameter.Good)
	}
	return data
}

func sourceOf(index int) map[string]any {
	return map[string]any{"configMapKeyRef": map[string]any{"name": SourceName, "key": sourceKey(index)}}
}

// LeastSpec sets only the parameters that need it.
func LeastSpec(parameters []Parameter) map[string]any {
	spec := map[string]any{}
	for i, parameter := range parameters {
		switch {
		case resolves(parameter.ParameterDefinition):
		case parameter.Reference == api.ReferenceRequired:
			spec[parameter.Name+"From"] = sourceOf(i)
		default:
			spec[parameter.Name] = parameter.Good
		}
	}
	return spec
}

// FullSpec gives most parameters a value that they take, by any of their names.
func (m *Maker) FullSpec(parameters []Parameter) map[string]any {
	spec := LeastSpec(parameters)
	for _, parameter := range parameters {
		if parameter.DisableOverride || parameter.Reference == api.ReferenceRequired || m.oneIn(4) {
			continue
		}
		value := pick(m, parameter.Values...)
		if !Takes(parameter.ParameterDefinition, value) {
			value = parameter.Good
		}
		delete(spec, parameter.Name)
		spec[pick(m, parameter.Names()...)] = value
	}
	return spec
}

// Trial is the spec of an object of a kind, which differs from the least one in how it sets one parameter.
type Trial struct {
	Parameter Parameter
	Set, Spec map[string]any
	// Allowed says whether the same would do for a TemplateInstance, and is open to an object of a kind.
	Allowed bool
}

func (t Trial) String() string {
	return jsonvalue.Text(t.Set) + " for " + jsonvalue.Text(t.Parameter.ParameterDefinition)
}

// Trials set each parameter to each of its values, leave it out, set it twice, and give it a source, a wrong type and a wrong name.
func (m *Maker) Trials(parameters []Parameter) (trials []Trial) {
	least := LeastSpec(parameters)
	for i, p := range parameters {
		add := func(set map[string]any, allowed bool) {
			spec := maps.Clone(least)
			delete(spec, p.Name)
			delete(spec, p.Name+"From")
			maps.Copy(spec, set)
			trials = append(trials, Trial{Parameter: p, Set: set, Spec: spec, Allowed: allowed})
		}
		for _, value := range p.Values {
			add(map[string]any{pick(m, p.Names()...): value}, Takes(p.ParameterDefinition, value))
		}
		add(nil, resolves(p.ParameterDefinition))
		add(map[string]any{pick(m, p.Names()...) + "From": sourceOf(i)}, p.Reference != "" && !p.DisableOverride)
		add(map[string]any{p.Name: p.Good, pick(m, append(slices.Clone(p.FormerNames), p.Name+"From")...): secondValue(p, i)}, false)
		add(map[string]any{p.Name + "x": p.Good}, false)
		add(map[string]any{p.Name: wrongType(p)}, false)
	}
	return trials
}

func secondValue(p Parameter, index int) any {
	if len(p.FormerNames) > 0 {
		return p.Good
	}
	return sourceOf(index)
}

func wrongType(p Parameter) any {
	if p.Type == "" || p.Type == api.TypeString {
		return 16.1
	}
	return "some"
}
