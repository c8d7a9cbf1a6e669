package guard

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// MustStayData follows the name of a value that has become structure.
const MustStayData = " would change the structure of the YAML around it, and must stay data: " +
	"write it with quote or toJson, or parse it with fromYaml"

// Reshaped returns the number of the first document whose shape differs from
// its shadow's, or 0. Text that is invalid either way is the template's own
// fault, which the caller meets when it parses the text. Where documents are
// objects, a value may not be a whole one.
func Reshaped(text, shadow string, valueMayBeRoot bool) int {
	if text == shadow {
		return 0
	}
	nextReal, stopReal := iter.Pull2(yamlvalue.Documents(text))
	defer stopReal()
	nextShadow, stopShadow := iter.Pull2(yamlvalue.Documents(shadow))
	defer stopShadow()
	for document := 1; ; document++ {
		actual, actualErr, actualMore := nextReal()
		model, modelErr, modelMore := nextShadow()
		switch {
		case !actualMore && !modelMore, actualErr != nil && modelErr != nil:
			return 0
		case actual == nil || model == nil:
			return document
		case !valueMayBeRoot && actual.Kind != model.Kind, !sameShape(actual, model), comments(actual) > comments(model):
			return document
		}
	}
}

func sameShape(actual, model *yaml.Node) bool {
	if actual.Anchor != model.Anchor || actual.Style&yaml.TaggedStyle != model.Style&yaml.TaggedStyle {
		return false
	}
	if holdsToken(model) {
		wholeFlowNode := model.Style == 0 && IsToken(model.Value) && actual.Style&yaml.FlowStyle != 0
		return actual.Kind == yaml.ScalarNode || wholeFlowNode && selfContained(actual)
	}
	if actual.Kind != model.Kind || actual.Value != model.Value || len(actual.Content) != len(model.Content) {
		return false
	}
	if model.Kind == yaml.MappingNode {
		return sameMembers(actual.Content, model.Content)
	}
	return slices.EqualFunc(actual.Content, model.Content, sameShape)
}

func holdsToken(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && strings.Contains(node.Value, marker)
}

// sameMembers pairs keys by name or fingerprint, since toYaml sorts tokens
// differently from the keys they stand for. The rest are paired in order.
func sameMembers(actual, model []*yaml.Node) bool {
	named := map[string][]int{}
	for j := 0; j < len(model); j += 2 {
		name := model[j].Value
		if holdsToken(model[j]) && IsToken(name) {
			name = marker + tokenPattern.FindStringSubmatch(name)[1]
		}
		named[name] = append(named[name], j)
	}
	paired := make([]bool, len(model))
	var unnamed []int
	for i := 0; i < len(actual); i += 2 {
		name := actual[i].Value
		if len(named[name]) == 0 || strings.HasPrefix(name, marker) {
			name = marker + fingerprint(name)
		}
		if len(named[name]) == 0 {
			unnamed = append(unnamed, i)
			continue
		}
		j := named[name][0]
		if !sameMember(actual[i:], model[j:]) {
			return false
		}
		named[name], paired[j] = named[name][1:], true
	}
	for j := 0; j < len(model); j += 2 {
		if paired[j] {
			continue
		}
		if !sameMember(actual[unnamed[0]:], model[j:]) {
			return false
		}
		unnamed = unnamed[1:]
	}
	return true
}

// sameMember compares the key and the value that each list starts with.
func sameMember(actual, model []*yaml.Node) bool {
	if !sameShape(actual[0], model[0]) || !sameShape(actual[1], model[1]) {
		return false
	}
	// What stands under a merge key becomes siblings, so the template must have written it.
	return actual[0].Tag != "!!merge" || model[0].Tag == "!!merge" && !mergesToken(model[1])
}

func mergesToken(source *yaml.Node) bool {
	source = cmp.Or(source.Alias, source)
	return holdsToken(source) || source.Kind == yaml.SequenceNode &&
		slices.ContainsFunc(source.Content, func(item *yaml.Node) bool { return holdsToken(cmp.Or(item.Alias, item)) })
}

// selfContained reports whether a node neither reads nor redefines an anchor.
func selfContained(node *yaml.Node) bool {
	return node.Kind != yaml.AliasNode && node.Anchor == "" &&
		!slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !selfContained(child) })
}

// comments counts line comments. A value that starts one cuts off the rest of its line.
func comments(node *yaml.Node) int {
	count := min(len(node.LineComment), 1)
	for _, child := range node.Content {
		count += comments(child)
	}
	return count
}
