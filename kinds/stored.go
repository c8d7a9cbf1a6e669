package kinds

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/templet-io/templet/internal/firstfew"
)

// The server drops a field that has left the CRD from every object that it reads, and the next write makes that final.
// An object may also be created at the very moment that the CRD is written. So a field that no revision has goes in stages:
//
//	open     while some object sets it, so that this one can be edited and restored;
//	closed   once none does, which refuses a new one, and opens again if one has slipped in;
//	dropped  when it has been closed for a while, and still none sets it.

// Leftovers says what becomes of the parts of a CRD that no stored object needs.
type Leftovers int

const (
	// Keep leaves them, since a restore may yet bring objects that do.
	Keep Leftovers = iota
	// Tidy takes each such field to its next stage, and adds each demand that all objects meet. The CRD must have been in force for a while.
	Tidy
)

// Stored is the spec of one object of a kind.
type Stored struct {
	// Name is for messages.
	Name string
	Spec map[string]any
}

const (
	retiredNote  = "No longer offered."
	namedMisfits = 3
)

// MisfitError refuses a change of type.
type MisfitError struct {
	// objects has the names of those that would not fit, by the change.
	objects map[string][]string
}

func (e *MisfitError) Error() string {
	var messages []string
	for _, change := range slices.Sorted(maps.Keys(e.objects)) {
		names := slices.Compact(slices.Sorted(slices.Values(e.objects[change])))
		messages = append(messages, fmt.Sprintf("%s, which the value in %s would not fit", change, firstfew.Joined(names, namedMisfits)))
	}
	return strings.Join(messages, "; ") + ": take the change back and add a parameter with a new name, or remove those values first"
}

// Fit returns the CRD that is to follow the served one. It loses nothing of the stored objects, and refuses none of
// them for a field that it lacks. The error is a *MisfitError.
func (d *Definition) Fit(served *Kind, objects []Stored, leftovers Leftovers) (*apiextensionsv1.CustomResourceDefinition, error) {
	values := make([]storedValue, len(objects))
	for i, stored := range objects {
		values[i] = storedValue{owner: stored.Name, data: stored.Spec}
	}
	// During a rollout a field may take both types, which would only put the refusal off.
	trial, f := &fitting{leftovers: leftovers, misfits: map[string][]string{}}, &fitting{leftovers: leftovers, misfits: map[string][]string{}}
	if trial.fit(d.newest.DeepCopy(), &served.spec, values, "spec"); len(trial.misfits) > 0 {
		return nil, &MisfitError{objects: trial.misfits}
	}
	spec := new(rootOf(d.bare).Properties["spec"]).DeepCopy()
	if f.fit(spec, &served.spec, values, "spec"); len(f.misfits) > 0 {
		return nil, &MisfitError{objects: f.misfits}
	}
	rules := slices.DeleteFunc(slices.Clone(d.rules), func(one rule) bool {
		if one.holds == nil {
			return false
		}
		isNew := !slices.ContainsFunc(served.spec.XValidations, func(known apiextensionsv1.ValidationRule) bool { return known.Rule == one.Rule })
		return isNew && leftovers == Keep || slices.ContainsFunc(objects, func(stored Stored) bool { return !one.holds(stored.Spec) })
	})
	return d.withSpec(*spec, rules), nil
}

// storedValue is what one object has at some place in its spec.
type storedValue struct {
	owner string
	data  any
}

type fitting struct {
	leftovers Leftovers
	misfits   map[string][]string
}

// fit changes wanted, so that it keeps all of the values, which were stored under served.
func (f *fitting) fit(wanted, served *props, values []storedValue, path string) {
	if wanted.Type != served.Type || wanted.XIntOrString != served.XIntOrString || isSource(wanted) != isSource(served) {
		for _, value := range values {
			if !fits(value.data, wanted) || isSource(wanted) != isSource(served) {
				change := path + " would become " + describeType(wanted)
				f.misfits[change] = append(f.misfits[change], value.owner)
			}
		}
	}
	if items := itemsOf(wanted); items != nil {
		var members []storedValue
		for _, value := range values {
			list, _ := value.data.([]any)
			for _, item := range list {
				members = append(members, storedValue{owner: value.owner, data: item})
			}
		}
		f.fit(items, cmp.Or(itemsOf(served), new(anyValue())), members, path+"[]")
	}
	if wanted.Type == typeObject {
		f.fitFields(wanted, served, values, path)
	}
}

