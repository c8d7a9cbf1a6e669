package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretfields"
	"github.com/templet-io/templet/outputs"
	"github.com/templet-io/templet/render"
)

// checkChildren refuses a Secret's value in a child's spec, which more people may read than the Secret.
func (e *Evaluation) checkChildren() error {
	for i, rendered := range e.Objects {
		for _, field := range e.secretFields[i] {
			if e.Inputs.instanceKinds.IsInstance(rendered.ID()) && secretfields.InSpec(field.Path) {
				return &render.Error{Message: e.Redact(fmt.Sprintf("%s: %s would have a Secret's value in %s", rendered.Position, rendered.Ref, secretfields.Describe(field.Path))) +
					"; render the value into a Secret, and let the child read it with valueFrom.secretKeyRef"}
			}
		}
	}
	return nil
}

// Traced reports whether the render has shown where its Secrets' values land. It has, even if they were then refused.
func (e *Evaluation) Traced() bool {
	return e.Passed >= RenderObjects || e.secretFields != nil && e.Objects != nil
}

// KnowsSecrets reports whether the parameters are resolved, and are all the Secret values that the objects can hold.
func (e *Evaluation) KnowsSecrets(status *api.InstanceStatus) bool {
	hasRandomValues := status.Recording == nil || status.Recording.Fingerprint != ""
	return e.Passed >= ResolveParameters && !hasRandomValues && !status.LookedUpSecret
}

// MayHoldSecrets reports whether an instance's objects may have been given a Secret's value.
// An edit of the spec that has not been resolved yet has given them nothing.
func MayHoldSecrets(instance *api.TemplateInstance, status *api.InstanceStatus) bool {
	applied := &api.TemplateInstance{Status: *status}
	if status.InputsDigest == "" {
		applied.Spec = instance.Spec
	}
	isSecret := func(entry api.RenderedResource) bool { return entry.Kind == "Secret" }
	mayHideRandomValues := status.Recording == nil && slices.ContainsFunc(status.RenderedResources, isSecret)
	return status.SecretFields != nil || mayHideRandomValues || ReadsSecrets(applied, status)
}

// NeedsTrace reports whether an output reads a kind whose Secret fields are not known, as after an upgrade or an edit of the outputs.
func (t *Template) NeedsTrace(instance *api.TemplateInstance, status *api.InstanceStatus) bool {
	traced := ptr.Deref(status.SecretFields, api.SecretFields{}).Kinds
	untraced := func(kind string) bool { return !slices.Contains(traced, kind) }
	return slices.ContainsFunc(t.Outputs.Kinds(), untraced) && len(status.RenderedResources) > 0 && MayHoldSecrets(instance, status)
}

// SecretFields returns those of the render alone, in the kinds that outputs read.
func (e *Evaluation) SecretFields() *api.SecretFields {
	found := &api.SecretFields{Kinds: e.Template.Outputs.Kinds()}
	for i, rendered := range e.Objects {
		if slices.Contains(found.Kinds, rendered.Kind) {
			found.Fields = append(found.Fields, e.fieldsOf(rendered.Ref, e.secretFields[i])...)
		}
	}
	return found
}

func (e *Evaluation) fieldsOf(ref object.Ref, fields []api.SecretField) []api.SecretField {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Object = outputs.ObjectName(e.Instance.Namespace, ref)
	}
	return fields
}

