package catalogue

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// entry is what a consumer needs of a Template. It is also the JSON output.
type entry struct {
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	Phase     string       `json:"phase"`
	Problem   string       `json:"problem,omitempty"`
	Sync      api.SyncMode `json:"sync"`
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

// output is one key of status.outputs.
type output struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	JSONPath string `json:"jsonPath"`
}

func entryOf(template *api.Template) entry {
	e := entry{
		Namespace: template.Namespace, Name: template.Name, Phase: cmp.Or(template.Status.Phase, "Pending"), Sync: template.SyncMode(),
		UsableFrom: usableFrom(template), Parameters: append([]api.ParameterDefinition{}, template.Spec.Parameters...), Outputs: []output{}, Instance: starter(template),
	}
	if valid := meta.FindStatusCondition(template.Status.Conditions, api.ConditionValid); valid != nil && valid.Status == metav1.ConditionFalse {
		e.Problem = valid.Message
	}
	for _, definition := range template.Spec.Outputs {
		var kind string
		if definition.From != nil {
			kind = definition.From.Kind
		} else if definition.FromAll != nil {
			kind = definition.FromAll.Kind
		}
		for _, field := range definition.Fields {
			e.Outputs = append(e.Outputs, output{Name: field.Name, Kind: kind, JSONPath: field.JSONPath})
		}
	}
	return e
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

// starter sets what an instance must, and offers the rest as comments.
func starter(template *api.Template) string {
	var set, offered strings.Builder
	for _, definition := range template.Spec.Parameters {
		line := fmt.Sprintf("- {name: %s, value: %s}\n", quoted(definition.Name), quoted(startingValue(definition)))
		switch {
		case definition.DisableOverride, definition.Generate != nil:
		case mustBeSet(definition):
			set.WriteString("    " + line)
		default:
			offered.WriteString("    # " + line)
		}
	}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\nspec:\n  templateRef: {name: %s, namespace: %s}\n",
		api.GroupVersion, api.KindInstance, quoted(template.Name), quoted(template.Name), quoted(template.Namespace))
	switch {
	case set.Len() > 0:
		text += "  parameters:\n"
	case offered.Len() > 0:
		// With nothing under it, the key would be null, which a server-side apply refuses.
		text += "  # parameters:\n"
	}
	return text + set.String() + offered.String()
}

// quoted gives JSON, which YAML reads without altering a value such as "no" or "1.10".
func quoted(value any) string {
	data, _ := jsonvalue.Encode(value)
	return string(data)
}
