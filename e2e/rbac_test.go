package e2e

import (
	"fmt"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestTenantsReadOnlyTheirOwnNamespace(t *testing.T) {
	s := parallel(t)
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: %s}, stringData: {k: one}}", s.namespace("$NS-other", "{}"))
	s.template("t", revert+", parameters: [{name: p}]", dump())
	const parameters = "parameters: [{name: p, valueFrom: {secretKeyRef: {name: s, key: k, namespace: $NS-other}}%s}]"
	s.instance("i", "t", fmt.Sprintf(parameters, ", defaultValue: never"))
	s.failed("i", "ParametersValid", "ParameterAccessDenied", "serviceAccountRef", "--trusted-namespaces")

	s.instance("i", "t", "serviceAccountRef: {name: reader}, "+fmt.Sprintf(parameters, ", defaultValue: fallback"))
	s.failed("i", "ParametersValid", "ServiceAccountNotFound", "$NS/reader")
	s.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}")
	s.field("ConfigMap i", ".data.all", `{"p":"fallback"}`)
	s.field("TemplateInstance i", ".status.resolvedParameters[0].fallbackReason", "AccessDenied")

	s.instance("i", "t", "serviceAccountRef: {name: reader}, "+fmt.Sprintf(parameters, ""))
	s.failed("i", "ParametersValid", "ParameterAccessDenied", `resources: ["secrets"]`)
	s.grant("$NS-other", "{kind: ServiceAccount, name: reader, namespace: $NS}", `{apiGroups: [""], resources: [secrets], resourceNames: [s], verbs: [get]}`)
	s.field("ConfigMap i", ".data.all", `{"p":"one"}`)
	s.patch("Secret $NS-other/s", "{stringData: {k: two}}")
	s.field("ConfigMap i", ".data.all", `{"p":"two"}`)
	s.expect("i", "ParameterWatchesActive=True/WatchesActive")

	// The watch is still open, and must show the account nothing more.
	s.delete("RoleBinding $NS-other/grant")
	s.eventually(func() error {
		if _, err := s.as(s.expand("system:serviceaccount:$NS:reader")).tryGet("Secret $NS-other/s"); err == nil {
			return fmt.Errorf("the grant is still in force")
		}
		return nil
	})
	s.patch("Secret $NS-other/s", "{stringData: {k: three}}")
	s.failed("i", "ParametersValid", "ParameterAccessDenied")
	same(s, `{"p":"two"}`, s.value("ConfigMap i", ".data.all"))
}

func (s scenario) grant(namespace, subject, rule string) {
	s.Helper()
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: grant, namespace: %[1]s}, rules: [%[3]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: grant, namespace: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: grant}, subjects: [%[2]s]}`, namespace, subject, rule)
}

func TestImpersonationCanBeWithheld(t *testing.T) {
	s := exclusive(t)
	patch := func(verbs string) {
		_, err := suite.admin.Kubectl("patch", "clusterrole", "templet", "--type=json", "--patch",
			`[{"op": "test", "path": "/rules/3/resources/0", "value": "serviceaccounts"}, {"op": "replace", "path": "/rules/3/verbs", "value": `+verbs+`}]`)
		s.must(err)
	}
	patch(`["list", "watch"]`)
	defer patch(`["list", "watch", "impersonate"]`)
	s.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}")
	s.template("t", "parameters: [{name: p}]", dump())
	s.instance("i", "t", "serviceAccountRef: {name: reader}, parameters: [{name: p, valueFrom: {configMapKeyRef: {name: c, key: k}}, defaultValue: never}]")
	s.failed("i", "ParametersValid", "ImpersonationNotPermitted", "verbs: [impersonate]")
}

func TestEditorsMayCreateInstancesAndNothingMore(t *testing.T) {
	s := parallel(t)
	s.template("t", "", dump())
	editor := s.userWith("edit", "$NS")
	editor.instance("i", "t", "")
	editor.ready("i")
	editor.get("Template t")
	s.refused(editor.tryApply("{apiVersion: %s, kind: Template, metadata: {name: mine}, spec: {gotemplate: x}}", api.GroupVersion), "forbidden")
	s.refused(editor.tryPatch("TemplateInstance i", "{status: {renderedResources: []}}", "status"), "forbidden")
}
