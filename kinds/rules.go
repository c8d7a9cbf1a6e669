package kinds

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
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
			isSame := func(other api.ParameterDefinition) bool { return slices.Contains(newest.Names(), other.Name) }
			var definition api.ParameterDefinition
			if at := slices.IndexFunc(revision.Parameters, isSame); at >= 0 {
				definition = revision.Parameters[at]
				d.literals, d.sources = union(d.literals, fieldsOf(definition).literals), union(d.sources, fieldsOf(definition).sources)
			}
			d.required, d.immutable = d.required && isRequired(definition), d.immutable && definition.Immutable
			d.defaults = union(d.defaults, celDefault(definition))
		}
		all = append(all, d)
	}
	return all
}

func union(a, b []string) []string {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// isRequired is also true where the schema requires a field, and no default gives it.
func isRequired(definition api.ParameterDefinition) bool {
	if definition.Required || definition.Schema == nil || definition.Value != nil || definition.DisableOverride {
		return definition.Required
	}
	written, _ := jsonvalue.Decode(definition.Schema.Raw)
	if keywords, _ := written.(map[string]any); keywords["default"] != nil {
		return false
	}
	schema := literalSchema(definition)
	return len(schema.Required) > 0 || schema.MinItems != nil && *schema.MinItems > 0 || schema.MinProperties != nil && *schema.MinProperties > 0
}

func celDefault(definition api.ParameterDefinition) []string {
	value := defaultOf(definition)
	if value == nil {
		return nil
	}
	if FieldType(definition) == api.TypeString {
		value = jsonvalue.Text(value)
	}
	return []string{celValue(value)}
}

// celValue wraps each member in dyn, since CEL takes only literals whose members have one type.
func celValue(value any) string {
	var members []string
	switch value := value.(type) {
	case string:
		return "dyn(" + strconv.Quote(value) + ")"
	case float64:
		return "dyn(" + celDouble(value) + ")"
	case []any:
		for _, item := range value {
			members = append(members, celValue(item))
		}
		return "dyn([" + strings.Join(members, ", ") + "])"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			members = append(members, strconv.Quote(key)+": "+celValue(value[key]))
		}
		return "dyn({" + strings.Join(members, ", ") + "})"
	}
	return "dyn(" + jsonvalue.Text(value) + ")"
}

// rule is a CEL rule on the spec. The server excuses a stored object that breaks one only while its whole spec stays the same.
type rule struct {
	apiextensionsv1.ValidationRule
	// holds judges a stored spec. It is nil for a rule about changes.
	holds func(spec map[string]any) bool
}

// rules leaves out the demand for one field, which the schema's own list of required ones makes at less cost.
func (d demands) rules() (rules []rule) {
	all := d.all()
	countIn := func(spec map[string]any) (count int) {
		for _, name := range all {
			if spec[name] != nil {
				count++
			}
		}
		return count
	}
	if len(all) > 1 {
		counted := each(all, " + ", func(name string) string { return "(" + celHas("self", name) + " ? 1 : 0)" })
		rules = append(rules, rule{
			apiextensionsv1.ValidationRule{Rule: counted + " <= 1", Message: "set only one of " + strings.Join(all, ", ")},
			func(spec map[string]any) bool { return countIn(spec) <= 1 },
		})
	}
	if len(all) > 1 && d.required {
		rules = append(rules, rule{
			apiextensionsv1.ValidationRule{
				Rule: celHasAny("self", all), Message: "set one of " + strings.Join(all, ", "),
				FieldPath: fieldPath(all[0]), Reason: new(apiextensionsv1.FieldValueRequired),
			},
			func(spec map[string]any) bool { return countIn(spec) > 0 },
		})
	}
	if d.immutable && len(d.literals) > 0 {
		rules = append(rules, rule{ValidationRule: apiextensionsv1.ValidationRule{
			Rule: d.unchanged(), Message: "is immutable, and cannot be changed", FieldPath: fieldPath(d.literals[0]), Reason: new(apiextensionsv1.FieldValueForbidden),
		}})
	}
	return rules
}

// unchanged compares the literal, by whichever name, as a list of one or none. That also bounds the cost that the server reckons with.
// Only the controller can tell what a source gives, and which default an object has had.
func (d demands) unchanged() string {
	literal := func(of string) string {
		return "(" + each(d.literals, "", func(name string) string { return fmt.Sprintf("%s ? [%s] : ", celHas(of, name), celField(of, name)) }) + "[])"
	}
	now, before := literal("self"), literal("oldSelf")
	excuses := []string{now + " == " + before}
	if len(d.sources) > 0 {
		excuses = append(excuses, celHasAny("self", d.sources), celHasAny("oldSelf", d.sources))
	}
	if d.required {
		// It was stored before the parameter existed.
		excuses = append(excuses, before+" == []")
	}
	if len(d.defaults) > 0 {
		isDefault := each(d.defaults, " || ", func(value string) string { return "[v] == [" + value + "]" })
		excuses = append(excuses, fmt.Sprintf("(%s + %s).all(v, %s)", now, before, isDefault))
	}
	return strings.Join(excuses, " || ")
}

// celField goes through dyn, since CEL declares no field that lacks a type.
func celField(of, name string) string {
	escaped, _ := apiservercel.Escape(name)
	return "dyn(" + of + ")." + escaped
}

func celHas(of, name string) string { return "has(" + celField(of, name) + ")" }

func celHasAny(of string, names []string) string {
	return each(names, " || ", func(name string) string { return celHas(of, name) })
}

func each(items []string, separator string, format func(string) string) string {
	printed := make([]string, len(items))
	for i, item := range items {
		printed[i] = format(item)
	}
	return strings.Join(printed, separator)
}

func fieldPath(name string) string { return "['" + name + "']" }
