package e2e

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// The tests of served kinds offer the Template "t" as the kind Database, in a group that is the scenario's own.

const (
	kindGroup      = "$NS.example.com"
	databaseKind   = "Database." + kindGroup
	theDatabase    = databaseKind + " shop"
	databaseCRD    = "CustomResourceDefinition databases." + kindGroup
	asDatabase     = "api: {group: " + kindGroup + ", kind: Database}"
	kindIsServed   = "KindServed=True/Served"
	rendersNothing = "# nothing"
	specSchemaAt   = ".spec.versions[0].schema.openAPIV3Schema.properties.spec"
	showsSettings  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .instance.name }}"}, data: {settings: {{ toJson .parameters | quote }}}}`
)

// offer applies the Template "t", and waits until its kind is served. The spec must have an api.
func (s scenario) offer(spec, text string) {
	s.Helper()
	s.propose(spec, text)
	s.expectCondition(theTemplate, kindIsServed)
}

// propose is offer without the wait.
func (s scenario) propose(spec, text string) {
	s.Helper()
	s.template("t", spec, text)
	s.Cleanup(s.withdraw)
}

// withdraw deletes the Template "t" and its Databases. Every served kind slows the discovery of the tests that follow.
func (s scenario) withdraw() {
	ctx := context.Background()
	databases := suite.admin.Resource(s.databasesResource())
	if list, err := databases.List(ctx, metav1.ListOptions{}); err == nil {
		for _, u := range list.Items {
			_ = databases.Namespace(u.GetNamespace()).Delete(ctx, u.GetName(), metav1.DeleteOptions{})
		}
	}
	_ = suite.admin.Templates(s.ns).Delete(ctx, "t", metav1.DeleteOptions{})
}

// awaitWithdrawal keeps the removal of a kind out of a later test that counts every request.
func (s scenario) awaitWithdrawal() {
	s.Helper()
	s.withdraw()
	s.gone(theTemplate)
}

// tryOrder applies a Database with the members of a flow mapping as its spec.
func (s scenario) tryOrder(name, spec string) error {
	namespace, name := splitName(name, s.ns)
	return s.tryApply("{apiVersion: %s/v1, kind: Database, metadata: {name: %s, namespace: %s}, spec: {%s}}", kindGroup, name, namespace, spec)
}

func (s scenario) order(name, spec string) {
	s.Helper()
	s.must(s.tryOrder(name, spec))
}

// orderReady also waits until the Database is Ready.
func (s scenario) orderReady(name, spec string) {
	s.Helper()
	s.order(name, spec)
	s.expectCondition(fmt.Sprint(databaseKind, " ", name), api.ConditionReady+"=True/Reconciled")
}

func contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q lacks %q", text, part)
		}
	}
	return nil
}

func differs(value, from string) error {
	if value == from {
		return fmt.Errorf("it is still %q", from)
	}
	return nil
}

// tryCreateDatabase needs no discovery, which lags behind the server.
func (s scenario) tryCreateDatabase(name, spec string) error {
	objects, err := cluster.Parse(s.expand("---\n{apiVersion: %s/v1, kind: Database, metadata: {name: %s}, spec: {%s}}", kindGroup, name, spec))
	if err == nil {
		_, err = s.client.Resource(s.databasesResource()).Namespace(s.ns).Create(s.Context(), objects[0], metav1.CreateOptions{})
	}
	return err
}

func (s scenario) databasesResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: s.expand(kindGroup), Version: "v1", Resource: "databases"}
}
