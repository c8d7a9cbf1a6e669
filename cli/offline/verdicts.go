package offline

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// verdict is what a failure of a dry run says about the Template.
type verdict int

const (
	// excused is a failure that only the made-up values have caused.
	excused verdict = iota
	// doubted is one that some instances may not meet.
	doubted
	upheld
)

func (r *dryRun) verdictOn(ctx context.Context, custom *admission.Schemas, t *trial, f failure, hasInstances bool) verdict {
	switch {
	case f.object == nil && r.isTemplatesFault(t, f):
		return upheld
	case f.object == nil,
		f.ofKind && r.holdsMadeUp(t, f.object.ref.Kind+" "+f.object.ref.APIVersion),
		f.refusal.Unknown && r.isMadeUpKey(t, f):
		return excused
	case f.doubtful:
		return doubted
	case f.ofKind, f.refusal.Unknown:
		return upheld
	}
	return r.verdictOnValue(ctx, custom, t, f, hasInstances)
}

// isMadeUpKey is false for such a key if it is only indented too little.
func (r *dryRun) isMadeUpKey(t *trial, f failure) bool {
	key := f.refusal.Field[strings.LastIndexByte(f.refusal.Field, '.')+1:]
	return r.holdsMadeUp(t, key) && !strings.Contains(t.sourceOfLine(f), key+":") && !f.strays
}

// holdsMadeUp reports whether a text is a key or a scalar of a made-up value, or has such a scalar in it.
func (r *dryRun) holdsMadeUp(t *trial, text string) (found bool) {
	const shortestRecognised = 3
	for i, s := range r.slots {
		value := s.values[t.choice[i]]
		if metadata, isMetadata := value.(map[string]string); isMetadata {
			found = found || metadata[text] != ""
		} else if value != nil && !s.closed {
			jsonvalue.Walk(value, func(scalar any, isKey bool) {
				word := jsonvalue.Text(scalar)
				found = found || word == text || !isKey && len(word) >= shortestRecognised && strings.Contains(strings.ToLower(text), strings.ToLower(word))
			})
		}
	}
	return found
}

// verdictOnValue judges a field that is missing, or whose value is refused.
func (r *dryRun) verdictOnValue(ctx context.Context, custom *admission.Schemas, t *trial, f failure, hasInstances bool) verdict {
	own := t.fieldOf(f.object, f.refusal.Field)
	if own.isOpen && own.isEmpty() {
		return excused
	}
	found := r.compare(ctx, custom, t, f)
	isBlank := own.isThere && (own.value == nil || own.value == "")
	followsMadeUp := r.makesUp() && (found.followsMadeUp || isBlank || own.isThere && r.holdsMadeUp(t, jsonvalue.Text(own.value)))
	// The values have included numbers, maps and lists, where the parameter takes them.
	isAuthors := own.isThere && t.isOwnText(f)
	isOfWrongType := f.refusal.Mistyped && !isBlank && f.line > 0
	switch {
	case found.curedByMadeUp, followsMadeUp && !isOfWrongType && hasInstances:
		return excused
	case found.curedByBlank, followsMadeUp && !isOfWrongType, len(t.inputs.Lookups()) > 0:
		return doubted
	case !found.filledBlanks && slices.ContainsFunc(r.slots, func(s slot) bool { return !s.madeUp }) && !isAuthors:
		return doubted
	case hasInstances && !isAuthors:
		// No instance may ever keep the default that is at fault.
		return doubted
	}
	return upheld
}

// findings are what other trials have shown of a failure.
type findings struct {
	curedByMadeUp, followsMadeUp bool
	// filledBlanks is set when a trial has rendered with something in place of a blank default.
	filledBlanks, curedByBlank bool
}

