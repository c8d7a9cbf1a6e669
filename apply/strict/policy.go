// Package strict builds the admission policy that guards the objects of strict Templates.
package strict

import (
	"fmt"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/marks"
)

// PolicyName names the ValidatingAdmissionPolicy, and its binding in the manifests.
const PolicyName = "templet-strict"

const breakGlassGroup = "templet:break-glass"

// Exempt names the writers whose edits are not refused, beside Kubernetes' own.
type Exempt struct{ Users, Groups []string }

// Condition is true for a request that is not theirs.
func (e Exempt) Condition() string {
	return fmt.Sprintf("!(request.userInfo.username in %s) && !request.userInfo.?groups.orValue([]).exists(g, g in %s)",
		ignore.CELList(e.Users), ignore.CELList(e.Groups))
}

// withBuiltIn adds those who are exempt in every cluster. The policy for children, in the manifests, lists them too.
func (e Exempt) withBuiltIn() Exempt {
	return Exempt{
		Users:  slices.Concat(e.Users, []string{"system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"}),
		Groups: slices.Concat(e.Groups, []string{breakGlassGroup, "system:nodes", "system:serviceaccounts:kube-system"}),
	}
}

// Policy returns the policy that guards the objects of the strict Templates, given oldest first, from everyone but the exempt.
// It follows current, which may be nil. A Template that does not fit is left out, and leftOut says why, by its mark.
func Policy(templates []Template, current *admissionv1.ValidatingAdmissionPolicy, exempt Exempt) (_ *admissionv1.ValidatingAdmissionPolicy, leftOut map[string]error) {
	validations, guarded, leftOut := updateRules(templates, current)
	// A selector needs a value, and no object has this one.
	selected := append([]string{"none"}, guarded...)
	return &admissionv1.ValidatingAdmissionPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingAdmissionPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: PolicyName},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Fail),
			MatchConstraints: &admissionv1.MatchResources{
				MatchPolicy:       new(admissionv1.Equivalent),
				NamespaceSelector: &metav1.LabelSelector{},
				ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: api.LabelStrict, Operator: metav1.LabelSelectorOpIn, Values: selected},
				}},
				// "*" leaves out subresources, so status and scale pass.
				ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Update, admissionv1.Delete},
					Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}, Scope: new(admissionv1.AllScopes)},
				}}},
			},
			MatchConditions: matchConditions(exempt),
			Validations:     append(fixedRules(), validations...),
		},
	}, leftOut
}

func matchConditions(exempt Exempt) []admissionv1.MatchCondition {
	return []admissionv1.MatchCondition{{
		Name: "not-exempt", Expression: exempt.withBuiltIn().Condition(),
	}, {
		Name: "marks-are-its-own",
		Expression: fmt.Sprintf("%s == oldObject.kind + '/' + oldObject.metadata.?namespace.orValue('') + '/' + oldObject.metadata.name",
			celMark("oldObject", "annotations", api.AnnotationStrictObject)),
	}}
}

// isFailedRun lets a person delete a Job or a Pod to run it again.
const isFailedRun = "(request.kind.group == 'batch' && request.kind.kind == 'Job' && " +
	"oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Failed' && c.status == 'True')) || " +
	"(request.kind.group == '' && request.kind.kind == 'Pod' && oldObject.?status.?phase.orValue('') == 'Failed')"

func fixedRules() []admissionv1.Validation {
	marksKept := "true"
	for _, key := range marks.LabelKeys() {
		marksKept += fmt.Sprintf(" && %s == %s", celMark("object", "labels", key), celMark("oldObject", "labels", key))
	}
	for _, key := range marks.AnnotationKeys() {
		marksKept += fmt.Sprintf(" && %s == %s", celMark("object", "annotations", key), celMark("oldObject", "annotations", key))
	}
	return []admissionv1.Validation{
		refusal("request.operation != 'DELETE' || has(oldObject.metadata.deletionTimestamp) || "+isFailedRun+" || "+
			"(namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp))", "it may not be deleted"),
		refusal("request.operation != 'UPDATE' || ("+marksKept+")", "its marks may not be changed"),
	}
}

func alwaysIgnored() ignore.Paths {
	return slices.Concat(
		ignore.Keys("status"), ignore.Keys("metadata", "finalizers"), ignore.Keys("metadata", "generation"),
		ignore.Keys("metadata", "managedFields"), ignore.Keys("metadata", "resourceVersion"),
		// A rendered Template or instance must stay open to approval.
		ignore.Keys("metadata", "annotations", api.AnnotationApprove), ignore.Keys("metadata", "annotations", api.AnnotationApprovePrunes),
	)
}

func refusal(expression, what string) admissionv1.Validation {
	return admissionv1.Validation{
		Expression: expression,
		Reason:     new(metav1.StatusReasonForbidden),
		MessageExpression: fmt.Sprintf("'this object is managed by the instance ' + %s + %s",
			celMark("oldObject", "annotations", api.AnnotationInstanceRef),
			strconv.Quote(" in strict mode, so "+what+": change the instance or its Template instead")),
	}
}

func celMark(variable, field, key string) string {
	return fmt.Sprintf("%s.metadata.?%s[?%q].orValue('')", variable, field, key)
}
