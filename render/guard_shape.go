package render

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlstream"
)

const mustStayData = " would change the structure of the YAML around it, and must stay data: " +
	"write it with quote or toJson, or parse it with fromYaml"

// executeGuarded runs the template, and fails if an untrusted string became structure.
func executeGuarded(in Input) (string, error) {
	start := time.Now()
	guard := newGuard(func(string) bool { return true })
	out, err := execute(in, guard)
	if err != nil {
		return "", err
	}
	var suspects []string
	for _, index := range guard.originsIn(out.shadow.String()) {
		origin := guard.origins[index]
		if origin.unsafeInChart && in.Tenant && in.Chart != nil {
			return "", fmt.Errorf("%s holds a line break or \"{{\", which a tenant may not pass to a Helm chart: "+
				"use a parameter with a pattern, or add the namespace to --trusted-namespaces", origin.name)
		}
		suspects = append(suspects, origin.name)
	}
	if document := out.reshaped(in); document != 0 {
		slices.Sort(suspects)
		return "", fmt.Errorf("document %d: %s%s", document, strings.Join(culprits(in, suspects, start), ", "), mustStayData)
	}
	return out.text.String(), nil
}

// culprits narrows the suspects by running the template with one of them
// shadowed at a time, while there is time for it.
func culprits(in Input, suspects []string, start time.Time) []string {
	guilty := slices.DeleteFunc(slices.Clone(suspects), func(suspect string) bool {
		if len(suspects) == 1 || time.Since(start) > timeLimit/4 {
			return false
		}
		out, err := execute(in, newGuard(func(origin string) bool { return origin == suspect }))
		return err == nil && out.reshaped(in) == 0
	})
	if len(guilty) == 0 {
		return suspects
	}
	return guilty
}

func (o *output) reshaped(in Input) int {
	return reshaped(o.text.String(), o.shadow.String(), in.Chart != nil)
}

// reshaped returns the number of the first document whose shape differs from
// its shadow's, or 0. Text that is invalid either way is the template's own
// fault, which the caller meets when it parses the text. Where documents are
// objects, a value may not be a whole one.
func reshaped(text, shadow string, valueMayBeRoot bool) int {
	if text == shadow {
		return 0
	}
	nextReal, stopReal := iter.Pull2(yamlstream.Documents(text))
	defer stopReal()
	nextShadow, stopShadow := iter.Pull2(yamlstream.Documents(shadow))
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
		wholeFlowNode := model.Style == 0 && isToken(model.Value) && actual.Style&yaml.FlowStyle != 0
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

// sameMembers pairs the template's own keys by name, and the untrusted ones by
// fit, since toYaml sorts tokens differently from the keys they stand for.
func sameMembers(actual, model []*yaml.Node) bool {
	own := map[string][]int{}
	var untrusted []int
	for i := 0; i < len(model); i += 2 {
		if holdsToken(model[i]) {
			untrusted = append(untrusted, i)
		} else {
			own[model[i].Value] = append(own[model[i].Value], i)
		}
	}
	for i := 0; i < len(actual); i += 2 {
		key, value := actual[i], actual[i+1]
		fits := func(j int) bool { return sameShape(key, model[j]) && sameShape(value, model[j+1]) }
		if named := own[key.Value]; len(named) > 0 {
			// What stands under a merge key becomes siblings.
			if !fits(named[0]) || key.Tag == "!!merge" && value.Kind != model[named[0]+1].Kind {
				return false
			}
			own[key.Value] = named[1:]
			continue
		}
		at := slices.IndexFunc(untrusted, fits)
		if at < 0 || key.Tag == "!!merge" {
			return false
		}
		untrusted[at] = untrusted[0]
		untrusted = untrusted[1:]
	}
	return true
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
