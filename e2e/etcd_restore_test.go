package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/testing/charttest"
)

// restoredSite is a cluster of the test's own, whose controller is behind a proxy.
type restoredSite struct {
	scenario
	stack      *cluster.Stack
	front      *cluster.Proxy
	controller *cluster.Controller
}

func TestARestoreOfEtcdConvergesWithoutARestart(t *testing.T) {
	needLocal(t)
	if os.Getenv("TEMPLET_ETCDUTL") == "" {
		t.Skip("needs etcdutl, which `make test` provides")
	}
	t.Parallel()
	stack, err := cluster.StartStack(t.TempDir(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stack.Stop)
	if _, err := stack.Admin.Kubectl("apply", "-f", filepath.Join("testdata", "setup.yaml")); err != nil {
		t.Fatal(err)
	}
	for _, election := range []string{"false", "true"} {
		t.Run("leader-elect="+election, func(t *testing.T) {
			s := restoredSite{scenario: scenario{T: t, ns: "elect-" + election, client: stack.Admin}, stack: stack}
			s.apply(namespaceNamed(s.ns))
			s.must(stack.Admin.AwaitGrant(t.Context(), "", "secrets"))
			s.front, err = stack.NewProxy()
			s.must(err)
			defer s.front.Close()
			s.controller, err = stack.Run(s.front, "--leader-elect="+election)
			s.must(err)
			defer s.controller.Stop()
			s.survivesARestore(election == "true")
		})
	}
}

func (s restoredSite) survivesARestore(outlastLease bool) {
	busy := []string{"a", "b", "c", "d"}
	inSnapshot := append([]string{"deleted", "deleting"}, busy...)
	s.setEdition("first")
	for _, name := range inSnapshot {
		s.set(name, "0")
	}
	var passwords []func() error
	for _, name := range inSnapshot {
		s.shows(name, "first 0")
		passwords = append(passwords, s.steady("Secret "+name, ".data"), s.surviving("Secret "+name))
	}

	chartIsCached := s.pullChart()

	stopEditing := s.keepEditing(busy)
	s.awaitEdits(busy[0])
	snapshot := filepath.Join(s.TempDir(), "snapshot")
	s.must(s.stack.SaveSnapshot(snapshot))

	// All of this is lost. One deletion is still being retried when its instance is back.
	s.setEdition("lost")
	s.set("lost", "0")
	s.shows("lost", "lost 0")
	s.delete(api.KindInstance + " deleted")
	s.gone(api.KindInstance + " deleted")
	allowDeletes := s.front.Intercept(func(request cluster.Request) cluster.Fault {
		if request.Method == http.MethodDelete && strings.HasSuffix(request.Path, "/deleting") {
			return cluster.Fault{Status: http.StatusServiceUnavailable}
		}
		return cluster.Fault{}
	})
	s.delete(api.KindInstance + " deleting")
	s.awaitEdits(busy[0])
	s.must(s.stack.LoseEtcd())
	stopEditing()

	reconnect := s.front.Intercept(func(cluster.Request) cluster.Fault { return cluster.Fault{Status: http.StatusServiceUnavailable} })
	s.must(s.stack.RestoreSnapshot(snapshot))
	s.absent(api.KindInstance + " lost")
	// This edit gets the generation of the lost one, and the controller sees nothing in between.
	s.setEdition("second")
	if outlastLease {
		s.awaitNoLeader()
	}
	allowDeletes()
	reconnect()

	everyone := append(inSnapshot, "lost")
	for _, value := range []string{"after", "later"} {
		for _, name := range everyone {
			s.set(name, value)
		}
		for _, name := range everyone {
			s.shows(name, "second "+value)
		}
	}
	s.patch("ConfigMap a", "{data: {v: drifted, theirs: fresh}}")
	s.outputs("a", "{v: {own: second later}, theirs: {own: fresh}}")
	s.must(allOf(passwords)())
	chartIsCached()
	s.awaitSilence()
	s.must(stillRuns(s.controller.Process)())
	s.must(s.controller.CheckLog("DATA RACE", "panic"))
}

func (s restoredSite) setEdition(edition string) {
	s.Helper()
	const name = "{{ .instance.name }}"
	s.template("t", revert+`, parameters: [{name: v}, {name: password, generate: {}}], outputs: [{name: own, keyTemplate: own, from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"},
		fields: [{name: v, jsonPath: "{.data.v}"}, {name: theirs, jsonPath: "{.data.theirs}", default: none}]}]`,
		secret(name, "generated: {{ quote .parameters.password }}, random: {{ randAlphaNum 20 | quote }}")+
			document("v1", "ConfigMap", name, `data: {v: "`+edition+` {{ .parameters.v }}"}`))
}

// pullChart returns a check that the chart can still be rendered without another pull.
func (s restoredSite) pullChart() (stillCached func()) {
	repository := charttest.NewRepository(s.T, charttest.Auth{})
	repository.Add(testChart{text: configMap("{{ .Release.Name }}", "")}.pack(s.scenario))
	s.apply(`{apiVersion: %s, kind: Template, metadata: {name: chart}, spec: {helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}}}}`, api.GroupVersion, repository.URL)
	s.instance("chart-before", "chart", "")
	s.ready("chart-before")
	requests := repository.Requests()
	return func() {
		s.instance("chart-after", "chart", "")
		s.ready("chart-after")
		same(s.scenario, requests, repository.Requests())
		// The repository ends with this test, and the cluster does not.
		s.uninstall("chart-before")
		s.uninstall("chart-after")
		s.delete(api.KindTemplate + " chart")
		s.gone(api.KindTemplate + " chart")
	}
}

func withValue(name, value string) string {
	return instanceFile(name, "t", fmt.Sprintf("parameters: [{name: v, value: %q}]", value))
}

func (s restoredSite) set(name, value string) {
	s.Helper()
	s.apply(withValue(name, value))
}

func (s restoredSite) shows(name, text string) {
	s.Helper()
	s.ready(name)
	s.outputs(name, "{v: {own: %s}, theirs: {own: none}}", text)
}

// keepEditing edits these instances, and creates and deletes others, as fast as the controller follows. It goes on through the outage.
func (s restoredSite) keepEditing(names []string) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	var editing sync.WaitGroup
	editing.Go(func() {
		for round := 1; ctx.Err() == nil; round++ {
			for _, name := range append(names, fmt.Sprint("brief-", round)) {
				_ = s.tryApply(withValue(name, fmt.Sprint(round)))
			}
			_ = s.tryDelete(fmt.Sprint(api.KindInstance, " brief-", round-1))
			_ = cluster.Await(ctx, s.has(api.KindInstance+" "+names[0], ".status.observedGeneration", fmt.Sprint(round+1)))
		}
	})
	return func() { cancel(); editing.Wait() }
}

// awaitEdits waits until a busy instance has been applied a few more times.
func (s restoredSite) awaitEdits(name string) {
	s.Helper()
	wanted := s.status(name).ObservedGeneration + 4
	s.eventually(func() error {
		if observed := s.status(name).ObservedGeneration; observed < wanted {
			return fmt.Errorf("%s is at generation %d, want %d", name, observed, wanted)
		}
		return nil
	})
}

func (s restoredSite) awaitNoLeader() {
	s.Helper()
	s.eventually(func() error {
		scraped, err := s.controller.Scrape()
		if err == nil && scraped.Value("templet_leader") != 0 {
			err = errors.New("the controller still leads")
		}
		return err
	})
}

func (s restoredSite) awaitSilence() {
	s.Helper()
	s.eventually(func() error {
		requests := s.front.Record()
		s.idle()
		if made := slices.DeleteFunc(requests(), func(r cluster.Request) bool { return strings.Contains(r.Path, "/leases") }); len(made) > 0 {
			return fmt.Errorf("the controller keeps making requests: %.1000s", fmt.Sprint(made))
		}
		return nil
	})
}