func (r *dryRun) compare(ctx context.Context, custom *admission.Schemas, t *trial, f failure) (found findings) {
	own := t.fieldOf(f.object, f.refusal.Field)
	for other := range r.others(ctx, t, f, func(s slot) bool { return !s.closed }) {
		if !other.rendered {
			continue
		}
		other.checkObjects(ctx, custom)
		counterparts := t.counterpartsIn(other, f.object)
		persists := slices.ContainsFunc(counterparts, func(e *entry) bool { return other.stillFails(e, f, own) })
		if r.differInBlanks(t, other) {
			found.filledBlanks, found.curedByBlank = true, found.curedByBlank || !persists
			counterparts = nil
		}
		for _, e := range counterparts {
			// To leave the field out is no cure.
			field := other.fieldOf(e, f.refusal.Field)
			found.curedByMadeUp = found.curedByMadeUp || !persists && (field.isThere || !own.isThere)
			found.followsMadeUp = found.followsMadeUp || field.isThere && !reflect.DeepEqual(field.value, own.value)
		}
		if found.curedByMadeUp || found.curedByBlank && !r.makesUp() {
			break
		}
	}
	return found
}

func (r *dryRun) differInBlanks(a, b *trial) bool {
	for i, s := range r.slots {
		if !s.madeUp && a.choice[i] != b.choice[i] {
			return true
		}
	}
	return false
}

// counterpartsIn returns what other values may have made of an object, whose name they may have changed.
func (t *trial) counterpartsIn(other *trial, of *entry) []*entry {
	if same := slices.IndexFunc(other.entries, func(e *entry) bool { return e.ref.ID() == of.ref.ID() }); same >= 0 {
		return other.entries[same : same+1]
	}
	if at := slices.Index(t.entries, of); len(other.entries) == len(t.entries) && other.entries[at].ref.GVK() == of.ref.GVK() {
		return other.entries[at : at+1]
	}
	return slices.DeleteFunc(slices.Clone(other.entries), func(e *entry) bool {
		return e.ref.GVK() != of.ref.GVK() || slices.ContainsFunc(t.entries, func(known *entry) bool { return known.ref.ID() == e.ref.ID() })
	})
}

// stillFails reports whether an object has the failure that another has at a field.
func (t *trial) stillFails(e *entry, f failure, before fieldValue) bool {
	after := t.fieldOf(e, f.refusal.Field)
	switch {
	case after.isOpen && before.isEmpty():
		return false
	case slices.ContainsFunc(t.failures, func(other failure) bool { return other.object == e && other.refusal.Field == f.refusal.Field }):
		return true
	}
	// Beside a value of the wrong type, no rule is checked.
	isUnchecked := slices.ContainsFunc(t.failures, func(other failure) bool { return other.object == e && !other.refusal.Unknown && !other.ofKind })
	return isUnchecked && reflect.DeepEqual(before.value, after.value)
}

// fieldValue is what an object has at a path such as spec.ports[0].name.
type fieldValue struct {
	value   any
	isThere bool
	// isOpen is set when a made-up map or scalar stands where the field would be added.
	isOpen bool
}

func (f fieldValue) isEmpty() bool {
	members, isMap := f.value.(map[string]any)
	return f.value == nil || isMap && len(members) == 0
}

func (t *trial) fieldOf(e *entry, path string) (field fieldValue) {
	for _, u := range t.marked {
		if object.RefTo(u) == e.ref {
			field.value = u.Object
		}
	}
	for path = strings.TrimLeft(path, ".["); path != ""; path = strings.TrimLeft(path, ".[]") {
		step := path[:strings.IndexAny(path+".", ".[]")]
		switch parent := field.value.(type) {
		case nil:
			return fieldValue{isOpen: field.isOpen}
		case map[string]any:
			// The last key may hold dots.
			if _, isKey := parent[path]; isKey {
				step = path
			}
			field.value, field.isThere = parent[step]
			field.isOpen = parent[madeup.Key] != nil
		case []any:
			field.value, field.isThere = nil, false
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				field.value, field.isThere = parent[i], true
			}
		default:
			return fieldValue{isOpen: true}
		}
		path = path[len(step):]
	}
	members, _ := field.value.(map[string]any)
	field.isOpen = field.isOpen || members[madeup.Key] != nil
	return field
}
