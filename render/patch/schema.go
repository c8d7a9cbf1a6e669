package patch

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// schema is what kustomize knows of a built-in kind, or of a part of one. The zero value knows nothing.
type schema struct{ known *openapi.ResourceSchema }

func schemaOf(fields map[string]any) schema {
	u := unstructured.Unstructured{Object: fields}
	return schema{openapi.SchemaForResourceType(kyaml.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: u.GetKind()})}
}

func (s schema) isKnown() bool { return s.known != nil }

func (s schema) member(key string) schema {
	if !s.isKnown() {
		return s
	}
	return schema{s.known.Field(key)}
}

func (s schema) item() schema {
	if !s.isKnown() {
		return s
	}
	return schema{s.known.Elements()}
}

func (s schema) takesOnlyStrings() bool {
	return s.isKnown() && s.known.Schema.Type.Contains("string") && s.known.Schema.Format != "int-or-string"
}
