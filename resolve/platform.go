package resolve

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
)

// Platform reads the values that a Template's parameters take from its namespace. Nothing of an instance goes into that.
type Platform struct {
	// Namespace is the Template's, and Tenant is set unless that is trusted.
	Namespace string
	Tenant    bool
	// Reader acts as the controller. It is nil for a caller that reads nothing.
	Reader Reader
}

// Check finds the sources that could never be read.
func (p Platform) Check(definitions []api.ParameterDefinition) (problems Problems) {
	for _, definition := range definitions {
		if problem := p.check(definition); problem != nil {
			problems = append(problems, *problem)
		}
	}
	return problems
}

func (p Platform) check(definition api.ParameterDefinition) *Problem {
	if definition.ValueFrom == nil {
		return nil
	}
	source := p.sourceOf(definition)
	field := source.ObjectFieldRef
	if slices.ContainsFunc(namespacesIn(&source), func(namespace *string) bool { return *namespace != p.Namespace }) || field != nil && field.NamespaceSelector != nil {
		return problemf(definition.Name, api.ReasonInvalidParameter,
			"has a valueFrom that names other namespaces, but a Template reads only its own: copy the value into %s", p.Namespace)
	}
	if field != nil {
		if _, err := jsonpath.ParseQuery("{" + field.JSONPath + "}"); err != nil {
			return problemf(definition.Name, api.ReasonInvalidParameter, "has an invalid valueFrom: jsonPath %q: %v", field.JSONPath, err)
		}
	}
	return nil
}

// Values reads each parameter that has a source. Its errors are those of Parameters.
func (p Platform) Values(definitions []api.ParameterDefinition) (values []Value, err error) {
	var problems Problems
	for _, definition := range definitions {
		if definition.ValueFrom == nil {
			continue
		}
		value, problem := p.read(definition)
		if problem == nil {
			value.Data, problem = conform(definition, value.Data, len(value.Secrets) > 0)
		}
		if values = append(values, value); problem != nil {
			problems = append(problems, *problem)
		}
	}
	return values, problems.err()
}

// forInstance does not quote a value that does not fit, since a reader of the instance may have no right to see it.
func (p Platform) forInstance(definition api.ParameterDefinition) (value Value, problem *Problem) {
	if value, problem = p.read(definition); problem != nil {
		return value, problem
	}
	if value.Data, problem = conform(definition, value.Data, true); problem != nil {
		return value, problemf(definition.Name, api.ReasonInvalidParameter, "does not accept the value of the Template's source; the Template's status says why")
	}
	return value, nil
}

func (p Platform) read(definition api.ParameterDefinition) (Value, *Problem) {
	for _, problem := range []*Problem{checkDefinition(definition), p.check(definition)} {
		if problem != nil {
			return Value{}, problem
		}
	}
	if p.Reader == nil {
		return Value{}, invalidf("the Template's source is not read here").problem(definition.Name)
	}
	value, err := sourceReader{Reader: p.Reader, definition: definition, home: p.Namespace, tenant: p.Tenant, ofTemplate: true}.read(new(p.sourceOf(definition)))
	if err != nil {
		return Value{}, classify(err).problem(definition.Name)
	}
	value.Name, value.FromPlatform = definition.Name, true
	return value, nil
}

// sourceOf returns a parameter's source with its namespace. A list too stays within the Template's.
func (p Platform) sourceOf(definition api.ParameterDefinition) api.ValueSource {
	return within(*definition.ValueFrom, p.Namespace)
}

// SourcesOf returns what an instance's parameters read: its own sources, and those of the Template that it does not
// override. The Template may be nil. Only the instance's own may lack a namespace.
func SourcesOf(instance *api.TemplateInstance, template *api.Template) (sources []api.ValueSource) {
	for _, parameter := range instance.Spec.Parameters {
		if parameter.ValueFrom != nil {
			sources = append(sources, *parameter.ValueFrom)
		}
	}
	if template == nil {
		return sources
	}
	for _, definition := range template.Spec.Parameters {
		if definition.ValueFrom != nil && OverrideOf(definition, instance) == nil {
			sources = append(sources, Platform{Namespace: template.Namespace}.sourceOf(definition))
		}
	}
	return sources
}
