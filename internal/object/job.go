package object

import (
	"errors"
	"regexp"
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
	ttl, expires, _ := unstructured.NestedInt64(job.Object, "spec", "ttlSecondsAfterFinished")
	text, _ := failure["lastTransitionTime"].(string)
	failedAt, err := time.Parse(time.RFC3339, text)
	if !expires || err != nil {
		return 0
	}
	return failedAt.Unix() + ttl
}
