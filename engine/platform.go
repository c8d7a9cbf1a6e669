package engine

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

func (t *Template) platform(trustedNamespaces []string, reader resolve.Reader) resolve.Platform {
	return resolve.Platform{Namespace: t.Namespace, Tenant: isTenant(trustedNamespaces, t.Namespace), Reader: reader}
}

// WithPlatformValues returns the Template with what its own sources have now among its defaults, for a dry run.
// Its errors are resolve.Parameters'.
func (t *Template) WithPlatformValues(trustedNamespaces []string, reader resolve.Reader) (*Template, error) {
	values, err := t.platform(trustedNamespaces, reader).Values(t.Spec.Parameters)
	if err != nil || len(values) == 0 {
		return t, err
	}
	filled := *t
	filled.defaults = slices.Clone(t.defaults)
	for _, value := range values {
		filled.defaults[slices.IndexFunc(t.defaults, func(other resolve.Value) bool { return other.Name == value.Name })] = value
	}
	others := slices.DeleteFunc(slices.Clone(t.Spec.Parameters), func(definition api.ParameterDefinition) bool { return definition.ValueFrom != nil })
	_, filled.allDefaults, _ = resolve.Defaults(others)
	return &filled, nil
}

// SourcesOf is resolve.SourcesOf. The Template may be nil.
func (t *Template) SourcesOf(instance *api.TemplateInstance) []api.ValueSource {
	if t == nil {
		return resolve.SourcesOf(instance, nil)
	}
	return resolve.SourcesOf(instance, t.Template)
}

// KnownSources is SourcesOf for a caller without the Template. Of that one's sources, it has those that the status names.
func KnownSources(instance *api.TemplateInstance) []api.ValueSource {
	sources := resolve.SourcesOf(instance, nil)
	for _, parameter := range instance.Status.ResolvedParameters {
		if parameter.ValueFrom != nil {
			sources = append(sources, *parameter.ValueFrom)
		}
	}
	return sources
}
