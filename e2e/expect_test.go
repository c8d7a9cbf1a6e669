package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// expectCondition waits for "Type=Status/Reason" on the current generation, with each part in its message.
func (s scenario) expectCondition(object, want string, parts ...string) (found metav1.Condition) {
	s.Helper()
	s.eventually(func() error {
		u, err := s.tryGet(object)
		if err != nil {
			return err
		}
		typed, err := cluster.Convert[api.Template](u)
		if err != nil {
			return err
		}
		conditionType, _, _ := strings.Cut(want, "=")
		condition := meta.FindStatusCondition(typed.Status.Conditions, conditionType)
		if condition == nil || typed.Status.ObservedGeneration != u.GetGeneration() ||
			fmt.Sprintf("%s=%s/%s", condition.Type, condition.Status, condition.Reason) != want ||
			slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(condition.Message, s.expand(part)) }) {
			status, _ := yaml.Marshal(u.Object["status"])
			return fmt.Errorf("%s (generation %d) lacks %s with %q:\n%.4000s", object, u.GetGeneration(), want, parts, status)
		}
		found = *condition
		return nil
	})
	return found
}

func (s scenario) expect(instance, condition string, parts ...string) metav1.Condition {
	s.Helper()
	return s.expectCondition(api.KindInstance+" "+instance, condition, parts...)
}

func (s scenario) ready(instance string) api.InstanceStatus {
	s.Helper()
	s.expect(instance, "Ready=True/Reconciled")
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
	typed, err := cluster.Convert[api.TemplateInstance](s.get(api.KindInstance + " " + instance))
	s.must(err)
	return typed.Status
}

func (s scenario) read(object, path string) (string, error) {
	u, err := s.tryGet(object)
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
		if about, _ := event.Object["involvedObject"].(map[string]any); about["kind"] == api.KindInstance {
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

// record is recordAll without the writes of a Template's status, which may trail their cause by a second.
func (s scenario) record() func() []string {
	requests := s.recordAll()
	return func() []string {
		made := slices.DeleteFunc(requests(), func(request string) bool { return strings.HasPrefix(request, "PUT templates/") })
		return append([]string(nil), made...)
	}
}

// recordAll returns a function that lists the controller's requests in the
// scenario's namespace since now, as "METHOD RESOURCE/NAME". Events are left out.
func (s scenario) recordAll() func() []string {
	since := s.proxy().Record()
	return func() (requests []string) {
		for _, request := range since() {
			if _, path, ours := strings.Cut(request.Path, "/namespaces/"+s.ns+"/"); ours && !strings.HasPrefix(path, "events") {
				if request.DryRun {
					path += " (dry run)"
				}
				requests = append(requests, request.Method+" "+path)
			}
		}
		return requests
	}
}

// quiet waits for a whole quiet period without a request in the namespace. Those of a deployed controller cannot be seen.
func (s scenario) quiet() {
	s.Helper()
	if suite.proxy == nil {
		s.idle()
		return
	}
	s.eventually(func() error {
		requests := s.recordAll()
		s.idle()
		if made := requests(); len(made) > 0 {
			return fmt.Errorf("the controller keeps making requests: %v", made)
		}
		return nil
	})
}

// fail answers the matching requests in the namespace with an error, until lift is called.
func (s scenario) fail(method, pathSuffix string, fault cluster.Fault) (lift func()) {
	lift = s.proxy().Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == method && strings.HasSuffix(request.Path, "/namespaces/"+s.ns+"/"+pathSuffix) {
			return fault
		}
		return cluster.Fault{}
	})
	s.Cleanup(lift)
	return lift
}

func (s scenario) metrics() cluster.Metrics {
	s.Helper()
	needLocal(s.T)
	scraped, err := suite.controller.Scrape()
	s.must(err)
	return scraped
}

func (s scenario) metric(holds func(float64) bool, family string, labels ...string) {
	s.Helper()
	s.eventually(func() error {
		if value := s.metrics().Value(family, labels...); !holds(value) {
			return fmt.Errorf("%s%v is %v", family, labels, value)
		}
		return nil
	})
}

// stop ends the suite's controller until start is called, or the test ends.
func (s scenario) stop(kill bool) {
	s.Helper()
	if kill {
		suite.controller.Kill()
	} else if code := suite.controller.Stop(); code != 0 {
		s.Fatalf("the controller exited with %d:\n%s", code, suite.controller.Log())
	}
	s.Cleanup(func() {
		select {
		case <-suite.controller.Exited():
			s.start()
		default:
		}
	})
}

// start replaces the suite's controller. One with flags lasts for this test only.
func (s scenario) start(flags ...string) {
	s.Helper()
	controller, err := launch(flags...)
	s.must(err)
	if suite.controller = controller; len(flags) > 0 {
		s.Cleanup(controller.Kill)
	}
}

func canaryForms() []string {
	forms := []string{canary, strings.ToUpper(canary), strings.ToLower(canary)}
	for offset := range 3 {
		forms = append(forms, inBase64(canary[offset:offset+12]))
	}
	return forms
}

func same[T any](s scenario, want, got T) {
	s.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		s.Fatalf("(-want +got):\n%s", difference)
	}
}
