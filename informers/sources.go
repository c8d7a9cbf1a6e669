package informers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/resolve"
)

const readTimeout = 30 * time.Second

var errOutage = errors.New("the API server refused the read, but may be restarting")

// Sources is the resolve.Reader for one pass over one instance or Template.
type Sources struct {
	ctx          context.Context
	subscription *Subscription
	// account has no name when the controller reads as itself.
	account object.Ref

	// Unwatched is the first reason why a change of some source could be missed.
	Unwatched error
	// CatchUp has each named source read from the server too, in case its watch lags.
	CatchUp bool
}

// Sources returns a reader that acts as a ServiceAccount of a namespace, or as the controller if that is nil.
func (s *Subscription) Sources(ctx context.Context, namespace string, account *api.LocalReference) *Sources {
	sources := &Sources{ctx: ctx, subscription: s}
	if account != nil {
		sources.account = object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace, Name: account.Name}
	}
	return sources
}

// Namespaced implements resolve.Reader.
func (r *Sources) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	resource, err := r.subscription.Resource(kind)
	return resource.Namespaced, err
}

// Namespaces implements resolve.Reader.
func (r *Sources) Namespaces(selector labels.Selector) (names []string, err error) {
	namespaces := r.subscription.view(namespaceWatch(), types.NamespacedName{})
	if namespaces.err != nil {
		return nil, namespaces.err
	}
	namespaces.stream.each(func(key types.NamespacedName, live *object.Live) {
		if !live.Terminating && selector.Matches(labels.Set(live.Labels)) {
			names = append(names, key.Name)
		}
	})
	return names, nil
}

// Get implements resolve.Reader.
func (r *Sources) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	found, err := r.read(ref)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// List implements resolve.Reader.
func (r *Sources) List(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	return r.read(object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace})
}

// read gives one object, or a list when ref has no name.
func (r *Sources) read(ref object.Ref) ([]*unstructured.Unstructured, error) {
	if r.account.Name != "" {
		return r.readAsAccount(ref)
	}
	matches, err := r.cached(ref)
	if errors.Is(err, object.ErrPending) {
		return nil, err
	}
	if err != nil {
		// The controller may be allowed to get what it may not watch.
		r.Unwatched = cmp.Or(r.Unwatched, err)
		return r.fetch(ref, "")
	}
	found := make([]*unstructured.Unstructured, len(matches))
	for i, live := range matches {
		found[i] = &unstructured.Unstructured{Object: live.Content()}
	}
	return found, nil
}

func (r *Sources) cached(ref object.Ref) (matches []*object.Live, err error) {
	watched := r.subscription.sourceView(ref)
	if watched.err != nil {
		return nil, watched.err
	}
	if ref.Name == "" {
		watched.stream.each(func(_ types.NamespacedName, live *object.Live) { matches = append(matches, live) })
		return matches, nil
	}
	read := r.subscription.withContent
	if r.CatchUp {
		read = r.subscription.reread
	}
	live, err := read(watched, ref, object.NewLive)
	if live == nil {
		return nil, err
	}
	return []*object.Live{live}, nil
}

// readAsAccount always asks the server, because an open watch outlives the grant
// that allowed it. The watch only says when to ask again, and starts only after
// the account has shown that it may read.
func (r *Sources) readAsAccount(ref object.Ref) ([]*unstructured.Unstructured, error) {
	account, err := r.subscription.sourceView(r.account).get(keyOf(r.account))
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if err == nil && account == nil {
		return nil, &resolve.AccountError{Reason: api.ReasonServiceAccountNotFound, Message: r.account.String() + " not found"}
	}
	user := AccountUser(r.account)
	found, err := r.fetch(ref, user)
	if err != nil {
		r.Unwatched = cmp.Or(r.Unwatched, err)
		return nil, err
	}
	watched := r.subscription.sourceView(ref)
	if apierrors.IsForbidden(watched.err) {
		key := sourceWatch(ref)
		key.user = user
		watched = r.subscription.view(key, keyOf(ref))
	}
	switch {
	case errors.Is(watched.err, object.ErrPending):
	case watched.err != nil:
		r.Unwatched = cmp.Or(r.Unwatched, watched.err)
	case watched.isNew:
		// The source may have changed between the read and the subscription.
		r.subscription.notify(Change{})
	}
	return found, nil
}

// fetch passes on no refusal during an outage. It may be that of a server that
// is starting, and a defaultValue would cover it.
func (r *Sources) fetch(ref object.Ref, user string) ([]*unstructured.Unstructured, error) {
	hub := r.subscription.hub
	wasDown := hub.inOutage()
	found, err := r.subscription.ask(r.ctx, ref, user)
	if IsRefusal(err) && (wasDown || hub.inOutage()) {
		return nil, errOutage
	}
	return found, err
}

// ask reads one object from the server, or a list when ref has no name.
func (s *Subscription) ask(ctx context.Context, ref object.Ref, user string) (found []*unstructured.Unstructured, err error) {
	resource, err := s.Resource(ref.GVK())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	client := s.hub.Client(user).Resource(resource.GroupVersionResource).Namespace(ref.Namespace)
	if ref.Name != "" {
		one, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, explain(err, resource, user)
		}
		return []*unstructured.Unstructured{one}, nil
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, explain(err, resource, user)
	}
	for i := range list.Items {
		found = append(found, &list.Items[i])
	}
	return found, nil
}

func explain(err error, resource object.Resource, user string) error {
	switch {
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot impersonate"):
		err = rbac.WithRule(err, schema.GroupResource{Resource: "serviceaccounts"}, "impersonate")
		return &resolve.AccountError{Reason: api.ReasonImpersonationNotPermitted, Message: err.Error()}
	case user != "" && rbac.Denied(err):
		return fmt.Errorf("%w; bind the ServiceAccount to a role with the rule {apiGroups: [%q], resources: [%q], verbs: [%s]}",
			err, resource.Group, resource.Resource, rbac.ReadVerbs)
	}
	return rbac.WithRule(err, resource.GroupResource(), rbac.ReadVerbs)
}
