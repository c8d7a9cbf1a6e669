package skim

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/templet-io/templet/internal/external"
)

// maxTexts bounds what one field may be. Past it, the field counts as open.
const maxTexts = 64

// gap stands for what an action prints within a line. It means nothing to YAML.
var gap = regexp.MustCompile(`zqgap(\d+)qz`)

// filled is a line that an action of its own fills with what may be a whole object.
const filled = "#zqfilled"

// flattener writes the text of all of a template's branches, one after the other.
type flattener struct {
	source  string
	choices Choices
	// gaps has what each may print, or nil if that may be anything.
	gaps    [][]string
	lookups []external.Lookup
}

func (f *flattener) list(list *parse.ListNode) string {
	if list == nil {
		return ""
	}
	var text strings.Builder
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			text.Write(node.Text)
		case *parse.ActionNode:
			text.WriteString(f.action(node))
		case *parse.TemplateNode:
			if f.noteLookups(node.Pipe); !f.startsLine(node) {
				text.WriteString(f.gap(nil))
			}
		case *parse.IfNode:
			text.WriteString(f.branch(&node.BranchNode))
		case *parse.RangeNode:
			text.WriteString(f.branch(&node.BranchNode))
		case *parse.WithNode:
			text.WriteString(f.branch(&node.BranchNode))
		}
	}
	return text.String()
}

func (f *flattener) action(node *parse.ActionNode) string {
	f.noteLookups(node.Pipe)
	switch function := node.Pipe.Cmds[0].Args[0].String(); {
	case len(node.Pipe.Decl) > 0 || function == "fail":
		return ""
	case !f.startsLine(node):
		return f.gap(f.printedBy(node.Pipe))
	case function == "include" || function == "required":
		// What is included is skimmed where it is defined.
		return ""
	}
	return "\n" + filled + "\n"
}

// branch makes a gap of one that lies within a line, as in "kind: {{ if .x }}Role{{ else }}ClusterRole{{ end }}".
func (f *flattener) branch(node *parse.BranchNode) string {
	f.noteLookups(node.Pipe)
	first, second := f.list(node.List), f.list(node.ElseList)
	if f.startsLine(node) && !strings.Contains(first+second, "\n") {
		return first + "\n" + second
	}
	if strings.Contains(first+second, "\n") {
		return first + second
	}
	one, other := f.expand(first), f.expand(second)
	if one == nil || other == nil || node.NodeType == parse.NodeRange {
		return f.gap(nil)
	}
	return f.gap(slices.Concat(one, other))
}

// startsLine goes by the source, since "{{-" has taken the line break out of the tree.
func (f *flattener) startsLine(node parse.Node) bool {
	before := f.source[:max(strings.LastIndex(f.source[:node.Position()], "{{"), 0)]
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// plainParameter matches an action that prints a parameter as it is.
var plainParameter = regexp.MustCompile(`^\$?\.parameters\.(\w+)(?: \| s?quote)?$`)

func (f *flattener) printedBy(pipe *parse.PipeNode) []string {
	if match := plainParameter.FindStringSubmatch(pipe.String()); match != nil {
		return f.choices[match[1]]
	}
	return nil
}

func (f *flattener) gap(texts []string) string {
	f.gaps = append(f.gaps, texts)
	return fmt.Sprintf("zqgap%dqz", len(f.gaps)-1)
}

// expand returns each text that one with gaps may be, or nil if it may be anything.
func (f *flattener) expand(text string) (texts []string) {
	at := gap.FindStringSubmatchIndex(text)
	if at == nil {
		return []string{text}
	}
	number, err := strconv.Atoi(text[at[2]:at[3]])
	if err != nil || number >= len(f.gaps) {
		return nil
	}
	tails := f.expand(text[at[1]:])
	if len(tails)*len(f.gaps[number]) > maxTexts {
		return nil
	}
	for _, printed := range f.gaps[number] {
		for _, tail := range tails {
			texts = append(texts, text[:at[0]]+printed+tail)
		}
	}
	return texts
}

// anyName stands for the name of a lookup that does not ask for a list.
const anyName = "*"

func (f *flattener) noteLookups(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	for _, command := range pipe.Cmds {
		literals := map[int]string{}
		for i, arg := range command.Args {
			if chain, isChain := arg.(*parse.ChainNode); isChain {
				arg = chain.Node
			}
			switch arg := arg.(type) {
			case *parse.PipeNode:
				f.noteLookups(arg)
			case *parse.StringNode:
				literals[i] = arg.Text
			}
		}
		if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall && function.Ident == "lookup" {
			lookup := external.Lookup{APIVersion: literals[1], Kind: literals[2], Name: anyName}
			if name, isLiteral := literals[4]; isLiteral {
				lookup.Name = name
			}
			f.lookups = append(f.lookups, lookup)
		}
	}
}
