package execute

import (
	"context"
	"errors"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	discoveryfake "k8s.io/client-go/discovery/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/templet-io/templet/api"
)

type review authorizationv1.SubjectRulesReviewStatus

func (r review) Create(context.Context, *authorizationv1.SelfSubjectRulesReview, metav1.CreateOptions) (*authorizationv1.SelfSubjectRulesReview, error) {
	return &authorizationv1.SelfSubjectRulesReview{Status: authorizationv1.SubjectRulesReviewStatus(r)}, nil
}

// finderWith has a server with one ConfigMap and one Secret, which lists only the resources given.
func finderWith(rights review, listable []string) *Finder {
	client := metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
	client.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		resource := action.GetResource().Resource
		if !slices.Contains(listable, resource) {
			return true, nil, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no right"))
		}
		return true, &metav1.List{Items: []runtime.RawExtension{{Object: &metav1.PartialObjectMetadata{}}}}, nil
	})
	verbs := []string{"list", "patch"}
	served := &metav1.APIResourceList{GroupVersion: "v1", APIResources: []metav1.APIResource{
		{Name: "configmaps", Kind: "ConfigMap", Namespaced: true, Verbs: verbs}, {Name: "secrets", Kind: "Secret", Namespaced: true, Verbs: verbs},
	}}
	discovery := &discoveryfake.FakeDiscovery{Fake: &clienttesting.Fake{Resources: []*metav1.APIResourceList{served}}}
	return &Finder{Metadata: client, Discovery: discovery, Rights: rights}
}

func TestAContainerNeverLooksEmptyForLackOfRights(t *testing.T) {
	granted := []string{api.ResourceInstances, "configmaps"}
	rules := []authorizationv1.ResourceRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: granted}}
	for name, c := range map[string]struct {
		rights   review
		listable []string
		fails    bool
	}{
		"RBAC alone":                       {review{ResourceRules: rules}, granted, false},
		"RBAC alone, just started":         {review{}, nil, true},
		"beside a webhook":                 {review{Incomplete: true, ResourceRules: rules}, granted, false},
		"beside a webhook, just started":   {review{Incomplete: true}, nil, true},
		"another server, just started":     {review{Incomplete: true, ResourceRules: rules}, nil, true},
		"a webhook that grants the rights": {review{Incomplete: true}, granted, false},
	} {
		t.Run(name, func(t *testing.T) {
			finder := finderWith(c.rights, c.listable)
			held, inNamespace := finder.inNamespace(t.Context(), "shop")
			defined, ofKind := finder.ofKind(t.Context(), schema.GroupKind{Kind: "ConfigMap"}, []string{"shop"})
			var found []string
			for _, item := range slices.Concat(held, defined) {
				found = append(found, item.Ref.Kind)
			}
			if (inNamespace != nil) != c.fails || (ofKind != nil) != c.fails {
				t.Errorf("the errors are %v and %v", inNamespace, ofKind)
			}
			if !c.fails && !slices.Equal(found, []string{"ConfigMap", "ConfigMap"}) {
				t.Errorf("found %q", found)
			}
		})
	}
}
