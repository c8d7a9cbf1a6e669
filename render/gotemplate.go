package render

import (
	"fmt"
	"math"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlstream"
)

// printFunc ends every printing action, so that the guard sees what is printed.
const printFunc = "_print"

func renderGoTemplate(in Input) (Result, error) {
	text, err := executeGuarded(in)
	if err != nil {
		return Result{}, err
	}
	stream := objectStream{keys: yamlstream.UniqueKeys}
	err = stream.add("", text)
	return Result{Objects: stream.objects}, err
}

func (in Input) sourceName() string {
	if in.Chart != nil {
		return "valuesTemplate"
	}
	return "gotemplate"
}

// execution is one run of a template.
type execution struct {
	guard    *guard
	template *template.Template
	out      *output
	nesting  int
}

// output collects the text, and beside it the guard's shadow of the text.
type output struct {
	text, shadow strings.Builder
}

func (o *output) Write(literal []byte) (int, error) {
	text := string(literal)
	return len(literal), o.add(text, text)
}

func (o *output) add(text, shadow string) error {
	if o.text.Len()+len(text) > maxTextBytes || o.shadow.Len()+len(shadow) > 3*maxTextBytes {
		return limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	o.text.WriteString(text)
	o.shadow.WriteString(shadow)
	return nil
}

func execute(in Input, guard *guard) (*output, error) {
	e := &execution{guard: guard, out: &output{}}
	var err error
	if e.template, err = parseSource(in.sourceName(), in.Source, e.functions()); err != nil {
		return nil, err
	}
	for _, defined := range e.template.Templates() {
		if defined.Tree != nil {
			routePrints(defined.Tree, defined.Root)
		}
	}
	if err := e.template.Execute(e.out, guard.context(in)); err != nil {
		if strings.Contains(err.Error(), "exceeded maximum template depth") {
			return nil, limitf("a template calls itself without end")
		}
		return nil, err
	}
	return e.out, nil
}

func parseSource(name, source string, functions template.FuncMap) (*template.Template, error) {
	return template.New(name).Option("missingkey=error").Funcs(functions).Parse(source)
}

// routePrints turns each {{ pipeline }} into {{ pipeline | _print }}.
func routePrints(tree *parse.Tree, list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if action, ok := node.(*parse.ActionNode); ok && len(action.Pipe.Decl) == 0 {
			call := parse.NewIdentifier(printFunc).SetTree(tree).SetPos(action.Pos)
			action.Pipe.Cmds = append(action.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: action.Pos, Args: []parse.Node{call}})
		} else if branch := branchOf(node); branch != nil {
			routePrints(tree, branch.List)
			routePrints(tree, branch.ElseList)
		}
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	}
	return nil
}

func (e *execution) print(value any) (string, error) {
	text := printed(value)
	if isPlain(text) {
		return "", e.out.add(text, text)
	}
	shadow, _ := e.guard.shadow(value)
	return "", e.out.add(text, printed(shadow))
}

// printed differs from text/template in giving no "<no value>" and no exponent on an integer.
func printed(value any) string {
	if value == nil {
		return ""
	}
	if number, ok := value.(float64); ok && number == math.Trunc(number) {
		return jsonvalue.Text(number)
	}
	return fmt.Sprint(value)
}

func (e *execution) include(name string, data any) (string, error) {
	if e.nesting >= maxNesting {
		return "", limitf("include is nested more than %d deep", maxNesting)
	}
	outer, inner := e.out, &output{}
	e.out = inner
	e.nesting++
	err := e.template.ExecuteTemplate(inner, name, data)
	e.nesting--
	e.out = outer
	if err != nil {
		return "", err
	}
	return e.guard.remember(inner.text.String(), inner.shadow.String()), nil
}
