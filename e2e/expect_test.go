package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// findCondition returns "Type=Status/Reason" if the object has it on its current generation.
func findCondition(u *unstructured.Unstructured, want string) *metav1.Condition {
	var status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
	}
	stored, _ := u.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &status) != nil || status.ObservedGeneration != u.GetGeneration() {
		return nil
	}
	for _, condition := range status.Conditions {
		if fmt.Sprintf("%s=%s/%s", condition.Type, condition.Status, condition.Reason) == want {
			return &condition
		}
	}
	return nil
}

func hasCondition(u *unstructured.Unstructured, want string) bool {
	return findCondition(u, want) != nil
}

func (s scenario) checkCondition(object, want string, parts ...string) (metav1.Condition, error) {
	u, err := s.tryGet(object)
	if err != nil {
		return metav1.Condition{}, err
	}
	condition := findCondition(u, want)
	if condition == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(condition.Message, s.expand(part)) }) {
		status, _ := yaml.Marshal(u.Object["status"])
		return metav1.Condition{}, fmt.Errorf("%s (generation %d) lacks %s with %q:\n%.4000s", object, u.GetGeneration(), want, parts, status)
	}
	return *condition, nil
}

// expectCondition waits for "Type=Status/Reason" on the current generation, with each part in its message.
func (s scenario) expectCondition(object, want string, parts ...string) (found metav1.Condition) {
	s.Helper()
	s.eventually(func() (err error) { found, err = s.checkCondition(object, want, parts...); return err })
	return found
}

func (s scenario) expect(instance, condition string, parts ...string) metav1.Condition {
	s.Helper()
	return s.expectCondition(api.KindInstance+" "+instance, condition, parts...)
}

func (s scenario) ready(instance string) api.InstanceStatus {
	s.Helper()
	s.eventually(func() error {
		_, err := s.checkCondition(api.KindInstance+" "+instance, "Ready=True/Reconciled")
		if err != nil && s.awaitsOnlyHealth(instance) {
			return nil
		}
		return err
	})
	return s.status(instance)
}

// failed also checks that Ready and the phase copy the failure.
func (s scenario) failed(instance, conditionType, reason string, parts ...string) string {
	s.Helper()
	message := s.expect(instance, conditionType+"=False/"+reason, parts...).Message
	s.expect(instance, "Ready=False/"+reason, parts...)
	s.field(api.KindInstance+" "+instance, ".status.phase", api.PhaseFailed)
	return message
}

func (s scenario) status(instance string) api.InstanceStatus {
	s.Helper()
	var u *unstructured.Unstructured
	s.eventually(func() (err error) { u, err = s.tryView(api.KindInstance + " " + instance); return err })
	typed, err := cluster.Convert[api.TemplateInstance](u)
	s.must(err)
	return typed.Status
}

func (s scenario) read(object, path string) (string, error) {
	u, err := s.tryView(object)
	if err != nil {
		return "", err
	}
	return cluster.Field(u, path)
}

func (s scenario) value(object, path string) string {
	s.Helper()
	s.get(object)
	value, err := s.read(object, path)
	s.must(err)
	return value
}

func (s scenario) has(object, path, want string) func() error {
	return func() error {
		got, err := s.read(object, path)
		if err == nil && got != s.expand(want) {
			err = fmt.Errorf("%s has %s = %.2000q, want %.2000q", object, path, got, s.expand(want))
		}
		return err
	}
}

// field waits for a value. An absent field is "".
func (s scenario) field(object, path, want string) {
	s.Helper()
	s.eventually(s.has(object, path, want))
}

// outputs waits until status.outputs is exactly the YAML given.
func (s scenario) outputs(instance, format string, args ...any) {
	s.Helper()
	var want map[string]map[string]string
	s.must(yaml.Unmarshal([]byte(s.expand(format, args...)), &want))
	s.eventually(func() error {
		got := s.status(instance).Outputs
		if difference := cmp.Diff(want, got); difference != "" && len(want)+len(got) > 0 {
			return fmt.Errorf("outputs of %s (-want +got):\n%s", instance, difference)
		}
		return nil
	})
}

func (s scenario) inventory(instance, names string) {
	s.Helper()
	s.field(api.KindInstance+" "+instance, ".status.renderedResources[*].name", names)
}

// unchanged returns a check that the objects still have the versions that they have now.
func (s scenario) unchanged(objects ...string) func() error {
	s.Helper()
	var checks []func() error
	for _, object := range objects {
		checks = append(checks, s.has(object, ".metadata.resourceVersion", s.value(object, ".metadata.resourceVersion")))
	}
	return allOf(checks)
}

func allOf(checks []func() error) func() error {
	return func() (err error) {
		for _, check := range checks {
			err = errors.Join(err, check())
		}
		return err
	}
}

func (s scenario) absent(object string) {
	s.Helper()
	s.must(s.missing(object)())
}

func (s scenario) refused(err error, part string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), s.expand(part)) {
		s.Fatalf("got error %v, want one with %q", err, part)
	}
}

// events returns how often each reason was raised in the namespace, for instances.
func (s scenario) events() map[string]int64 {
	counts := map[string]int64{}
	for _, event := range s.list("Event") {
		if about, _ := event.Object["involvedObject"].(map[string]any); about["kind"] == api.KindInstance || about["kind"] == "Database" {
			counts[event.Object["reason"].(string)] += event.Object["count"].(int64)
		}
	}
	return counts
}

func (s scenario) event(reason string, count int64) {
	s.Helper()
	s.eventually(func() error {
		if got := s.events(); got[reason] != count {
			return fmt.Errorf("events are %v, want %d of %s", got, count, reason)
		}
		return nil
	})
}

func same[T any](s scenario, want, got T) {
	s.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		s.Fatalf("(-want +got):\n%s", difference)
	}
}

// steady returns a check that a field, which must be set, keeps the value that it has now.
func (s scenario) steady(object, path string) func() error {
	s.Helper()
	value := s.value(object, path)
	if value == "" {
		s.Fatalf("%s has no %s", object, path)
	}
	return s.has(object, path, value)
}
