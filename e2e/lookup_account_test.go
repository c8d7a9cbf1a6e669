package e2e

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// withShippedAccountRights takes away the tests' extra grant on ServiceAccounts, until restore is called.
func (s scenario) withShippedAccountRights() (restore func()) {
	swap := func(old, next string, wantRefused bool) {
		_, err := suite.admin.Kubectl("patch", "clusterrole", "templet-e2e", "--type=json", "--patch", fmt.Sprintf(
			`[{"op": "test", "path": "/rules/0/resources/4", "value": %q}, {"op": "replace", "path": "/rules/0/resources/4", "value": %q}]`, old, next))
		s.must(err)
		s.eventually(func() error {
			if _, err := s.as("system:serviceaccount:templet-system:templet").tryGet("ServiceAccount any"); apierrors.IsForbidden(err) != wantRefused {
				return fmt.Errorf("the controller's rights have not changed yet: %w", err)
			}
			return nil
		})
	}
	swap("serviceaccounts", "withheld", true)
	return func() { swap("withheld", "serviceaccounts", false) }
}

func TestALookupReadsNothingAsADeletedServiceAccount(t *testing.T) {
	s := exclusive(t)
	defer s.withShippedAccountRights()()
	const found = `found: {{ dig "data" "colour" "nothing" (lookup "v1" "ConfigMap" "$NS" "source") }}`
	s.apply(document("v1", "ServiceAccount", "reader", "") + configMap("source", "colour: red"))
	s.grant("$NS", "{kind: ServiceAccount, name: reader, namespace: $NS}", `{apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	s.eventually(func() error {
		_, err := s.as(s.expand("system:serviceaccount:$NS:reader")).tryGet("ConfigMap source")
		return err
	})
	s.template("t", revert, configMap("before", found))
	s.instance("i", "t", "serviceAccountRef: {name: reader}")
	same(s, "red", s.value("ConfigMap before", ".data.found"))

	// Its RoleBinding stays, so the server would still answer.
	s.delete("ServiceAccount reader")
	s.template("t", revert, configMap("after", found))
	s.failed("i", "Rendered", "TemplateExecutionFailed", "ServiceAccount $NS/reader not found")
	s.absent("ConfigMap after")
	s.apply(document("v1", "ServiceAccount", "reader", ""))
	same(s, "red", s.value("ConfigMap after", ".data.found"))
}

func TestALookupFindsByNameWhatTheControllerMayOnlyList(t *testing.T) {
	s := parallel(t)
	s.install(configMap("c", `group: {{ dig "spec" "group" "none" (lookup "apiregistration.k8s.io/v1" "APIService" "" "v1.apps") }}`))
	s.field("ConfigMap c", ".data.group", "apps")
}
