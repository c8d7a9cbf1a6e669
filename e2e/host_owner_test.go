package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// allowsOneOwnerForAHost installs a webhook like that of an ingress controller, for the key "host" of ConfigMaps.
func (s scenario) allowsOneOwnerForAHost() {
	s.Helper()
	configMaps, _, err := s.locate("ConfigMap any")
	s.must(err)
	s.guardedBy("Validating", "CREATE, UPDATE", func(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		var asked corev1.ConfigMap
		others, err := configMaps.List(s.Context(), metav1.ListOptions{})
		if errors.Join(err, json.Unmarshal(request.Object.Raw, &asked)) != nil {
			return nil
		}
		for _, other := range others.Items {
			if data, _ := other.Object["data"].(map[string]any); other.GetName() != asked.Name && data["host"] == asked.Data["host"] {
				return &admissionv1.AdmissionResponse{Result: &metav1.Status{Message: "the host is taken"}}
			}
		}
		return &admissionv1.AdmissionResponse{Allowed: true}
	})
}

func TestAWebhookThatAllowsOneOwnerForAHost(t *testing.T) {
	routes := func(pairs string) (text string) {
		for pair := range strings.FieldsSeq(pairs) {
			name, host, _ := strings.Cut(pair, "=")
			text += configMap(name+", "+guarded, "host: "+host+".example.com")
		}
		return text
	}
	moves := func(before, after, newOwner string) func(scenario) {
		return func(s scenario) {
			s.allowsOneOwnerForAHost()
			s.install(routes(before))
			if shown := s.templet(templateFile("t", revert, routes(after)), diffOfInput, 1); strings.Contains(shown, "ApplyFailed") {
				s.Errorf("the diff foretells a failure:\n%s", shown)
			}
			s.edit(revert, routes(after))
			s.settlesAt("ConfigMap "+newOwner, fieldValues{".data.host": "shop.example.com"})
			s.event("ApplyFailed", 0)
		}
	}
	stories(t, map[string]func(scenario){
		"the host moves to the second": moves("a=shop b=two", "a=one b=shop", "b"),
		"the host moves to the first":  moves("a=one b=shop", "a=shop b=two", "a"),
		"its owner is renamed": func(s scenario) {
			s.allowsOneOwnerForAHost()
			s.installWith(strictMode, routes("a=one old=shop"))
			s.enforced("t", "ConfigMap old")
			serving := s.surviving("ConfigMap old")
			s.edit(strictMode, routes("a=one new=shop"))
			s.failed("i", "Applied", "ApplyFailed", "the host is taken", "the prune of ConfigMap $NS/old waits", "drop that from the render")
			s.must(serving())
			s.edit(strictMode, routes("a=one"))
			s.gone("ConfigMap old")
			s.edit(strictMode, routes("a=one new=shop"))
			s.settlesAt("ConfigMap new", fieldValues{".data.host": "shop.example.com"})
		},
	})
}
