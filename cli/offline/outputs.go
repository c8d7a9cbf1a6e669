package offline

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/outputs"
)

func (s *Session) extract(p *pass) outputs.Result {
	status := &api.InstanceStatus{RenderedResources: p.inventory(), SecretFields: p.evaluation.SecretFields()}
	status.OutputSources = p.inputs.OutputSources(status.RenderedResources)
	return p.template.template.Outputs.Extract(outputs.Request{
		Namespace: p.Owner.Namespace, Status: status, EmptyLists: s.options.EmptyListOutputs,
		Read: func(ref object.Ref) (map[string]any, error) { return s.liveObject(ref, p.Owner), nil },
	})
}

func (s *Session) outputs(p *pass) (*unstructured.Unstructured, manifestfiles.Problems) {
	result := s.extract(p)
	var unresolved manifestfiles.Problems
	for _, message := range result.Unresolved {
		problem := s.problem(p, failure{position: p.subject.at(""), message: message})
		problem.Warning = true
		unresolved = append(unresolved, problem)
	}
	mask := p.secrets.Text
	if s.options.ShowSecrets || !p.inherits {
		mask = func(text string) string { return text }
	}
	instance := &unstructured.Unstructured{Object: map[string]any{"status": p.statusWith(maskedValues(result.Values, mask))}}
	instance.SetGroupVersionKind(p.subject.ref.GVK())
	instance.SetNamespace(p.Owner.Namespace)
	instance.SetName(p.Owner.Name)
	return instance, unresolved
}

func maskedValues(values map[string]map[string]string, mask func(string) string) map[string]map[string]string {
	masked := map[string]map[string]string{}
	for field, byKey := range values {
		masked[field] = map[string]string{}
		for key, value := range byKey {
			masked[field][mask(key)] = mask(value)
		}
	}
	return masked
}

// statusWith returns a status that has only the outputs, in the form of the instance's kind.
func (p *pass) statusWith(values map[string]map[string]string) map[string]any {
	var status any = map[string]any{"outputs": values}
	if kind := p.subject.kind(); kind != nil {
		status = kinds.EncodeOutputs(kind.Forms(p.template.template.Spec.Outputs, values), values)
	}
	// It holds only text, and JSON that Forms has checked.
	encoded, _ := jsonvalue.Encode(status)
	decoded, _ := jsonvalue.Decode(encoded)
	fields, _ := decoded.(map[string]any)
	return fields
}

func (p *pass) inventory() []api.RenderedResource {
	inventory := make([]api.RenderedResource, len(p.entries))
	for i, e := range p.entries {
		inventory[i] = api.RenderedResource{APIVersion: e.ref.APIVersion, Kind: e.ref.Kind, Namespace: e.ref.Namespace, Name: e.ref.Name}
	}
	return inventory
}

// liveObject returns an object of the input, unless it is marked as another instance's.
func (s *Session) liveObject(ref object.Ref, instance *api.TemplateInstance) map[string]any {
	e := s.input.find(ref)
	if e == nil && ref.Namespace == "" {
		// Only the render may have known that the kind is cluster-scoped.
		e = s.input.find(object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: s.options.Namespace, Name: ref.Name})
	}
	if e == nil || e.implied() {
		return nil
	}
	if owner := e.stored.GetAnnotations()[api.AnnotationInstanceRef]; owner != "" && owner != object.KeyOf(instance).String() {
		return nil
	}
	live := e.stored.DeepCopy()
	live.SetManagedFields(nil)
	live.SetNamespace(ref.Namespace)
	return live.Object
}
