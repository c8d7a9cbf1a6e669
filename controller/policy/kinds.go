package policy

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// The policies for sources and children come with the manifests, which bind them to TemplateInstances.
// The controller keeps a second binding for each, to the served kinds.

const (
	sourcesPolicy = "templet-sources"
	bindingSuffix = "-kinds"
	bindingKind   = "ValidatingAdmissionPolicyBinding"
)

var bindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")

// coverage is whether the policies hold for one kind, and from when.
type coverage struct {
	from time.Time
	err  error
}

func (e *Enforcer) bindKinds(ctx context.Context) error {
	served := e.kindsToBind()
	resources := slices.SortedFunc(maps.Keys(served), byName)
	err := cmp.Or(e.bind(ctx, sourcesPolicy, resources), e.bind(ctx, childrenPolicy, resources))
	if errors.Is(err, object.ErrPending) {
		return nil
	}
	// Even a binding that was found as it should be may be a moment old.
	now, judged := coverage{from: time.Now().Add(policyLag), err: err}, map[schema.GroupResource]coverage{}
	var news []object.Key
	e.mu.Lock()
	for resource, template := range served {
		// A kind stays covered when another is added.
		if before, known := e.covered[resource]; known && before.err == nil && err == nil {
			judged[resource] = before
		} else {
			judged[resource], news = now, append(news, template)
		}
	}
	e.covered = judged
	e.mu.Unlock()
	for _, template := range news {
		e.Judged(template)
	}
	return err
}

// kindsToBind ends the coverage of every other kind at once, since that may be wanted again while its rule is being removed.
func (e *Enforcer) kindsToBind() map[schema.GroupResource]object.Key {
	e.mu.Lock()
	defer e.mu.Unlock()
	served := e.Kinds()
	maps.DeleteFunc(e.covered, func(resource schema.GroupResource, _ coverage) bool { _, stays := served[resource]; return !stays })
	return served
}

func (e *Enforcer) bind(ctx context.Context, policy string, resources []schema.GroupResource) error {
	name := policy + bindingSuffix
	live, err := e.Subscription.Named(admissionRef(bindingKind, name))
	switch {
	case err != nil || live == nil && len(resources) == 0:
		return err
	case len(resources) == 0:
		// A binding without a rule would match everything.
		if err = e.Client.Resource(bindings).Delete(ctx, name, metav1.DeleteOptions{}); apierrors.IsNotFound(err) {
			err = nil
		}
		return rbac.WithRule(err, bindings.GroupResource(), "delete")
	}
	wanted := bindingOf(policy, resources)
	if live != nil {
		current := ownapi.Decode[admissionv1.ValidatingAdmissionPolicyBinding](&unstructured.Unstructured{Object: live.Content()})
		if equality.Semantic.DeepEqual(current.Spec, wanted.Spec) {
			return nil
		}
	}
	_, err = ownapi.Apply(ctx, e.Client.Resource(bindings), wanted)
	return rbac.WithRule(err, bindings.GroupResource(), "create, patch")
}

// matching spells out what the server would fill in, so that it equals what is stored.
func matching(resources []schema.GroupResource, operations ...admissionv1.OperationType) *admissionv1.MatchResources {
	matches := &admissionv1.MatchResources{MatchPolicy: new(admissionv1.Equivalent), NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}}
	for _, resource := range resources {
		matches.ResourceRules = append(matches.ResourceRules, admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: operations,
			Rule:       admissionv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{"*"}, Resources: []string{resource.Resource}, Scope: new(admissionv1.AllScopes)},
		}})
	}
	return matches
}

func bindingOf(policy string, resources []schema.GroupResource) *admissionv1.ValidatingAdmissionPolicyBinding {
	matches := matching(resources, admissionv1.OperationAll)
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: bindingKind},
		ObjectMeta: metav1.ObjectMeta{Name: policy + bindingSuffix},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: policy, MatchResources: matches, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}
}

// Covers returns why the policies do not hold for a kind, or how long it will be until they do.
// The error is object.ErrPending until the kind has been judged.
func (e *Enforcer) Covers(resource schema.GroupResource) (lag time.Duration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	judged, known := e.covered[resource]
	if !known {
		return 0, object.ErrPending
	}
	return time.Until(judged.from), judged.err
}
