package engine

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
)

// maxAncestors also ends a cycle of annotations.
const maxAncestors = 100

// FindInstance returns an instance, or nil.
type FindInstance func(object.Key) *api.TemplateInstance

// parentOf returns the instance whose marks a child carries, or nil.
func (find FindInstance) parentOf(child *api.TemplateInstance) *api.TemplateInstance {
	return find(object.ParseKey(child.Annotations[api.AnnotationInstanceRef]))
}

// MayInheritSecrets reports whether an instance's parameters were rendered by an instance that reads Secrets, or by a child of one.
func MayInheritSecrets(child *api.TemplateInstance, find FindInstance) bool {
	ancestor := child
	for range maxAncestors {
		if ancestor = find.parentOf(ancestor); ancestor == nil {
			return false
		}
		if ReadsSecrets(ancestor, &ancestor.Status) {
			return true
		}
	}
	return false
}

// HideInherited adds a child's parameters to a redactor, if they may come from a Secret.
// Those who may read its Template need not be allowed to read the child.
func HideInherited(redactor *redacttext.Redactor, child *api.TemplateInstance, find FindInstance) {
	if !MayInheritSecrets(child, find) {
		return
	}
	for _, parameter := range child.Spec.Parameters {
		if parameter.Value != nil {
			// The server has stored it as JSON.
			value, _ := jsonvalue.Decode(parameter.Value.Raw)
			redactor.Add(value, fmt.Sprintf("[redacted: parameter %s]", parameter.Name))
		}
	}
}
