package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/base/rbac"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
)

// policyLag is how long the API server takes to load a policy: it looks once a second.
const policyLag = 1500 * time.Millisecond

// enforcer keeps the one admission policy in step with the strict Templates.
type enforcer struct {
	subscription *informers.Subscription
	// user is the controller's own name. Only the policy queue uses it.
	user string

	mu       sync.Mutex
	verdicts map[key]verdict
	loadedAt time.Time
}

// verdict is whether one generation of a Template is enforced.
type verdict struct {
	generation int64
	err        error
}

func (c *controller) syncPolicy(ctx context.Context, _ key) next {
	strict, ignored := map[key]*engine.Template{}, map[string]apply.Paths{}
	c.templates.Each(func(k key, template *engine.Template) {
		if mark := apply.StrictMark(template.Template); mark != "" {
			strict[k], ignored[mark] = template, template.Ignored
		}
	})
	guarded, err := c.ensurePolicy(ctx, ignored)
	if errors.Is(err, object.ErrPending) {
		return next{}
	}
	retry := err != nil && len(strict) > 0
	if err == nil && len(strict) > 0 {
		if err = c.checkBinding(); errors.Is(err, object.ErrPending) {
			return next{}
		}
	}
	verdicts := map[key]verdict{}
	for k, template := range strict {
		verdicts[k] = verdict{generation: template.Generation, err: err}
		if err == nil && !slices.Contains(guarded, apply.StrictMark(template.Template)) {
			verdicts[k] = verdict{generation: template.Generation, err: errors.New("sync.ignoreFields is too large for the admission policy")}
		}
	}
	c.enforcer.mu.Lock()
	c.enforcer.verdicts = verdicts
	c.enforcer.mu.Unlock()
	for k := range strict {
		c.templateQueue.Add(k)
	}
	return next{retry: retry}
}

func admissionRef(kind string) object.Ref {
	return object.Ref{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind, Name: apply.StrictPolicyName}
}

func (c *controller) ensurePolicy(ctx context.Context, ignored map[string]apply.Paths) (guarded []string, err error) {
	live, err := c.enforcer.subscription.Named(admissionRef("ValidatingAdmissionPolicy"))
	if err != nil || live == nil && len(ignored) == 0 {
		return nil, err
	}
	if c.enforcer.user == "" {
		if c.enforcer.user, err = c.whoAmI(ctx); err != nil {
			return nil, fmt.Errorf("asking for the controller's own user name: %w", err)
		}
	}
	policy, guarded := apply.StrictPolicy(ignored, c.enforcer.user)
	if live != nil {
		current := decode[admissionv1.ValidatingAdmissionPolicy](&unstructured.Unstructured{Object: live.Content()})
		if equality.Semantic.DeepEqual(current.Spec, policy.Spec) {
			return guarded, nil
		}
	}
	body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(policy)
	if err != nil {
		return nil, err
	}
	delete(body, "status")
	resource := admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	options := metav1.ApplyOptions{FieldManager: object.BookkeepingManager, Force: true}
	if _, err := c.clients.apply.Resource(resource).Apply(ctx, policy.Name, &unstructured.Unstructured{Object: body}, options); err != nil {
		return nil, rbac.WithRule(err, resource.GroupResource(), "create, patch")
	}
	c.enforcer.mu.Lock()
	defer c.enforcer.mu.Unlock()
	c.enforcer.loadedAt = time.Now().Add(policyLag)
	return guarded, nil
}

func (c *controller) whoAmI(ctx context.Context) (string, error) {
	review := &unstructured.Unstructured{}
	review.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"))
	answer, err := c.clients.apply.Resource(authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")).Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return decode[authenticationv1.SelfSubjectReview](answer).Status.UserInfo.Username, nil
}

func (c *controller) checkBinding() error {
	ref := admissionRef("ValidatingAdmissionPolicyBinding")
	live, err := c.enforcer.subscription.Named(ref)
	if err != nil {
		return err
	}
	if live != nil {
		binding := decode[admissionv1.ValidatingAdmissionPolicyBinding](&unstructured.Unstructured{Object: live.Content()})
		if binding.Spec.PolicyName == apply.StrictPolicyName && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			return nil
		}
	}
	return fmt.Errorf("%s is missing or does not deny; apply the manifests again", ref)
}

// reportEnforcement is pending until the policy for this generation is in force.
func (v *validation) reportEnforcement() error {
	if v.template.Spec.Sync.Mode != api.SyncStrict {
		v.conditions.remove(api.ConditionEnforcementActive)
		return nil
	}
	v.enforcer.mu.Lock()
	verdict, lag := v.enforcer.verdicts[v.key], time.Until(v.enforcer.loadedAt)
	v.enforcer.mu.Unlock()
	switch {
	case verdict.generation != v.template.Generation:
		return object.ErrPending
	case verdict.err != nil:
		v.conditions.fail(api.ConditionEnforcementActive, api.ReasonWebhookInactive, verdict.err.Error())
	case lag > 0:
		v.next.notAfter(lag)
		return object.ErrPending
	default:
		v.conditions.pass(api.ConditionEnforcementActive, api.ReasonWebhookActive, "enforced by ValidatingAdmissionPolicy "+apply.StrictPolicyName)
	}
	return nil
}