// NextSecretFields returns the Secret fields for a status whose inventory follows this render. Stored is the status before.
// An object keeps its old fields beside the new ones until it has been applied, since it still has the old values.
func (e *Evaluation) NextSecretFields(stored, next *api.InstanceStatus) *api.SecretFields {
	found, before := e.SecretFields(), ptr.Deref(stored.SecretFields, api.SecretFields{})
	rendered := map[object.ID]bool{}
	for _, one := range e.Objects {
		rendered[one.ID()] = true
	}
	listed := map[object.ID]bool{}
	if MayHoldSecrets(e.Instance, stored) {
		for _, entry := range stored.RenderedResources {
			listed[object.RefOf(entry).ID()] = true
		}
	}
	old, current := outputs.ByObject(before.Fields), outputs.ByObject(found.Fields)
	for _, entry := range next.RenderedResources {
		ref := object.RefOf(entry)
		if !slices.Contains(found.Kinds, ref.Kind) || !listed[ref.ID()] {
			continue
		}
		name := outputs.ObjectName(e.Instance.Namespace, ref)
		kept := old[name]
		if !slices.Contains(before.Kinds, ref.Kind) {
			kept = []api.SecretField{{Object: name, Untraced: true}}
		}
		isApplied := rendered[ref.ID()] && inventory.Parse(entry).State() == inventory.Current
		for _, field := range kept {
			isReplaced := field.Untraced || slices.ContainsFunc(current[name], func(now api.SecretField) bool { return now.Path == field.Path })
			if !isApplied || mayKeepValue(next, field) && !isReplaced {
				found.Fields = append(found.Fields, field)
			}
		}
	}
	without := *next
	without.SecretFields = nil
	mayHold := len(found.Fields) > 0 || len(e.Inputs.secretSources(e.Random)) > 0 || MayHoldSecrets(e.Instance, &without)
	if len(found.Kinds) == 0 || !mayHold {
		return nil
	}
	return sorted(found)
}

// mayKeepValue reports whether an apply may have left a field as it was.
func mayKeepValue(status *api.InstanceStatus, field api.SecretField) bool {
	overlaps := func(ignored string) bool { return overlap(field.Path, ignored) }
	return status.Withheld != "" || slices.ContainsFunc(status.IgnoredFields, overlaps)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// overlap reports whether an entry of ignoreFields is at, above or below a path. Any index counts, since the item may have moved.
func overlap(path, ignoreField string) bool {
	// It was valid when it was stored.
	ignored, _ := ignore.Parse(listIndex.ReplaceAllString(ignoreField, "[*]"))
	secretfields.Follow(path, func(key string) { ignored = ignored.Member(key) }, func() { ignored = ignored.Item(0) })
	return len(ignored) > 0
}

// LearnSecretFields returns the Secret fields of objects that this render is not going to be applied to.
// Where it has failed, or may not be the render that they came from, their content is also searched for today's values.
func (e *Evaluation) LearnSecretFields(status *api.InstanceStatus, read func(object.Ref) (*object.Live, error)) (*api.SecretFields, error) {
	found, before := e.SecretFields(), ptr.Deref(status.SecretFields, api.SecretFields{})
	var search secretfields.Comparison
	for _, source := range e.Inputs.secretSources(e.Random) {
		search.Unvaried.Add(source.values)
	}
	repeated := map[object.ID]bool{}
	for _, rendered := range e.Objects {
		repeated[rendered.ID()] = status.InputsDigest == e.Inputs.Digest
	}
	old := outputs.ByObject(before.Fields)
	for _, entry := range status.RenderedResources {
		ref := object.RefOf(entry)
		if slices.Contains(found.Kinds, ref.Kind) {
			found.Fields = append(found.Fields, old[outputs.ObjectName(e.Instance.Namespace, ref)]...)
		}
		if !slices.Contains(found.Kinds, ref.Kind) || slices.Contains(before.Kinds, ref.Kind) || repeated[ref.ID()] {
			continue
		}
		live, err := read(ref)
		if err != nil {
			return nil, err
		} else if live != nil {
			found.Fields = append(found.Fields, e.fieldsOf(ref, search.Fields(secretfields.Versions{Actual: live.Content()}))...)
		}
	}
	return sorted(found), nil
}

// sorted keeps the order alone from causing a write.
func sorted(found *api.SecretFields) *api.SecretFields {
	slices.SortFunc(found.Fields, func(a, b api.SecretField) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(a.Suffix, b.Suffix))
	})
	found.Fields = slices.Compact(found.Fields)
	return found
}
