package scaffold

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render"
)

// parameter is one exposed value.
type parameter struct {
	api.ParameterDefinition
	at     path
	of     jsonType
	schema shape
	// byDefault is what the chart has there, or nil.
	byDefault any
	// isUntyped is set when the chart gives no type. isLoose is set for a string that may also stand for a number or a boolean.
	isUntyped, isLoose bool
	isPassword         bool
	// defaultPasses is set when giving the chart the parameter's default is the same as giving it nothing.
	defaultPasses bool
}

// reservedKey is a value inside an exposed map, which cannot be set through that map.
type reservedKey struct {
	at  path
	of  jsonType
	why string
}

func (c *chart) newParameter(name string, at path) *parameter {
	remark, schema := c.remarkAt(at), c.schemaAt(at)
	read := at.in(c.AllDefaults)
	p := &parameter{at: at, schema: schema, byDefault: asJSON(read)}
	if exact, err := strconv.ParseInt(remark.digits, 10, 64); err == nil && read == float64(exact) {
		p.byDefault = exact
	}
	p.Name, p.Description = name, cmp.Or(remark.documented, schema.description(), remark.plain, schema.title(), "The chart's value "+at.String()+".")
	p.chooseType(cmp.Or(remark.of, c.typeBelow(at), usualType(at.last())))
	if p.isPassword = p.of == typeString && len(schema.enum()) == 0 && looksLikePassword(at); p.isPassword {
		p.Reference, p.isLoose, p.isUntyped = api.ReferenceRequired, false, false
	}
	// The defaults of a subchart that is switched off are not there for its parent to see.
	installed := at.in(c.Defaults)
	p.defaultPasses = reflect.DeepEqual(installed, read) && !p.isLoose && render.PassesAsInValuesFile(p.byDefault)
	return p
}

// typeBelow goes by what the subcharts have for a global value, and by the keys that the chart names below a value.
func (c *chart) typeBelow(at path) jsonType {
	if slices.ContainsFunc(c.paths, func(other path) bool { return other.isInside(at) }) {
		return typeObject
	}
	for _, p := range c.parts {
		if value := slices.Concat(p.keys, at).in(c.AllDefaults); value != nil && at[0] == globalKey {
			return typeOf(asJSON(value))
		}
	}
	return ""
}

// These find the names that charts take over from a Pod's fields.
var (
	usualMap  = regexp.MustCompile(`(?i)(annotations|labels|nodeSelector|affinity|securityContext|probe)$|^resources$`)
	usualList = regexp.MustCompile(`(?i)(tolerations|imagePullSecrets|topologySpreadConstraints|hostAliases|volumes|volumeMounts)$`)
)

func usualType(key string) jsonType {
	switch {
	case usualMap.MatchString(key):
		return typeObject
	case usualList.MatchString(key):
		return typeArray
	}
	return ""
}

// chooseType picks among the types that the schema allows: that of the default, or else the suggested one.
func (p *parameter) chooseType(suggested jsonType) {
	allowed := slices.DeleteFunc(p.schema.types(), func(of jsonType) bool { return of == typeNull })
	isDeclared := len(allowed) > 0 && len(allowed) < len(allTypes)-1
	shown := typeOf(p.byDefault)
	if !slices.Contains(allowed, shown) {
		p.byDefault = nil
	}
	if shown == typeInteger && slices.Contains(allowed, typeNumber) && (isDeclared || suggested == typeNumber) {
		shown = typeNumber
	}
	switch {
	case p.byDefault != nil:
		p.setType(shown)
	case slices.Contains(allowed, suggested):
		p.setType(suggested)
	case isDeclared:
		p.setType(allowed[0])
	default:
		p.setType(typeString)
		p.isUntyped = true
	}
	takesOthers := slices.Contains(allowed, typeInteger) || slices.Contains(allowed, typeBoolean)
	p.isLoose = p.of == typeString && (p.isUntyped || isDeclared && takesOthers)
}

// setType also takes back what was concluded from another type.
func (p *parameter) setType(of jsonType) {
	p.of, p.Type, p.Reference, p.isUntyped, p.isLoose, p.isPassword = of, api.ParameterType(of), "", false, false, false
	if of == typeBoolean {
		p.Type = api.TypeBool
	}
}

func (p *parameter) isCollection() bool { return p.of == typeObject || p.of == typeArray }

