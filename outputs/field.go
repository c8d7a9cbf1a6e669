package outputs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
)

const maxValueBytes = 32 << 10

// field has either a query or a template.
type field struct {
	api.OutputField
	query    *jsonpath.Query
	template *jsonpath.Template
}

func compileField(spec api.OutputField) (f field, err error) {
	f.OutputField = spec
	switch {
	case (spec.JSONPath == "") == (spec.Template == ""):
		return f, errors.New("set exactly one of jsonPath and template")
	case spec.Template != "":
		if f.template, err = jsonpath.ParseTemplate(spec.Template); err != nil {
			return f, fmt.Errorf(`template %q: %w; a query looks like {.metadata.name}, and a literal { is written {"{"}`, spec.Template, err)
		}
	default:
		if f.query, err = jsonpath.ParseQuery(spec.JSONPath); err != nil {
			return f, fmt.Errorf("jsonPath %q: %w", spec.JSONPath, err)
		}
	}
	if spec.Default != nil {
		if _, fits := typedtext.Parse(*spec.Default, spec.Type); !fits {
			return f, fmt.Errorf("its default %q is not of type %s", *spec.Default, spec.Type)
		}
	}
	return f, nil
}

// readsIndex keeps the index out of an element that a template prints whole.
func (f field) readsIndex() bool { return strings.Contains(f.Template, indexMember) }

// explain says why the field has no value, and names the query at fault.
func (f field) explain(err error) string {
	if _, isNamed := errors.AsType[*jsonpath.QueryError](err); isNamed {
		return err.Error()
	}
	return cmp.Or(f.JSONPath, f.Template) + " " + err.Error()
}

func (f field) value(content map[string]any, emptyLists bool) (string, error) {
	text, err := f.text(content)
	switch unmatched := errors.Is(err, jsonpath.ErrNoMatch); {
	case unmatched && f.Default != nil:
		text = *f.Default
	case unmatched && emptyLists && f.query != nil && f.query.IsList() && !asksForMatch(f.Type):
		text = "[]"
	case err != nil:
		return "", err
	}
	// A list that is too long has been cut, and a number may grow as it is written out.
	if len(text) <= maxValueBytes && !typedtext.IsString(f.Type) {
		typed, fits := typedtext.Parse(text, f.Type)
		if !fits {
			return "", fmt.Errorf("is not of type %s", f.Type)
		}
		text = jsonvalue.Text(typed)
	}
	if len(text) > maxValueBytes {
		return "", fmt.Errorf("is over the limit of %d KiB for one value", maxValueBytes>>10)
	}
	return text, nil
}

func (f field) text(content map[string]any) (string, error) {
	if f.template != nil {
		return f.template.ExecuteComplete(content)
	}
	switch matches, err := f.query.Find(content); {
	case err != nil:
		return "", err
	case len(matches) == 0:
		return "", jsonpath.ErrNoMatch
	case !f.query.IsList(), len(matches) == 1 && asksForMatch(f.Type):
		return jsonvalue.Text(matches[0]), nil
	default:
		return listText(matches), nil
	}
}

// asksForMatch reports whether a type asks for the only match of a list query, and not for the list of it.
func asksForMatch(declared api.ParameterType) bool {
	return declared != "" && declared != api.TypeArray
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
