package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	// guarded is the metadata that brings an object before the scenario's webhook or policy.
	guarded      = "labels: {guarded: $NS}"
	guardedRules = `[{apiGroups: ["", apps], apiVersions: [v1], resources: [configmaps, namespaces, deployments], operations: [%s]}]`
	// saysImmutable is how Kubernetes itself refuses a change to an immutable ConfigMap.
	saysImmutable = "data: Forbidden: field is immutable when `immutable` is set"
)

// serveWebhook serves a handler from loopback until the test ends, and returns the clientConfig that leads to it.
func (s scenario) serveWebhook(handler http.Handler) string {
	needLoopback(s.T)
	server := httptest.NewTLSServer(handler)
	s.Cleanup(server.Close)
	return fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, cluster.CABundle(server))
}

// reviewing answers admission reviews. It cuts the connection when the response is nil.
func reviewing(respond func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if review.Response = respond(review.Request); review.Response == nil {
			panic(http.ErrAbortHandler)
		}
		review.Response.UID = review.Request.UID
		_ = json.NewEncoder(w).Encode(review)
	})
}

// webhook installs a Mutating or Validating webhook for one operation or more. A nil response is an outage.
func (s scenario) webhook(kind, operations string, respond func() *admissionv1.AdmissionResponse) {
	s.Helper()
	s.guardedBy(kind, operations, func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse { return respond() })
}

// guardedBy is webhook for one that looks at the request.
func (s scenario) guardedBy(kind, operations string, respond func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse) {
	s.Helper()
	clientConfig := s.serveWebhook(reviewing(func(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		response := respond(request)
		if request.Name == "probe" {
			return &admissionv1.AdmissionResponse{}
		}
		return response
	}))
	s.removeAfterwards(kind + "WebhookConfiguration.admissionregistration.k8s.io $NS")
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: guard.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: %s,
		objectSelector: {matchLabels: {guarded: $NS}}, rules: `+guardedRules+`}]}`,
		kind, clientConfig, operations)
	s.guardInForce(operations)
}

// refusingAsImmutable answers as the webhooks of many operators do, with the code and cause of Kubernetes' own validation.
func refusingAsImmutable() *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{
		Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: saysImmutable,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: metav1.CauseTypeForbidden, Field: "data", Message: strings.TrimPrefix(saysImmutable, "data: ")}}},
	}}
}

// denyByPolicy installs an admission policy that refuses an operation as if a field were immutable.
func (s scenario) denyByPolicy(operation string) {
	s.Helper()
	s.removeAfterwards("ValidatingAdmissionPolicy $NS")
	s.removeAfterwards("ValidatingAdmissionPolicyBinding $NS")
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {
		matchConstraints: {objectSelector: {matchLabels: {guarded: $NS}}, resourceRules: `+guardedRules+`},
		validations: [{expression: "false", reason: Invalid, message: %q}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {policyName: $NS, validationActions: [Deny]}}`,
		operation, saysImmutable)
	s.guardInForce(operation)
}

// guardInForce waits until the server has loaded a webhook or a policy.
func (s scenario) guardInForce(operations string) {
	s.Helper()
	if operations == "UPDATE" {
		s.apply(configMap("probe", ""))
	}
	configMaps, name, err := s.locate("ConfigMap probe")
	s.must(err)
	probe, err := cluster.Parse(s.expand(configMap("probe, "+guarded, "")))
	s.must(err)
	s.eventually(func() error {
		_, err := configMaps.Apply(s.Context(), name, probe[0], metav1.ApplyOptions{FieldManager: "admin", DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), "denied") {
			return errors.Join(errors.New("the guard is not in force"), err)
		}
		return nil
	})
}

// installWebhook has a handler admit the namespace's Widgets.
func (s scenario) installWebhook(handler http.Handler) {
	clientConfig := s.serveWebhook(handler)
	s.removeAfterwards("MutatingWebhookConfiguration $NS")
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: rewrite.example.com, sideEffects: None, timeoutSeconds: 30, admissionReviewVersions: [v1], clientConfig: %s,
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: [%s], apiVersions: ["*"], resources: [widgets], operations: [CREATE, UPDATE]}]}]}`,
		clientConfig, testGroup)
}

// rewriteWidgets installs a webhook that sets spec.size on the namespace's Widgets.
func (s scenario) rewriteWidgets() {
	s.installWebhook(reviewing(func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return &admissionv1.AdmissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op": "replace", "path": "/spec/size", "value": "rewritten"}]`),
		}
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
