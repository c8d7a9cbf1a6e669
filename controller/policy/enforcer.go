// Package policy keeps the admission policies in step with the strict Templates, the exempt writers and the served kinds.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/strict"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// policyLag is how long the API server takes to load a policy: it looks once a second.
const policyLag = 1500 * time.Millisecond

// Enforcer writes the policy, and knows which Templates it is in force for.
type Enforcer struct {
	Client    dynamic.Interface
	Templates *informers.Cache[engine.Template]
	// Exempt adds to the controller itself.
	Exempt strict.Exempt
	// Subscription must bring Sync back when the policy or its binding changes.
	Subscription *informers.Subscription
	// Kinds returns the resources that are served or about to be, each with its Template.
	Kinds func() map[schema.GroupResource]object.Key
	// Judged is told of each Template that is strict or has a kind, when its verdict may have changed.
	Judged func(object.Key)

	// user is the controller's own name. Only the policy queue uses it.
	user string

	// mu guards the fields below.
	mu       sync.Mutex
	covered  map[schema.GroupResource]coverage
	verdicts map[object.Key]verdict
	loadedAt time.Time
}

// verdict is whether one generation of a Template is enforced.
type verdict struct {
	generation int64
	err        error
}

// Sync writes each policy that differs.
func (e *Enforcer) Sync(ctx context.Context, _ object.Key) work.Next {
	e.Subscription.Begin()
	defer e.Subscription.End()
	next := e.syncStrict(ctx)
	if err := e.exemptFromChildren(ctx); err != nil && !errors.Is(err, object.ErrPending) {
		klog.ErrorS(err, "Cannot update the exempt writers", "policy", childrenPolicy)
		next.Retry = true
	}
	// The Templates of the kinds report the cause.
	next.Retry = e.bindKinds(ctx) != nil || next.Retry
	if err := e.warnOfDeprecations(ctx); err != nil && !errors.Is(err, object.ErrPending) {
		klog.ErrorS(err, "Cannot update the warnings of deprecated parameters", "policy", deprecationsPolicy)
		next.Retry = true
	}
	return next
}

func (e *Enforcer) syncStrict(ctx context.Context) work.Next {
	enforced := map[object.Key]*engine.Template{}
	e.Templates.Each(func(k object.Key, template *engine.Template) {
		if marks.Strict(template.Template) != "" {
			enforced[k] = template
		}
	})
	leftOut, err := e.ensurePolicy(ctx, oldestFirst(enforced))
	if errors.Is(err, object.ErrPending) {
		return work.Next{}
	}
	retry := err != nil && len(enforced) > 0
	if err == nil && len(enforced) > 0 {
		if err = e.checkBinding(); errors.Is(err, object.ErrPending) {
			return work.Next{}
		}
	}
	verdicts := map[object.Key]verdict{}
	for k, template := range enforced {
		verdicts[k] = verdict{generation: template.Generation, err: cmp.Or(err, leftOut[marks.Strict(template.Template)])}
	}
	e.mu.Lock()
	e.verdicts = verdicts
	e.mu.Unlock()
	for k := range enforced {
		e.Judged(k)
	}
	return work.Next{Retry: retry}
}

func oldestFirst(enforced map[object.Key]*engine.Template) (templates []strict.Template) {
	byAge := func(a, b *engine.Template) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.UID, b.UID))
	}
	for _, template := range slices.SortedFunc(maps.Values(enforced), byAge) {
		templates = append(templates, strict.Template{Mark: marks.Strict(template.Template), Ignored: template.Ignored})
	}
	return templates
}

func admissionRef(kind, name string) object.Ref {
	return object.Ref{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind, Name: name}
}

// policy returns nil for one that does not exist.
func (e *Enforcer) policy(name string) (*admissionv1.ValidatingAdmissionPolicy, error) {
	live, err := e.Subscription.Named(admissionRef("ValidatingAdmissionPolicy", name))
	if live == nil {
		return nil, err
	}
	return ownapi.Decode[admissionv1.ValidatingAdmissionPolicy](&unstructured.Unstructured{Object: live.Content()}), nil
}

func (e *Enforcer) apply(ctx context.Context, policy *admissionv1.ValidatingAdmissionPolicy) error {
	resource := admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	_, err := ownapi.Apply(ctx, e.Client.Resource(resource), policy)
	return rbac.WithRule(err, resource.GroupResource(), "create, patch")
}

func (e *Enforcer) ensurePolicy(ctx context.Context, templates []strict.Template) (leftOut map[string]error, err error) {
	current, err := e.policy(strict.PolicyName)
	if err != nil || current == nil && len(templates) == 0 {
		return nil, err
	}
	if e.user == "" {
		if e.user, err = e.whoAmI(ctx); err != nil {
			return nil, fmt.Errorf("asking for the controller's own user name: %w", err)
		}
	}
	policy, leftOut := strict.Policy(templates, current, strict.Exempt{Users: append([]string{e.user}, e.Exempt.Users...), Groups: e.Exempt.Groups})
	if current != nil && equality.Semantic.DeepEqual(current.Spec, policy.Spec) {
		return leftOut, nil
	}
	if err := e.apply(ctx, policy); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.loadedAt = time.Now().Add(policyLag)
	return leftOut, nil
}

func (e *Enforcer) whoAmI(ctx context.Context) (string, error) {
	review := &unstructured.Unstructured{}
	review.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"))
	answer, err := e.Client.Resource(authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")).Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return ownapi.Decode[authenticationv1.SelfSubjectReview](answer).Status.UserInfo.Username, nil
}

func (e *Enforcer) checkBinding() error {
	ref := admissionRef(bindingKind, strict.PolicyName)
	live, err := e.Subscription.Named(ref)
	if err != nil {
		return err
	}
	if live != nil {
		binding := ownapi.Decode[admissionv1.ValidatingAdmissionPolicyBinding](&unstructured.Unstructured{Object: live.Content()})
		if binding.Spec.PolicyName == strict.PolicyName && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			return nil
		}
	}
	return fmt.Errorf("%s is missing or does not deny; apply the manifests again", ref)
}

// Verdict returns why a strict Template is not enforced, or how long it will be until
// it is. The error is object.ErrPending until this generation has been judged.
func (e *Enforcer) Verdict(k object.Key, generation int64) (lag time.Duration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.verdicts[k].generation != generation {
		return 0, object.ErrPending
	}
	return time.Until(e.loadedAt), e.verdicts[k].err
}
