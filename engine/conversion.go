package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// KindName returns an instance's kind as the annotations of a conversion have it.
func KindName(key object.Key) string {
	if key.Kind == "" {
		return api.KindInstance
	}
	return key.Kind
}

// Namesake returns the instance that differs from another only in having the kind of that name.
func Namesake(of object.Key, kindName string) object.Key {
	if of.Kind = kindName; kindName == api.KindInstance || kindName == api.KindInstance+"."+api.Group {
		of.Kind = ""
	}
	return of
}

// ConvertsTo returns the instance that may take over from this one.
func ConvertsTo(instance *api.TemplateInstance) (_ object.Key, converts bool) {
	kind := instance.Annotations[api.AnnotationConvertTo]
	return Namesake(object.KeyOf(instance), kind), kind != ""
}

// ConvertsFrom returns the instance that this one has yet to take over from.
// A TemplateInstance takes over from none, since that would bypass the schema and the policies of a kind.
func ConvertsFrom(instance *api.TemplateInstance) (_ object.Key, waits bool) {
	kind := instance.Annotations[api.AnnotationConvertFrom]
	return Namesake(object.KeyOf(instance), kind), kind != "" && instance.IsOfServedKind() && !HasPast(&instance.Status)
}

// HasPast reports whether a status has anything that a hand-over would move, or overwrite.
func HasPast(status *api.InstanceStatus) bool {
	return len(status.RenderedResources) > 0 || status.InputsDigest != "" || status.FirstAppliedAt != nil
}

// Inherit returns an instance of the Template with the status of the one that it takes over from. All of that
// moves along, so a new field needs no line here unless it is about the old object itself.
func (t *Template) Inherit(heir, giver *api.TemplateInstance) *api.TemplateInstance {
	inherited := new(*heir)
	inherited.Status = api.Clone(giver.Status)
	status := &inherited.Status
	status.ObservedGeneration, status.Orphaning, status.Restored, status.DeletionWait = 0, false, false, nil
	earlier := slices.Compact(slices.Sorted(slices.Values(giver.Status.Conversion.FormerKinds())))
	status.Conversion = &api.Conversion{From: KindName(object.KeyOf(giver)), Earlier: earlier, Since: heir.CreationTimestamp, Pending: true}
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = 0
	}
	if t.continues(heir, giver) {
		takeSpecForSame(inherited, giver)
	}
	return inherited
}

// continues reports whether two specs ask for the same, so that the step from one to the other is no edit.
func (t *Template) continues(heir, giver *api.TemplateInstance) bool {
	sameTemplate := TemplateKey(heir) == TemplateKey(giver) || t.SourceDigest == AppliedSpecIn(&giver.Status).Template
	return sameTemplate && maps.EqualFunc(t.overrides(heir), t.overrides(giver), func(a, b override) bool { return reflect.DeepEqual(a, b) })
}

// takeSpecForSame gives the heir's digest to each part of the status that has the giver's. A frozen instance would thaw otherwise.
func takeSpecForSame(heir, giver *api.TemplateInstance) {
	status, before, after := &heir.Status, specDigest(giver, giver.Spec.Parameters), specDigest(heir, heir.Spec.Parameters)
	if applied := AppliedSpecIn(status); applied.Instance == before {
		status.AppliedSpec = AppliedSpec{Instance: after, Template: applied.Template}.String()
	}
	if status.Freeze != nil && status.Freeze.IgnoredSpec == before {
		status.Freeze.IgnoredSpec = after
	}
	if turn := status.Turn; turn != nil && (turn.Generation == giver.Generation || turn.Spec == OwnersSpec(giver)) {
		turn.Generation, turn.Spec = heir.Generation, OwnersSpec(heir)
	}
}

// override is a parameter of an instance, whatever its kind has done to the name and the type.
type override struct {
	Text, Fallback string
	Source         *api.ValueSource
}

func (t *Template) overrides(instance *api.TemplateInstance) map[string]override {
	byName := map[string]override{}
	for _, parameter := range instance.Spec.Parameters {
		name := parameter.Name
		if definition := resolve.DefinitionOf(t.Spec.Parameters, name); definition != nil {
			name = definition.Name
		}
		byName[name] = override{Text: literalText(parameter), Fallback: parameter.DefaultValue, Source: parameter.ValueFrom}
	}
	return byName
}

// literalText returns a parameter's value as text. A list or a map has the same text if it was given as JSON in a string.
func literalText(parameter api.Parameter) string {
	if parameter.Value == nil {
		return ""
	}
	// The API server has stored it.
	value, _ := jsonvalue.Decode(parameter.Value.Raw)
	text := jsonvalue.Text(value)
	switch inner, _ := jsonvalue.Decode([]byte(text)); inner.(type) {
	case []any, map[string]any:
		return jsonvalue.Text(inner)
	}
	return text
}

// CheckSecretName fails if the Template's objects may refer to the giver's Secret of generated values, which a conversion removes.
func (t *Template) CheckSecretName(heir, giver *api.TemplateInstance) error {
	if old := GeneratedSecret(giver).Name; t.mentions(strings.TrimPrefix(old, giver.Name)) {
		return fmt.Errorf("its Template names the Secret %s, which would be called %s: have the Template copy the value into a Secret of its own first",
			old, GeneratedSecret(heir).Name)
	}
	return nil
}

// mentions reports whether the Template's own text, or one of its defaults, has a word.
func (t *Template) mentions(word string) bool {
	return strings.Contains(t.allText(), word) || slices.ContainsFunc(t.defaults, func(value resolve.Value) bool {
		return strings.Contains(jsonvalue.Text(value.Data), word)
	})
}

// IsRequest reports whether an annotation asks something of the controller. No template sees it, and it is no change of inputs.
func IsRequest(annotation string) bool {
	return slices.Contains([]string{api.AnnotationApprove, api.AnnotationRotate, api.AnnotationConvertTo, api.AnnotationConvertFrom}, annotation)
}
