package e2e

import (
	"fmt"
	"maps"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// testChart is the chart of the Template "t". Its one value is .Values.v, which the parameter v sets.
type testChart struct {
	// text is its template, and files are any others.
	text  string
	files map[string]string
	// helm and spec are more members of the Template's helm and spec. The mode is revert unless spec has one.
	helm, spec string
}

const skipHooks = "hooks: Skip"

func (c testChart) pack(s scenario) []byte {
	files := map[string]string{"Chart.yaml": charttest.ChartYAML("app", "1.0.0"), "templates/objects.yaml": s.expand(c.text)}
	maps.Copy(files, c.files)
	return charttest.Pack(s.T, files)
}

// chartRepository serves charts from loopback. It skips the test if the controller cannot reach that.
func (s scenario) chartRepository() *charttest.Server {
	needLoopback(s.T)
	return charttest.NewRepository(s.T, charttest.Auth{})
}

func (s scenario) publish(c testChart) {
	s.Helper()
	repository := s.chartRepository()
	repository.Add(c.pack(s))
	if !strings.Contains(c.spec, "sync:") {
		c.spec = revert + ", " + c.spec
	}
	s.removeAfterwards(api.KindTemplate + " t")
	s.apply(`{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {parameters: [{name: v, value: one}],
		helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}, valuesTemplate: "v: {{ quote .parameters.v }}", %s}, %s}}`,
		api.GroupVersion, repository.URL, c.helm, c.spec)
}

// setValue applies the instance "i".
func (s scenario) setValue(v string) {
	s.Helper()
	s.instance("i", "t", "parameters: [{name: v, value: "+v+"}]")
}

// asHook annotates the text's last object. More annotations may follow the events.
func asHook(events, text string, more ...string) string {
	return withMetadata(text, fmt.Sprintf("annotations: { %s }", strings.Join(append(more, fmt.Sprintf("helm.sh/hook: %q", events)), ", ")))
}

func weight(n int) string { return fmt.Sprintf(`helm.sh/hook-weight: "%d"`, n) }

func deletedOn(policies string) string {
	return fmt.Sprintf("helm.sh/hook-delete-policy: %q", policies)
}

// namedJob is a manualJob of any name.
func namedJob(name, spec string) string {
	return strings.Replace(manualJob("app", spec), "{name: j }", "{name: "+name+" }", 1)
}

// jobRuns returns a function that waits until exactly these Jobs have been created, in this order, and no more follow.
func (s scenario) jobRuns() func(names string) {
	s.Helper()
	created := s.createdJobs()
	return func(want string) {
		s.Helper()
		check := func() error {
			if got := strings.Join(created(), " "); got != want {
				return fmt.Errorf("these Jobs ran: %q, want %q", got, want)
			}
			return nil
		}
		s.eventually(check)
		s.quiet()
		s.must(check())
	}
}

// runHook waits for a hook's Job, and ends it.
func (s scenario) runHook(event, name, result string) {
	s.Helper()
	s.expect("i", "Healthy=Unknown/Progressing", "Job $NS/"+name+" (a "+event+" hook that is running)")
	s.endJobNamed(name, result)
}
