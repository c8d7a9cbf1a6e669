package instance

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

const (
	lookupTimeout = 30 * time.Second
	// lookupPage is small, so that a list of large objects meets its limit before it fills memory.
	lookupPage  = 50
	lookupVerbs = "get, list"
)

// lookups is the engine.Objects of an instance. It asks the server and starts no watch, since a lookup causes no render.
type lookups struct{ world *world }

type visitor = func(*unstructured.Unstructured) error

func (l lookups) IsNamespaced(lookup object.Ref) (bool, error) {
	resource, err := l.world.Resource(lookup.GVK())
	return resource.Namespaced, err
}

func (l lookups) CheckEditRole(ref object.Ref) error { return l.world.sources.CheckEditRole(ref) }

// Own takes no refusal for an absence: a chart would draw a new password.
func (l lookups) Own(ctx context.Context, wanted object.Ref, visit visitor) error {
	instance := l.world.instance
	for _, stored := range instance.Status.RenderedResources {
		ref := object.RefOf(stored)
		if !engine.Asks(wanted, ref) {
			continue
		}
		entry := inventory.Parse(stored)
		ref.APIVersion = wanted.APIVersion
		err := l.read(ctx, l.controller(), ref, func(u *unstructured.Unstructured) error {
			// The inventory also lists what the instance only wants to have.
			if u.GetLabels()[api.LabelInstanceUID] != string(instance.UID) && !entry.IsOf(u.GetUID()) {
				return nil
			}
			return visit(u)
		})
		if err != nil && (entry.WasApplied() || !rbac.Denied(err)) {
			return err
		}
	}
	return l.handedOver(ctx, wanted, visit)
}

// handedOver finds an object that the first apply is about to take, so that its password is not drawn anew.
func (l lookups) handedOver(ctx context.Context, ref object.Ref, visit visitor) error {
	instance := l.world.instance
	readable := instance.Spec.ServiceAccountRef == nil && (ref.Namespace == "" || ref.Namespace == instance.Namespace && l.CheckEditRole(ref) == nil)
	if instance.Status.FirstAppliedAt != nil || readable {
		return nil
	}
	owner := marks.OwnerOf(instance, "").Ref()
	err := l.read(ctx, l.controller(), ref, func(u *unstructured.Unstructured) error {
		found := object.MarksOf(u)
		stamped := found.InstanceRef == owner && object.HelmReleaseOf(u).Name != ""
		if u.GetLabels()[api.LabelInstanceUID] != "" || !stamped && marks.ParseRelease(found.ReleasedFrom).From != owner {
			return nil
		}
		return visit(u)
	})
	if rbac.Denied(err) {
		return nil
	}
	return err
}

func (l lookups) Readable(ctx context.Context, ref object.Ref, visit visitor) error {
	instance, reader := l.world.instance, l.controller()
	if named := instance.Spec.ServiceAccountRef; named != nil {
		account := object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: instance.Namespace, Name: named.Name}
		if err := l.checkExists(ctx, account); err != nil {
			return err
		}
		reader = l.world.config.Hub.Client(informers.AccountUser(account))
	}
	err := l.read(ctx, reader, ref, visit)
	if !apierrors.IsForbidden(err) {
		return err
	}
	// A server that has just started refuses everything. The refusal counts only if it is repeated after an answer.
	self := ownapi.ClientOf(l.controller(), instance)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if _, err := self.Get(ctx, instance.Name, metav1.GetOptions{}); err != nil {
		return err
	}
	if err = l.read(ctx, reader, ref, visit); !apierrors.IsForbidden(err) {
		return err
	}
	// The shipped role may list CRDs and APIServices, which charts look up by name, but not get them.
	if ref.Name != "" && instance.Spec.ServiceAccountRef == nil {
		if listErr := l.list(ctx, reader, ref, visit); !apierrors.IsForbidden(listErr) {
			return listErr
		}
	}
	return fmt.Errorf("%w: %w", engine.ErrUnreadable, l.withRemedy(err, ref))
}

// withRemedy adds the grant that would end a refusal.
func (l lookups) withRemedy(refusal error, ref object.Ref) error {
	resource, err := l.world.Resource(ref.GVK())
	switch {
	case err != nil || !rbac.Denied(refusal):
		return refusal
	case l.world.instance.Spec.ServiceAccountRef == nil:
		return rbac.WithRule(refusal, resource.GroupResource(), lookupVerbs)
	case strings.Contains(refusal.Error(), "cannot impersonate"):
		return rbac.WithRule(refusal, corev1.Resource("serviceaccounts"), "impersonate")
	}
	return fmt.Errorf("%w; bind the ServiceAccount to a role with the rule {apiGroups: [%q], resources: [%q], verbs: [%s]}",
		refusal, resource.Group, resource.Resource, lookupVerbs)
}

// checkExists is needed because the server lets a deleted ServiceAccount be impersonated, and its bindings stay.
// It lists, since the controller's role may not get one. As for valueFrom, a refusal is no sign of absence.
func (l lookups) checkExists(ctx context.Context, account object.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	accounts := l.controller().Resource(corev1.SchemeGroupVersion.WithResource("serviceaccounts")).Namespace(account.Namespace)
	found, err := accounts.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", account.Name).String()})
	switch {
	case apierrors.IsForbidden(err):
		return nil
	case err == nil && len(found.Items) == 0:
		return fmt.Errorf("%w: %s not found; create it, or change serviceAccountRef", engine.ErrUnreadable, account)
	}
	return err
}

func (l lookups) controller() dynamic.Interface { return l.world.config.SourceClient }

func (l lookups) read(ctx context.Context, reader dynamic.Interface, ref object.Ref, visit visitor) error {
	if ref.Name == "" {
		return l.list(ctx, reader, ref, visit)
	}
	resource, err := l.world.Resource(ref.GVK())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	u, err := reader.Resource(resource.GroupVersionResource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return unlessAbsent(err)
	}
	return visit(u)
}

// list visits the objects of a kind, or only the one that ref names.
func (l lookups) list(ctx context.Context, reader dynamic.Interface, ref object.Ref, visit visitor) error {
	resource, err := l.world.Resource(ref.GVK())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	client, options := reader.Resource(resource.GroupVersionResource).Namespace(ref.Namespace), metav1.ListOptions{Limit: lookupPage}
	if ref.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", ref.Name).String()
	}
	for {
		page, err := client.List(ctx, options)
		if err != nil {
			return unlessAbsent(err)
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

func unlessAbsent(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
		return nil
	}
	return err
}
