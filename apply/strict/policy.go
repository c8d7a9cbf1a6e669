// Package strict builds the admission policy that guards the objects of strict Templates.
package strict

import (
	"cmp"
	"fmt"
	"maps"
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

const (
	breakGlassGroup = "templet:break-glass"
	// maxPolicyBytes leaves room for the rest under the server's limit on one object.
	maxPolicyBytes = 900 << 10
)

// Exempt names the writers whose edits are not refused, beside Kubernetes' own.
type Exempt struct{ Users, Groups []string }

// Policy returns the policy that guards the objects of the strict
// Templates, given as their ignored paths by strict mark, from everyone but the
// exempt. A Template whose rule would be too large is left out, so that it
// cannot break the others; guarded holds the marks of the rest.
func Policy(templates map[string]ignore.Paths, exempt Exempt) (policy *admissionv1.ValidatingAdmissionPolicy, guarded []string) {
	validations, guarded := updateRules(templates)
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
	}, guarded
}

func matchConditions(exempt Exempt) []admissionv1.MatchCondition {
	users := slices.Concat(exempt.Users, []string{"system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"})
	groups := slices.Concat(exempt.Groups, []string{breakGlassGroup, "system:nodes", "system:serviceaccounts:kube-system"})
	return []admissionv1.MatchCondition{{
		Name: "not-exempt",
		Expression: fmt.Sprintf("!(request.userInfo.username in %s) && !request.userInfo.?groups.orValue([]).exists(g, g in %s)",
			ignore.CELList(users), ignore.CELList(groups)),
	}, {
		Name: "marks-are-its-own",
		Expression: fmt.Sprintf("%s == oldObject.kind + '/' + oldObject.metadata.?namespace.orValue('') + '/' + oldObject.metadata.name",
			celMark("oldObject", "annotations", api.AnnotationStrictObject)),
	}}
}

// isFailedJob lets a person delete a Job to run it again.
const isFailedJob = "(request.kind.group == 'batch' && request.kind.kind == 'Job' && " +
	"oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Failed' && c.status == 'True'))"

func fixedRules() []admissionv1.Validation {
	marksKept := "true"
	for _, key := range marks.LabelKeys() {
		marksKept += fmt.Sprintf(" && %s == %s", celMark("object", "labels", key), celMark("oldObject", "labels", key))
	}
	for _, key := range marks.AnnotationKeys() {
		marksKept += fmt.Sprintf(" && %s == %s", celMark("object", "annotations", key), celMark("oldObject", "annotations", key))
	}
	return []admissionv1.Validation{
		refusal("request.operation != 'DELETE' || has(oldObject.metadata.deletionTimestamp) || "+isFailedJob+" || "+
			"(namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp))", "it may not be deleted"),
		refusal("request.operation != 'UPDATE' || ("+marksKept+")", "its marks may not be changed"),
	}
}

// updateRules returns one validation for each distinct set of ignored paths.
func updateRules(templates map[string]ignore.Paths) (rules []admissionv1.Validation, guarded []string) {
	marksByRule := map[string][]string{}
	for mark, ignored := range templates {
		if rule, fits := ignore.UnchangedCEL(append(alwaysIgnored(), ignored...)); fits {
			marksByRule[rule] = append(marksByRule[rule], mark)
		}
	}
	smallestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	size := 0
	for _, rule := range slices.SortedFunc(maps.Keys(marksByRule), smallestFirst) {
		slices.Sort(marksByRule[rule])
		// An expression has a size limit of its own.
		for chunk := range slices.Chunk(marksByRule[rule], 500) {
			validation := refusal(fmt.Sprintf("request.operation != 'UPDATE' || !(%s in %s) || %s",
				celMark("oldObject", "labels", api.LabelStrict), ignore.CELList(chunk), rule), "only its ignoreFields may be changed")
			if size += 2 * (len(validation.Expression) + len(validation.MessageExpression)); size <= maxPolicyBytes {
				rules, guarded = append(rules, validation), append(guarded, chunk...)
			}
		}
	}
	return rules, guarded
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
		MessageExpression: fmt.Sprintf("'this object is managed by TemplateInstance ' + %s + %s",
			celMark("oldObject", "annotations", api.AnnotationInstanceRef),
			strconv.Quote(" in strict mode, so "+what+": change the instance or its Template instead")),
	}
}

func celMark(variable, field, key string) string {
	return fmt.Sprintf("%s.metadata.?%s[?%q].orValue('')", variable, field, key)
}
