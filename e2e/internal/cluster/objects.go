package cluster

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"net/http/httptest"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"
)

// Field evaluates a JSONPath that is given without its braces. An absent field is "".
func Field(u *unstructured.Unstructured, path string) (string, error) {
	query, out := jsonpath.New("").AllowMissingKeys(true), &strings.Builder{}
	if err := query.Parse("{" + path + "}"); err != nil {
		return "", err
	}
	err := query.Execute(out, u.Object)
	return out.String(), err
}

// PatchAsOutsider sends a patch that is written in YAML, as the field manager "outsider".
func PatchAsOutsider(ctx context.Context, client dynamic.ResourceInterface, name string, patchType types.PatchType, patch string, subresource ...string) error {
	body, err := yaml.YAMLToJSON([]byte(patch))
	if err == nil {
		_, err = client.Patch(ctx, name, patchType, body, metav1.PatchOptions{FieldManager: "outsider"}, subresource...)
	}
	return err
}

// ForRestore returns a saved object as a backup tool creates it, which is without what the server has filled in.
func ForRestore(saved *unstructured.Unstructured) *unstructured.Unstructured {
	fresh := saved.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(fresh.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(fresh.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(fresh.Object, "spec", "clusterIPs")
	delete(fresh.Object, "status")
	return fresh
}

// CABundle returns the caBundle that makes the API server trust a webhook's server.
func CABundle(server *httptest.Server) string {
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}
