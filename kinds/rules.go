package kinds

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
)

// demands are what the revisions in use ask of the fields of one parameter together.
type demands struct {
	fields
	required, immutable bool
	// defaults are in CEL. An immutable field may be set to one later, or unset from one.
	defaults []string
}

// demandsOf joins the revisions, newest first. Only what all of them demand counts.
func demandsOf(revisions []*api.TemplateSpec) (all []demands) {
	for _, newest := range revisions[0].Parameters {
		d := demands{required: true, immutable: true}
		for _, revision := range revisions {
			d.join(counterpart(newest, revision))
		}
		if len(d.all()) > 0 && !slices.ContainsFunc(revisions, d.areSplitIn) {
			all = append(all, d)
		}
	}
	return all
}

// counterpart is empty if a revision does not have the parameter.
func counterpart(newest api.ParameterDefinition, revision *api.TemplateSpec) api.ParameterDefinition {
	for _, definition := range revision.Parameters {
		if slices.Contains(newest.Names(), definition.Name) {
			return definition
		}
	}
	return api.ParameterDefinition{DisableOverride: true}
}

func (d *demands) join(definition api.ParameterDefinition) {
	own := fieldsOf(definition)
	d.literals, d.sources = union(d.literals, own.literals...), union(d.sources, own.sources...)
	d.required, d.immutable = d.required && mustBeSet(definition), d.immutable && definition.Immutable
	if value := fieldDefault(definition); value != nil {
		d.defaults = union(d.defaults, celValue(value))
	}
}

// mustBeSet is also true for a parameter without a default whose schema refuses an empty value.
func mustBeSet(definition api.ParameterDefinition) bool {
	if definition.Required || definition.Schema == nil || definition.DisableOverride || definition.ValueFrom != nil || writtenDefault(definition) != nil {
		return definition.Required
	}
	schema, content := writtenSchema(definition), map[string]any{valueField: map[string]any{}}
	if schema.Type = string(definition.Type); schema.Type == typeArray {
		content[valueField] = []any{}
	}
	constrain(&schema, definition)
	compiled, err := compileField(schema)
	if err != nil {
		return false
	}
	compiled.Coerce(content)
	return len(compiled.CheckValues(content)) > 0 || len(compiled.CheckRules(context.Background(), content)) > 0
}

// areSplitIn reports whether the fields belong to several parameters in a revision, as when a former name is used again.
func (f fields) areSplitIn(revision *api.TemplateSpec) bool {
	all, owners := f.all(), 0
	for _, definition := range revision.Parameters {
		if slices.ContainsFunc(fieldsOf(definition).all(), func(name string) bool { return slices.Contains(all, name) }) {
			owners++
		}
	}
	return owners > 1
}

func union(known []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(known, item) {
			known = append(known, item)
		}
	}
	return known
}

// rule is a CEL rule on the spec. The server excuses a stored object that breaks one only while its whole spec stays the same.
type rule struct {
	apiextensionsv1.ValidationRule
	// holds judges a stored spec.
	holds func(spec map[string]any) bool
}

func specRules(all []demands) (rules []rule) {
	for _, d := range all {
		// For one field, the schema's own list of required ones costs less.
		if len(d.all()) > 1 {
			rules = append(rules, d.atMostOne())
		}
		if len(d.all()) > 1 && d.required {
			rules = append(rules, d.atLeastOne())
		}
	}
	return rules
}

func (f fields) countIn(spec map[string]any) (count int) {
	for _, name := range f.all() {
		if spec[name] != nil {
			count++
		}
	}
	return count
}

func (f fields) atMostOne() rule {
	count := each(f.all(), " + ", func(name string) string { return "(" + celHas("self", name) + " ? 1 : 0)" })
	return rule{
		ValidationRule: apiextensionsv1.ValidationRule{Rule: count + " <= 1", Message: "set only one of " + strings.Join(f.all(), ", ")},
		holds:          func(spec map[string]any) bool { return f.countIn(spec) <= 1 },
	}
}

func (f fields) atLeastOne() rule {
	return rule{
		ValidationRule: apiextensionsv1.ValidationRule{
			Rule: celHasAny("self", f.all()), Message: "set one of " + strings.Join(f.all(), ", "),
			FieldPath: fieldPath(f.all()[0]), Reason: new(apiextensionsv1.FieldValueRequired),
		},
		holds: func(spec map[string]any) bool { return f.countIn(spec) > 0 },
	}
}

// immutableRules are on the whole object, since they read its status.
func immutableRules(all []demands) (rules apiextensionsv1.ValidationRules) {
	for _, d := range all {
		if d.immutable && len(d.literals) > 0 {
			rules = append(rules, apiextensionsv1.ValidationRule{
				Rule: d.unchanged(), Message: "is immutable, and cannot be changed",
				FieldPath: ".spec" + fieldPath(d.literals[0]), Reason: new(apiextensionsv1.FieldValueForbidden),
			})
		}
	}
	return rules
}

// unchanged compares the literal, by whichever name, as a list of one or none. That also bounds the cost that the server reckons with.
// What it lets pass, the controller judges by the value that was applied.
func (d demands) unchanged() string {
	const spec, oldSpec = "self.spec", "oldSelf.spec"
	literal := func(of string) string {
		return "(" + each(d.literals, "", func(name string) string { return fmt.Sprintf("%s ? [%s] : ", celHas(of, name), celField(of, name)) }) + "[])"
	}
	now, before := literal(spec), literal(oldSpec)
	// A failed object may not have been applied yet, or may need the value that was.
	excuses := []string{now + " == " + before, fmt.Sprintf("oldSelf.?status.?%s.orValue('') == '%s'", phaseField, api.PhaseFailed)}
	if len(d.sources) > 0 {
		// Only the controller can tell what a source gives.
		excuses = append(excuses, celHasAny(spec, d.sources), celHasAny(oldSpec, d.sources))
	}
	if d.required {
		// The object was stored before the parameter existed.
		excuses = append(excuses, before+" == []")
	}
	if len(d.defaults) > 0 {
		// One side is absent, and the other spells out a default.
		isDefault := each(d.defaults, " || ", func(value string) string { return "[v] == [" + value + "]" })
		excuses = append(excuses, fmt.Sprintf("(%[1]s + %[2]s).size() == 1 && (%[1]s + %[2]s).all(v, %[3]s)", now, before, isDefault))
	}
	return strings.Join(excuses, " || ")
}

func fieldPath(name string) string { return "['" + name + "']" }
