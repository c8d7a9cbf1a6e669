package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// installWebhook has a handler admit the namespace's Widgets.
func (s scenario) installWebhook(handler http.Handler) {
	server := httptest.NewTLSServer(handler)
	s.Cleanup(server.Close)
	s.removeAfterwards("MutatingWebhookConfiguration $NS")
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: rewrite.example.com, sideEffects: None, timeoutSeconds: 30, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: [%s], apiVersions: ["*"], resources: [widgets], operations: [CREATE, UPDATE]}]}]}`,
		server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), testGroup)
}

// rewriteWidgets installs a webhook that sets spec.size on the namespace's Widgets.
func (s scenario) rewriteWidgets() {
	s.installWebhook(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "replace", "path": "/spec/size", "value": "rewritten"}]`),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))

	widgets, _, err := s.locate("Widget probe")
	s.must(err)
	probe, err := cluster.Parse(strings.Replace(widget("probe", "size: small"), "/v1", "/v2", 1))
	s.must(err)
	s.eventually(func() error {
		answer, err := widgets.Create(s.Context(), probe[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			return err
		}
		if size, _, _ := unstructured.NestedString(answer.Object, "spec", "size"); size != "rewritten" {
			return errors.New("the webhook is not in force")
		}
		return nil
	})
}
