package engine

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

// Deprecations says what an instance uses that it no longer should.
func (t *Template) Deprecations(instance *api.TemplateInstance) (messages []string) {
	if t.Spec.Deprecated != "" {
		messages = append(messages, fmt.Sprintf("Template %s/%s is deprecated: %s", t.Namespace, t.Name, t.Spec.Deprecated))
	}
	for _, definition := range t.Spec.Parameters {
		if definition.Deprecated != "" && resolve.OverrideOf(definition, instance) != nil {
			messages = append(messages, DeprecationOf(definition))
		}
	}
	return messages
}

// DeprecationOf is the warning for those who set a deprecated parameter.
func DeprecationOf(definition api.ParameterDefinition) string {
	return fmt.Sprintf("parameter %q is deprecated: %s", definition.Name, definition.Deprecated)
}
