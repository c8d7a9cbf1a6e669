package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// pushedChart is version 1.0.0 of the chart of the Template "t", which has the instances "a" and "b".
type pushedChart struct {
	scenario
	server *charttest.Server
	// file is the Template's YAML.
	file string
}

// startOnArchive installs an archive that gives each instance a ConfigMap of its name, and one more.
func (s scenario) startOnArchive(spec string) pushedChart {
	s.Helper()
	c := pushedChart{scenario: s, server: s.chartRepository()}
	c.file = fmt.Sprintf("---\n{apiVersion: %s, kind: Template, metadata: {name: t}, spec: {helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}}, %s}}\n",
		api.GroupVersion, c.server.URL, spec)
	c.push("first", configMap("{{ .Release.Name }}-more", ""))
	s.removeAfterwards(theTemplate)
	s.apply(c.file)
	for _, name := range []string{"a", "b"} {
		s.instance(name, "t", "")
		s.ready(name)
	}
	s.counts("2 2 2 2 0")
	return c
}

func (c pushedChart) push(archive, more string) {
	c.server.Add(testChart{text: configMap("{{ .Release.Name }}", "k: v, archive: "+archive) + more}.pack(c.scenario))
}

func (c pushedChart) allHave(archive string) {
	c.Helper()
	for _, name := range []string{"a", "b"} {
		c.field("ConfigMap "+name, ".data.archive", archive)
		c.ready(name)
	}
	c.counts("2 2 2 2 0")
}

func TestAVersionThatIsPushedAgainSplitsNoFleet(t *testing.T) {
	acrossARestart(t, map[string]restartCase{
		"the same archive changes nothing": func(s scenario, restart func(func())) {
			s.startOnArchive(revert)
			same(s, true, strings.HasPrefix(s.value(theTemplate, ".status.charts[0].firstDigest"), "sha256:"))
			unwritten := s.unchanged(theTemplate, "TemplateInstance a", "ConfigMap a")
			restart(func() {})
			s.consistently(unwritten)
		},
		"a first record changes nothing": func(s scenario, restart func(func())) {
			s.startOnArchive(revert + ", rollout: {}")
			checks := []func() error{s.unchanged("TemplateInstance a", "ConfigMap a"), s.steady(theTemplate, ".status.revision")}
			recorded := s.value(theTemplate, ".status.charts")
			restart(func() { s.setStatus(theTemplate, "{charts: null}") })
			s.field(theTemplate, ".status.charts", recorded)
			s.consistently(allOf(checks))
		},
		"another reaches all": func(s scenario, restart func(func())) {
			c := s.startOnArchive(revert)
			old := s.value(theTemplate, ".status.revision")
			restart(func() {
				c.push("second", "")
				s.patch("ConfigMap a", "{data: {k: drifted}}")
			})
			c.allHave("second")
			same(s, false, old == s.status("a").AppliedRevision)
			s.quiet()
		},
		"but no frozen instance": func(s scenario, restart func(func())) {
			c := s.startOnArchive(frozen)
			restart(func() { c.push("second", "") })
			s.expect("a", "Synced=False/Frozen", "its Template has changed since")
			s.field("ConfigMap a", ".data.archive", "first")
		},
		"nor goes back to an archive that is gone": func(s scenario, restart func(func())) {
			c := s.startOnArchive(revert + ", rollout: {approval: Never, onFailure: RollBack}")
			restart(func() { c.push("second", manualJob("one", "")) })
			s.get("Job j")
			s.endJob("Failed")
			s.phase(api.PhasePaused, "$NS/a", "Unhealthy", "pushed again")
			s.expect("a", "Healthy=False/Unhealthy", "Job $NS/j")
			s.field("ConfigMap a", ".data.archive", "second")
			s.field("ConfigMap b", ".data.archive", "first")
		},
		"through the plan": func(s scenario, restart func(func())) {
			c := s.startOnArchive(revert + ", rollout: {}")
			restart(func() {
				c.push("second", "")
				s.patch("ConfigMap a", "{data: {k: drifted}}")
			})
			plan := s.phase(api.PhaseAwaitingApproval).Plan
			s.instance("new", "t", "")
			for _, name := range []string{"a", "b", "new"} {
				s.expect(name, "Synced=False/RevisionNotStored", "chart app 1.0.0 has been pushed again")
			}
			s.quiet()
			same(s, `{"archive":"first","k":"drifted"}`, s.value("ConfigMap a", ".data"))
			s.absent("ConfigMap new")
			s.uninstall("new")
			s.templet(c.file, "diff -f -", 1, plan.ID, "archive: second")

			s.approve(theTemplate, plan.ID)
			s.phase(api.PhaseComplete)
			c.allHave("second")
			s.templet(c.file, "diff -f -", 0)
			s.quiet()
		},
	})
}
