package apply

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// StrictMark returns the value of api.LabelStrict on the objects of a
// Template, or "" when it is not strict.
func StrictMark(template *api.Template) string { return marks.Strict(template) }

// Marked returns a rendered object with the marks of its instance.
func Marked(rendered object.Rendered, instance *api.TemplateInstance, strictMark string) (*unstructured.Unstructured, error) {
	u, err := marks.Decode(rendered)
	if err != nil {
		return nil, err
	}
	marks.OwnerOf(instance, strictMark).Mark(u, false)
	return u, nil
}

// PolicyError says that a rendered object has an unknown deletion policy.
type PolicyError struct {
	ref    object.Ref
	policy string
}

func (e *PolicyError) Error() string {
	return fmt.Sprintf("%s: %s is %q, and must be %s or %s", e.ref, api.AnnotationDeletionPolicy, e.policy, api.PolicyDelete, api.PolicyOrphan)
}

// CheckPolicies returns a *PolicyError for the first unknown deletion policy.
func CheckPolicies(objects []object.Rendered) error {
	for _, rendered := range objects {
		policy, err := marks.UnknownPolicy(rendered)
		if err != nil {
			return err
		}
		if policy != "" {
			return &PolicyError{ref: rendered.Ref, policy: policy}
		}
	}
	return nil
}
