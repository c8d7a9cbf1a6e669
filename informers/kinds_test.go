package informers

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/templet-io/templet/internal/object"
)

func TestRememberedMissesAreBounded(t *testing.T) {
	server := &clienttesting.Fake{Resources: []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "pods", Kind: "Pod"}}}}}
	k := &kinds{discovery: &fake.FakeDiscovery{Fake: server}, versions: map[schema.GroupVersion]*servedVersion{}}
	pod := schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	const misses = 3 * versionsKept
	for i := range misses {
		if _, err := k.resource(schema.GroupVersionKind{Group: fmt.Sprint("g", i), Version: "v1", Kind: "A"}); !errors.Is(err, object.ErrUnknownKind) {
			t.Fatalf("a missing API gave %v", err)
		}
		if _, err := k.resource(pod); err != nil || len(k.versions) > versionsKept {
			t.Fatalf("after %d misses, %d answers are kept, and a Pod gives %v", i, len(k.versions), err)
		}
	}
	if asked := len(server.Actions()); asked != misses+1 {
		t.Errorf("the server was asked %d times, want once for each of %d APIs", asked, misses+1)
	}
}
