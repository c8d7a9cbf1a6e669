package catalogue

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/kinds"
)

// entry is what a consumer needs of a Template. It is also the JSON output.
type entry struct {
	Namespace   string       `json:"namespace"`
	Name        string       `json:"name"`
	Phase       string       `json:"phase"`
	Problem     string       `json:"problem,omitempty"`
	Sync        api.SyncMode `json:"sync"`
	Description string       `json:"description,omitempty"`
	Deprecated  string       `json:"deprecated,omitempty"`
	// Kind is set when the instances are objects of the Template's own kind. KindProblem says what is in the way of serving it.
	Kind        *api.ServedKind `json:"kind,omitempty"`
	KindProblem string          `json:"kindProblem,omitempty"`
	// Revision is the one that is described. ComingRevision is set while a rollout has yet to replace it. Phase and Problem are then about that one.
	Revision       string `json:"revision"`
	ComingRevision string `json:"comingRevision,omitempty"`
	// UsableFrom says in words which namespaces may have instances.
	UsableFrom string                    `json:"usableFrom"`
	Parameters []api.ParameterDefinition `json:"parameters"`
	Outputs    []output                  `json:"outputs"`
	// Instance is YAML to start from.
	Instance string `json:"instance"`
}

// output is one key of status.outputs, or one field of the status of a kind.
type output struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	JSONPath string `json:"jsonPath,omitempty"`
	Template string `json:"template,omitempty"`
	// Type is that of the field in the status.
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
}

func entryOf(template *api.Template) entry {
	e := entry{
		Namespace: template.Namespace, Name: template.Name, Phase: cmp.Or(template.Status.Phase, "Pending"), Sync: template.SyncMode(),
		Description: template.Spec.Description, Deprecated: template.Spec.Deprecated, Kind: kindOf(template),
		UsableFrom: usableFrom(template), Parameters: append([]api.ParameterDefinition{}, template.Spec.Parameters...), Outputs: []output{}, Instance: starter(template),
	}
	if valid := meta.FindStatusCondition(template.Status.Conditions, api.ConditionValid); valid != nil && valid.Status == metav1.ConditionFalse {
		e.Problem = valid.Message
	}
	if served := meta.FindStatusCondition(template.Status.Conditions, api.ConditionKindServed); served != nil && served.Status == metav1.ConditionFalse {
		e.KindProblem = served.Reason + ": " + served.Message
	}
	for _, definition := range template.Spec.Outputs {
		var kind string
		if definition.From != nil {
			kind = definition.From.Kind
		} else if definition.FromAll != nil {
			kind = definition.FromAll.Kind
		}
		for _, field := range definition.Fields {
			shown := output{Name: field.Name, Kind: kind, JSONPath: field.JSONPath, Template: field.Template, Type: "map of string", Description: field.Description}
			if e.Kind != nil {
				shown.Type = kinds.DescribeOutput(definition, field)
			}
			e.Outputs = append(e.Outputs, shown)
		}
	}
	return e
}

// kindOf returns the kind that a new instance must have, or nil. One that has objects stays, whatever the Template asks for.
func kindOf(template *api.Template) *api.ServedKind {
	if template.Spec.API == nil {
		return nil
	}
	return cmp.Or(template.Status.ServedKind, new(kinds.NamesOf(template.Spec.API)))
}

func usableFrom(template *api.Template) string {
	targets := template.Spec.TargetNamespaces
	if targets == nil || targets.Explicit == nil && targets.Selector == nil {
		return "namespace " + template.Namespace
	}
	var admitted []string
	explicit := cmp.Or(targets.Explicit, &api.ExplicitNamespaces{})
	if explicit.Allow != nil {
		admitted = append(admitted, namespaceList(explicit.Allow))
	} else if targets.Selector == nil {
		admitted = append(admitted, "any namespace")
	}
	if targets.Selector != nil {
		admitted = append(admitted, "namespaces labelled "+metav1.FormatLabelSelector(targets.Selector))
	}
	text := strings.Join(admitted, ", or ")
	if explicit.Deny != nil && len(explicit.Deny.Literal) > 0 {
		text += ", except " + namespaceList(explicit.Deny)
	}
	return text
}

func namespaceList(list *api.NamespaceList) string {
	return cmp.Or(strings.ReplaceAll(strings.Join(list.Literal, ", "), "*", "any namespace"), "no namespace")
}
