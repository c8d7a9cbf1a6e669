package object

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

// AnnotationReleasedFrom is the one mark that stays on a released object. Its
// value starts with the Key of the instance that may take it back.
const AnnotationReleasedFrom = api.Group + "/released-from"

// AnnotationJobVersion says which version of its render a Job runs, or which run a hook belongs to.
const AnnotationJobVersion = api.Group + "/job-version"

// AnnotationJobTTL holds a Job's ttlSecondsAfterFinished, which goes into its spec only once its result is stored.
const AnnotationJobTTL = api.Group + "/job-ttl"

const (
	helmResourcePolicy = "helm.sh/resource-policy"
	helmHook           = "helm.sh/hook"
	helmHookPolicies   = "helm.sh/hook-delete-policy"
)

// Marks is what an object's metadata says about its instance and its deletion.
// Anyone who may write the object can copy or change all of it.
type Marks struct {
	// InstanceRef is the Key in the annotation. LabelledRef is that
	// in the labels, where a long name is shortened.
	InstanceRef, LabelledRef string
	// ReleasedFrom is the value of AnnotationReleasedFrom.
	ReleasedFrom string
	// JobVersion is the value of AnnotationJobVersion.
	JobVersion string
	// Policy is the deletion policy, also when it was written as a label by mistake.
	Policy string
	// HelmKeep is set by Helm's own annotation for an object that outlives its release.
	HelmKeep bool
	// HelmHook is set by the annotation that makes an object a hook.
	HelmHook bool
	// GoesOnSuccess is set when the policies that a hook was made with include hook-succeeded.
	GoesOnSuccess bool
	Adopted       bool
	// Converts is set by api.AnnotationConvertTo, which means something only on an instance.
	Converts bool
	// WrittenByUs is set when managedFields shows that we applied or marked the object.
	WrittenByUs bool
}

// MarksOf reads the marks of an object.
func MarksOf(metadata metav1.Object) Marks {
	return marksIn(metadata.GetLabels(), metadata.GetAnnotations(), metadata.GetManagedFields())
}

func marksIn(labels, annotations map[string]string, managers []metav1.ManagedFieldsEntry) Marks {
	marks := Marks{
		InstanceRef:   annotations[api.AnnotationInstanceRef],
		ReleasedFrom:  annotations[AnnotationReleasedFrom],
		JobVersion:    annotations[AnnotationJobVersion],
		Policy:        cmp.Or(annotations[api.AnnotationDeletionPolicy], labels[api.AnnotationDeletionPolicy]),
		HelmKeep:      strings.EqualFold(strings.TrimSpace(annotations[helmResourcePolicy]), "keep"),
		HelmHook:      annotations[helmHook] != "",
		GoesOnSuccess: hasHookPolicy(annotations[helmHookPolicies], HookSucceeded),
		Adopted:       annotations[api.AnnotationAdopted] != "",
		Converts:      annotations[api.AnnotationConvertTo] != "",
		WrittenByUs:   slices.ContainsFunc(managers, wroteMarks),
	}
	if name := labels[api.LabelInstanceName]; name != "" {
		marks.LabelledRef = Key{Kind: labels[api.LabelInstanceKind], Namespace: labels[api.LabelInstanceNamespace], Name: name}.String()
	}
	return marks
}

// hasHookPolicy reads the list as Helm does.
func hasHookPolicy(list, policy string) bool {
	for listed := range strings.SplitSeq(list, ",") {
		if strings.EqualFold(strings.TrimSpace(listed), policy) {
			return true
		}
	}
	return false
}

// wroteMarks looks into the bookkeeping manager's fields, because that manager
// also writes the finalizer and the status of every instance.
func wroteMarks(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == api.FieldManager ||
		entry.Manager == BookkeepingManager && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), api.LabelInstanceUID)
}
