package kinds

import (
	"strconv"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/rbac"
)

const aggregateTo = rbacv1.GroupName + "/aggregate-to-"

// RoleNames returns the names of a kind's view role, its edit role, and the controller's own.
func RoleNames(kind api.ServedKind) []string {
	prefix := "templet:" + kind.DefinitionName() + ":"
	return []string{prefix + "view", prefix + "edit", prefix + "controller"}
}

// Roles returns the roles of a Template's kind. Only the controller's may write a status, whose inventory decides what gets deleted.
func Roles(template *api.Template) []*rbacv1.ClusterRole {
	kind := NamesOf(template.Spec.API)
	allow := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Resources: []string{resource}, Verbs: verbs}
	}
	role := func(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
		return &rbacv1.ClusterRole{
			TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"}, ObjectMeta: markedFor(template, name), Rules: rules,
		}
	}
	names := RoleNames(kind)
	view := role(names[0], allow(kind.Plural, "get", "list", "watch"))
	edit := role(names[1], allow(kind.Plural, "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"))
	own := role(names[2], allow(kind.Plural, "get", "list", "watch", "create", "patch", "delete"), allow(kind.Plural+"/status", "update"))
	own.Labels[rbac.AggregationLabel] = "true"
	// Kubernetes passes view on to edit, and edit on to admin. The labels are there in either case, so that a restored role loses its "true" too.
	aggregated := strconv.FormatBool(ptr.Deref(template.Spec.API.AggregateRoles, true))
	view.Labels[aggregateTo+"view"], edit.Labels[aggregateTo+"edit"] = aggregated, aggregated
	return []*rbacv1.ClusterRole{view, edit, own}
}