func (f *fitting) fitFields(wanted, served *props, values []storedValue, path string) {
	byName := map[string][]storedValue{}
	for _, names := range []map[string]props{wanted.Properties, served.Properties} {
		for name := range names {
			byName[name] = nil
		}
	}
	for _, value := range values {
		for name, member := range asMap(value.data) {
			byName[name] = append(byName[name], storedValue{owner: value.owner, data: member})
		}
	}
	for name, members := range byName {
		before := fieldOf(served, name)
		switch property, declared := wanted.Properties[name]; {
		case declared:
			f.fit(&property, before, members, path+"."+name)
			wanted.Properties[name] = property
		case valuesOf(wanted) != nil:
			f.fit(valuesOf(wanted), before, members, path+".*")
		case !keepsUnknown(wanted) && wanted.AdditionalProperties == nil:
			f.retire(wanted, name, *before.DeepCopy(), len(members) > 0)
		}
	}
	wanted.Required = slices.DeleteFunc(wanted.Required, func(name string) bool {
		return len(byName[name]) < len(values) || f.leftovers == Keep && !slices.Contains(served.Required, name)
	})
}

func fieldOf(schema *props, name string) *props {
	if property, declared := schema.Properties[name]; declared {
		return &property
	}
	return cmp.Or(valuesOf(schema), new(anyValue()))
}

// retire decides about a field that no revision has.
func (f *fitting) retire(parent *props, name string, property props, isSet bool) {
	closed := property.Not != nil && equality.Semantic.DeepEqual(*property.Not, props{})
	switch {
	case isSet && closed:
		property.Not = nil
	case isSet, f.leftovers == Keep:
	case closed:
		return
	default:
		property.Not = &props{}
	}
	if !strings.HasPrefix(property.Description, retiredNote) {
		property.Description = joinLines(retiredNote, property.Description)
	}
	if parent.Properties == nil {
		parent.Properties = map[string]props{}
	}
	parent.Properties[name] = property
}

func describeType(schema *props) string {
	switch {
	case isSource(schema):
		return "a source"
	case schema.XIntOrString:
		return "an integer or a string"
	}
	return "of type " + schema.Type
}

func fits(value any, schema *props) bool {
	if schema.XIntOrString {
		return fitsType(value, typeInteger) || fitsType(value, typeString)
	}
	return value == nil || schema.Type == "" || fitsType(value, schema.Type)
}

func fitsType(value any, of string) bool {
	return jsonType(value) == of || of == typeNumber && jsonType(value) == typeInteger
}

func jsonType(value any) string {
	switch value := value.(type) {
	case string:
		return typeString
	case bool:
		return typeBoolean
	case int64:
		return typeInteger
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return typeInteger
		}
		return typeNumber
	case []any:
		return typeArray
	case map[string]any:
		return typeObject
	}
	return ""
}

// closedRule refuses every write, so that no object is created between the last look at a kind and the deletion of its CRD.
var closedRule = apiextensionsv1.ValidationRule{Rule: "false", Message: "this kind is being removed"}

// IsClosed reports whether a CRD that Read accepts takes no new object.
func IsClosed(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return slices.Contains(rootOf(crd).XValidations, closedRule)
}

// WithClosed returns a copy of such a CRD that takes no new object, or that does again.
func WithClosed(crd *apiextensionsv1.CustomResourceDefinition, closed bool) *apiextensionsv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	if rootOf(crd).XValidations = nil; closed {
		rootOf(crd).XValidations = apiextensionsv1.ValidationRules{closedRule}
	}
	return crd
}