// define settles on the most exact definition that fits. The chart's own schema still checks what that leaves out.
func (p *parameter) define(all []*parameter, fits func(api.ParameterDefinition) bool) {
	reserved := p.reservedKeys(all)
	// Whoever may read the Template sees its defaults.
	if p.byDefault != nil && (!p.isPassword || p.byDefault == "") {
		p.Value = encoded(withoutKeys(p.byDefault, nil, reserved))
	}
	if members, _ := p.byDefault.(map[string]any); len(members) > 0 {
		p.addSentence("What you set is merged into the default.")
	}
	candidates := p.constrained(reserved)
	if at := slices.IndexFunc(candidates, fits); at >= 0 {
		p.ParameterDefinition = candidates[at]
	}
	if pattern := p.schema.pattern(); pattern != "" && p.of == typeString && p.Pattern == "" && p.Enum == nil {
		p.addSentence("Must match " + pattern)
	}
}

func (p *parameter) addSentence(sentence string) {
	p.Description = strings.TrimSuffix(p.Description, ".") + ". " + sentence
}

// constrained gives the definitions to try, the most exact first.
func (p *parameter) constrained(reserved []reservedKey) (candidates []api.ParameterDefinition) {
	if !p.isCollection() {
		exact := p.withScalarRules()
		// A chart's default may break its own schema, so that a release must set the value.
		withoutDefault := exact
		withoutDefault.Value = nil
		return []api.ParameterDefinition{exact, withoutDefault}
	}
	for _, schema := range structuralSchemas(p.schema, p.of) {
		for _, key := range reserved {
			schema = refusing(schema, key)
		}
		if p.Value == nil {
			// An empty list stands for one that is not set.
			schema.MinItems = nil
		}
		candidate := p.ParameterDefinition
		if string(encoded(schema).Raw) != string(encoded(anyOfType(p.of)).Raw) {
			schema.Type = ""
			candidate.Schema = encoded(schema)
		}
		candidates = append(candidates, candidate)
	}
	return candidates
}

func (p *parameter) withScalarRules() api.ParameterDefinition {
	definition := p.ParameterDefinition
	for _, value := range p.schema.enum() {
		of := typeOf(value)
		isScalar := of != typeNull && of != typeObject && of != typeArray
		if text := jsonvalue.Text(value); isScalar && (p.isLoose || of == p.of || of == typeInteger && p.of == typeNumber) && !slices.Contains(definition.Enum, text) {
			definition.Enum = append(definition.Enum, text)
		}
	}
	switch {
	case definition.Enum != nil, p.isLoose:
	case p.of == typeString:
		// The pattern is narrower than the schema's, and must not cost a default that the chart accepts.
		pattern := wholePattern(p.schema)
		text, _ := p.byDefault.(string)
		if matches, _ := regexp.MatchString("^(?:"+pattern+")$", text); matches || text == "" {
			definition.Pattern = pattern
		}
	case p.of == typeInteger, p.of == typeNumber:
		definition.Minimum, definition.Maximum = p.schema.bounds(p.of)
	}
	return definition
}

// reservedKeys are those of a map that have a parameter of their own, or that look like passwords. Their paths start in the map.
func (p *parameter) reservedKeys(all []*parameter) (keys []reservedKey) {
	reserve := func(at path, of jsonType, why string) {
		if inner := at[len(p.at):]; !slices.ContainsFunc(keys, func(key reservedKey) bool { return inner.startsWith(key.at) }) {
			keys = append(keys, reservedKey{at: inner, of: of, why: "cannot be set here" + why})
		}
	}
	for _, other := range slices.SortedStableFunc(slices.Values(all), func(a, b *parameter) int { return len(a.at) - len(b.at) }) {
		if other.at.isInside(p.at) {
			reserve(other.at, other.of, ": set spec."+other.field())
		}
	}
	for _, at := range p.passwordsInside() {
		reserve(at, typeString, ", since it is a secret")
	}
	return keys
}

func (p *parameter) passwordsInside() (paths []path) {
	walk(p.at, p.byDefault, func(at path, value any) {
		if of := typeOf(value); (of == typeString || of == typeNull) && looksLikePassword(at) {
			paths = append(paths, at)
		}
	})
	return paths
}

// withoutKeys also leaves out a map's nulls, which would tell Helm to delete. Helm merges all of those back in from the chart.
func withoutKeys(value any, at path, reserved []reservedKey) any {
	members, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	kept := map[string]any{}
	for name, member := range members {
		if member != nil && !slices.ContainsFunc(reserved, func(key reservedKey) bool { return slices.Equal(key.at, at.child(name)) }) {
			kept[name] = withoutKeys(member, at.child(name), reserved)
		}
	}
	return kept
}

// defaultValue is nil for a parameter without one.
func (p *parameter) defaultValue() any {
	if p.Value == nil {
		return nil
	}
	value, _ := jsonvalue.Decode(p.Value.Raw)
	return value
}
