package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/settings"
)

const (
	toDatabase     = " --to databases." + kindGroup
	isReconciled   = "Ready=True/Reconciled"
	awaitsHandOver = "Ready=Unknown/" + api.ReasonAwaitingHandOver
	wouldTakeOver  = "Ready=Unknown/" + api.ReasonReadyToTakeOver
	// withValues gives an instance both of its Secrets.
	withValues = `parameters: [{name: password, type: string, generate: {}}, {name: size, type: number, value: "1", formerNames: [tier]}, {name: zone, value: a, immutable: true}]`
)

// valuedText has a generated, a random and a passing value, and the parameter size.
func valuedText() string {
	return secret("{{ .instance.name }}-login", "password: {{ .parameters.password }}, token: {{ randAlphaNum 20 | quote }}") +
		withMetadata(configMap("{{ .instance.name }}", `size: "{{ .parameters.size }}"`), `annotations: {restart: "{{ randAlpha 8 }}" }`)
}

// serveAs gives a Template a kind, once it has TemplateInstances.
func (s scenario) serveAs(template, kind string) {
	s.Helper()
	s.patch("Template "+template, s.expand("{spec: {api: {group: %s, kind: %s}}}", kindGroup, kind))
	s.expectCondition("Template "+template, kindIsServed)
	s.Cleanup(func() {
		if client, _, err := s.locate(kind + "." + kindGroup + " all"); err == nil {
			_ = client.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})
		}
		_ = suite.admin.Templates(s.ns).Delete(context.Background(), template, metav1.DeleteOptions{})
	})
}

// convert runs that command as templet does.
func (s scenario) convert(arguments string, code int, parts ...string) (stdout string) {
	s.Helper()
	return s.templet("", s.expand("convert "+arguments), code, parts...)
}

// consents has an instance hand over to Database when it is deleted.
func (s scenario) consents(object string) {
	s.Helper()
	s.patch(object, s.expand("{metadata: {annotations: {%s: %s}}}", api.AnnotationConvertTo, databaseKind))
}

// orderHeir applies a Database that takes over from the TemplateInstance of its name.
func (s scenario) orderHeir(name, spec string) {
	s.Helper()
	s.apply("{apiVersion: %s/v1, kind: Database, metadata: {name: %s, annotations: {%s: TemplateInstance}}, spec: {%s}}", kindGroup, name, api.AnnotationConvertFrom, spec)
}

// sameBesideMarks returns a check that the objects are the very same, and differ at most in templet's own labels and annotations.
func (s scenario) sameBesideMarks(objects ...string) func() error {
	s.Helper()
	essence := func(u *unstructured.Unstructured) string {
		labels, annotations := u.GetLabels(), u.GetAnnotations()
		for _, metadata := range []map[string]string{labels, annotations} {
			maps.DeleteFunc(metadata, func(key, _ string) bool { return strings.HasPrefix(key, api.Group) })
		}
		return jsonvalue.Text([]any{u.GetUID(), u.GetDeletionTimestamp(), labels, annotations, u.Object["data"], u.Object["spec"]})
	}
	var checks []func() error
	for _, object := range objects {
		was := essence(s.get(object))
		checks = append(checks, func() error {
			u, err := s.tryGet(object)
			if err == nil && essence(u) != was {
				err = fmt.Errorf("%s was %s, and is %s", object, was, essence(u))
			}
			return err
		})
	}
	return allOf(checks)
}

// recordName is that of the private Secret of the instance with a key.
func (s scenario) recordName(key string) string {
	sum := sha256.Sum256([]byte(s.expand(key)))
	return fmt.Sprintf("templet-record-%x", sum[:16])
}

// tookOver waits until an instance is Ready, has the objects' marks, and is all that is left of the TemplateInstance of its name.
func (s scenario) tookOver(kind, name string, objects ...string) {
	s.Helper()
	heir := kind + " " + name
	s.field(heir, ".status.templet.conversion.since", s.value(heir, ".metadata.creationTimestamp"))
	s.field(heir, ".status.templet.conversion.pending", "")
	s.expectCondition(heir, isReconciled)
	for _, object := range objects {
		u := s.get(object)
		same(s, []string{string(s.get(heir).GetUID()), s.expand(kind + "/$NS/" + name)},
			[]string{u.GetLabels()[api.LabelInstanceUID], u.GetAnnotations()[api.AnnotationInstanceRef]})
	}
	for _, left := range []string{"TemplateInstance " + name, "Secret " + name + "-templet-generated", "Secret " + settings.DefaultNamespace + "/" + s.recordName("$NS/"+name)} {
		s.gone(left)
	}
}

func (s scenario) secretNames() (names []string) {
	for _, u := range s.list("Secret") {
		names = append(names, u.GetName())
	}
	slices.Sort(names)
	return names
}
