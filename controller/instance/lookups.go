package instance

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

const (
	lookupTimeout = 30 * time.Second
	// lookupPage is small, so that a list of large objects meets its limit before it fills memory.
	lookupPage = 50
)

// lookups is the engine.Objects of an instance. It asks the server and starts no watch, since a lookup causes no render.
type lookups struct{ world *world }

type visitor = func(*unstructured.Unstructured) error

func (l lookups) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	resource, err := l.world.Resource(kind)
	return resource.Namespaced, err
}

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
	readable := ref.Namespace == instance.Namespace && instance.Spec.ServiceAccountRef == nil
	if instance.Status.FirstAppliedAt != nil || ref.Name == "" || readable {
		return nil
	}
	owner := marks.OwnerOf(instance, "").Ref()
	err := l.read(ctx, l.controller(), ref, func(u *unstructured.Unstructured) error {
		found := object.MarksOf(u)
		stamped := found.InstanceRef == owner && u.GetAnnotations()[object.AnnotationHelmRelease] != ""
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
	self := instancesIn(l.controller(), instance.Namespace)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if _, err := self.Get(ctx, instance.Name, metav1.GetOptions{}); err != nil {
		return err
	}
	if err = l.read(ctx, reader, ref, visit); apierrors.IsForbidden(err) {
		return engine.ErrUnreadable
	}
	return err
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
		return engine.ErrUnreadable
	}
	return err
}

func (l lookups) controller() dynamic.Interface { return l.world.config.SourceClient }

func (l lookups) read(ctx context.Context, reader dynamic.Interface, ref object.Ref, visit visitor) error {
	resource, err := l.world.Resource(ref.GVK())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	client := reader.Resource(resource.GroupVersionResource).Namespace(ref.Namespace)
	if ref.Name != "" {
		u, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return unlessAbsent(err)
		}
		return visit(u)
	}
	for options := (metav1.ListOptions{Limit: lookupPage}); ; {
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
