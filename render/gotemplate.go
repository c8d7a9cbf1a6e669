package render

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"text/template"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
)

func renderGoTemplate(in Input, from *outside) (Result, error) {
	out, err := executeGuarded(in, from)
	if err != nil {
		return Result{}, err
	}
	stream := objectStream{keys: yamlvalue.UniqueKeys}
	err = stream.add("", out.text.String())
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
	template *template.Template
	out      *output
	nesting  int
	read     []api.LiveValue
}

// output collects the text, and beside it the guard's shadow of the text.
type output struct {
	text, shadow strings.Builder
	// origin is the worst of what was printed, or -1.
	origin int
	// read is set on the result of a whole execution.
	read []api.LiveValue
}

func (o *output) Write(literal []byte) (int, error) {
	text := string(literal)
	return len(literal), o.add(text, text)
}

func (o *output) add(text, shadow string) error {
	if o.text.Len()+len(text) > maxTextBytes || o.shadow.Len()+len(shadow) > 3*maxTextBytes {
		return Limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	o.text.WriteString(text)
	o.shadow.WriteString(shadow)
	return nil
}

func execute(in Input, from *outside, g *guard.Guard) (*output, error) {
	e := &execution{input: in, outside: from, guard: g, out: &output{origin: -1}}
	var err error
	if e.template, err = parseSource(in.sourceName(), in.Source, e.functions()); err != nil {
		return nil, err
	}
	for _, defined := range e.template.Templates() {
		if defined.Tree != nil {
			rewrite(defined.Tree, defined.Root)
		}
	}
	if err := e.template.Execute(e.out, in.context(g)); errors.Is(err, errPaused) {
		e.out = e.out.completeDocuments()
	} else if err != nil {
		if strings.Contains(err.Error(), "exceeded maximum template depth") {
			return nil, Limitf("a template calls itself without end")
		}
		return nil, err
	}
	e.out.read = e.read
	return e.out, nil
}

func parseSource(name, source string, functions template.FuncMap) (*template.Template, error) {
	return template.New(name).Option("missingkey=error").Funcs(functions).Parse(source)
}

func (e *execution) print(value any) (string, error) {
	text := printed(value)
	// What include gives may yet be decoded, so there even a plain value needs its shadow.
	if e.nesting == 0 && guard.IsPlain(text) {
		return "", e.out.add(text, text)
	}
	shadow, origin := e.guard.Shadow(value)
	e.out.origin = e.guard.Worse(e.out.origin, origin)
	return "", e.out.add(text, printed(shadow))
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
	return e.guard.Remember(inner.text.String(), inner.shadow.String(), inner.origin), nil
}
