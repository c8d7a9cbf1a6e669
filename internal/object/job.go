package object

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ErrRetired means that a Job has finished and been removed, so what was read from it still holds.
var ErrRetired = errors.New("the Job has finished and is gone")

// JobState is how far a Job has come.
type JobState uint8

// The states. The zero value is that of every other kind.
const (
	JobRunning JobState = iota + 1
	JobSuspended
	JobComplete
	JobFailed
)

// Job is the state of a Job, or of a Pod that is a hook.
type Job struct {
	State JobState
	// ExpiresAt is the Unix time at which Kubernetes removes a failed Job, or 0 for never.
	ExpiresAt int64
	// Reason is why it failed, in one word.
	Reason string
}

// Finished reports whether the Job has ended, one way or the other.
func (j Job) Finished() bool { return j.State == JobComplete || j.State == JobFailed }

// IsJob reports whether the object is a Job.
func (r Ref) IsJob() bool { return r.Kind == "Job" && r.ID().Group == "batch" }

var oneWord = regexp.MustCompile(`^[A-Za-z]{1,40}`)

func jobOf(u *unstructured.Unstructured) Job {
	if u.GetKind() == "Pod" && u.GetAPIVersion() == "v1" && u.GetAnnotations()[AnnotationJobVersion] != "" {
		return hookPodAsJob(u)
	}
	if !(Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind()}).IsJob() {
		return Job{}
	}
	conditions, _, _ := unstructured.NestedSlice(u.Object, "status", "conditions")
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		switch {
		case condition["status"] != "True":
		case condition["type"] == "Complete":
			return Job{State: JobComplete}
		case condition["type"] == "Failed":
			reason, _ := condition["reason"].(string)
			return Job{State: JobFailed, ExpiresAt: expiry(u, condition), Reason: oneWord.FindString(reason)}
		}
	}
	if suspended, _, _ := unstructured.NestedBool(u.Object, "spec", "suspend"); suspended {
		return Job{State: JobSuspended}
	}
	return Job{State: JobRunning}
}

func hookPodAsJob(pod *unstructured.Unstructured) Job {
	switch phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase"); phase {
	case "Succeeded":
		return Job{State: JobComplete}
	case "Failed":
		reason, _, _ := unstructured.NestedString(pod.Object, "status", "reason")
		return Job{State: JobFailed, Reason: oneWord.FindString(reason)}
	}
	return Job{State: JobRunning}
}

func expiry(job *unstructured.Unstructured, failure map[string]any) int64 {
	ttl, expires := DeferredTTL(job)
	if !expires {
		ttl, expires, _ = unstructured.NestedInt64(job.Object, "spec", fieldTTL)
	}
	text, _ := failure["lastTransitionTime"].(string)
	failedAt, err := time.Parse(time.RFC3339, text)
	if !expires || err != nil {
		return 0
	}
	return failedAt.Unix() + ttl
}

const fieldTTL = "ttlSecondsAfterFinished"

// DeferTTL moves a Job's TTL to an annotation. Kubernetes could otherwise remove the Job before anyone has seen how it ended.
func DeferTTL(job *unstructured.Unstructured) error {
	ttl, isSet, _ := unstructured.NestedInt64(job.Object, "spec", fieldTTL)
	// The server is to refuse what is no TTL.
	if !isSet || ttl < 0 || ttl > math.MaxInt32 {
		return nil
	}
	unstructured.RemoveNestedField(job.Object, "spec", fieldTTL)
	return unstructured.SetNestedField(job.Object, strconv.FormatInt(ttl, 10), "metadata", "annotations", AnnotationJobTTL)
}

// DeferredTTL returns the TTL that a Job has yet to get.
func DeferredTTL(job *unstructured.Unstructured) (seconds int64, deferred bool) {
	text, _, _ := unstructured.NestedString(job.Object, "metadata", "annotations", AnnotationJobTTL)
	seconds, err := strconv.ParseInt(text, 10, 32)
	current, isSet, _ := unstructured.NestedInt64(job.Object, "spec", fieldTTL)
	return seconds, err == nil && (!isSet || current != seconds)
}
