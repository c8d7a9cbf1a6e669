package rbac

import (
	"errors"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/templet-io/templet/internal/object"
)

// EditRole names the ClusterRole that says what a tenant may read in its namespace.
func EditRole() object.Ref {
	return object.Ref{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: "edit"}
}

// Rules are those of a role.
type Rules []rbacv1.PolicyRule

// RulesOf reads a ClusterRole.
func RulesOf(role *unstructured.Unstructured) Rules {
	var typed rbacv1.ClusterRole
	// The server has validated it.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(role.Object, &typed)
	return typed.Rules
}

// NotInEditError says that the edit role may not make a read. It is the same whether or not the object exists.
type NotInEditError struct {
	kind string
	rule rbacv1.PolicyRule
}

func (e *NotInEditError) Error() string {
	return fmt.Sprintf("a tenant reads only what the ClusterRole edit can, and that may not %[1]s kind %[2]s: set spec.serviceAccountRef to an account that may, "+
		`or add the rule {apiGroups: [%[3]q], resources: [%[4]q], verbs: [%[1]s]} to a ClusterRole labelled %[5]s/aggregate-to-edit: "true"`,
		e.rule.Verbs[0], e.kind, e.rule.APIGroups[0], e.rule.Resources[0], rbacv1.GroupName)
}

// CheckRead returns a *NotInEditError unless the rules of the edit role allow a get of ref, or a list when it has no name.
func CheckRead(edit Rules, resource object.Resource, ref object.Ref) error {
	wanted := rbacv1.PolicyRule{Verbs: []string{"list"}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}}
	if ref.Name != "" {
		wanted.Verbs, wanted.ResourceNames = []string{"get"}, []string{ref.Name}
	}
	if covered, _ := validation.Covers(edit, Rules{wanted}); !covered {
		return &NotInEditError{kind: ref.Kind, rule: wanted}
	}
	return nil
}

// IsNotInEdit reports whether an error is a NotInEditError.
func IsNotInEdit(err error) bool {
	_, is := errors.AsType[*NotInEditError](err)
	return is
}
