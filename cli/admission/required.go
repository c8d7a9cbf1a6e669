package admission

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// alwaysRequired has the fields that the server neither defaults nor accepts empty. OpenAPI's
// lists would not do: they lack a container's image, and have a header's value, which may be absent.
var alwaysRequired = []rule{
	requires[metav1.LabelSelectorRequirement]("key", "operator"),

	requires[corev1.PodSpec]("containers"),
	requires[corev1.Container]("name", "image"),
	requires[corev1.ContainerPort]("containerPort"),
	requires[corev1.ContainerResizePolicy]("resourceName", "restartPolicy"),
	requires[corev1.EnvVar]("name"),
	requires[corev1.ConfigMapKeySelector]("name", "key"),
	requires[corev1.SecretKeySelector]("name", "key"),
	requires[corev1.ConfigMapEnvSource]("name"),
	requires[corev1.SecretEnvSource]("name"),
	requires[corev1.ObjectFieldSelector]("fieldPath"),
	requires[corev1.ResourceFieldSelector]("resource"),
	requires[corev1.ExecAction]("command"),
	requires[corev1.HTTPGetAction]("port"),
	requires[corev1.HTTPHeader]("name"),
	requires[corev1.TCPSocketAction]("port"),
	requires[corev1.GRPCAction]("port"),
	requires[corev1.SeccompProfile]("type"),
	requires[corev1.AppArmorProfile]("type"),
	requires[corev1.Sysctl]("name"),
	requires[corev1.HostAlias]("ip"),
	requires[corev1.PodOS]("name"),
	requires[corev1.PodReadinessGate]("conditionType"),
	requires[corev1.PodSchedulingGate]("name"),
	requires[corev1.NodeSelector]("nodeSelectorTerms"),
	requires[corev1.NodeSelectorRequirement]("key", "operator"),
	requires[corev1.PreferredSchedulingTerm]("weight"),
	requires[corev1.PodAffinityTerm]("topologyKey"),
	requires[corev1.WeightedPodAffinityTerm]("weight"),
	requires[corev1.TopologySpreadConstraint]("maxSkew", "topologyKey", "whenUnsatisfiable"),

	requires[corev1.Volume]("name"),
	requires[corev1.VolumeMount]("name", "mountPath"),
	requires[corev1.VolumeDevice]("name", "devicePath"),
	requires[corev1.KeyToPath]("key", "path"),
	requires[corev1.ConfigMapVolumeSource]("name"),
	requires[corev1.SecretVolumeSource]("secretName"),
	requires[corev1.ConfigMapProjection]("name"),
	requires[corev1.SecretProjection]("name"),
	requires[corev1.ServiceAccountTokenProjection]("path"),
	requires[corev1.DownwardAPIVolumeFile]("path"),
	requires[corev1.PersistentVolumeClaimVolumeSource]("claimName"),
	requires[corev1.EphemeralVolumeSource]("volumeClaimTemplate"),
	requires[corev1.HostPathVolumeSource]("path"),
	requires[corev1.LocalVolumeSource]("path"),
	requires[corev1.NFSVolumeSource]("server", "path"),
	requires[corev1.CSIVolumeSource]("driver"),
	requires[corev1.CSIPersistentVolumeSource]("driver", "volumeHandle"),
	requires[corev1.PersistentVolumeClaimSpec]("accessModes"),
	requires[corev1.VolumeNodeAffinity]("required"),

	requires[corev1.ServicePort]("port"),
	requires[corev1.EndpointAddress]("ip"),
	requires[corev1.EndpointPort]("port"),
	requires[corev1.LimitRangeItem]("type"),
	requires[corev1.ScopedResourceSelectorRequirement]("scopeName", "operator"),
	requires[corev1.ReplicationControllerSpec]("template"),

	requires[batchv1.CronJobSpec]("schedule"),
	requires[batchv1.PodFailurePolicyRule]("action"),
	requires[batchv1.PodFailurePolicyOnExitCodesRequirement]("operator", "values"),

	requires[autoscalingv1.HorizontalPodAutoscalerSpec]("maxReplicas"),
	requires[autoscalingv1.CrossVersionObjectReference]("kind", "name"),
	requires[autoscalingv2.HorizontalPodAutoscalerSpec]("maxReplicas"),
	requires[autoscalingv2.CrossVersionObjectReference]("kind", "name"),
	requires[autoscalingv2.MetricSpec]("type"),
	requires[autoscalingv2.MetricTarget]("type"),
	requires[autoscalingv2.MetricIdentifier]("name"),
	requires[autoscalingv2.ResourceMetricSource]("name"),
	requires[autoscalingv2.ContainerResourceMetricSource]("name", "container"),
	requires[autoscalingv2.HPAScalingPolicy]("type", "value", "periodSeconds"),

	requires[networkingv1.HTTPIngressRuleValue]("paths"),
	requires[networkingv1.HTTPIngressPath]("pathType", "backend"),
	requires[networkingv1.IngressServiceBackend]("name", "port"),
	requires[networkingv1.IngressClassSpec]("controller"),
	requires[networkingv1.IPBlock]("cidr"),
	requires[discoveryv1.EndpointSlice]("addressType"),
	requires[discoveryv1.Endpoint]("addresses"),

	requires[rbacv1.PolicyRule]("verbs"),
	requires[rbacv1.RoleRef]("kind", "name"),
	requires[rbacv1.Subject]("kind", "name"),

	requires[storagev1.StorageClass]("provisioner"),
	requires[storagev1.VolumeAttributesClass]("driverName", "parameters"),
	requires[nodev1.RuntimeClass]("handler"),
	requires[certificatesv1.CertificateSigningRequestSpec]("request", "signerName", "usages"),
	requires[flowcontrolv1.PriorityLevelConfigurationReference]("name"),
	requires[flowcontrolv1.PriorityLevelConfigurationSpec]("type"),

	requires[admissionv1.MutatingWebhook]("name", "clientConfig", "sideEffects", "admissionReviewVersions"),
	requires[admissionv1.ValidatingWebhook]("name", "clientConfig", "sideEffects", "admissionReviewVersions"),
	requires[admissionv1.ServiceReference]("namespace", "name"),
	requires[admissionv1.RuleWithOperations]("operations", "apiGroups", "apiVersions", "resources"),
	requires[admissionv1.MatchCondition]("name", "expression"),
	requires[admissionv1.ValidatingAdmissionPolicySpec]("matchConstraints"),
	requires[admissionv1.Validation]("expression"),
	requires[admissionv1.Variable]("name", "expression"),
	requires[admissionv1.ValidatingAdmissionPolicyBindingSpec]("policyName", "validationActions"),

	requires[apiextensionsv1.CustomResourceDefinitionSpec]("group", "scope", "versions"),
	requires[apiextensionsv1.CustomResourceDefinitionNames]("plural", "kind"),
	requires[apiextensionsv1.CustomResourceDefinitionVersion]("name", "schema"),
	requires[apiextensionsv1.CustomResourceValidation]("openAPIV3Schema"),
	requires[apiextensionsv1.CustomResourceColumnDefinition]("name", "type", "jsonPath"),
}

