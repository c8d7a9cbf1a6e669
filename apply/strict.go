package apply

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/templet-io/templet/internal/apply/ignore"
	"github.com/templet-io/templet/internal/apply/strict"
)

// StrictPolicyName names the ValidatingAdmissionPolicy, and its binding in the manifests.
const StrictPolicyName = strict.PolicyName

// StrictPolicy returns the policy that guards the objects of the strict
// Templates, given as their ignored paths by StrictMark, from everyone but the
// named user. A Template whose rule would be too large is left out, so that it
// cannot break the others; guarded holds the marks of the rest.
func StrictPolicy(templates map[string]Paths, user string) (policy *admissionv1.ValidatingAdmissionPolicy, guarded []string) {
	ignored := make(map[string]ignore.Paths, len(templates))
	for mark, paths := range templates {
		ignored[mark] = paths.parsed()
	}
	return strict.Policy(ignored, strict.Exempt{Users: []string{user}})
}
