package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// An object is named "Kind NAME".
const (
	instance  = "TemplateInstance wiki"
	generated = "Secret wiki-templet-generated"
	secret    = "Secret wiki-db"
	service   = "Service wiki-db"
	database  = "StatefulSet wiki-db"
	claim     = "PersistentVolumeClaim data-wiki-db-0"
	migration = "Job wiki-migrate"
	app       = "Deployment wiki"

	repository = "example.com/wiki:"
)

// groups holds the API group of each kind that the tests watch.
var groups = map[string]string{
	api.KindInstance: api.Group, "StatefulSet": "apps", "Deployment": "apps", "Job": "batch",
	"Secret": "", "Service": "", "Pod": "", "PersistentVolumeClaim": "",
}

// site is one test's namespace, with everything that has happened in it.
type site struct {
	*testing.T
	ns      string
	history *history
}

func newSite(t *testing.T) site {
	s := site{T: t, ns: "app-" + strings.ToLower(rand.Text()[:8]), history: &history{}}
	s.kubectl("create", "namespace", s.ns)
	s.record()
	return s
}

// installed returns a site where the example's instance is ready.
func installed(t *testing.T) site {
	s := newSite(t)
	s.install()
	s.runs("1.0")
	return s
}

func (s site) install() {
	s.Helper()
	u := suite.instance.DeepCopy()
	u.SetNamespace(s.ns)
	s.must(create(s.Context(), u))
}

func (s site) upgrade(tag string) {
	s.Helper()
	s.kubectl("patch", "tpli", "wiki", "--type=merge", fmt.Sprintf(`--patch={"spec": {"parameters": [{"name": "image", "value": %q}]}}`, repository+tag))
}

func (s site) uninstall() {
	s.Helper()
	s.remove(instance)
	s.gone(app, migration, database, service, secret, instance)
	// The data and its password outlive the instance.
	for _, kept := range []string{claim, generated} {
		s.same(kept, ".metadata.deletionTimestamp", "")
		s.remove(kept)
	}
	s.gone(claim, generated)
}

func create(ctx context.Context, u *unstructured.Unstructured) error {
	client, err := suite.Admin.For(u.GroupVersionKind(), u.GetNamespace())
	if err == nil {
		_, err = client.Create(ctx, u, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	return err
}

func (s site) locate(object string) (client dynamic.ResourceInterface, name string) {
	s.Helper()
	kind, name, _ := strings.Cut(object, " ")
	client, err := suite.Admin.For(schema.GroupVersionKind{Group: groups[kind], Kind: kind}, s.ns)
	s.must(err)
	return client, name
}

func (s site) get(object string) *unstructured.Unstructured {
	s.Helper()
	client, name := s.locate(object)
	u, err := client.Get(s.Context(), name, metav1.GetOptions{})
	s.must(err)
	return u
}

func (s site) remove(object string) {
	s.Helper()
	client, name := s.locate(object)
	s.must(client.Delete(s.Context(), name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
	s.gone(object)
}

func (s site) gone(objects ...string) {
	s.Helper()
	for _, object := range objects {
		client, name := s.locate(object)
		s.eventually(func() error {
			if u, err := client.Get(s.Context(), name, metav1.GetOptions{}); err == nil {
				return fmt.Errorf("%s is still there, with the status %v", object, u.Object["status"])
			} else if !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
}

func (s site) kubectl(args ...string) {
	s.Helper()
	_, err := suite.Admin.Kubectl(append(args, "--namespace="+s.ns)...)
	s.must(err)
}

func (s site) eventually(check func() error) {
	s.Helper()
	s.must(cluster.AwaitWithin(s.Context(), patience, check))
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}
