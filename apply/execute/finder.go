package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/metadata"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

const pageSize = 500

var (
	errRightsUnknown = errors.New("the API server does not know the controller's rights yet")
	errNotGranted    = errors.New("the controller may not list them in all namespaces")
)

// Finder lists objects that no cache holds. It fetches metadata only. One Finder serves one pass.
type Finder struct {
	Metadata  metadata.Interface
	Discovery discovery.DiscoveryInterface
	Rights    authorizationv1client.SelfSubjectRulesReviewInterface
	// RulesOut, if set, reports whether a cache shows that no object of a kind has some labels. It spares a restore one list for each served kind.
	RulesOut func(schema.GroupKind, labels.Selector) bool

	discover sync.Once
	served   []listedKind
	// down has the APIs that could not say which kinds they serve.
	down map[schema.GroupVersion]error
	err  error

	// listing guards lists, and is held during a request so that objects which are inspected side by side share it.
	listing sync.Mutex
	lists   map[listKey]listResult
}

type listKey struct {
	resource  schema.GroupVersionResource
	namespace string
}

type listResult struct {
	items []item
	err   error
}

// item is a listed object.
type item struct {
	plan.Found
	uid        types.UID
	references []metav1.OwnerReference
}

// listOnce makes each list once in a pass. The caller must not change it.
func (f *Finder) listOnce(ctx context.Context, kind listedKind, namespace string) ([]item, error) {
	f.listing.Lock()
	defer f.listing.Unlock()
	key := listKey{kind.GroupVersionResource, namespace}
	result, made := f.lists[key]
	if !made {
		result.items, result.err = f.list(ctx, kind, namespace, "")
		if result.err = rbac.WithRule(result.err, kind.GroupResource(), "list"); f.lists == nil {
			f.lists = map[listKey]listResult{}
		}
		f.lists[key] = result
	}
	return result.items, result.err
}

type listedKind struct {
	object.Resource
	kind string
	// certain is set when the controller is known to have the right to list it. Only then is a refusal an error.
	certain bool
}

func (k listedKind) unlessExcused(err error) error {
	if !k.certain && apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// inNamespace returns the objects in a namespace.
func (f *Finder) inNamespace(ctx context.Context, namespace string) (found []item, err error) {
	kinds, err := f.renderable(ctx, namespace)
	for _, kind := range kinds {
		if !kind.Namespaced {
			continue
		}
		items, err := f.list(ctx, kind, namespace, "")
		if found = append(found, items...); kind.unlessExcused(err) != nil {
			return nil, err
		}
	}
	return found, err
}

// ofKind returns the objects of a kind. If it may not be listed in all namespaces, it returns those in the given ones, with errNotGranted.
func (f *Finder) ofKind(ctx context.Context, wanted schema.GroupKind, namespaces []string) (found []item, err error) {
	for _, namespace := range namespaces {
		kinds, err := f.granted(ctx, namespace, "list", func(group string) bool { return group == wanted.Group })
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(kinds, func(kind listedKind) bool { return kind.kind == wanted.Kind })
		if at < 0 {
			continue
		}
		items, everywhere, err := f.listWidely(ctx, kinds[at], namespace, "")
		if found, err = append(found, items...), kinds[at].unlessExcused(err); everywhere || err != nil {
			return found, err
		}
	}
	for _, kind := range f.served {
		if kind.Group == wanted.Group && kind.kind == wanted.Kind {
			return found, fmt.Errorf("%s: %w; %s", kind.GroupResource(), errNotGranted, rbac.Remedy(kind.GroupResource(), "list"))
		}
	}
	return found, nil
}

// marked returns the objects that carry the marks of an earlier instance of the owner's name.
func (f *Finder) marked(ctx context.Context, owner marks.Owner) (found []plan.Found, err error) {
	kinds, err := f.renderable(ctx, owner.Namespace)
	// An API that is down must not hold up a restore. Its rendered objects are still found by name.
	if err != nil && len(kinds) == 0 {
		return nil, err
	}
	selector, err := labels.Parse(owner.Selector() + "," + api.LabelInstanceUID + "!=" + string(owner.UID))
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if f.RulesOut != nil && f.RulesOut(schema.GroupKind{Group: kind.Group, Kind: kind.kind}, selector) {
			continue
		}
		items, _, err := f.listWidely(ctx, kind, owner.Namespace, selector.String())
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		for _, one := range items {
			// An operator may pass its own marks on to what it makes.
			if !one.Controlled {
				found = append(found, one.Found)
			}
		}
	}
	return found, nil
}

