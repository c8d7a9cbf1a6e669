package object

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// IsCRD reports whether an object is a CustomResourceDefinition.
func IsCRD(id ID) bool { return id.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

// DefinitionOf names the CRD of a custom resource.
func DefinitionOf(resource Resource) Ref {
	return Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: resource.GroupResource().String()}
}

// DefinedKind is what a rendered CRD defines.
type DefinedKind struct {
	schema.GroupKind
	Plural         string
	ClusterScoped  bool
	ServedVersions []string
}

// DefinedKinds reads the CRDs among the objects. It skips one that the server would refuse.
func DefinedKinds(objects []Rendered) (kinds []DefinedKind) {
	for _, rendered := range objects {
		var crd struct {
			Spec struct {
				Group, Scope string
				Names        struct{ Kind, Plural string }
				Versions     []struct {
					Name   string
					Served bool
				}
			}
		}
		if !IsCRD(rendered.ID()) || json.Unmarshal(rendered.JSON, &crd) != nil {
			continue
		}
		kind := DefinedKind{
			GroupKind: schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, Plural: crd.Spec.Names.Plural, ClusterScoped: crd.Spec.Scope == "Cluster",
		}
		for _, version := range crd.Spec.Versions {
			if version.Served {
				kind.ServedVersions = append(kind.ServedVersions, version.Name)
			}
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// Definition is what is kept of a CRD.
type Definition struct {
	Kind string
	// WithConditions are the versions whose schema declares status.conditions.
	WithConditions []string
	// outline is what each version stores. It is kept as JSON, which takes far less memory.
	outline string
}

func definitionOf(crd *unstructured.Unstructured) *Definition {
	definition := &Definition{outline: jsonvalue.Text(outlineOf(crd.Object))}
	definition.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := found.([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		name, _ := version["name"].(string)
		if _, declared, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "status", "properties", "conditions"); declared {
			definition.WithConditions = append(definition.WithConditions, name)
		}
	}
	return definition
}

// Definition is empty unless the object is a CRD.
func (l *Live) Definition() Definition {
	if l.definition == nil {
		return Definition{}
	}
	return *l.definition
}
