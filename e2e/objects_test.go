package e2e

import (
	"encoding/base64"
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

// configMap is a document of a gotemplate. Data is a flow mapping's members.
func configMap(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: { %s }\n", name, data)
}

func widget(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s/v1\nkind: Widget\nmetadata: {name: %s}\nspec: { %s }\n", testGroup, name, spec)
}

// widgetOutput copies status.value of the Widget "w" to outputs.value.w.
const widgetOutput = `outputs: [{name: w, from: {apiVersion: e2e.example.com/v1, kind: Widget, name: w}, fields: [{name: value, jsonPath: "{.status.value}"}]}]`

// definition is a CRD whose versions take any object.
func definition(group, kind, scope string, versions ...string) string {
	var served []string
	for i, version := range versions {
		served = append(served, fmt.Sprintf("{name: %s, served: true, storage: %t, subresources: {status: {} }, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true} } }", version, i == 0))
	}
	plural := strings.ToLower(kind) + "s"
	return fmt.Sprintf("---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %s.%s}\n"+
		"spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [%s]}\n", plural, group, group, scope, kind, plural, strings.Join(served, ", "))
}

func service(name string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: %s}\nspec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, "+
		"selector: {app: web}, ports: [{name: http, port: 80}, {name: https, port: 443}]}\n", name)
}

func deployment(name, replicas string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, annotations: {} }
spec:
  replicas: %s
  selector: {matchLabels: {app: %[1]s} }
  template:
    metadata: {labels: {app: %[1]s} }
    spec:
      nodeSelector: {none: none}
      containers: [{name: main, image: app, resources: {limits: {cpu: 1000m} } }]
`, name, replicas)
}

func annotated(name, annotations string) string {
	return configMap(name+", annotations: {"+annotations+"} ", "k: v")
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const (
	// podPath and mainPath are JSONPaths in a workload, and podPointer and mainPointer are for JSON patches.
	podPath     = ".spec.template.spec"
	mainPath    = podPath + ".containers[0]"
	podPointer  = "/spec/template/spec"
	mainPointer = podPointer + "/containers/0"
)

// pausedDeployment is the Deployment "d", which makes no Pods. The arguments are more members of its spec, its Pod and its container.
func pausedDeployment(spec, pod, container string) string {
	return document("apps/v1", "Deployment", "d", "spec: {paused: true, selector: {matchLabels: {app: d} }, template: {metadata: {labels: {app: d} }, "+
		"spec: {containers: [{name: main, image: app, "+container+" }], "+pod+" } }, "+spec+" }")
}

func withPod(members string) string { return pausedDeployment("", members, "") }

func withContainer(members string) string { return pausedDeployment("", "", members) }

func serviceWith(name, spec string) string {
	return document("v1", "Service", name, "spec: { "+spec+" }")
}

// readerRole grants only what the controller holds, so that it may bind it.
func readerRole(name string) string {
	return document(rbacGroup+"/v1", "Role", name, `rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
}

func bindingTo(name, role, subjects string) string {
	return document(rbacGroup+"/v1", "RoleBinding", name, "roleRef: {apiGroup: "+rbacGroup+", kind: Role, name: "+role+"}\nsubjects: ["+subjects+"]")
}

func quotaOf(hard string) string {
	return document("v1", "ResourceQuota", "q", "spec: {hard: {"+hard+"} }")
}

// withMetadata adds members to the metadata of the text's last object.
func withMetadata(text, members string) string {
	const opening = "\nmetadata: {"
	at := strings.LastIndex(text, opening) + len(opening)
	return text[:at] + members + ", " + text[at:]
}
