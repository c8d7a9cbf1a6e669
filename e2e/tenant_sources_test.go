package e2e

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/templet-io/templet/api"
)

// userWith returns a user who has one ClusterRole, which must allow the writing of instances, in one namespace.
func (s scenario) userWith(role, namespace string) scenario {
	s.Helper()
	name := s.expand(role + "-in-" + namespace)
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: %[2]s},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[3]s}, subjects: [{kind: User, name: %[1]s}]}`, name, namespace, role)
	user := s.as(name)
	reviews := authorizationclient.NewForConfigOrDie(user.client.Config).SelfSubjectAccessReviews()
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: s.expand(namespace), Verb: "patch", Group: api.Group, Resource: api.ResourceInstances,
	}
	s.eventually(func() error {
		answer, err := reviews.Create(s.Context(), review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			err = fmt.Errorf("%s may not write instances yet", name)
		}
		return err
	})
	return user
}

func TestWhoeverNamesASourceMustHaveTheRight(t *testing.T) {
	const (
		fromSecret    = "{name: p, valueFrom: {secretKeyRef: {name: s, key: k}}}"
		fromConfigMap = "{name: p, valueFrom: {configMapKeyRef: {name: c, key: k}}}"
		fromField     = "{name: p, valueFrom: {objectFieldRef: {apiVersion: v1, kind: ConfigMap, name: c, jsonPath: .data.k}}}"
		account       = "serviceAccountRef: {name: reader}, "

		getSecrets, getConfigMaps, impersonate = "able to get secrets", "able to get configmaps", "able to impersonate"
	)
	s := parallel(t)
	clerk, editor := s.userWith("templet-edit", "$NS"), s.userWith("edit", "$NS")
	with := func(parameters ...string) string { return "parameters: [" + strings.Join(parameters, ", ") + "]" }
	write := func(writer scenario, name, spec string) error {
		return writer.tryApply("{apiVersion: %s, kind: TemplateInstance, metadata: {name: %s}, spec: {templateRef: {name: t}, %s}}", api.GroupVersion, name, spec)
	}
	cases := map[string]struct{ before, after, needs string }{
		"literal":              {after: with("{name: p, value: x}")},
		"no-parameters":        {},
		"secret":               {after: with(fromSecret), needs: getSecrets},
		"config-map":           {after: with(fromConfigMap), needs: getConfigMaps},
		"field":                {after: with(fromField), needs: getSecrets},
		"account":              {after: account, needs: impersonate},
		"added":                {before: "suspend: false", after: with(fromSecret), needs: getSecrets},
		"other-key":            {before: with(fromSecret), after: with(strings.Replace(fromSecret, "key: k", "key: other", 1)), needs: getSecrets},
		"moved":                {before: with(fromSecret), after: with(strings.Replace(fromSecret, "name: p", "name: q", 1)), needs: getSecrets},
		"other-account":        {before: account, after: "serviceAccountRef: {name: admin}", needs: impersonate},
		"literal-beside":       {before: account + with(fromSecret), after: account + with("{name: q, value: x}", fromSecret)},
		"suspended":            {before: account + with(fromSecret), after: account + with(fromSecret) + ", suspend: true"},
		"source-becomes-value": {before: account + with(fromSecret), after: account + with("{name: p, value: x}")},
	}
	for name, c := range cases {
		if c.before != "" {
			s.must(write(editor, name, c.before))
		}
		if c.needs == "" {
			s.must(write(clerk, name, c.after))
			continue
		}
		s.refused(write(clerk, name, c.after), c.needs)
		s.must(write(editor, name, c.after))
		clerk.patch("TemplateInstance "+name, "{metadata: {labels: {a: b}}}")
		clerk.delete("TemplateInstance " + name)
	}

	// Each right allows its own kind of source, and nothing more.
	s.grant("$NS", "{kind: User, name: templet-edit-in-$NS}", `{apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	s.eventually(func() error { return write(clerk, "granted", with(fromConfigMap)) })
	s.refused(write(clerk, "granted", with(fromField)), getSecrets)
	s.must(write(editor, "beside", account))
	s.refused(write(clerk, "beside", account+with(fromConfigMap)), impersonate)
}

