package outputs

import (
	"errors"
	"fmt"
	"maps"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

const maxValueBytes = 32 << 10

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
}

// Result is the outputs, and why any are missing.
type Result struct {
	Values map[string]map[string]string
	// Unresolved has one message for each entry that was left out.
	Unresolved []string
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
			e.elements(out, keys, ref, content)
		default:
			e.entry(out, keys, ref, content)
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

func (e *extraction) elements(out *output, keys map[string]bool, ref object.Ref, content map[string]any) {
	matches, err := out.forEach.Find(content)
	if err != nil {
		e.unresolvedf(out, "forEach in %s: %v", ref, err)
		return
	}
	var elements []any
	for _, match := range matches {
		array, isArray := match.([]any)
		switch {
		case isArray:
			elements = append(elements, array...)
		case out.forEach.IsList():
			elements = append(elements, match)
		default:
			e.unresolvedf(out, "forEach does not give an array in %s", ref)
		}
	}
	for i, element := range elements {
		fields, ok := element.(map[string]any)
		if !ok {
			e.unresolvedf(out, "element %d of forEach in %s is not an object", i, ref)
			continue
		}
		key, err := out.key.Execute(withIndex(fields, i))
		if err != nil {
			e.unresolvedf(out, "keyTemplate, for element %d in %s: %v", i, ref, err)
			continue
		}
		e.fields(out, keys, key, ref, fields)
	}
}

func withIndex(element map[string]any, index int) map[string]any {
	indexed := maps.Clone(element)
	indexed["__index"] = int64(index)
	return indexed
}

func (e *extraction) entry(out *output, keys map[string]bool, ref object.Ref, content map[string]any) {
	key := out.defaultKey(ref)
	if out.key != nil {
		var err error
		if key, err = out.key.Execute(content); err != nil {
			e.unresolvedf(out, "keyTemplate, for %s: %v", ref, err)
			return
		}
	}
	e.fields(out, keys, key, ref, content)
}

func (e *extraction) fields(out *output, keys map[string]bool, key string, ref object.Ref, content map[string]any) {
	if keys[key] {
		e.unresolvedf(out, "duplicate key %q from %s; only its first entry is kept", key, ref)
		return
	}
	keys[key] = true
	for _, field := range out.fields {
		value, err := e.value(field, content)
		if err != nil {
			e.unresolvedf(out, "field %q, key %q: %s %v in %s", field.Name, key, field.JSONPath, err, ref)
			continue
		}
		e.set(field.Name, key, value)
	}
}

func (e *extraction) value(field field, content map[string]any) (string, error) {
	matches, err := field.query.Find(content)
	var text string
	switch {
	case err != nil:
		return "", err
	case len(matches) > 0 && field.query.IsList():
		text = listText(matches)
	case len(matches) > 0:
		text = jsonvalue.Text(matches[0])
	case field.Default != nil:
		text = *field.Default
	case e.EmptyLists && field.query.IsList():
		text = "[]"
	default:
		return "", jsonpath.ErrNoMatch
	}
	if len(text) > maxValueBytes {
		return "", fmt.Errorf("is over the limit of %d KiB for one value", maxValueBytes>>10)
	}
	return text, nil
}

// listText gives up on a list as soon as it is too long to keep.
func listText(matches []any) string {
	text := []byte{'['}
	for _, match := range matches {
		encoded, _ := jsonvalue.Encode(match)
		if text = append(append(text, encoded...), ','); len(text) > maxValueBytes {
			break
		}
	}
	text[len(text)-1] = ']'
	return string(text)
}

func (o *output) fieldNames() string {
	names := make([]string, len(o.fields))
	for i, field := range o.fields {
		names[i] = field.Name
	}
	return "value for " + jsonvalue.Text(names)
}
