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

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	// guarded is the metadata that brings an object before the scenario's webhook or policy.
	guarded      = "labels: {guarded: $NS}"
	guardedRules = `[{apiGroups: ["", apps], apiVersions: [v1], resources: [configmaps, namespaces, deployments], operations: [%s]}]`
	// saysImmutable is how Kubernetes itself refuses a change to an immutable ConfigMap.
	saysImmutable = "data: Forbidden: field is immutable when `immutable` is set"
)

// webhook installs a Mutating or Validating webhook for one operation or more. A nil response is an outage.
func (s scenario) webhook(kind, operations string, respond func() *admissionv1.AdmissionResponse) {
	s.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if review.Response = respond(); review.Request.Name == "probe" {
			review.Response = &admissionv1.AdmissionResponse{}
		}
		if review.Response == nil {
			panic(http.ErrAbortHandler)
		}
		review.Response.UID = review.Request.UID
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.Cleanup(server.Close)
	s.removeAfterwards(kind + "WebhookConfiguration.admissionregistration.k8s.io $NS")
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: guard.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
		objectSelector: {matchLabels: {guarded: $NS}}, rules: `+guardedRules+`}]}`,
		kind, server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), operations)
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
