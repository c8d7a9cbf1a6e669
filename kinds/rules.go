package kinds

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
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
	d.required, d.immutable = d.required && resolve.MustBeSet(definition), d.immutable && definition.Immutable
	if value := fieldDefault(definition); value != nil {
		d.defaults = union(d.defaults, celValue(value))
	}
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
	// holds judges a stored spec. It is nil for a rule about changes.
	holds func(spec map[string]any) bool
}

// rulesOf takes the fields that only stored objects keep in the CRD.
func rulesOf(all []demands, retired []string) (rules []rule) {
	for _, d := range all {
		// For one field, the schema's own list of required ones costs less.
		if len(d.all()) > 1 {
			rules = append(rules, d.atMostOne())
		}
		if len(d.all()) > 1 && d.required {
			rules = append(rules, d.atLeastOne())
		}
		if d.immutable && len(d.literals) > 0 {
			rules = append(rules, d.unchanged(retired))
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

// unchanged compares the literal, by whichever name, as a list of one or none. That also bounds the cost that the server reckons with.
// What it lets pass, the controller judges by the value that was applied.
func (d demands) unchanged(retired []string) rule {
	literal := func(of string) string {
		return "(" + each(d.literals, "", func(name string) string { return fmt.Sprintf("%s ? [%s] : ", celHas(of, name), celField(of, name)) }) + "[])"
	}
	now, before := literal("self"), literal("oldSelf")
	excuses := []string{now + " == " + before}
	if len(d.sources) > 0 {
		// Only the controller can tell what a source gives.
		excuses = append(excuses, celHasAny("self", d.sources), celHasAny("oldSelf", d.sources))
	}
	switch {
	case d.required:
		// The object was stored before the parameter existed.
		excuses = append(excuses, before+" == []")
	case len(retired) > 0:
		// The value may have to move out of a field that is no longer offered.
		excuses = append(excuses, fmt.Sprintf("%s == [] && (%s)", before, celHasAny("oldSelf", retired)))
	}
	if len(d.defaults) > 0 {
		isDefault := each(d.defaults, " || ", func(value string) string { return "[v] == [" + value + "]" })
		excuses = append(excuses, fmt.Sprintf("(%s == [] || %s == []) && (%[1]s + %[2]s).all(v, %[3]s)", now, before, isDefault))
	}
	return rule{ValidationRule: apiextensionsv1.ValidationRule{
		Rule: strings.Join(excuses, " || "), Message: "is immutable, and cannot be changed",
		FieldPath: fieldPath(d.literals[0]), Reason: new(apiextensionsv1.FieldValueForbidden),
	}}
}

func fieldPath(name string) string { return "['" + name + "']" }
