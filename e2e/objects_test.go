package e2e

import (
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
)

const (
	orphanPolicy = api.AnnotationDeletionPolicy + ": Orphan"
	deletePolicy = api.AnnotationDeletionPolicy + ": Delete"
	helmKeep     = "helm.sh/resource-policy: keep"
	releasedFrom = api.Group + "/released-from"
	// finalized stands for an operator that has work to do before its object may go.
	finalized = "finalizers: [example.com/hold]"
	rbacGroup = "rbac.authorization.k8s.io"
)

// document is one object of a gotemplate. As in configMap, more metadata may follow the name.
func document(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s }\n%s\n", apiVersion, kind, name, rest)
}

func namespaceNamed(name string) string { return document("v1", "Namespace", name, "") }

func secret(name, data string) string {
	return document("v1", "Secret", name, "stringData: { "+data+" }")
}

func claim(name string) string {
	return document("v1", "PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } }")
}

func statefulSet(name, podAnnotations string) string {
	return document("apps/v1", "StatefulSet", name, "spec: {replicas: 0, selector: {matchLabels: {app: db} }, template: "+
		"{metadata: {labels: {app: db}, annotations: { "+podAnnotations+" } }, spec: {containers: [{name: main, image: db}] } } }")
}

func resourceOf(kind, name string) string { return document(testGroup+"/v1", kind, name, "") }

// childInstance is the instance "child" of the Template "inner".
func childInstance() string {
	return document(api.GroupVersion, api.KindInstance, "child", "spec: {templateRef: {name: inner} }")
}

// operator is what an operator's chart holds, apart from its CRD, and the names of those objects.
func (s scenario) operator() (text string, objects []string) {
	s.removeAfterwards("ClusterRole $NS")
	s.removeAfterwards("ClusterRoleBinding $NS")
	const rules = `rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]`
	const binding = "subjects: [{kind: ServiceAccount, name: operator, namespace: $NS}]\nroleRef: {apiGroup: " + rbacGroup + ", kind: %s, name: %s}"
	text = deployment("operator", "0") + statefulSet("operator", "") + service("operator") + secret("operator", "k: v") + claim("operator") +
		document("v1", "ServiceAccount", "operator", "") +
		document(rbacGroup+"/v1", "Role", "operator", rules) +
		document(rbacGroup+"/v1", "RoleBinding", "operator", fmt.Sprintf(binding, "Role", "operator")) +
		document(rbacGroup+"/v1", "ClusterRole", "$NS", rules) +
		document(rbacGroup+"/v1", "ClusterRoleBinding", "$NS", fmt.Sprintf(binding, "ClusterRole", "$NS"))
	for kind := range strings.FieldsSeq("Deployment StatefulSet Service Secret PersistentVolumeClaim ServiceAccount Role RoleBinding") {
		objects = append(objects, kind+" operator")
	}
	return text, append(objects, "ClusterRole $NS", "ClusterRoleBinding $NS")
}
