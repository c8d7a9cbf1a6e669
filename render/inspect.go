package render

import (
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/templet-io/templet/render/random"
)

// Usage is what a template's text shows without running it.
type Usage struct {
	// Labels and Annotations are set when the template may read the instance's.
	Labels, Annotations bool
	// AnyParameter is set when it may read other parameters than those of its References.
	AnyParameter bool
	// Volatile is set when a render may have something to record.
	Volatile    bool
	References  []Reference
	OutputCalls []OutputCall
}

// OutputCall is one use of the function "output".
type OutputCall struct {
	// Field is empty unless it is written as a literal.
	Field string
	Line  int
}

// Reference is one place where a template names a parameter.
type Reference struct {
	Parameter string
	Line      int
	// Tested is set when the value itself is the condition of an if.
	Tested bool
}

// Inspect parses a template. The name is used in the error.
func Inspect(name, source string) (Usage, error) {
	if nestsTooDeep(source) {
		return Usage{}, Limitf("%s nests its actions more than %d deep", name, maxNesting)
	}
	functions := library()
	functions["include"] = func(string, any) string { return "" }
	functions[outputFunc] = func(string, string) string { return "" }
	functions[lookupFunc] = func(string, string, string, string) map[string]any { return nil }
	parsed, err := parseSource(name, source, functions)
	if err != nil {
		return Usage{}, err
	}
	i := &inspector{getsContext: map[string]bool{name: true}, contextVariables: map[string]bool{"$": true}}
	for offset, c := range []byte(source) {
		if c == '\n' {
			i.lineEnds = append(i.lineEnds, offset)
		}
	}
	for _, defined := range slices.SortedFunc(slices.Values(parsed.Templates()), byName) {
		if defined.Tree != nil {
			i.list(defined.Root, scope{template: defined.Name(), dotMayBeRoot: true})
		}
	}
	if slices.ContainsFunc(i.readWhole, func(name string) bool { return i.getsContext[name] || i.anyGetsContext }) {
		i.usage.Labels, i.usage.Annotations, i.usage.AnyParameter = true, true, true
	}
	slices.SortStableFunc(i.usage.References, func(a, b Reference) int { return a.Line - b.Line })
	return i.usage, nil
}

func byName(a, b *template.Template) int { return strings.Compare(a.Name(), b.Name()) }

// action takes in comments and strings, where a keyword means nothing.
var action = regexp.MustCompile(`(?s)\{\{-?\s*(?:/\*.*?(?:\*/|\z)|(if|range|with|define|block|else\s+if|else\s+with|end)\b)?` +
	`(?:"(?:\\.|[^"])*(?:"|\z)|'(?:\\.|[^'])*(?:'|\z)|\x60[^\x60]*(?:\x60|\z)|.)*?(?:\}\}|\z)`)

// nestsTooDeep protects the caller's stack from the recursive parser.
func nestsTooDeep(source string) bool {
	var outer []int
	depth := 0
	for _, match := range action.FindAllStringSubmatch(source, -1) {
		switch keyword := match[1]; {
		case keyword == "end" && len(outer) > 0:
			depth, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case strings.HasPrefix(keyword, "else"):
			depth++
		case keyword != "end" && keyword != "":
			depth, outer = depth+1, append(outer, depth)
		}
		if depth > maxNesting {
			return true
		}
	}
	return false
}

type inspector struct {
	usage    Usage
	lineEnds []int
	// readWhole names the templates that use their argument whole, which reads
	// the instance only in those that get the context.
	readWhole      []string
	getsContext    map[string]bool
	anyGetsContext bool
	// contextVariables holds $ and its copies.
	contextVariables map[string]bool
}

type scope struct {
	template     string
	dotMayBeRoot bool
	testing      bool
}

func (i *inspector) list(list *parse.ListNode, s scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if pipe := node.Pipe; len(pipe.Decl) == 1 && !pipe.IsAssign && i.givesContext(pipe, s) {
				i.contextVariables[pipe.Decl[0].Ident[0]] = true
			} else {
				i.pipe(pipe, s)
			}
		case *parse.TemplateNode:
			if node.Pipe != nil && len(node.Pipe.Decl) == 0 && i.givesContext(node.Pipe, s) {
				i.getsContext[node.Name] = true
			} else if node.Pipe != nil {
				i.pipe(node.Pipe, s)
			}
		default:
			if branch := branchOf(node); branch != nil {
				i.branch(branch, s)
			}
		}
	}
}

