package kinds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/templet-io/templet/api"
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

// StoredOf returns an instance of a served kind as the server holds it.
func StoredOf(instance *api.TemplateInstance) Stored {
	return Stored{Name: instance.Namespace + "/" + instance.Name, Spec: SpecOf(instance)}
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

// Fit returns the CRD that is to follow the served one. It loses nothing of the stored objects, lets each be
// written again as it is, and refuses none of them for a field that it lacks. The error is a *MisfitError.
func (d *Definition) Fit(served *Kind, objects []Stored, leftovers Leftovers) (*apiextensionsv1.CustomResourceDefinition, error) {
	specs := make([]storedValue, len(objects))
	for i, stored := range objects {
		specs[i] = storedValue{owner: stored.Name, data: stored.Spec}
	}
	f := &fitting{leftovers: leftovers, misfits: map[string][]string{}}
	spec := d.spec.DeepCopy()
	// During a rollout a field may take both types, which would only put the refusal off. So the newest revision is tried alone too.
	for _, wanted := range []*props{d.newest.DeepCopy(), spec} {
		if f.fit(wanted, &served.spec, specs, "spec"); len(f.misfits) > 0 {
			return nil, &MisfitError{objects: f.misfits}
		}
	}
	for name, property := range spec.Properties {
		if !equality.Semantic.DeepEqual(property, served.spec.Properties[name]) && locksOut(property, name, objects) {
			dropChecks(&property)
			spec.Properties[name] = property
		}
	}
	mustWait := func(one rule) bool {
		isNew := !slices.ContainsFunc(served.spec.XValidations, func(known apiextensionsv1.ValidationRule) bool { return known.Rule == one.Rule })
		return isNew && leftovers == Keep || slices.ContainsFunc(objects, func(stored Stored) bool { return !one.holds(stored.Spec) })
	}
	return d.withSpec(spec, slices.DeleteFunc(specRules(d.demands), mustWait)), nil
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
	var objects, items []storedValue
	// A value that the served type does not fit either must not hold up every change.
	typeChanges := wanted.Type != served.Type || wanted.XIntOrString != served.XIntOrString
	for _, value := range values {
		if typeChanges && !fits(value.data, wanted) || isSource(wanted) != isSource(served) {
			change := path + " would become " + describeType(wanted)
			f.misfits[change] = append(f.misfits[change], value.owner)
		}
		switch data := value.data.(type) {
		case nil:
			// The server would drop it.
			wanted.Nullable = true
		case map[string]any:
			objects = append(objects, value)
		case []any:
			for _, item := range data {
				items = append(items, storedValue{owner: value.owner, data: item})
			}
		}
	}
	if itemsOf(wanted) != nil {
		f.fit(itemsOf(wanted), cmp.Or(itemsOf(served), new(anyValue())), items, path+"[]")
		dropUnsoundListType(wanted)
	}
	if wanted.Type == typeObject || isFreeForm(wanted) {
		f.fitFields(wanted, served, objects, path)
	}
}

func (f *fitting) fitFields(wanted, served *props, objects []storedValue, path string) {
	// It has each name that a schema or an object has.
	byName := map[string][]storedValue{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(wanted.Properties)), slices.Collect(maps.Keys(served.Properties))) {
		byName[name] = nil
	}
	for _, value := range objects {
		for name, member := range asMap(value.data) {
			byName[name] = append(byName[name], storedValue{owner: value.owner, data: member})
		}
	}
	var undeclared []storedValue
	for name, members := range byName {
		switch property, declared := wanted.Properties[name]; {
		case declared:
			f.fit(&property, fieldOf(served, name), members, path+"."+name)
			wanted.Properties[name] = property
		case wanted.AdditionalProperties != nil:
			undeclared = append(undeclared, members...)
		case !keepsUnknown(wanted):
			f.retire(wanted, name, *fieldOf(served, name).DeepCopy(), len(members) > 0)
		}
	}
	switch {
	case valuesOf(wanted) != nil:
		f.fit(valuesOf(wanted), cmp.Or(valuesOf(served), new(anyValue())), undeclared, path+".*")
	case slices.ContainsFunc(undeclared, isCollection):
		// With additionalProperties: true, the server empties each map further down.
		wanted.AdditionalProperties, wanted.XPreserveUnknownFields = nil, new(true)
	}
	wanted.Required = slices.DeleteFunc(wanted.Required, func(name string) bool {
		return len(byName[name]) < len(objects) || f.leftovers == Keep && !slices.Contains(served.Required, name)
	})
}

func isCollection(value storedValue) bool {
	return hasType(value.data, typeObject) || hasType(value.data, typeArray)
}

// retire takes a field that no revision has to its next stage.
func (f *fitting) retire(parent *props, name string, property props, isSet bool) {
	closed := equality.Semantic.DeepEqual(property.Not, &props{})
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
	setField(parent, name, property)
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
	switch {
	case value == nil, isFreeForm(schema):
		return true
	case schema.XIntOrString:
		return hasType(value, typeInteger) || hasType(value, typeString)
	}
	return hasType(value, schema.Type)
}
