package kinds

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// fallbackField stands beside the source, where a TemplateInstance has it beside valueFrom.
const fallbackField = "defaultValue"

// Kind reads and writes the objects of one CRD. It is immutable. A nil Kind stands for TemplateInstance in Decode and SettingPath.
type Kind struct {
	api.ServedKind
	// Template is the one that the objects are instances of.
	Template object.Key

	spec, status props
}

// Read returns the kind that a CRD serves for a Template, or nil if it is no such CRD.
func Read(crd *apiextensionsv1.CustomResourceDefinition) *Kind {
	template, versions := crd.Annotations[api.AnnotationTemplate], crd.Spec.Versions
	if template == "" || len(versions) != 1 || versions[0].Schema == nil || versions[0].Schema.OpenAPIV3Schema == nil {
		return nil
	}
	root := versions[0].Schema.OpenAPIV3Schema
	return &Kind{
		ServedKind: api.ServedKind{Group: crd.Spec.Group, Version: versions[0].Name, Kind: crd.Spec.Names.Kind, Plural: crd.Spec.Names.Plural},
		Template:   object.ParseKey(template), spec: root.Properties["spec"], status: root.Properties["status"],
	}
}

// Decode gives an object of the kind the type of an instance, without managedFields. It leaves u as it is.
// With an error, the instance has what could be read.
func (k *Kind) Decode(u *unstructured.Unstructured) (*api.TemplateInstance, error) {
	instance := &api.TemplateInstance{}
	metadata := maps.Clone(asMap(u.Object["metadata"]))
	delete(metadata, "managedFields")
	if k == nil {
		content := maps.Clone(u.Object)
		if metadata != nil {
			content["metadata"] = metadata
		}
		return instance, runtime.DefaultUnstructuredConverter.FromUnstructured(content, instance)
	}
	status, forms := flatStatus(asMap(u.Object["status"]))
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(
		map[string]any{"metadata": metadata, "spec": k.flatSpec(asMap(u.Object["spec"])), "status": status}, instance)
	instance.SetGroupVersionKind(k.GVK())
	instance.Plural, instance.Status.OutputForms = k.Plural, forms
	return instance, err
}

// SettingPath returns the way to a setting such as suspend.
func (k *Kind) SettingPath(name string) []string {
	if k == nil {
		return []string{"spec", name}
	}
	return []string{"spec", api.OwnField, name}
}

// flatSpec gives a stored spec the fields of a TemplateInstance's.
func (k *Kind) flatSpec(stored map[string]any) map[string]any {
	flat := map[string]any{}
	maps.Copy(flat, asMap(stored[api.OwnField]))
	flat["templateRef"] = map[string]any{"namespace": k.Template.Namespace, "name": k.Template.Name}
	var parameters []any
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		switch value := stored[name]; {
		case name == api.OwnField || value == nil:
		case k.isSource(name):
			parameters = append(parameters, map[string]any{"name": strings.TrimSuffix(name, SourceSuffix), "valueFrom": value, fallbackField: asMap(value)[fallbackField]})
		default:
			parameters = append(parameters, map[string]any{"name": name, "value": value})
		}
	}
	flat["parameters"] = parameters
	return flat
}

func (k *Kind) isSource(name string) bool {
	return strings.HasSuffix(name, SourceSuffix) && isSource(fieldOf(&k.spec, name))
}

// SpecOf reverses Decode for the spec. Each literal stays as it is.
func SpecOf(instance *api.TemplateInstance) map[string]any {
	// It has a JSON form.
	settings, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&instance.Spec)
	parameters, _ := settings["parameters"].([]any)
	spec := map[string]any{}
	for i, parameter := range parameters {
		name, given := instance.Spec.Parameters[i].Name, asMap(parameter)
		switch source := asMap(given["valueFrom"]); {
		case source != nil:
			if fallback, isGiven := given[fallbackField]; isGiven {
				source[fallbackField] = fallback
			}
			spec[name+SourceSuffix] = source
		case given["value"] != nil:
			spec[name] = given["value"]
		default:
			// A null would be dropped, and the default would apply.
			spec[name] = ""
		}
	}
	delete(settings, "templateRef")
	delete(settings, "parameters")
	if len(settings) > 0 {
		spec[api.OwnField] = settings
	}
	return spec
}
