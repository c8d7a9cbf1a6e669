package execute

import (
	"context"
	"errors"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
)

func TestWhichErrorsJudgeAChange(t *testing.T) {
	invalid := func(causes ...*field.Error) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "K"}, "n", causes)
	}
	forbidden := func(why string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "n", errors.New(why))
	}
	byWebhook := func(code int32, reason metav1.StatusReason, message string) error {
		return webhookerrors.ToStatusErr("w", &metav1.Status{Code: code, Reason: reason, Message: message})
	}
	byPolicy := func(name, message string) error {
		return forbidden("ValidatingAdmissionPolicy '" + name + "' with binding 'b' denied request: " + message)
	}
	const mutationError = "policy 'p' with binding 'b' denied request: JSON Patch: remove operation does not apply"
	failedMutation := &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusForbidden, Reason: metav1.StatusReasonInvalid, Message: mutationError,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Message: mutationError}}},
	}}
	for name, c := range map[string]struct {
		err  error
		want bool
	}{
		"validation, in any words":     {invalid(field.Invalid(field.NewPath("spec"), 1, "once and for all")), true},
		"a built-in plugin":            {forbidden("only dynamically provisioned pvc can be resized"), true},
		"a policy":                     {byPolicy("p", "no"), true},
		"a webhook without a code":     {byWebhook(0, "", ""), true},
		"a webhook that forbids":       {byWebhook(http.StatusForbidden, metav1.StatusReasonForbidden, `field "size" cannot change`), true},
		"a webhook that has failed":    {byWebhook(http.StatusInternalServerError, "", "field is immutable"), false},
		"a webhook that is busy":       {byWebhook(http.StatusTooManyRequests, "", "later"), false},
		"a webhook that is down":       {apierrors.NewInternalError(errors.New(`failed calling webhook "w": field is immutable`)), false},
		"a policy that is broken":      {byPolicy("p", "expression 'object.x' resulted in error: no such key: x"), false},
		"a policy without its params":  {byPolicy("p", "failed to configure binding: no params found"), false},
		"a policy over its budget":     {byPolicy("p", "validation failed due to running out of cost budget, no further validation rules will be run"), false},
		"two broken conditions":        {byPolicy("p", "[expression 'a' resulted in error: no such key: a, expression 'b' resulted in error: no such key: b]"), false},
		"a webhook's broken condition": {forbidden("expression 'oldObject.x == 1' resulted in error: no such key: x"), false},
		"a webhook with only a reason": {byWebhook(0, metav1.StatusReasonServiceUnavailable, "later"), false},
		"a webhook that asks to retry": {webhookerrors.ToStatusErr("w", &metav1.Status{Details: &metav1.StatusDetails{RetryAfterSeconds: 5}}), false},
		"a mutating policy that fails": {failedMutation, false},
		"limits that cannot be read":   {forbidden("unable to UPDATE /v1, Resource=things at this time because there was an error enforcing limit ranges"), false},
		"strict mode":                  {byPolicy("templet-strict", "no"), false},
		"a quota":                      {forbidden("exceeded quota: q, requested: a=1, used: a=1, limited: a=1"), false},
		"a server that is starting":    {forbidden("not yet ready to handle request"), false},
		"a missing grant":              {forbidden(`User "templet" cannot patch resource "things"`), false},
		"a conflict":                   {apierrors.NewConflict(schema.GroupResource{}, "n", errors.New("field is immutable")), false},
		"another object of that name":  {invalid(field.Invalid(field.NewPath("metadata", "uid"), "u", "field is immutable")), false},
		"a request that is unreadable": {apierrors.NewBadRequest("field is immutable"), false},
		"the server's timeout":         {apierrors.NewTimeoutError("field is immutable", 1), false},
		"the client's timeout":         {context.DeadlineExceeded, false},
		"success":                      {nil, false},
	} {
		if got := judgedUnfit(c.err); got != c.want {
			t.Errorf("%s: got %t for %v", name, got, c.err)
		}
	}
}
