package kinds

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// closedRule refuses every write, so that no object is created between the last look at a kind and the deletion of its CRD.
var closedRule = apiextensionsv1.ValidationRule{Rule: "false", Message: "this kind is being removed"}

// IsClosed reports whether a CRD that Read accepts takes no new object.
func IsClosed(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return slices.Contains(rootOf(crd).XValidations, closedRule)
}

// WithClosed returns a copy of such a CRD that takes no new object, or that does again.
func WithClosed(crd *apiextensionsv1.CustomResourceDefinition, closed bool) *apiextensionsv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	root := rootOf(crd)
	root.XValidations = slices.DeleteFunc(root.XValidations, func(rule apiextensionsv1.ValidationRule) bool { return rule == closedRule })
	if closed {
		root.XValidations = append(root.XValidations, closedRule)
	}
	return crd
}
