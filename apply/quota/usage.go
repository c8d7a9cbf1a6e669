package quota

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// usage is what Kubernetes' quota evaluators charge for an object.
type usage struct {
	amounts corev1.ResourceList
	// scope is set for the kinds that a quota with scopes can count.
	scope *scope
}

// scope is what the scopes of a quota select by.
type scope struct {
	class                                  string
	hasDeadline, hasResources, hasAffinity bool
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func (r Replacement) usages() (old, next usage, err error) {
	switch name := r.Resource.String(); name {
	case "services":
		before, after, decodeErr := decode[corev1.Service](r)
		old, next, err = ofService(before), ofService(after), decodeErr
	case "pods":
		before, after, decodeErr := decode[corev1.Pod](r)
		old, next, err = ofPod(before), ofPod(after), decodeErr
	case "persistentvolumeclaims":
		before, after, decodeErr := decode[corev1.PersistentVolumeClaim](r)
		if after.Spec.StorageClassName == nil {
			// It gets the default class, which the old one most likely has.
			after.Spec.StorageClassName = before.Spec.StorageClassName
		}
		old, next, err = ofClaim(before), ofClaim(after), decodeErr
	default:
		old.amounts, next.amounts = corev1.ResourceList{}, corev1.ResourceList{}
		if slices.Contains([]string{"configmaps", "secrets", "replicationcontrollers", "resourcequotas"}, name) {
			old.amounts[corev1.ResourceName(name)], next.amounts[corev1.ResourceName(name)] = count(1), count(1)
		}
	}
	objectCount := corev1.ResourceName("count/" + r.Resource.String())
	old.amounts[objectCount], next.amounts[objectCount] = count(1), count(1)
	return old, next, err
}

func decode[T any](r Replacement) (old, next *T, err error) {
	old, next = new(T), new(T)
	converter := runtime.DefaultUnstructuredConverter
	return old, next, errors.Join(converter.FromUnstructured(r.Old.Object, old), converter.FromUnstructured(r.New.Object, next))
}

func ofService(service *corev1.Service) usage {
	spec, amounts := service.Spec, corev1.ResourceList{corev1.ResourceServices: count(1)}
	switch spec.Type {
	case corev1.ServiceTypeNodePort:
		amounts[corev1.ResourceServicesNodePorts] = count(len(spec.Ports))
	case corev1.ServiceTypeLoadBalancer:
		if !ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			spec.Ports = slices.DeleteFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort == 0 })
		}
		amounts[corev1.ResourceServicesNodePorts], amounts[corev1.ResourceServicesLoadBalancers] = count(len(spec.Ports)), count(1)
	}
	return usage{amounts: amounts}
}

func ofClaim(claim *corev1.PersistentVolumeClaim) usage {
	size := *claim.Spec.Resources.Requests.Storage()
	amounts := corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: count(1), corev1.ResourceRequestsStorage: size}
	if class := ptr.Deref(claim.Spec.StorageClassName, ""); class != "" {
		prefix := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
		amounts[prefix+corev1.ResourcePersistentVolumeClaims], amounts[prefix+corev1.ResourceRequestsStorage] = count(1), size
	}
	return usage{amounts: amounts, scope: &scope{class: ptr.Deref(claim.Spec.VolumeAttributesClassName, "")}}
}

func ofPod(pod *corev1.Pod) usage {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			defaultRequests(&containers[i].Resources)
		}
	}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	u := usage{amounts: corev1.ResourceList{}, scope: &scope{
		class: pod.Spec.PriorityClassName, hasDeadline: pod.Spec.ActiveDeadlineSeconds != nil,
		hasResources: !requests.Cpu().IsZero() || !requests.Memory().IsZero(), hasAffinity: pod.Spec.Affinity != nil,
	}}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return u
	}
	u.amounts[corev1.ResourcePods] = count(1)
	for name, amount := range requests {
		u.amounts[name], u.amounts[corev1.DefaultResourceRequestsPrefix+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		u.amounts["limits."+name] = amount
	}
	return u
}

// defaultRequests does as the server does, which takes a limit for a request that is missing.
func defaultRequests(resources *corev1.ResourceRequirements) {
	if resources.Requests == nil {
		resources.Requests = corev1.ResourceList{}
	}
	for name, limit := range resources.Limits {
		if _, set := resources.Requests[name]; !set {
			resources.Requests[name] = limit
		}
	}
}
