package outputs

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// indexMember is where a template finds the position of an element of forEach.
const indexMember = "__index"

// Request is everything that decides an instance's outputs.
type Request struct {
	// Namespace is the instance's.
	Namespace string
	// Status gives the inventory, the resolved sources and the previous outputs.
	Status *api.InstanceStatus
	// Read returns an object that the instance owns, or nil when there is none.
	Read func(object.Ref) (map[string]any, error)
	// EmptyLists gives "[]" for a list query that matches nothing.
	EmptyLists bool
	// MayHoldSecrets is set when an object of a kind that has not been traced could show a Secret's value.
	MayHoldSecrets bool
}

// Result is the outputs, and why any are missing.
type Result struct {
	Values map[string]map[string]string
	// Unresolved has one message for each entry that was left out.
	Unresolved []string
	// Withheld are the entries that would show a Secret's value.
	Withheld []Entry
	// ReadErr is the first failure of Read. The outputs that it touched keep
	// their previous values: not seeing an object is no proof that it changed.
	ReadErr error
}

// Extract evaluates every output.
func (p *Plan) Extract(request Request) Result {
	e := &extraction{Request: request, result: Result{Values: map[string]map[string]string{}}}
	for _, out := range p.outputs {
		if len(out.faults) > 0 {
			e.result.Unresolved = append(e.result.Unresolved, out.faults...)
		} else if err := e.output(out); err != nil {
			e.keepPrevious(out, err)
		}
	}
	return e.result
}

type extraction struct {
	Request
	result Result
	// secretFields is made for the first object that may have any.
	secretFields map[string][]api.SecretField
}

func (e *extraction) unresolvedf(out *output, format string, args ...any) {
	e.result.Unresolved = append(e.result.Unresolved, fmt.Sprintf("output %q: ", out.name)+fmt.Sprintf(format, args...))
}

func (e *extraction) keepPrevious(out *output, err error) {
	if e.result.ReadErr == nil || errors.Is(e.result.ReadErr, object.ErrPending) {
		e.result.ReadErr = err
	}
	for _, field := range out.fields {
		delete(e.result.Values, field.Name)
		if previous := e.Status.Outputs[field.Name]; len(previous) > 0 {
			e.result.Values[field.Name] = previous
		}
	}
}

func (e *extraction) output(out *output) error {
	keys := map[string]bool{}
	var retired []object.Ref
	for _, ref := range e.sources(out) {
		content, err := e.Read(ref)
		switch {
		case errors.Is(err, object.ErrRetired):
			retired = append(retired, ref)
		case err != nil:
			return err
		case content == nil:
			e.unresolvedf(out, "%s is absent, so there is no %s", ref, out.fieldNames())
		case out.forEach != nil:
			e.elements(out, keys, e.view(ref, content))
		default:
			e.entry(out, keys, e.view(ref, content))
		}
	}
	for _, ref := range retired {
		e.keepRetired(out, keys, ref)
	}
	return nil
}

// keepRetired keeps the last values of a Job that is gone. A key template cannot
// be run without the Job, so then it keeps every key that no live object has.
func (e *extraction) keepRetired(out *output, liveKeys map[string]bool, ref object.Ref) {
	for _, field := range out.fields {
		kept := false
		for key, value := range e.Status.Outputs[field.Name] {
			if !liveKeys[key] && (out.key != nil || key == out.defaultKey(ref)) {
				e.set(field.Name, key, value)
				kept = true
			}
		}
		if !kept {
			e.unresolvedf(out, "%s has finished and is gone, so there is no value for %q", ref, field.Name)
		}
	}
}

func (e *extraction) set(field, key, value string) {
	if e.result.Values[field] == nil {
		e.result.Values[field] = map[string]string{}
	}
	e.result.Values[field][key] = value
}

func (o *output) defaultKey(ref object.Ref) string {
	if o.source.Name == "" && ref.Namespace != "" {
		return ref.Namespace + "/" + ref.Name
	}
	return ref.Name
}

// sources returns the entries of the inventory that an output reads.
func (e *extraction) sources(out *output) (refs []object.Ref) {
	want, unresolved := out.wanted(e.Namespace, e.Status)
	if unresolved != "" {
		e.unresolvedf(out, "%q names no rendered %s, so there is no %s", unresolved, want.Kind, out.fieldNames())
		return nil
	}
	for _, entry := range e.Status.RenderedResources {
		if ref := object.RefOf(entry); out.reads(want, ref) {
			refs = append(refs, ref)
		}
	}
	if out.source.Name != "" && len(refs) == 0 {
		e.unresolvedf(out, "%s is not a rendered resource, so there is no %s", want, out.fieldNames())
	}
	return refs
}

