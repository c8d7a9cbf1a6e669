package admission

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	labelvalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
)

// maxCronJobName leaves room for the time, which the names of its Jobs end with.
const maxCronJobName = 52

// digitsLeadServices is the first release in which a Service's name may start with a digit.
var digitsLeadServices = version.MajorMinor(1, 36)

// nameRule returns the rule for the names of a built-in kind. The release is nil if it is not known.
func nameRule(kind schema.GroupKind, release *version.Version) metavalidation.ValidateNameFunc {
	switch kind.String() {
	case "Namespace", "StatefulSet.apps":
		return metavalidation.NameIsDNSLabel
	case "Service":
		if release != nil && release.AtLeast(digitsLeadServices) {
			return metavalidation.NameIsDNSLabel
		}
		return nameStartsWithLetter
	case "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
		"RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
		"CertificateSigningRequest.certificates.k8s.io", "ClusterTrustBundle.certificates.k8s.io",
		"Event", "PodDisruptionBudget.policy", "IPAddress.networking.k8s.io", "LeaseCandidate.coordination.k8s.io",
		"APIService.apiregistration.k8s.io", "StorageVersion.internal.apiserver.k8s.io":
		return func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	}
	return metavalidation.NameIsDNSSubdomain
}

func nameStartsWithLetter(name string, prefix bool) []string {
	if faults := metavalidation.NameIsDNSLabel(name, prefix); len(faults) > 0 || len(metavalidation.NameIsDNS1035Label(name, prefix)) == 0 {
		return faults
	}
	return []string{"a DNS-1035 label must start with a letter; if your cluster has Kubernetes " + digitsLeadServices.String() + " or later, say so with --kube-version"}
}

// checkMetadata judges the name, the namespace, the labels and the annotations.
func checkMetadata(kind schema.GroupKind, metadata metav1.Object, release *version.Version) field.ErrorList {
	return metavalidation.ValidateObjectMetaAccessor(metadata, metadata.GetNamespace() != "", nameRule(kind, release), field.NewPath("metadata"))
}

// innerNames are the rules for the names inside an object, and for those that depend on its content.
var innerNames = []rule{
	ruleOf(func(container corev1.Container, at *field.Path) field.ErrorList {
		return named(validation.IsDNS1123Label, at.Child("name"), container.Name)
	}),
	ruleOf(func(port corev1.ContainerPort, at *field.Path) field.ErrorList {
		return named(validation.IsValidPortName, at.Child("name"), port.Name)
	}),
	ruleOf(func(variable corev1.EnvVar, at *field.Path) field.ErrorList {
		return named(validation.IsRelaxedEnvVarName, at.Child("name"), variable.Name)
	}),
	ruleOf(func(volume corev1.Volume, at *field.Path) field.ErrorList {
		return named(validation.IsDNS1123Label, at.Child("name"), volume.Name)
	}),
	ruleOf(func(spec corev1.PodSpec, at *field.Path) field.ErrorList {
		return named(validation.IsDNS1123Subdomain, at.Child("serviceAccountName"), spec.ServiceAccountName)
	}),
	ruleOf(func(template corev1.PodTemplateSpec, at *field.Path) field.ErrorList {
		return labelvalidation.ValidateLabels(template.Labels, at.Child("metadata", "labels"))
	}),
	ruleOf(func(port corev1.ServicePort, at *field.Path) field.ErrorList {
		return named(validation.IsDNS1123Label, at.Child("name"), port.Name)
	}),
	ruleOf(func(config corev1.ConfigMap, at *field.Path) field.ErrorList {
		return append(keyed(at.Child("data"), config.Data), keyed(at.Child("binaryData"), config.BinaryData)...)
	}),
	ruleOf(func(secret corev1.Secret, at *field.Path) field.ErrorList {
		return append(keyed(at.Child("data"), secret.Data), keyed(at.Child("stringData"), secret.StringData)...)
	}),
	ruleOf(func(job batchv1.Job, at *field.Path) field.ErrorList {
		if ptr.Deref(job.Spec.ManualSelector, false) {
			return nil
		}
		// The server copies the name into a label.
		return named(noLongerThan(content.LabelValueMaxLength), at.Child("metadata", "name"), job.Name)
	}),
	ruleOf(func(job batchv1.CronJob, at *field.Path) field.ErrorList {
		return named(noLongerThan(maxCronJobName), at.Child("metadata", "name"), job.Name)
	}),
	ruleOf(func(crd apiextensionsv1.CustomResourceDefinition, at *field.Path) field.ErrorList {
		if crd.Name == crd.Spec.Names.Plural+"."+crd.Spec.Group {
			return nil
		}
		return field.ErrorList{field.Invalid(at.Child("metadata", "name"), crd.Name, `must be spec.names.plural+"."+spec.group`)}
	}),
}

// named leaves an empty name to the rules for required fields.
func named(faultsOf func(string) []string, at *field.Path, name string) (errs field.ErrorList) {
	if name == "" {
		return nil
	}
	for _, fault := range faultsOf(name) {
		errs = append(errs, field.Invalid(at, name, fault))
	}
	return errs
}

func keyed[V any](at *field.Path, data map[string]V) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		errs = append(errs, named(validation.IsConfigMapKey, at, key)...)
	}
	return errs
}

func noLongerThan(length int) func(string) []string {
	return func(name string) []string {
		if len(name) <= length {
			return nil
		}
		return []string{validation.MaxLenError(length)}
	}
}
