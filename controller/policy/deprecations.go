package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/kinds"
)

// deprecationsPolicy has kubectl print a parameter's deprecation, which a CRD cannot. Its binding
// comes with the manifests and only warns, so the right to write it is no right to refuse anything.
const deprecationsPolicy = "templet-deprecations"

func (e *Enforcer) warnOfDeprecations(ctx context.Context) error {
	deprecated := map[schema.GroupResource][]api.ParameterDefinition{}
	for resource, k := range e.Kinds() {
		if template := e.Templates.Get(k); template != nil {
			deprecated[resource] = slices.DeleteFunc(slices.Clone(template.Spec.Parameters), func(definition api.ParameterDefinition) bool {
				return definition.Deprecated == ""
			})
		}
	}
	wanted := deprecationsOf(deprecated)
	switch current, err := e.policy(deprecationsPolicy); {
	case err != nil || current == nil && wanted == nil:
		return err
	case wanted == nil:
		resource := admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
		if err = e.Client.Resource(resource).Delete(ctx, deprecationsPolicy, metav1.DeleteOptions{}); apierrors.IsNotFound(err) {
			return nil
		}
		return rbac.WithRule(err, resource.GroupResource(), "delete")
	case current != nil && equality.Semantic.DeepEqual(current.Spec, wanted.Spec):
		return nil
	}
	return e.apply(ctx, wanted)
}

// deprecationsOf returns nil if no kind has a deprecated parameter.
func deprecationsOf(deprecated map[schema.GroupResource][]api.ParameterDefinition) *admissionv1.ValidatingAdmissionPolicy {
	var resources []schema.GroupResource
	var validations []admissionv1.Validation
	for _, resource := range slices.SortedFunc(maps.Keys(deprecated), byName) {
		for _, definition := range deprecated[resource] {
			validations = append(validations, admissionv1.Validation{
				Expression: fmt.Sprintf("request.resource.group != %q || request.resource.resource != %q || !has(object.spec) || !%s.exists(f, f in dyn(object.spec))",
					resource.Group, resource.Resource, ignore.CELList(fieldsOf(definition))),
				Message: kinds.AsWarning(engine.DeprecationOf(definition)),
			})
		}
		if len(deprecated[resource]) > 0 {
			resources = append(resources, resource)
		}
	}
	if len(validations) == 0 {
		return nil
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingAdmissionPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: deprecationsPolicy},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Ignore), MatchConstraints: matching(resources, admissionv1.Create, admissionv1.Update), Validations: validations,
		},
	}
}

func fieldsOf(definition api.ParameterDefinition) []string {
	fields := definition.Names()
	if definition.Reference != "" {
		for _, name := range definition.Names() {
			fields = append(fields, name+kinds.SourceSuffix)
		}
	}
	return fields
}

func byName(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) }
