package engine

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// DryRun starts the evaluation of a stand-in instance that keeps every default,
// so only the render and what follows are left. It is nil when some parameter needs a real instance.
func (t *Template) DryRun(renderer Renderer) *Evaluation {
	if !t.allDefaults {
		return nil
	}
	return t.dryRunWith(t.inputs(StandInInstance(t.Namespace), false, resolve.Result{Values: t.defaults}), renderer)
}

// StandInInstance returns the instance of a dry run, with no parameter set.
func StandInInstance(namespace string) *api.TemplateInstance {
	return &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "dry-run"}}
}

func (t *Template) dryRunWith(inputs *Inputs, renderer Renderer) *Evaluation {
	e := &Evaluation{Instance: inputs.instance, Template: t, Inputs: inputs, Passed: CheckBlockers, renderer: renderer}
	e.Inputs.Release = e.release()
	return e
}

// NeedsInstance says what a dry run lacked, if it may have failed only for want of a real instance.
func (e *Evaluation) NeedsInstance(failure error) (lacks string) {
	message, usage := failure.Error(), e.Template.Usage
	switch {
	case (usage.Labels || usage.Annotations) && (strings.Contains(message, ".instance.") || strings.Contains(message, "error calling")):
		return "an instance's labels or annotations"
	case strings.Contains(message, render.FollowsInstance):
		return "an instance's name and namespace"
	case e.Template.mayBeGivenKey(message):
		return "a key that an instance can put in a parameter"
	case len(e.Inputs.Lookups()) > 0:
		return "what lookup finds for an instance"
	}
	return ""
}

// MissedInLookup reports whether a render may have failed only because lookup did not find an object, or a field of one.
func (e *Evaluation) MissedInLookup() bool {
	if !e.Failed(RenderObjects) || len(e.Inputs.Lookups()) == 0 || IsRefusedLookup(e.Err) {
		return false
	}
	failed := missingKey.FindStringSubmatch(e.Err.Error())
	return failed != nil && (strings.Contains(failed[1], "lookup ") || !readsInputs.MatchString(failed[1]))
}

var (
	// readsInputs finds an expression that looks into what a render is given.
	readsInputs = regexp.MustCompile(`\.(parameters|instance|Values)\b`)
	// missingKey finds the last node that was evaluated before a key or an item was missed. Helm 4 breaks the line after it.
	missingKey = regexp.MustCompile(`at <(.*)>:\s+(?:map has no entry for key|nil pointer evaluating|nil data|` +
		`(?:error calling \w+: )?invalid value; expected|can't evaluate field|error calling (?:index|required): )`)
	// inParameter finds the parameter that an expression looks into.
	inParameter = regexp.MustCompile(`\.parameters\.(\w+)`)
	// movesDot finds the actions after which a path need not start at the root.
	movesDot = regexp.MustCompile(`\{\{-?\s*(?:with|range|define|block|else with|\$\w+\s*:=)`)
)

// mayBeGivenKey is false for a key that no instance can add, such as an undeclared parameter.
func (t *Template) mayBeGivenKey(message string) bool {
	failed := missingKey.FindStringSubmatch(message)
	if failed == nil {
		return false
	}
	expression, named := failed[1], inParameter.FindStringSubmatch(failed[1])
	startsAtRoot := strings.HasPrefix(expression, "$.") || strings.HasPrefix(expression, ".") && !t.failedText(message).movesDot()
	if named == nil && (strings.Contains(expression, ".instance.") || startsAtRoot && expression != ".parameters") {
		return false
	}
	return slices.ContainsFunc(t.defaults, func(value resolve.Value) bool {
		_, isMap := value.Data.(map[string]any)
		_, isList := value.Data.([]any)
		return (isMap || isList) && (named == nil || named[1] == value.Name) && t.admitsOverride(value.Name, expression)
	})
}

// failedText returns the text that a render's message is about.
func (t *Template) failedText(message string) Text {
	if strings.HasPrefix(message, "template: "+GoTemplateName+":") {
		return t.Text(GoTemplateName)
	}
	return t.Texts[0]
}

func (text Text) movesDot() bool { return movesDot.MatchString(text.Source) }

// admitsOverride reports whether an instance may set a parameter, and in it the keys that an expression plainly names.
func (t *Template) admitsOverride(parameter, expression string) bool {
	var keys []string
	if path, plain := strings.CutPrefix(strings.TrimPrefix(expression, "$"), ".parameters."+parameter+"."); plain && !strings.Contains(path, " ") {
		keys = strings.Split(path, ".")
	}
	return slices.ContainsFunc(t.Spec.Parameters, func(definition api.ParameterDefinition) bool {
		return definition.Name == parameter && !definition.DisableOverride && schemaAdmits(definition.Schema, keys)
	})
}

func schemaAdmits(written *apiextensionsv1.JSON, keys []string) bool {
	var schema apiextensionsv1.JSONSchemaProps
	if written == nil || json.Unmarshal(written.Raw, &schema) != nil {
		return true
	}
	for _, key := range keys {
		property, declared := schema.Properties[key]
		if !declared {
			return schema.AdditionalProperties != nil || ptr.Deref(schema.XPreserveUnknownFields, false)
		}
		schema = property
	}
	return true
}
