package serving

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/kinds"
)

const (
	// Account is the ServiceAccount, in the controller's namespace, that manifests/kinds.yaml grants. No object is rendered as it,
	// so the right to write CRDs and roles does not pass to Templates.
	Account = "templet-kinds"

	writeTimeout = 40 * time.Second
	writeVerbs   = "create, patch, delete"
	applyGrant   = "apply manifests/kinds.yaml, or "
)

// write acts as the Account, or as the controller where someone has granted that instead.
func (p *pass) write(
	resource schema.GroupVersionResource, request func(context.Context, dynamic.ResourceInterface) (*unstructured.Unstructured, error),
) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(p.ctx, writeTimeout)
	defer cancel()
	answer, err := request(ctx, p.config.AsAccount.Resource(resource))
	if rbac.Denied(err) {
		answer, err = request(ctx, p.config.Client.Resource(resource))
	}
	if rbac.Denied(err) {
		return nil, refusef(api.ReasonKindNotGranted, "templet may not write %s: %s%s", resource.Resource, applyGrant, rbac.Remedy(resource.GroupResource(), writeVerbs))
	}
	return answer, err
}

func (p *pass) writeRoles() error {
	if err := p.roles.Err(); err != nil {
		return fmt.Errorf("watching the kind's roles: %w", err)
	}
	for _, wanted := range kinds.Roles(p.Template.Template) {
		if current := p.roles.Get(object.Key{Name: wanted.Name}); current != nil && isSameRole(current.ClusterRole, wanted) {
			continue
		}
		answer, err := p.write(rolesResource, func(ctx context.Context, client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return ownapi.Apply(ctx, client, wanted)
		})
		if isEscalation(err) {
			kind := kinds.NamesOf(p.Template.Spec.API)
			return refusef(api.ReasonKindNotGranted, "templet may not pass on rights that it lacks: %s%s",
				applyGrant, rbac.Remedy(schema.GroupResource{Group: kind.Group, Resource: "*"}, `"*"`))
		} else if err != nil {
			return err
		}
		// As news, it has a refused watch of the kind tried again.
		p.roles.Read(answer)
	}
	return nil
}

// grantedAt is when the CRD or one of its roles was last news.
func (p *pass) grantedAt(d *definition) time.Time {
	latest := d.seenAt
	for _, name := range kinds.RoleNames(d.ServedKind) {
		if known := p.roles.Get(object.Key{Name: name}); known != nil && known.seenAt.After(latest) {
			latest = known.seenAt
		}
	}
	return latest
}

// isSameRole lets others add labels, as to aggregate a role into one of their own.
func isSameRole(current, wanted *rbacv1.ClusterRole) bool {
	for key, value := range wanted.Labels {
		if current.Labels[key] != value {
			return false
		}
	}
	return equality.Semantic.DeepEqual(current.Rules, wanted.Rules) && templateOf(current) == templateOf(wanted)
}

// isEscalation goes by the server's words, since it has no reason of its own for that.
func isEscalation(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant RBAC permissions not currently held")
}

// sweepRoles deletes the Template's roles once their kind is gone. They have no ownerReference, because a foreground
// delete of the CRD would then take away the controller's right to release the objects.
func (p *pass) sweepRoles() error {
	var inUse []string
	for _, d := range p.own() {
		inUse = append(inUse, kinds.RoleNames(d.ServedKind)...)
	}
	if p.claimed != nil {
		inUse = append(inUse, kinds.RoleNames(*p.claimed)...)
	}
	var unused []*rbacv1.ClusterRole
	p.roles.Each(func(_ object.Key, known *role) {
		if templateOf(known.ClusterRole) == p.Key && !slices.Contains(inUse, known.Name) {
			unused = append(unused, known.ClusterRole)
		}
	})
	var errs []error
	for _, role := range unused {
		_, err := p.write(rolesResource, func(ctx context.Context, client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return nil, client.Delete(ctx, role.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &role.UID, ResourceVersion: &role.ResourceVersion}})
		})
		if !apierrors.IsNotFound(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
