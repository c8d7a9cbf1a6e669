package apply

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/templet-io/templet/internal/apply/ignore"
	"github.com/templet-io/templet/internal/apply/strict"
)

// Paths is a set of ignoreFields paths.
type Paths = ignore.Paths

// ParsePath parses one entry of ignoreFields: keys joined by dots, with [*] or
// [0] for list items and \. for a dot inside a key.
func ParsePath(text string) (Paths, error) { return ignore.Parse(text) }

// StrictPolicyName names the ValidatingAdmissionPolicy, and its binding in the manifests.
const StrictPolicyName = strict.PolicyName

// StrictPolicy returns the policy that guards the objects of the strict
// Templates, given as their ignored paths by StrictMark, from everyone but the
// named user. A Template whose rule would be too large is left out, so that it
// cannot break the others; guarded holds the marks of the rest.
func StrictPolicy(templates map[string]Paths, user string) (policy *admissionv1.ValidatingAdmissionPolicy, guarded []string) {
	return strict.Policy(templates, user)
}
