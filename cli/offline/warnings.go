package offline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// warnings finds what is valid and probably not meant, from a Template's dry run
// and the passes of its instances. The renders are the complete ones among those.
func warnings(dryRun *pass, instances, renders []*pass) (problems manifestfiles.Problems) {
	template := dryRun.template
	for _, text := range template.template.Texts {
		for _, reference := range text.Usage.References {
			if message := referenceMistake(template.template.Spec.Parameters, reference, instances); message != "" {
				problems = append(problems, template.sourceLine(text, reference.Line).Warnf("%s: %s", template.ref, message))
			}
		}
	}
	if template.template.Spec.API != nil && template.template.IsOff() {
		problems = append(problems, template.at("spec.sync.mode").Warnf("%s: %s", template.ref, kinds.FrozenWarning))
	}
	if skipped := skippedHooks(renders); len(skipped) > 0 {
		problems = append(problems, template.at("spec.helm").Warnf("%s: the chart's hooks and tests are left out, and it may not work without them: %s; "+
			"set helm.hooks to Run to run the hooks", template.ref, strings.Join(skipped, ", ")))
	}
	for i, output := range template.template.Spec.Outputs {
		if source := sourceOf(output); neverRendered(template, source, renders) {
			problems = append(problems, template.at(fmt.Sprintf("spec.outputs[%d]", i)).Warnf(
				"%s: output %q reads %s, which is never rendered", template.ref, output.Name, strings.TrimSpace(source.APIVersion+" "+source.String())))
		}
	}
	return problems
}

// skippedHooks prefers the names that an instance gives to those of the dry run, which comes first.
func skippedHooks(renders []*pass) (skipped []string) {
	for _, p := range slices.Backward(renders) {
		for _, hook := range p.evaluation.SkippedHooks {
			skipped = append(skipped, p.inputs.Redactor.Text(hook))
		}
		if len(skipped) > 0 {
			break
		}
	}
	return skipped
}

func referenceMistake(definitions []api.ParameterDefinition, reference render.Reference, instances []*pass) string {
	name := reference.Parameter
	i := slices.IndexFunc(definitions, func(definition api.ParameterDefinition) bool { return definition.Name == name })
	switch {
	case i < 0:
		return fmt.Sprintf("parameter %q is used but not declared", name)
	case !reference.Tested || definitions[i].Type == api.TypeBool:
	case defaultsToFalseString(definitions[i]) || slices.ContainsFunc(instances, func(p *pass) bool { return p.setsFalseString(name) }):
		return fmt.Sprintf(`parameter %q is a string, and a bare if takes the string "false" as true: compare it with eq, or declare it with type: bool`, name)
	}
	return ""
}

func defaultsToFalseString(definition api.ParameterDefinition) bool {
	if definition.Value == nil {
		return false
	}
	value, _ := jsonvalue.Decode(definition.Value.Raw)
	return isFalseString(value)
}

func (p *pass) setsFalseString(name string) bool {
	return p.inputs != nil && slices.ContainsFunc(p.inputs.Values, func(value resolve.Value) bool {
		return value.Name == name && len(value.Secrets) == 0 && isFalseString(value.Data)
	})
}

func isFalseString(value any) bool {
	text, _ := value.(string)
	return strings.EqualFold(text, "false")
}

// sourceOf has no name for fromAll.
func sourceOf(output api.Output) object.Ref {
	if from := output.From; from != nil {
		return object.Ref{APIVersion: from.APIVersion, Kind: from.Kind, Namespace: from.Namespace, Name: from.Name}
	}
	return object.Ref{APIVersion: output.FromAll.APIVersion, Kind: output.FromAll.Kind, Namespace: output.FromAll.Namespace}
}

// neverRendered gives the benefit of the doubt to a kind that the text names
// and no render shows: it may be under an if or a range.
func neverRendered(template *entry, source object.Ref, renders []*pass) bool {
	kindRendered := false
	for _, p := range renders {
		if p.renders(source) {
			return false
		}
		kindRendered = kindRendered || slices.ContainsFunc(p.entries, func(e *entry) bool { return e.ref.Kind == source.Kind })
	}
	chartMayRender := template.template.Spec.Helm != nil && !slices.ContainsFunc(renders, func(p *pass) bool { return p.subject != template })
	return kindRendered || !chartMayRender && !mayRender(template.template.Spec.GoTemplate, source.Kind)
}

// computedKind finds an action that prints a kind, or a whole object.
var computedKind = regexp.MustCompile(`kind"?:\s*\S*\{\{|(?m:^\{\{.*\bto(Yaml|Json)\b)`)

func mayRender(text, kind string) bool {
	return computedKind.MatchString(text) || regexp.MustCompile(`\b`+regexp.QuoteMeta(kind)+`\b`).MatchString(text)
}

func (p *pass) renders(source object.Ref) bool {
	resolved := p.inputs.OutputSources(p.inventory())
	for _, part := range []*string{&source.Name, &source.Namespace} {
		if value, ok := resolved[*part]; ok {
			*part = value
		} else if strings.Contains(*part, "{") && p.subject == p.template && p.template.template.Usage.Labels {
			// A dry run has no labels to fill the name with.
			*part = ""
		}
	}
	if source.Name != "" && source.Namespace == "" {
		source.Namespace = p.Owner.Namespace
	}
	return slices.ContainsFunc(p.entries, func(e *entry) bool {
		return e.ref.ID().Is(source.ID().Group, source.Kind) && (source.Name == "" || e.ref.Name == source.Name) &&
			(source.Namespace == "" || e.ref.Namespace == "" || e.ref.Namespace == source.Namespace)
	})
}
