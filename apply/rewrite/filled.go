package rewrite

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// LeaveFilled takes out of a rendered object the placeholders of the fields that
// Kubernetes fills itself. Applying one would empty the field again, or be refused.
func LeaveFilled(u *unstructured.Unstructured) {
	switch kind := u.GroupVersionKind(); kind.Group + "/" + kind.Kind {
	case "rbac.authorization.k8s.io/ClusterRole":
		if u.Object["aggregationRule"] != nil {
			delete(u.Object, "rules")
		}
	case "/Service":
		dropEmpty(u.Object["spec"], "clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort")
		ports, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "ports")
		items, _ := ports.([]any)
		for _, port := range items {
			dropEmpty(port, "nodePort")
		}
	case "/ServiceAccount":
		dropEmpty(u.Object, "secrets")
	case "/Secret":
		if u.Object["type"] == "kubernetes.io/service-account-token" {
			dropEmpty(u.Object["data"], "token", "ca.crt", "namespace")
		}
	case "/PersistentVolumeClaim":
		dropEmpty(u.Object["spec"], "volumeName")
	case "/PersistentVolume":
		dropEmpty(u.Object["spec"], "claimRef")
	case "/Pod":
		dropEmpty(u.Object["spec"], "nodeName")
	case "/Namespace":
		dropEmpty(u.Object["spec"], "finalizers")
	case "apps/Deployment":
		// An exported Deployment carries the count of its rollouts.
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", "deployment.kubernetes.io/revision")
	case "apps/DaemonSet":
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", "deprecated.daemonset.template.generation")
	}
}

func dropEmpty(parent any, keys ...string) {
	members, _ := parent.(map[string]any)
	for _, key := range keys {
		if isEmpty(members[key]) {
			delete(members, key)
		}
	}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == int64(0)
}
