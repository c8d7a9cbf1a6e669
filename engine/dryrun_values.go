package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

// DryRunOf is DryRun for a stand-in instance that sets some parameters, and has no source. Its errors are those of Resolve.
func (t *Template) DryRunOf(instance *api.TemplateInstance, renderer Renderer) (*Evaluation, error) {
	inputs, err := t.Resolve(instance, false, nil, Generated{})
	if err != nil {
		return nil, err
	}
	return t.dryRunWith(inputs, renderer), nil
}

var (
	inOwnText = regexp.MustCompile(`^template: (?:` + GoTemplateName + `|` + ValuesTemplateName + `):`)
	misuse    = regexp.MustCompile(`no template "|template ".*" not defined|wrong number of args|can't give argument to non-function`)
	// missedPath finds a plain path that leads nowhere.
	missedPath = regexp.MustCompile(`at <\$?\.([\w.]+)>: (?:map has no entry for key|can't evaluate field)`)
)

// FailsWithAnyValues reports whether an action has failed that no instance could pass, such as one that reads an undeclared parameter.
func (t *Template) FailsWithAnyValues(message string) bool {
	missed := missedPath.FindStringSubmatch(message)
	if !inOwnText.MatchString(message) || missed == nil {
		return inOwnText.MatchString(message) && misuse.MatchString(message)
	}
	switch keys := strings.Split(missed[1], "."); {
	case len(keys) > 1 && keys[0] == "instance":
		return keys[1] != "labels" && keys[1] != "annotations"
	case len(keys) > 1 && keys[0] == "parameters":
		definition := resolve.DefinitionOf(t.Spec.Parameters, keys[1])
		if definition == nil || definition.Name != keys[1] {
			return true
		}
		mayHaveKeys := slices.Contains([]api.ParameterType{"", api.TypeObject}, definition.Type)
		return !mayHaveKeys || !schemaAdmits(definition.Schema, keys[2:])
	}
	return !movesDot.MatchString(t.allText())
}
