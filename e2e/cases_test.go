package e2e

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/templet-io/templet/api"
)

const (
	// podPath and mainPath are JSONPaths in a workload, and podPointer and mainPointer are for JSON patches.
	podPath     = ".spec.template.spec"
	mainPath    = podPath + ".containers[0]"
	podPointer  = "/spec/template/spec"
	mainPointer = podPointer + "/containers/0"
)

// sideBySide runs all cases at once, each in its own scenario, so that their quiet periods overlap.
func sideBySide[Case any](t *testing.T, cases map[string]Case, run func(scenario, Case)) {
	needLoopback(t)
	t.Parallel()
	var finished sync.WaitGroup
	for name, c := range cases {
		finished.Go(func() { t.Run(name, func(t *testing.T) { run(newScenario(t), c) }) })
	}
	finished.Wait()
}

// stories is sideBySide for cases that share no steps.
func stories(t *testing.T, cases map[string]func(scenario)) {
	sideBySide(t, cases, func(s scenario, run func(scenario)) { run(s) })
}

// pausedDeployment is the Deployment "d", which makes no Pods. The arguments are more members of its spec, its Pod and its container.
func pausedDeployment(spec, pod, container string) string {
	return document("apps/v1", "Deployment", "d", "spec: {paused: true, selector: {matchLabels: {app: d} }, template: {metadata: {labels: {app: d} }, "+
		"spec: {containers: [{name: main, image: app, "+container+" }], "+pod+" } }, "+spec+" }")
}

func withPod(members string) string       { return pausedDeployment("", members, "") }
func withContainer(members string) string { return pausedDeployment("", "", members) }

func serviceWith(name, spec string) string {
	return document("v1", "Service", name, "spec: { "+spec+" }")
}

// readerRole grants only what the controller holds, so that it may bind it.
func readerRole(name string) string {
	return document(rbacGroup+"/v1", "Role", name, `rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
}

func bindingTo(name, role, subjects string) string {
	return document(rbacGroup+"/v1", "RoleBinding", name, "roleRef: {apiGroup: "+rbacGroup+", kind: Role, name: "+role+"}\nsubjects: ["+subjects+"]")
}

func quotaOf(hard string) string {
	return document("v1", "ResourceQuota", "q", "spec: {hard: {"+hard+"} }")
}

// installWith is install for a Template with any spec.
func (s scenario) installWith(spec, text string) {
	s.Helper()
	s.begin(spec, text)
	s.ready("i")
}

// edit changes the Template "t", and waits until the instance "i" has seen that.
func (s scenario) edit(spec, text string) {
	s.Helper()
	s.template("t", spec, text)
	s.field(api.KindInstance+" i", ".status.resolvedTemplateRef.generation", s.value(api.KindTemplate+" t", ".metadata.generation"))
}

// fieldValues holds values by JSONPath. An absent field is "".
type fieldValues map[string]string

// settlesAt waits for the values, and checks that they hold once the instance "i" is ready and at rest.
func (s scenario) settlesAt(object string, want fieldValues) {
	s.Helper()
	holds := func() (err error) {
		for path, value := range want {
			err = errors.Join(err, s.has(object, path, value)())
		}
		return err
	}
	s.eventually(holds)
	s.ready("i")
	s.quiet()
	s.must(holds())
}

// inProgress waits until the instance "i" says that it is waiting for an object.
func (s scenario) inProgress(object string) {
	s.Helper()
	s.expect("i", "Applied=Unknown/Progressing", object)
	s.expect("i", "Ready=Unknown/Progressing", object)
	s.field(api.KindInstance+" i", ".status.phase", "Progressing")
}

// replaced returns a check that an object exists, and is not the one that exists now.
func (s scenario) replaced(object string) func() error {
	s.Helper()
	old := s.value(object, ".metadata.uid")
	return func() error {
		uid, err := s.read(object, ".metadata.uid")
		if err == nil && uid == old {
			err = errors.New(object + " has not been replaced")
		}
		return err
	}
}

// recordObjects is record without the requests for instances and Templates.
func (s scenario) recordObjects() func() []string {
	requests := s.record()
	return func() []string {
		made := slices.DeleteFunc(requests(), func(request string) bool { return strings.Contains(request, " template") })
		return append([]string(nil), made...)
	}
}

// withMetadata adds members to the metadata of the text's last object.
func withMetadata(text, members string) string {
	const opening = "\nmetadata: {"
	at := strings.LastIndex(text, opening) + len(opening)
	return text[:at] + members + ", " + text[at:]
}
