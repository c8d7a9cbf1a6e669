package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
)

// RenderRules is raised whenever a version of templet may render the same inputs differently.
const RenderRules = 1

// AppliedSpec is what of an instance, and what of its Template, decides the render. Both are digests.
type AppliedSpec struct{ Instance, Template string }

// SpecOf returns what an instance would be applied from now.
func SpecOf(instance *api.TemplateInstance, template *Template) AppliedSpec {
	return AppliedSpec{Instance: specDigest(instance, instance.Spec.Parameters), Template: template.SourceDigest}
}

func specDigest(instance *api.TemplateInstance, parameters []api.Parameter) string {
	return ShortDigest(TemplateKey(instance).String(), parameters)
}

// AppliedSpecIn reads status.appliedSpec.
func AppliedSpecIn(status *api.InstanceStatus) (applied AppliedSpec) {
	applied.Instance, applied.Template, _ = strings.Cut(status.AppliedSpec, ".")
	return applied
}

func (a AppliedSpec) String() string { return a.Instance + "." + a.Template }

// ShortDigest is stored in status, so it must stay the same from release to release.
func ShortDigest(parts ...any) string {
	sum := sha256.Sum256([]byte(jsonvalue.Text(parts)))
	return base64.RawURLEncoding.EncodeToString(sum[:4])
}

// Thaws reports whether a frozen instance has something to apply: an edit of its parameters or templateRef, or a change that has begun.
func (t *Template) Thaws(instance *api.TemplateInstance) bool {
	status := &instance.Status
	if !t.IsOff() || status.FirstAppliedAt == nil {
		return false
	}
	freeze := ptr.Deref(status.Freeze, api.Freeze{})
	return freeze.Thawed || !t.hasSpec(instance, AppliedSpecIn(status).Instance) && !t.hasSpec(instance, freeze.IgnoredSpec)
}

// HasChangeFor reports whether an instance has something to apply that it has not applied in full.
func (t *Template) HasChangeFor(instance *api.TemplateInstance) bool {
	applied := AppliedSpecIn(&instance.Status)
	wasEdited := applied.Instance != "" && (!t.hasSpec(instance, applied.Instance) || applied.Template != t.SourceDigest)
	return wasEdited || t.Thaws(instance)
}

// isOwnEdit reports whether an instance's spec has just been edited, and nothing else is known to have changed.
func (t *Template) isOwnEdit(instance *api.TemplateInstance) bool {
	status := &instance.Status
	applied, current := AppliedSpecIn(status), SpecOf(instance, t)
	edited := instance.Generation != status.ObservedGeneration && status.AppliedSpec != "" && current.Instance != applied.Instance
	choseTemplate := status.ResolvedTemplateRef != nil && !t.IsResolvedIn(status)
	// While an instance does not follow its sources, any of them may change unseen.
	followed := meta.IsStatusConditionTrue(status.Conditions, api.ConditionSynced) && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
	hasSources := len(t.SourcesOf(instance)) > 0
	return edited && (followed || !hasSources) && (current.Template == applied.Template || choseTemplate)
}

// ReadSource fails unless the source of one parameter has a value now.
func (t *Template) ReadSource(e *Evaluation, parameter api.ResolvedParameter, sources resolve.Reader) error {
	declared := ptr.Deref(resolve.DefinitionOf(t.Spec.Parameters, parameter.Name), api.ParameterDefinition{})
	definition := api.ParameterDefinition{Name: parameter.Name, AnyNamespace: declared.AnyNamespace, Reference: api.ReferenceOptional}
	request := requestFor(e.Instance, definition, api.Parameter{Name: parameter.Name, ValueFrom: parameter.ValueFrom})
	request.Tenant, request.Reader = e.Tenant, sources
	_, err := resolve.Parameters(request)
	return err
}

// requestFor resolves one parameter of an instance alone.
func requestFor(instance *api.TemplateInstance, definition api.ParameterDefinition, override api.Parameter) resolve.Request {
	instance = new(*instance)
	instance.Spec.Parameters = []api.Parameter{override}
	return resolve.Request{Template: &api.TemplateSpec{Parameters: []api.ParameterDefinition{definition}}, Instance: instance}
}
