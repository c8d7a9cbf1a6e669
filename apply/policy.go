package apply

import (
	"bytes"
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

const helmResourcePolicy = "helm.sh/resource-policy"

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
		if !bytes.Contains(rendered.JSON, []byte(api.AnnotationDeletionPolicy)) {
			continue
		}
		u, err := decode(rendered)
		if err != nil {
			return err
		}
		if policy := policyOf(u); policy != "" && policy != api.PolicyDelete && policy != api.PolicyOrphan {
			return &PolicyError{ref: rendered.Ref, policy: policy}
		}
	}
	return nil
}

// policyOf also honours a policy that was written as a label by mistake.
func policyOf(u *unstructured.Unstructured) string {
	return cmp.Or(u.GetAnnotations()[api.AnnotationDeletionPolicy], u.GetLabels()[api.AnnotationDeletionPolicy])
}

// mustKeep reports whether an object outlives its instance. A policy that
// someone misspelled on the live object keeps it.
func mustKeep(live *unstructured.Unstructured, adopted bool) bool {
	annotations := live.GetAnnotations()
	if annotations[helmResourcePolicy] == "keep" {
		return true
	}
	if policy := policyOf(live); policy != "" {
		return policy != api.PolicyDelete
	}
	return adopted || annotations[api.AnnotationAdopted] != ""
}