// sometimesRequired has the fields that depend on others.
var sometimesRequired = []rule{
	ruleOf(func(spec appsv1.DeploymentSpec, at *field.Path) field.ErrorList {
		return selects(spec.Selector, spec.Template, at)
	}),
	ruleOf(func(spec appsv1.StatefulSetSpec, at *field.Path) field.ErrorList {
		return selects(spec.Selector, spec.Template, at)
	}),
	ruleOf(func(spec appsv1.DaemonSetSpec, at *field.Path) field.ErrorList {
		return selects(spec.Selector, spec.Template, at)
	}),
	ruleOf(func(spec appsv1.ReplicaSetSpec, at *field.Path) field.ErrorList {
		return selects(spec.Selector, spec.Template, at)
	}),
	ruleOf(func(spec batchv1.JobSpec, at *field.Path) field.ErrorList {
		return requiredIf(spec.Template.Spec.RestartPolicy == "", at.Child("template", "spec", "restartPolicy"), `valid values: "OnFailure", "Never"`)
	}),
	ruleOf(func(handler corev1.ProbeHandler, at *field.Path) field.ErrorList {
		return requiredIf(handler == corev1.ProbeHandler{}, at, "must specify a handler type")
	}),
	ruleOf(func(handler corev1.LifecycleHandler, at *field.Path) field.ErrorList {
		return requiredIf(handler == corev1.LifecycleHandler{}, at, "must specify a handler type")
	}),
	ruleOf(func(spec corev1.PersistentVolumeClaimSpec, at *field.Path) field.ErrorList {
		_, sized := spec.Resources.Requests[corev1.ResourceStorage]
		return requiredIf(!sized, at.Child("resources", "requests", "storage"), "")
	}),
	ruleOf(func(spec networkingv1.IngressSpec, at *field.Path) field.ErrorList {
		return requiredIf(len(spec.Rules) == 0 && spec.DefaultBackend == nil, at.Child("rules"), "either `defaultBackend` or `rules` must be specified")
	}),
	ruleOf(func(spec flowcontrolv1.PriorityLevelConfigurationSpec, at *field.Path) field.ErrorList {
		return requiredIf(spec.Type == flowcontrolv1.PriorityLevelEnablementLimited && spec.Limited == nil, at.Child("limited"), "")
	}),
	ruleOf(func(target autoscalingv2.MetricTarget, at *field.Path) field.ErrorList {
		return requiredIf(target.Value == nil && target.AverageValue == nil && target.AverageUtilization == nil, at, "must set a value, an averageValue or an averageUtilization")
	}),
	ruleOf(metricNeeds),
	ruleOf(admissionPolicyNeeds),
	ruleOf(volumeNeeds),
	ruleOf(serviceNeeds),
	ruleOf(secretNeeds),
	ruleOf(policyRuleNeeds),
	ruleOf(clusterBindingNeeds),
}

