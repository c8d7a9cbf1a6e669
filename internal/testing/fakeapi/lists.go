package fakeapi

import (
	"context"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	fakediscovery "k8s.io/client-go/discovery/fake"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/metadata"
	clienttesting "k8s.io/client-go/testing"
)

// Metadata returns a client that serves List, in one page and by labels only. Any other method panics.
func (s *Server) Metadata() metadata.Interface { return metadataClient{s} }

type metadataClient struct{ server *Server }

func (m metadataClient) Resource(resource schema.GroupVersionResource) metadata.Getter {
	return lister{endpoint: m.server.endpoint(resource)}
}

type lister struct {
	metadata.ResourceInterface
	endpoint
}

func (l lister) Namespace(name string) metadata.ResourceInterface {
	l.namespace = name
	return l
}

func (l lister) List(_ context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	found, err := l.list(options)
	list := &metav1.PartialObjectMetadataList{Items: make([]metav1.PartialObjectMetadata, len(found))}
	for i, u := range found {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &list.Items[i]); err != nil {
			return nil, err
		}
	}
	return list, err
}

func (c client) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.list(options)
	return &unstructured.UnstructuredList{Items: found}, err
}

func (e endpoint) list(options metav1.ListOptions) (found []unstructured.Unstructured, err error) {
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	err = e.serve(Request{Verb: List, Selector: options.LabelSelector}, "", func(Request) error {
		for _, id := range e.server.ids() {
			u := e.server.objects[id]
			inScope := id.Is(e.kind.storedGroup(), e.kind.gvk.Kind) && (e.namespace == "" || e.namespace == id.Namespace)
			if inScope && selector.Matches(labels.Set(u.GetLabels())) {
				found = append(found, *e.kind.view(u))
			}
		}
		return nil
	})
	return found, err
}

// Discovery returns a client that names the server's kinds.
func (s *Server) Discovery() discovery.DiscoveryInterface {
	var lists []*metav1.APIResourceList
	for _, kind := range s.kinds.served {
		at := slices.IndexFunc(lists, func(list *metav1.APIResourceList) bool { return list.GroupVersion == kind.APIVersion })
		if at < 0 {
			at, lists = len(lists), append(lists, &metav1.APIResourceList{GroupVersion: kind.APIVersion})
		}
		lists[at].APIResources = append(lists[at].APIResources, metav1.APIResource{
			Name: kind.resource.Resource, Kind: kind.gvk.Kind, Namespaced: kind.resource.Namespaced, Verbs: []string{"get", "list", "create", "patch", "delete"},
		})
	}
	return &fakediscovery.FakeDiscovery{Fake: &clienttesting.Fake{Resources: lists}}
}

// Rights returns a client that says that everything is granted. Intercept may still refuse a request.
func (s *Server) Rights() authorizationv1client.SelfSubjectRulesReviewInterface { return allRights{} }

type allRights struct{}

func (allRights) Create(_ context.Context, review *authorizationv1.SelfSubjectRulesReview, _ metav1.CreateOptions) (*authorizationv1.SelfSubjectRulesReview, error) {
	answer, all := review.DeepCopy(), []string{"*"}
	answer.Status.ResourceRules = []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}}
	return answer, nil
}
