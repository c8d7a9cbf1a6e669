// Package outputs turns a Template's output definitions and an instance's live
// objects into status.outputs. It makes no API call.
package outputs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/object"
)

// Plan is a Template's outputs, compiled once and safe to share.
type Plan struct {
	outputs []*output
	// expressions are the templated source names and namespaces.
	expressions map[string]*jsonpath.Template
}

// Fault is a mistake in the definition of an output.
type Fault struct {
	// Index is the output's position in spec.outputs.
	Index   int
	Message string
}

type output struct {
	name string
	// source has an empty name for fromAll. Its name and namespace may be expressions.
	source  object.Ref
	forEach *jsonpath.Query
	key     *jsonpath.Template
	fields  []field
	// faults make the output unusable, and leave the others working.
	faults []string
}

// Compile prepares the definitions. Those with a fault stay unresolved.
func Compile(definitions []api.Output) *Plan {
	plan := &Plan{expressions: map[string]*jsonpath.Template{}}
	owners := map[string]string{}
	for _, definition := range definitions {
		out := &output{name: definition.Name}
		plan.compileSource(out, definition)
		out.compileIteration(definition)
		for _, spec := range definition.Fields {
			if owner, taken := owners[spec.Name]; taken {
				out.faultf("duplicate field name %q, already used by output %q; field names must be unique across all outputs", spec.Name, owner)
			}
			owners[spec.Name] = cmp.Or(owners[spec.Name], definition.Name)
			compiled, err := compileField(spec)
			if err != nil {
				out.faultf("field %q: %v", spec.Name, err)
			}
			out.fields = append(out.fields, compiled)
		}
		plan.outputs = append(plan.outputs, out)
	}
	return plan
}

func (p *Plan) compileSource(out *output, definition api.Output) {
	switch from, all := definition.From, definition.FromAll; {
	case from != nil && all == nil:
		out.source = object.Ref{APIVersion: from.APIVersion, Kind: from.Kind, Namespace: from.Namespace, Name: from.Name}
	case all != nil && from == nil:
		out.source = object.Ref{APIVersion: all.APIVersion, Kind: all.Kind, Namespace: all.Namespace}
	default:
		out.faultf("set exactly one of from and fromAll")
	}
	if out.source.Kind == "Secret" {
		out.faultf("a Secret may not be an output source")
	}
	for _, text := range []string{out.source.Name, out.source.Namespace} {
		if !isExpression(text) {
			continue
		}
		if template, err := jsonpath.ParseTemplate(text); err != nil {
			out.faultf("source %q: %v", text, err)
		} else {
			p.expressions[text] = template
		}
	}
}

func (o *output) compileIteration(definition api.Output) {
	var err error
	if definition.ForEach != "" {
		if o.forEach, err = jsonpath.ParseQuery(definition.ForEach); err != nil {
			o.faultf("forEach %q: %v", definition.ForEach, err)
		}
		if definition.From == nil {
			o.faultf("forEach requires from")
		}
		if definition.KeyTemplate == "" {
			o.faultf("forEach requires keyTemplate")
		}
	}
	if definition.KeyTemplate != "" {
		if o.key, err = jsonpath.ParseTemplate(definition.KeyTemplate); err != nil {
			o.faultf("keyTemplate %q: %v", definition.KeyTemplate, err)
		}
	}
}

func (o *output) faultf(format string, args ...any) {
	o.faults = append(o.faults, fmt.Sprintf("output %q: ", o.name)+fmt.Sprintf(format, args...))
}

func isExpression(text string) bool { return strings.Contains(text, "{") }

// Faults lists the mistakes in the definitions.
func (p *Plan) Faults() (faults []Fault) {
	for i, out := range p.outputs {
		for _, message := range out.faults {
			faults = append(faults, Fault{Index: i, Message: message})
		}
	}
	return faults
}

// Expressions lists the templated source names and namespaces.
func (p *Plan) Expressions() []string {
	return slices.Sorted(maps.Keys(p.expressions))
}

// Sources evaluates each expression over a template's context, and leaves out
// those that match nothing. The result is stored in status.outputSources, so
// that Extract needs no parameter.
func (p *Plan) Sources(context map[string]any) map[string]string {
	sources := map[string]string{}
	for text, template := range p.expressions {
		if value, err := template.Execute(context); err == nil {
			sources[text] = value
		}
	}
	return sources
}

// Reads reports whether some output of an instance in this namespace reads an object that it renders.
func (p *Plan) Reads(namespace string, status *api.InstanceStatus, ref object.Ref) bool {
	return slices.ContainsFunc(p.outputs, func(out *output) bool {
		want, unresolved := out.wanted(namespace, status)
		return unresolved == "" && out.reads(want, ref)
	})
}

// wanted returns the output's source for one instance, or an expression in it that has no value.
func (o *output) wanted(namespace string, status *api.InstanceStatus) (want object.Ref, unresolved string) {
	want = o.source
	for _, part := range []*string{&want.Name, &want.Namespace} {
		if !isExpression(*part) {
			continue
		}
		resolved, ok := status.OutputSources[*part]
		if !ok {
			return want, *part
		}
		*part = resolved
	}
	if o.source.Name != "" && want.Namespace == "" {
		want.Namespace = namespace
	}
	return want, ""
}

func (o *output) reads(want, ref object.Ref) bool {
	inScope := want.Namespace == "" || ref.Namespace == "" || ref.Namespace == want.Namespace
	return inScope && ref.Kind == want.Kind && (o.source.Name == "" || ref.Name == want.Name) && ref.ID().Is(want.ID().Group, want.Kind)
}