// selects requires a workload's selector, and the labels that it asks of the Pods.
func selects(selector *metav1.LabelSelector, template corev1.PodTemplateSpec, at *field.Path) field.ErrorList {
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return field.ErrorList{field.Required(at.Child("selector"), "")}
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return requiredIf(err == nil && !parsed.Matches(labels.Set(template.Labels)), at.Child("template", "metadata", "labels"), "`selector` does not match template `labels`")
}

func metricNeeds(metric autoscalingv2.MetricSpec, at *field.Path) field.ErrorList {
	lacksSource := map[autoscalingv2.MetricSourceType]bool{
		autoscalingv2.ObjectMetricSourceType:            metric.Object == nil,
		autoscalingv2.PodsMetricSourceType:              metric.Pods == nil,
		autoscalingv2.ResourceMetricSourceType:          metric.Resource == nil,
		autoscalingv2.ContainerResourceMetricSourceType: metric.ContainerResource == nil,
		autoscalingv2.ExternalMetricSourceType:          metric.External == nil,
	}
	return requiredIf(lacksSource[metric.Type], at, "must populate information for the given metric source")
}

func admissionPolicyNeeds(spec admissionv1.ValidatingAdmissionPolicySpec, at *field.Path) field.ErrorList {
	errs := requiredIf(len(spec.Validations)+len(spec.AuditAnnotations) == 0, at.Child("validations"), "validations or auditAnnotations must contain at least one item")
	return append(errs, requiredIf(spec.MatchConstraints != nil && len(spec.MatchConstraints.ResourceRules) == 0, at.Child("matchConstraints", "resourceRules"), "")...)
}

// volumeNeeds is about the whole object, because an attachment may hold a spec without a capacity.
func volumeNeeds(volume corev1.PersistentVolume, at *field.Path) field.ErrorList {
	spec, at := volume.Spec, at.Child("spec")
	errs := requiredIf(len(spec.AccessModes) == 0, at.Child("accessModes"), "")
	errs = append(errs, requiredIf(len(spec.Capacity) == 0, at.Child("capacity"), "")...)
	errs = append(errs, requiredIf(spec.Local != nil && spec.NodeAffinity == nil, at.Child("nodeAffinity"), "Local volume requires node affinity")...)
	return append(errs, requiredIf(spec.PersistentVolumeSource == corev1.PersistentVolumeSource{}, at, "must specify a volume type")...)
}

func serviceNeeds(spec corev1.ServiceSpec, at *field.Path) field.ErrorList {
	external := spec.Type == corev1.ServiceTypeExternalName
	headless := spec.ClusterIP == corev1.ClusterIPNone
	errs := requiredIf(len(spec.Ports) == 0 && !external && !headless, at.Child("ports"), "")
	for i, port := range spec.Ports {
		errs = append(errs, requiredIf(len(spec.Ports) > 1 && port.Name == "", at.Child("ports").Index(i).Child("name"), "")...)
	}
	return append(errs, requiredIf(external && spec.ExternalName == "", at.Child("externalName"), "")...)
}

var keysOfSecretType = map[corev1.SecretType][]string{
	corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
}

func secretNeeds(secret corev1.Secret, at *field.Path) (errs field.ErrorList) {
	lacks := func(key string) bool {
		_, encoded := secret.Data[key]
		_, plain := secret.StringData[key]
		return !encoded && !plain
	}
	for _, key := range keysOfSecretType[secret.Type] {
		errs = append(errs, requiredIf(lacks(key), at.Child("data").Key(key), "")...)
	}
	noCredentials := secret.Type == corev1.SecretTypeBasicAuth && lacks(corev1.BasicAuthUsernameKey) && lacks(corev1.BasicAuthPasswordKey)
	errs = append(errs, requiredIf(noCredentials, at.Child("data").Key(corev1.BasicAuthUsernameKey), "")...)
	noAccount := secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountNameKey] == ""
	return append(errs, requiredIf(noAccount, at.Child("metadata", "annotations").Key(corev1.ServiceAccountNameKey), "")...)
}

func policyRuleNeeds(policy rbacv1.PolicyRule, at *field.Path) field.ErrorList {
	if len(policy.NonResourceURLs) > 0 {
		return nil
	}
	return append(requiredIf(len(policy.APIGroups) == 0, at.Child("apiGroups"), ""), requiredIf(len(policy.Resources) == 0, at.Child("resources"), "")...)
}

func clusterBindingNeeds(binding rbacv1.ClusterRoleBinding, at *field.Path) (errs field.ErrorList) {
	for i, subject := range binding.Subjects {
		errs = append(errs, requiredIf(subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "", at.Child("subjects").Index(i).Child("namespace"), "")...)
	}
	return errs
}