func TestATenantReadsOnlyWhatEditCan(t *testing.T) {
	const (
		source = "parameters: [{name: p, defaultValue: never, valueFrom: {objectFieldRef: {apiVersion: %s/v1, kind: Vault, %s}}}]"
		lookup = `k: {{ (lookup "%s/v1" "Vault" .instance.namespace "v").spec.key }}`
		role   = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-%s, labels: {%s: "true"}},
			rules: [{apiGroups: [%s], resources: [vaults], verbs: [get, list, watch]}]}`
	)
	s := parallel(t)
	group := s.ns + ".example.com"
	for _, object := range []string{"CustomResourceDefinition vaults." + group, "ClusterRole $NS-templet", "ClusterRole $NS-edit"} {
		s.removeAfterwards(object)
	}
	s.apply("%s", definition(group, "Vault", "Namespaced", "v1"))
	s.apply(role, "templet", api.Group+"/aggregate-to-templet", group)
	s.eventually(func() error {
		return s.tryApply("{apiVersion: %s/v1, kind: Vault, metadata: {name: v}, spec: {key: %s}}", group, canary)
	})
	s.template("t", revert+", parameters: [{name: p, exposeInStatus: true}]", dump())
	s.template("looks", revert, configMap("looks", fmt.Sprintf(lookup, group)))
	editor := s.userWith("edit", "$NS")
	editor.instance("named", "t", fmt.Sprintf(source, group, "name: v, jsonPath: .spec.key"))
	editor.instance("absent", "t", fmt.Sprintf(source, group, "name: absent, jsonPath: .spec.key"))
	editor.instance("list", "t", fmt.Sprintf(source, group, "namespace: $NS, jsonPath: .items"))
	editor.instance("looks", "looks", "")
	denial := func(instance string) string {
		return s.failed(instance, "ParametersValid", "ParameterAccessDenied", "ClusterRole edit", "aggregate-to-edit", "serviceAccountRef")
	}
	same(s, denial("named"), denial("absent"))
	denial("list")
	s.failed("looks", "Rendered", "TemplateExecutionFailed", "ClusterRole edit")
	s.absent("ConfigMap named")
	s.absent("ConfigMap looks")

	s.apply(role, "edit", rbacGroup+"/aggregate-to-edit", group)
	s.field("ConfigMap named", ".data.all", `{"p":"`+canary+`"}`)
	s.field("ConfigMap looks", ".data.k", canary)

	s.delete("ClusterRole $NS-edit")
	denial("named")
	same(s, `{"p":"`+canary+`"}`, s.value("ConfigMap named", ".data.all"))
}

func TestATenantReadsNoOtherNamespace(t *testing.T) {
	const (
		source   = "parameters: [{name: %s, valueFrom: {objectFieldRef: {apiVersion: v1, kind: Namespace, %s}}}]"
		selected = `namespaceSelector: {matchLabels: {group: $NS}}, jsonPath: ".items[*].metadata.name"`
	)
	s := parallel(t)
	s.namespace("$NS-other", "{group: $NS}")
	s.template("t", revert+", parameters: [{name: p}, {name: any, anyNamespace: true}]", dump())
	editor := s.userWith("edit", "$NS")
	for name, field := range map[string]string{"list": "jsonPath: .items", "selector": selected, "named": "name: $NS-other, jsonPath: .metadata.name"} {
		editor.instance(name, "t", fmt.Sprintf(source, "p", field))
		s.failed(name, "ParametersValid", "ParameterAccessDenied", "anyNamespace")
	}
	editor.instance("own", "t", fmt.Sprintf(source, "p", "name: $NS, jsonPath: .metadata.name"))
	s.field("ConfigMap own", ".data.all", `{"any":"","p":"$NS"}`)
	editor.instance("lifted", "t", fmt.Sprintf(source, "any", selected))
	s.field("ConfigMap lifted", ".data.all", `{"any":["$NS-other"],"p":""}`)

	// An account of the tenant's own making has no more rights than the tenant.
	editor.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: mine}}")
	editor.instance("account", "t", "serviceAccountRef: {name: mine}, "+strings.Replace(fmt.Sprintf(source, "p", selected), "Namespace,", "ConfigMap,", 1))
	if message := s.failed("account", "ParametersValid", "ParameterAccessDenied", `resources: ["namespaces"]`); strings.Contains(message, "-other") {
		s.Errorf("the refusal names another namespace: %s", message)
	}
}