func (i *inspector) branch(branch *parse.BranchNode, s scope) {
	condition, body := s, s
	condition.testing = branch.NodeType == parse.NodeIf
	body.dotMayBeRoot = s.dotMayBeRoot && branch.NodeType == parse.NodeIf
	i.pipe(branch.Pipe, condition)
	i.list(branch.List, body)
	i.list(branch.ElseList, s)
}

func (i *inspector) pipe(pipe *parse.PipeNode, s scope) {
	s.testing = s.testing && len(pipe.Cmds) == 1
	for _, command := range pipe.Cmds {
		args, function := command.Args, ""
		if identifier, ok := args[0].(*parse.IdentifierNode); ok {
			function = identifier.Ident
			s.testing = s.testing && (function == "not" || function == "and" || function == "or")
		}
		if function == "index" && len(args) > 2 && (spells(args[1], ".parameters") || spells(args[1], "$.parameters")) {
			if key, ok := args[2].(*parse.StringNode); ok {
				i.path([]string{"parameters", key.Text}, key, s)
			}
		}
		if function == outputFunc {
			i.outputCall(command)
		}
		// What an included template reads is found in its own text.
		if function == "include" && len(args) == 3 && i.isContext(args[2], s) {
			if name, known := args[1].(*parse.StringNode); known {
				i.getsContext[name.Text] = true
			} else {
				i.anyGetsContext = true
			}
			args = args[:2]
		}
		for _, arg := range args {
			i.argument(arg, s)
		}
	}
}

func (i *inspector) outputCall(command *parse.CommandNode) {
	call := OutputCall{Line: i.lineOf(command)}
	if len(command.Args) > 1 {
		if field, isLiteral := command.Args[1].(*parse.StringNode); isLiteral {
			call.Field = field.Text
		}
	}
	i.usage.OutputCalls = append(i.usage.OutputCalls, call)
}

func (i *inspector) lineOf(node parse.Node) int {
	before, _ := slices.BinarySearch(i.lineEnds, int(node.Position()))
	return before + 1
}

func (i *inspector) givesContext(pipe *parse.PipeNode, s scope) bool {
	return len(pipe.Cmds) == 1 && len(pipe.Cmds[0].Args) == 1 && i.isContext(pipe.Cmds[0].Args[0], s)
}

func (i *inspector) isContext(node parse.Node, s scope) bool {
	if variable, ok := node.(*parse.VariableNode); ok {
		return len(variable.Ident) == 1 && i.contextVariables[variable.Ident[0]]
	}
	return node.Type() == parse.NodeDot && s.dotMayBeRoot
}

func spells(node parse.Node, text string) bool {
	return node.Type() != parse.NodePipe && node.Type() != parse.NodeChain && node.String() == text
}

func (i *inspector) argument(node parse.Node, s scope) {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		i.usage.Volatile = i.usage.Volatile || node.Ident == lookupFunc || random.Draws(node.Ident)
	case *parse.PipeNode:
		i.pipe(node, s)
	case *parse.ChainNode:
		s.testing = false
		i.argument(node.Node, s)
	case *parse.DotNode:
		if s.dotMayBeRoot {
			i.path(nil, node, s)
		}
	case *parse.FieldNode:
		if s.dotMayBeRoot {
			i.path(node.Ident, node, s)
		}
	case *parse.VariableNode:
		if i.contextVariables[node.Ident[0]] {
			i.path(node.Ident[1:], node, s)
		}
	}
}

// path records a read of the context at a path of keys.
func (i *inspector) path(path []string, at parse.Node, s scope) {
	if len(path) == 0 {
		i.readWhole = append(i.readWhole, s.template)
		return
	}
	reads := func(field string) bool {
		return path[0] == "instance" && (len(path) == 1 || path[1] == field)
	}
	i.usage.Labels = i.usage.Labels || reads("labels")
	i.usage.Annotations = i.usage.Annotations || reads("annotations")
	i.usage.AnyParameter = i.usage.AnyParameter || len(path) == 1 && path[0] == "parameters"
	if len(path) >= 2 && path[0] == "parameters" {
		i.usage.References = append(i.usage.References, Reference{Parameter: path[1], Line: i.lineOf(at), Tested: s.testing && len(path) == 2})
	}
}
