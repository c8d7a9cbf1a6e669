package template

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/engine"
)

const maxExamples = 3

// countFormerNames lists also the names that nobody uses, since those can go.
func countFormerNames(template *engine.Template, instances []*api.TemplateInstance) (uses []api.FormerNameUse) {
	for _, definition := range template.Spec.Parameters {
		for _, name := range definition.FormerNames {
			var users []string
			for _, instance := range instances {
				if rollout.IsUser(instance, template) && template.NeedsFormerName(instance, definition, name) {
					users = append(users, instance.Namespace+"/"+instance.Name)
				}
			}
			slices.Sort(users)
			uses = append(uses, api.FormerNameUse{Name: name, Parameter: definition.Name, Instances: int32(len(users)), Examples: users[:min(len(users), maxExamples)]})
		}
	}
	return uses
}
