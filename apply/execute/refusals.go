package execute

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/rbac"
)

// The API server has no codes for what this file tells apart, so it goes by its words.

func preconditionFailed(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid")
}

// failedValidation reports whether the server's own validation refused an object. Admission may
// use the same code, and the allocator of node ports uses that of an internal error.
func failedValidation(err error) bool {
	if apierrors.IsInternalError(err) {
		return strings.Contains(err.Error(), "duplicate nodePort")
	}
	return apierrors.IsInvalid(err) && len(causesOf(err)) > 0 && !byAdmission.MatchString(err.Error())
}

var byAdmission = regexp.MustCompile(`admission webhook "[^"]*" denied |ValidatingAdmissionPolicy '`)

func causesOf(err error) []metav1.StatusCause {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Details != nil {
		return refusal.ErrStatus.Details.Causes
	}
	return nil
}

var (
	byQuota = regexp.MustCompile(`is forbidden: (exceeded quota|failed quota|status unknown for quota|insufficient quota|quota usage is negative|unable to get previous usage)`)
	// byBrokenAdmission has the refusals of admission that cannot do its work.
	byBrokenAdmission = regexp.MustCompile(`is forbidden: (not yet ready to handle request|unable to .* at this time)|` +
		// An expression has failed, in a policy or in a webhook's matchConditions.
		`(is forbidden|denied request): \[?(failed to configure |failed to prepare |failed messageExpression|compilation error|unexpected internal error|` +
		`validation failed due to running out of cost budget|runtime cost could not be calculated|(?s:expression '.*' resulted in error))|` +
		// A mutating policy refuses only when it fails.
		`^policy ['"].* denied request: `)
	// templet's own policies are about who asks.
	byOwnPolicy = regexp.MustCompile(`ValidatingAdmissionPolicy 'templet-(strict|children|sources)'`)
)

// judgedUnfit reports whether the server, a policy or a webhook has looked at a request, and said no to what it holds.
// It does not ask why. An outage, a lost race and a missing grant are no such answer.
func judgedUnfit(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || preconditionFailed(err) {
		return false
	}
	switch words := refusal.Error(); {
	case byQuota.MatchString(words), byBrokenAdmission.MatchString(words), byOwnPolicy.MatchString(words):
		return false
	case byAdmission.MatchString(words):
		return !saysItFailed(refusal)
	}
	return failedValidation(err) || apierrors.IsForbidden(err) && !rbac.Denied(err)
}

// saysItFailed reads the status of a webhook, which may set any part of it and leave out the rest.
func saysItFailed(refusal *apierrors.StatusError) bool {
	status := refusal.ErrStatus
	byCode := status.Code >= http.StatusInternalServerError || status.Code == http.StatusRequestTimeout || status.Code == http.StatusTooManyRequests
	byReason := slices.Contains([]metav1.StatusReason{
		metav1.StatusReasonInternalError, metav1.StatusReasonServiceUnavailable, metav1.StatusReasonTimeout, metav1.StatusReasonServerTimeout, metav1.StatusReasonTooManyRequests,
	}, status.Reason)
	_, asksForRetry := apierrors.SuggestsClientDelay(refusal)
	return byCode || byReason || asksForRetry
}

func exceedsQuota(err error) bool {
	return apierrors.IsForbidden(err) && !byAdmission.MatchString(err.Error()) && requestedOfQuota.MatchString(err.Error())
}

var siblingWords = regexp.MustCompile(`exceeded quota|status unknown for quota|failed calling webhook|already allocated|` +
	`error looking up service account|no PriorityClass with name|RuntimeClass ".*" not found`)

// stopsOf says what the refusal of an action holds back. One that a sibling may
// cure must not hold back that sibling, and a failed repair is no reason to doubt the render.
func stopsOf(action plan.Action, err error) plan.Stops {
	if action.Reason == plan.Drifted || apierrors.IsNotFound(err) || siblingWords.MatchString(err.Error()) {
		return plan.StopsPruning
	}
	switch {
	case action.Reason != plan.Changed:
	case byAdmission.MatchString(err.Error()):
		return plan.StopsFollowing
	case judgedUnfit(err) && !failedValidation(err):
		return plan.StopsUnrelated
	}
	return plan.StopsStage
}

func blamedFields(err error) (fields []string) {
	for _, cause := range causesOf(err) {
		fields = append(fields, cause.Field)
	}
	return fields
}

// refusesCreateVersion recognises an aggregated server, such as Calico's, that takes no resourceVersion in a create.
func refusesCreateVersion(err error) bool {
	return err != nil && !apierrors.IsConflict(err) && strings.Contains(strings.ToLower(err.Error()), "resourceversion")
}

// failedToConvert recognises an apply that may have failed over the version of an entry in managedFields. The server gives
// the errors of its merge no reason. Among them are a body that does not fit its schema, and a conversion webhook that is down.
func failedToConvert(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	unexplained := answered && refusal.ErrStatus.Code == http.StatusInternalServerError && refusal.ErrStatus.Reason == metav1.StatusReasonUnknown
	return unexplained && !otherCause.MatchString(err.Error())
}

var otherCause = regexp.MustCompile(`typed patch object|conversion webhook|admission webhook|etcdserver: |rpc error: `)
