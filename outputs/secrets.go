package outputs

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretfields"
)

// Why a value is withheld.
var (
	errSecret   = errors.New("is withheld, because it would show a Secret's value")
	errUntraced = errors.New("is withheld until a render of the instance has shown whether it is a Secret's value")
)

// Entry names one value of the outputs.
type Entry struct{ Field, Key string }

// Kinds lists the kinds that the outputs read.
func (p *Plan) Kinds() (kinds []string) {
	for _, out := range p.outputs {
		if len(out.faults) == 0 {
			kinds = append(kinds, out.source.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// ObjectName is how status.secretFields names an object of an instance in this namespace.
func ObjectName(namespace string, ref object.Ref) string {
	if ref.Namespace == namespace {
		ref.Namespace = ""
	}
	return ref.String()
}

// ByObject groups fields by the name of their object.
func ByObject(fields []api.SecretField) map[string][]api.SecretField {
	grouped := map[string][]api.SecretField{}
	for _, field := range fields {
		grouped[field.Object] = append(grouped[field.Object], field)
	}
	return grouped
}

// view is an object, or an element of one, beside its copy without Secret values.
// A query that reads no hidden value of the copy tells nothing of them, whichever way it takes through the object.
type view struct {
	ref             object.Ref
	content, masked map[string]any
	// hasSecrets is set when masked is. With untraced, nothing is known to be free of them.
	hasSecrets, untraced bool
	// index is an element's position in its forEach.
	index *int
}

func (e *extraction) view(ref object.Ref, content map[string]any) view {
	v := view{ref: ref, content: content}
	known := e.Status.SecretFields
	if known == nil || !slices.Contains(known.Kinds, ref.Kind) {
		v.untraced = e.MayHoldSecrets
		return v
	}
	if e.secretFields == nil {
		e.secretFields = ByObject(known.Fields)
	}
	fields := e.secretFields[ObjectName(e.Namespace, ref)]
	v.untraced = slices.ContainsFunc(fields, func(field api.SecretField) bool { return field.Untraced })
	fields = slices.DeleteFunc(slices.Clone(fields), func(field api.SecretField) bool { return field.Untraced })
	if v.hasSecrets = len(fields) > 0; v.hasSecrets {
		v.masked = secretfields.Mask(content, fields)
	}
	return v
}

// indexed gives an element the member __index.
func (v view) indexed() view {
	if v.index != nil {
		v.content, v.masked = withIndex(v.content, *v.index), withIndex(v.masked, *v.index)
	}
	return v
}

// show returns what a query gives, unless that is withheld. Where nothing is known, only what the status shows already is shown.
// It decides before it looks at the real object's result: that a filter matches nothing, or that a value is no integer, tells of a Secret too.
func (v view) show(query func(map[string]any) (string, error), isShown func(string) bool) (string, error) {
	if v.hasSecrets {
		if _, err := query(v.masked); errors.Is(err, jsonpath.ErrHidden) {
			return "", withheld(err)
		}
	}
	text, err := query(v.content)
	if v.untraced && (err != nil || !isShown(text)) {
		return "", errUntraced
	}
	return text, err
}

// withheld keeps the name of the query that has read a hidden value.
func withheld(hidden error) error {
	if failed, isNamed := errors.AsType[*jsonpath.QueryError](hidden); isNamed {
		return &jsonpath.QueryError{Query: failed.Query, Err: errSecret}
	}
	return errSecret
}
