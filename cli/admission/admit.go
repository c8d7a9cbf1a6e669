// Package admission judges an object as the API server does on a create with
// strict field validation, with the server's own libraries where there are any.
package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/internal/crdschema"
)

// Refusal is one reason why the server would refuse an object.
type Refusal struct {
	// Field is a path such as spec.parameters[0].name.
	Field   string
	Message string
	// Discreet stands in for a Message that may quote a value.
	Discreet string
	// Unknown is set for a field that the schema lacks. The rest of the object may be sound.
	Unknown bool
	// Mistyped is set for a value of another JSON type than the field's.
	Mistyped bool
	// Member is the key or value that is refused, where Field may be a map around it. It may be a Secret's.
	Member string
}

// Admit returns an object, which must have been placed, as the server would
// store it: pruned, defaulted and without status. It is nil when the object
// cannot be decoded at all.
func (s *Schemas) Admit(ctx context.Context, u *unstructured.Unstructured) (*unstructured.Unstructured, []Refusal) {
	kind := s.kinds[u.GroupVersionKind()]
	if kind == nil {
		return nil, []Refusal{s.unserved(u)}
	}
	content, err := asReceived(u)
	if err != nil {
		return nil, []Refusal{{Message: err.Error()}}
	}
	metadata, unknown, err := coerce(kind, content)
	if err != nil {
		return nil, []Refusal{{Field: "metadata", Message: "metadata: " + err.Error()}}
	}
	var refusals []Refusal
	for _, path := range unknown {
		refusals = append(refusals, Refusal{Field: path, Message: fmt.Sprintf("unknown field %q", path), Unknown: true})
	}
	return &unstructured.Unstructured{Object: content}, append(refusals, explain(validate(ctx, kind, metadata, content))...)
}

func (s *Schemas) unserved(u *unstructured.Unstructured) Refusal {
	var kinds, versions []string
	for kind := range s.kinds {
		if kinds = append(kinds, kind.Kind); kind.GroupKind() == u.GroupVersionKind().GroupKind() {
			versions = append(versions, kind.GroupVersion().String())
		}
	}
	oneOf := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " or ") }
	if len(versions) > 0 {
		return Refusal{Field: "apiVersion", Message: fmt.Sprintf("apiVersion %q is not served: use %s", u.GetAPIVersion(), oneOf(versions))}
	}
	return Refusal{Field: "kind", Message: fmt.Sprintf("kind %q is not served: use %s", u.GetKind(), oneOf(kinds))}
}

// asReceived copies the object through JSON, and drops what a create ignores.
func asReceived(u *unstructured.Unstructured) (content map[string]any, err error) {
	data, err := utiljson.Marshal(u.Object)
	if err != nil {
		return nil, err
	}
	if err := utiljson.Unmarshal(data, &content); err != nil {
		return nil, err
	}
	delete(content, "status")
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	return content, nil
}

// coerce prunes and defaults content in place.
func coerce(kind *crdschema.Schema, content map[string]any) (metadata *metav1.ObjectMeta, unknown []string, err error) {
	metadata, found, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, nil, err
	}
	if !found {
		metadata = &metav1.ObjectMeta{}
	}
	pruned := kind.Coerce(content)
	return metadata, append(unknown, pruned...), objectmeta.SetObjectMeta(content, metadata)
}

func validate(ctx context.Context, kind *crdschema.Schema, metadata *metav1.ObjectMeta, content map[string]any) field.ErrorList {
	errs := metavalidation.ValidateObjectMeta(metadata, metadata.Namespace != "", metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	errs = append(errs, kind.CheckValues(content)...)
	if slices.ContainsFunc(errs, blocksRules) {
		return errs
	}
	return append(errs, kind.CheckRules(ctx, content)...)
}

// blocksRules finds the errors after which the server runs no CEL rule, since
// the rules count on the types and sizes in the schema.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}
