package informers

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
)

// Admission follows the cluster's webhooks and admission policies, for as long as its Hub lasts.
type Admission struct {
	subscription *Subscription
	// current is unset by each change, and when a watch fails or recovers.
	current atomic.Bool

	// mu guards ignores, and is held while that is worked out.
	mu      sync.Mutex
	ignores bool
}

// WatchAdmission returns an Admission whose watches start at its first question.
func (h *Hub) WatchAdmission() *Admission {
	a := &Admission{}
	a.subscription = h.Subscribe(func(Change) { a.current.Store(false) })
	return a
}

// IgnoresConfigMaps reports whether the creation of a ConfigMap is known to meet no webhook and no policy, whatever their selectors.
func (a *Admission) IgnoresConfigMaps() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.current.Swap(true) {
		all, err := a.read()
		a.ignores = err == nil && !all.matchConfigMaps()
	}
	return a.ignores
}

// admitter is a webhook configuration, a policy or a binding, with only the fields that say what it looks at.
type admitter struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Webhooks []struct {
		Rules []admissionv1.RuleWithOperations `json:"rules"`
	} `json:"webhooks"`
	Spec struct {
		MatchConstraints admissionv1.MatchResources `json:"matchConstraints"`
		PolicyName       string                     `json:"policyName"`
		MatchResources   admissionv1.MatchResources `json:"matchResources"`
	} `json:"spec"`
}

type admitters []admitter

const validatingPolicy = "ValidatingAdmissionPolicy"

func (a *Admission) read() (all admitters, err error) {
	a.subscription.Begin()
	defer a.subscription.End()
	for _, kind := range []string{
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", validatingPolicy, validatingPolicy + "Binding", "MutatingAdmissionPolicy",
	} {
		found, readErr := a.list(kind)
		all, err = append(all, found...), errors.Join(err, readErr)
	}
	return all, err
}

// list gives nothing for a kind that the cluster serves in no version.
func (a *Admission) list(kind string) (found admitters, err error) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		served := schema.GroupVersionKind{Group: admissionv1.GroupName, Version: version, Kind: kind}
		if _, err := a.subscription.Resource(served); errors.Is(err, object.ErrUnknownKind) {
			continue
		} else if err != nil {
			// The watch of a version that does not exist would count as broken.
			return nil, err
		}
		watched := a.subscription.view(watchKey{kind: served}, types.NamespacedName{})
		err = watched.err
		watched.stream.each(func(_ types.NamespacedName, live *object.Live) {
			one := admitter{Kind: kind}
			err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Content(), &one))
			found = append(found, one)
		})
		break
	}
	return found, err
}

func (all admitters) matchConfigMaps() bool {
	return slices.ContainsFunc(all, func(one admitter) bool {
		for _, webhook := range one.Webhooks {
			if slices.ContainsFunc(webhook.Rules, matchesConfigMaps) {
				return true
			}
		}
		return anyMatches(one.Spec.MatchConstraints) && (one.Kind != validatingPolicy || all.bindToConfigMaps(one.Metadata.Name))
	})
}

func (all admitters) bindToConfigMaps(policy string) bool {
	return slices.ContainsFunc(all, func(binding admitter) bool {
		narrowing := binding.Spec.MatchResources
		return binding.Spec.PolicyName == policy && (len(narrowing.ResourceRules) == 0 || anyMatches(narrowing))
	})
}

func anyMatches(resources admissionv1.MatchResources) bool {
	return slices.ContainsFunc(resources.ResourceRules, func(rule admissionv1.NamedRuleWithOperations) bool { return matchesConfigMaps(rule.RuleWithOperations) })
}

func matchesConfigMaps(rule admissionv1.RuleWithOperations) bool {
	return hasAny(rule.Operations, admissionv1.Create, admissionv1.OperationAll) && hasAny(rule.APIGroups, "", "*") &&
		hasAny(rule.Resources, "configmaps", "configmaps/*", "*", "*/*")
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}