func (e *extraction) elements(out *output, keys map[string]bool, whole view) {
	ref := whole.ref
	var masked []any
	if whole.hasSecrets {
		var err error
		if masked, _, err = out.elementsOf(whole.masked); errors.Is(err, jsonpath.ErrHidden) {
			e.unresolvedf(out, "forEach in %s %v", ref, errSecret)
			return
		}
	}
	elements, allArrays, err := out.elementsOf(whole.content)
	if err != nil {
		e.unresolvedf(out, "forEach in %s: %v", ref, err)
		return
	}
	if !allArrays {
		e.unresolvedf(out, "forEach does not give an array in %s", ref)
	}
	for i := range elements {
		element, isObject := whole, false
		if element.content, isObject = elements[i].(map[string]any); !isObject {
			e.unresolvedf(out, "element %d of forEach in %s is not an object", i, ref)
			continue
		}
		if whole.hasSecrets {
			if element.masked = objectAt(masked, i); element.masked == nil {
				e.unresolvedf(out, "element %d of forEach in %s %v", i, ref, errSecret)
				continue
			}
		}
		element.index = &i
		key, err := e.key(out, element.indexed())
		if err != nil {
			e.unresolvedf(out, "keyTemplate, for element %d in %s: %v", i, ref, err)
			continue
		}
		e.fields(out, keys, key, element)
	}
}

// objectAt returns nil unless the element is there, and an object.
func objectAt(elements []any, i int) (found map[string]any) {
	if i < len(elements) {
		found, _ = elements[i].(map[string]any)
	}
	return found
}

func (o *output) elementsOf(content map[string]any) (elements []any, allArrays bool, err error) {
	matches, err := o.forEach.Select(content)
	allArrays = true
	for _, match := range matches {
		array, isArray := match.([]any)
		_, isHidden := match.(jsonpath.Hidden)
		switch {
		case isHidden:
			// It may be an array, of any length.
			return nil, false, jsonpath.ErrHidden
		case isArray:
			elements = append(elements, array...)
		case o.forEach.IsList():
			elements = append(elements, match)
		default:
			allArrays = false
		}
	}
	return elements, allArrays, err
}

func withIndex(element map[string]any, index int) map[string]any {
	indexed := make(map[string]any, len(element)+1)
	maps.Copy(indexed, element)
	indexed[indexMember] = int64(index)
	return indexed
}

func (e *extraction) entry(out *output, keys map[string]bool, v view) {
	key := out.defaultKey(v.ref)
	if out.key != nil {
		var err error
		if key, err = e.key(out, v); err != nil {
			e.unresolvedf(out, "keyTemplate, for %s: %v", v.ref, err)
			return
		}
	}
	e.fields(out, keys, key, v)
}

func (e *extraction) key(out *output, v view) (string, error) {
	return v.show(func(content map[string]any) (string, error) { return out.key.Execute(content) }, func(key string) bool {
		return slices.ContainsFunc(out.fields, func(field field) bool {
			_, isShown := e.Status.Outputs[field.Name][key]
			return isShown
		})
	})
}

func (e *extraction) fields(out *output, keys map[string]bool, key string, v view) {
	if keys[key] {
		e.unresolvedf(out, "duplicate key %q from %s; only its first entry is kept", key, v.ref)
		return
	}
	keys[key] = true
	for _, field := range out.fields {
		previous, wasShown := e.Status.Outputs[field.Name][key]
		seen := v
		if field.readsIndex() {
			seen = v.indexed()
		}
		value, err := seen.show(
			func(content map[string]any) (string, error) { return field.value(content, e.EmptyLists) },
			func(value string) bool { return wasShown && value == previous })
		if errors.Is(err, errSecret) {
			e.result.Withheld = append(e.result.Withheld, Entry{Field: field.Name, Key: key})
		}
		if err != nil {
			e.unresolvedf(out, "field %q, key %q: %s in %s", field.Name, key, field.explain(err), v.ref)
			continue
		}
		e.set(field.Name, key, value)
	}
}

func (o *output) fieldNames() string {
	names := make([]string, len(o.fields))
	for i, field := range o.fields {
		names[i] = field.Name
	}
	return "value for " + jsonvalue.Text(names)
}