// listWidely lists in every namespace, or in one if that is forbidden.
func (f *Finder) listWidely(ctx context.Context, kind listedKind, namespace, selector string) (found []item, everywhere bool, err error) {
	found, err = f.list(ctx, kind, "", selector)
	if everywhere = err == nil; apierrors.IsForbidden(err) && kind.Namespaced {
		found, err = f.list(ctx, kind, namespace, selector)
	}
	return found, everywhere, err
}

func (f *Finder) list(ctx context.Context, kind listedKind, namespace, selector string) (found []item, err error) {
	options := metav1.ListOptions{LabelSelector: selector, Limit: pageSize}
	if kind.Group == "" && kind.kind == "Secret" {
		// Helm's own records are many, and no template renders one.
		options.FieldSelector = "type!=helm.sh/release.v1"
	}
	for {
		page, err := f.Metadata.Resource(kind.GroupVersionResource).Namespace(namespace).List(ctx, options)
		if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
			return found, nil
		}
		if err != nil {
			return found, err
		}
		for _, u := range page.Items {
			found = append(found, item{uid: u.UID, references: u.OwnerReferences, Found: plan.Found{
				Ref:   object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.kind, Namespace: u.Namespace, Name: u.Name},
				Marks: object.MarksOf(&u), Controlled: metav1.GetControllerOf(&u) != nil, Terminating: u.DeletionTimestamp != nil,
			}})
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return found, nil
		}
	}
}

// renderable returns the kinds that the controller may apply and list in a namespace.
func (f *Finder) renderable(ctx context.Context, namespace string) (kinds []listedKind, err error) {
	return f.granted(ctx, namespace, "patch", func(string) bool { return true })
}

// granted returns the kinds of some groups on which the controller has a verb, and
// list. Where the server cannot name all rights, every kind is returned.
// When an API that may serve such kinds is down, the others come with its error.
func (f *Finder) granted(ctx context.Context, namespace, verb string, inGroup func(string) bool) (kinds []listedKind, err error) {
	if f.discover.Do(f.discoverKinds); f.err != nil {
		return nil, f.err
	}
	request := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	review, err := f.Rights.Create(ctx, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("asking for the controller's rights: %w", err)
	}
	rights := rights(review.Status)
	if err := f.checkRightsKnown(ctx, namespace, rights); err != nil {
		return nil, err
	}
	for _, kind := range f.served {
		kind.certain = rights.name(verb, kind.Group, kind.Resource.Resource) && rights.name("list", kind.Group, kind.Resource.Resource)
		if inGroup(kind.Group) && (kind.certain || rights.Incomplete) {
			kinds = append(kinds, kind)
		}
	}
	for version, cause := range f.down {
		if inGroup(version.Group) && (rights.name(verb, version.Group, "") || rights.Incomplete) {
			err = fmt.Errorf("discovering API %s: %w", version, cause)
		}
	}
	return kinds, err
}

// checkRightsKnown asks about a right that the controller always has. A server that
// has just started grants nothing, and would make every container look empty.
func (f *Finder) checkRightsKnown(ctx context.Context, namespace string, rights rights) error {
	if rights.name("list", api.Group, api.ResourceInstances) {
		return nil
	}
	if !rights.Incomplete {
		return errRightsUnknown
	}
	// A webhook authorizer names none of the rights that it grants, so only a request can tell.
	instances := schema.GroupVersionResource{Group: api.Group, Version: api.Version, Resource: api.ResourceInstances}
	_, err := f.Metadata.Resource(instances).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsForbidden(err) {
		return errRightsUnknown
	}
	return err
}

func (f *Finder) discoverKinds() {
	lists, err := discovery.ServerPreferredResources(f.Discovery)
	var partial bool
	if f.down, partial = discovery.GroupDiscoveryFailedErrorGroups(err); err != nil && !partial {
		f.err = fmt.Errorf("discovering the server's APIs: %w", err)
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			served := object.Resource{GroupVersionResource: version.WithResource(resource.Name), Namespaced: resource.Namespaced}
			f.served = append(f.served, listedKind{Resource: served, kind: resource.Kind})
		}
	}
}

type rights authorizationv1.SubjectRulesReviewStatus

// name reports whether a rule grants a verb. It takes an empty resource for any resource of the group.
func (r rights) name(verb, group, resource string) bool {
	covers := func(granted []string, wanted string) bool {
		return slices.Contains(granted, wanted) || slices.Contains(granted, "*")
	}
	return slices.ContainsFunc(r.ResourceRules, func(rule authorizationv1.ResourceRule) bool {
		coversKind := covers(rule.APIGroups, group) && (resource == "" || covers(rule.Resources, resource))
		return coversKind && covers(rule.Verbs, verb) && len(rule.ResourceNames) == 0
	})
}
