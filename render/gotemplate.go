package render

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"text/template"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/sourcemap"
	"github.com/templet-io/templet/render/verbatim"
)

func renderGoTemplate(in Input, from *outside) (_ Result, err error) {
	defer in.pointToLine(from, time.Now(), &err)
	out, err := executeGuarded(in, from)
	if err != nil {
		return Result{}, err
	}
	stream := objectStream{keys: yamlvalue.UniqueKeys}
	err = stream.add("", out.documents())
	return Result{Objects: stream.objects, Read: out.read}, err
}

func (in Input) sourceName() string {
	if in.Chart != nil {
		return "valuesTemplate"
	}
	return "gotemplate"
}

// execution is one run of a template.
type execution struct {
	input    Input
	outside  *outside
	guard    *guard.Guard
	values   *verbatim.Tracker
	template *template.Template
	out      *output
	nesting  int
	read     []api.LiveValue
	// listedBytes is what the spans of a listed run take.
	listedBytes int
}

// output collects the text, and beside it the guard's shadow of the text. Both have placeholders for the values to keep.
type output struct {
	text, shadow strings.Builder
	// size is that of the text with its values.
	size int
	// origin is the worst of what was printed, or -1.
	origin int
	// spans are noted only in a listed run.
	spans []sourcemap.Span
}

func (o *output) Write(literal []byte) (int, error) {
	text := string(literal)
	return len(literal), o.add(text, text, len(text))
}

func (o *output) add(text, shadow string, size int) error {
	if o.size += size; o.size > maxTextBytes || o.shadow.Len()+len(shadow) > 3*maxTextBytes {
		return Limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	o.text.WriteString(text)
	o.shadow.WriteString(shadow)
	return nil
}

// rendition is what a whole execution has given.
type rendition struct {
	text, shadow string
	values       *verbatim.Tracker
	origin       int
	read         []api.LiveValue
	// written is the text before it was settled.
	written *output
}

func (r *rendition) documents() iter.Seq2[*yaml.Node, error] { return r.values.Documents(r.text) }

func execute(in Input, from *outside, g *guard.Guard) (*rendition, error) {
	e := &execution{input: in, outside: from, guard: g, values: verbatim.New(g), out: &output{origin: -1}}
	var err error
	if e.template, err = parseSource(in.sourceName(), in.Source, e.functions()); err != nil {
		return nil, err
	}
	for _, defined := range e.template.Templates() {
		if defined.Tree != nil {
			rewrite(defined.Tree, defined.Root)
		}
	}
	if in.List {
		e.notePositions()
	}
	err = e.template.Execute(e.out, e.context())
	paused := errors.Is(err, errPaused)
	if err != nil && !paused {
		if strings.Contains(err.Error(), "exceeded maximum template depth") {
			return nil, Limitf("a template calls itself without end")
		}
		return nil, err
	}
	text, shadow := e.values.Settle(e.out.text.String(), e.out.shadow.String())
	if paused {
		text, shadow = completeDocuments(text), completeDocuments(shadow)
	}
	return &rendition{text: text, shadow: shadow, values: e.values, origin: e.out.origin, read: e.read, written: e.out}, nil
}

func parseSource(name, source string, functions template.FuncMap) (*template.Template, error) {
	parsed, err := template.New(name).Option("missingkey=error").Funcs(functions).Parse(source)
	if err != nil {
		return nil, blameUnclosed(name, source, err)
	}
	return parsed, nil
}

func (e *execution) print(given any) (string, error) {
	value := asText(given)
	switch given := given.(type) {
	case boolText:
		value = e.values.Mark(string(given), verbatim.Bool)
	case verbatim.Empty:
		value = given
	}
	text := printed(value)
	model, _ := e.values.Model(value)
	// What include gives may yet be decoded, so there even a plain value needs its shadow.
	if e.nesting == 0 && guard.IsPlain(text) && !e.guard.Traces() {
		written := printed(model)
		return "", e.out.add(written, written, len(text))
	}
	_, origin := e.guard.Shadow(value)
	e.out.origin = e.guard.Worse(e.out.origin, origin)
	shadow, _ := e.guard.Shadow(model)
	return "", e.out.add(printed(model), printed(shadow), len(text))
}

// printed differs from text/template in giving no "<no value>" and no exponent on an integer.
func printed(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case float64:
		if value == math.Trunc(value) {
			return jsonvalue.Text(value)
		}
	}
	return fmt.Sprint(value)
}

func (e *execution) include(name string, data any) (string, error) {
	if e.nesting >= maxNesting {
		return "", Limitf("include is nested more than %d deep", maxNesting)
	}
	outer, inner := e.out, &output{origin: -1}
	e.out = inner
	e.nesting++
	err := e.template.ExecuteTemplate(inner, name, data)
	e.nesting--
	e.out = outer
	// Each level would otherwise repeat the message of all those below it.
	if limit, ok := errors.AsType[*Error](err); ok {
		return "", limit
	}
	if err != nil {
		return "", err
	}
	e.noteIncluded(inner)
	return e.values.Join(inner.text.String(), inner.shadow.String(), inner.origin), nil
}
