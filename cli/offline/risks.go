package offline

import (
	"regexp"
	"strings"
	"text/template/parse"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// risks warns of what works at first, and loses data later. The renders are complete ones of the Template.
func risks(template *entry, renders []*pass) (problems manifestfiles.Problems) {
	if template.template.IsOff() {
		return nil
	}
	if kind := kindFromList(template, renders); kind != "" && template.template.Spec.Sync.PruneLimit == nil {
		problems = append(problems, template.at("spec.sync").Warnf("%s: it renders %ss from a list, and would delete them all if that came back empty; "+
			"set sync.pruneLimit", template.ref, kind))
	}
	return problems
}

// costlyKind finds the kinds whose deletion takes other objects with it, at the top level of a document.
var costlyKind = regexp.MustCompile(`(?m)^(?:\{[^{}\[\n]*?)?"?kind"?:\s*["']?(Namespace|` + api.KindInstance + `)\b`)

// kindFromList goes by the text too, since the list is often empty without a cluster.
func kindFromList(template *entry, renders []*pass) string {
	spec := template.template.Spec
	tree, trees := parse.New("gotemplate"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(spec.GoTemplate, "", "", trees); err == nil && tree.Root != nil {
		if kind := kindInRange(tree.Root); kind != "" {
			return kind
		}
	}
	for _, p := range renders {
		counts := map[string]int{}
		for _, e := range p.entries {
			if id := e.ref.ID(); (id.Is("", "Namespace") || id.Is(api.Group, api.KindInstance)) && p.isNamedByList(e.ref) {
				if counts[id.Kind]++; counts[id.Kind] > 1 {
					return id.Kind
				}
			}
		}
	}
	return ""
}

func kindInRange(list *parse.ListNode) string {
	if list == nil {
		return ""
	}
	for _, node := range list.Nodes {
		var branches []*parse.ListNode
		switch node := node.(type) {
		case *parse.RangeNode:
			if match := costlyKind.FindStringSubmatch(node.List.String()); match != nil {
				return match[1]
			}
		case *parse.IfNode:
			branches = []*parse.ListNode{node.List, node.ElseList}
		case *parse.WithNode:
			branches = []*parse.ListNode{node.List, node.ElseList}
		}
		for _, branch := range branches {
			if kind := kindInRange(branch); kind != "" {
				return kind
			}
		}
	}
	return ""
}

// isNamedByList reports whether a value in a list parameter is a word of an object's name or namespace.
func (p *pass) isNamedByList(ref object.Ref) (named bool) {
	words := "-" + ref.Name + "-" + ref.Namespace + "-"
	for _, value := range p.inputs.Values {
		list, _ := value.Data.([]any)
		jsonvalue.Walk(list, func(scalar any, isKey bool) {
			word := jsonvalue.Text(scalar)
			named = named || !isKey && word != "" && strings.Contains(words, "-"+word+"-")
		})
	}
	return named
}
