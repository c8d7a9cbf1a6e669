package execute

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/apply/plan"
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

var byAdmission = regexp.MustCompile(`admission webhook "|ValidatingAdmissionPolicy '`)

func causesOf(err error) []metav1.StatusCause {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Details != nil {
		return refusal.ErrStatus.Details.Causes
	}
	return nil
}

var (
	immutableWords = regexp.MustCompile(`(?i)\b(is|are) immutable|: immutable|cannot change roleRef|may not change once set|may not be changed in an update|` +
		`updates to .* (are|is) forbidden|pod updates may not change|field can ?not be less than (previous value|status\.capacity)`)
	// quotedText is a value in a message. It could hold any word.
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// onlyImmutable reports whether the server refused an update for changing immutable fields, and for nothing else.
func onlyImmutable(err error) bool {
	return apierrors.IsInvalid(err) && failedValidation(err) && !slices.ContainsFunc(causesOf(err), func(cause metav1.StatusCause) bool {
		return !immutableWords.MatchString(quotedText.ReplaceAllString(cause.Message, ""))
	})
}

var siblingWords = regexp.MustCompile(`exceeded quota|status unknown for quota|failed calling webhook|already allocated|` +
	`error looking up service account|no PriorityClass with name|RuntimeClass ".*" not found`)

// stopsOf says what the refusal of an action holds back. One that a sibling may
// cure must not hold back that sibling, and a failed repair is no reason to doubt the render.
func stopsOf(action plan.Action, err error) plan.Stops {
	if action.Reason == plan.Drifted || apierrors.IsNotFound(err) || siblingWords.MatchString(err.Error()) {
		return plan.StopsPruning
	}
	return plan.StopsStage
}

// onlyOldJobCounts recognises a quota that has no room for a Job only because the one that it replaces still counts.
func onlyOldJobCounts(err error) bool {
	match := jobQuota.FindStringSubmatch(err.Error())
	return match != nil && match[1] == match[2]
}

var jobQuota = regexp.MustCompile(`requested: count/jobs\.batch=1, used: count/jobs\.batch=(\d+), limited: count/jobs\.batch=(\d+)$`)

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

// managedInLostVersion recognises managedFields that name a version which the CRD no longer has.
func managedInLostVersion(err error) bool {
	return err != nil && strings.Contains(err.Error(), "request to convert CR to an invalid group/version")
}
