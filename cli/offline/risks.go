package offline

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// risks warns of what works at first, and loses data later. The renders are complete ones of the Template.
func (s *Session) risks(ctx context.Context, template *entry, renders []*pass) (problems manifestfiles.Problems) {
	if template.template.IsOff() {
		return nil
	}
	// An instance's names say more than those of the dry run, which comes first.
	for _, p := range slices.Backward(renders) {
		if rotating := s.rotatingSecrets(ctx, p); len(rotating) > 0 {
			problems = append(problems, template.sourceLine(0).Warnf("%s: a random value in %s would rotate at each change of the Template or its parameters; "+
				"use a parameter with generate, or keep the value with lookup", template.ref, p.inputs.Redactor.Text(strings.Join(rotating, ", "))))
			break
		}
	}
	if kind := kindFromList(template, renders); kind != "" && template.template.Spec.Sync.PruneLimit == nil {
		problems = append(problems, template.at("spec.sync").Warnf("%s: it renders %ss from a list, and would delete them all if that came back empty; "+
			"set sync.pruneLimit", template.ref, kind))
	}
	return problems
}

// rotatingSecrets renders again. A Secret that the render looks up is taken to keep its values.
func (s *Session) rotatingSecrets(ctx context.Context, p *pass) (names []string) {
	isSecret := func(e *entry) bool { return e.ref.ID().Is("", "Secret") }
	if !p.template.template.Usage.Volatile || !slices.ContainsFunc(p.entries, isSecret) {
		return nil
	}
	for i, again := range s.counterparts(ctx, p, p.input) {
		first := p.marked[i]
		ref := object.RefTo(first)
		if again == nil || !ref.ID().Is("", "Secret") || looksUp(p.input.Answers, ref) {
			continue
		}
		if !reflect.DeepEqual(first.Object["data"], again["data"]) || !reflect.DeepEqual(first.Object["stringData"], again["stringData"]) {
			names = append(names, "Secret "+ref.Name)
		}
	}
	return names
}

func looksUp(answers external.Answers, ref object.Ref) bool {
	for lookup := range answers.Lookups {
		if lookup.Kind == ref.Kind && (lookup.Name == ref.Name || lookup.Name == "") {
			return true
		}
	}
	return false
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
