package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	removedAtOnce = "ttlSecondsAfterFinished: 0"
	// jobOutput copies the conditions of the Job "j", which shows that the controller has seen it end.
	jobOutput = `outputs: [{name: j, from: {apiVersion: batch/v1, kind: Job, name: j}, fields: [{name: end, jsonPath: "{.status.conditions[1].type}"}]}]`
	withJob   = revert + "," + jobOutput
)

// manualJob is the Job "j". The Job controller leaves it alone, so it runs until endJob is called.
func manualJob(image, spec string) string {
	return document("batch/v1", "Job", "j", "spec: {managedBy: example.com/tests, "+
		"template: {spec: {restartPolicy: Never, containers: [{name: main, image: "+image+" }] } }, "+spec+" }")
}

// endJob writes the status of a Job that is "Complete" or "Failed".
func (s scenario) endJob(result string) {
	s.Helper()
	s.endJobNamed("j", result)
}

func (s scenario) endJobNamed(name, result string) {
	s.Helper()
	now := time.Now().UTC().Format(time.RFC3339)
	cause, rest := "FailureTarget", "failed: 1"
	if result == "Complete" {
		cause, rest = "SuccessCriteriaMet", fmt.Sprintf("succeeded: 1, completionTime: %q", now)
	}
	s.setStatus("Job "+name, fmt.Sprintf(`{startTime: %[1]q, %s, conditions: [{type: %s, status: "True", lastTransitionTime: %[1]q}, {type: %[4]s, status: "True", lastTransitionTime: %[1]q}]}`,
		now, rest, cause, result))
}

func (s scenario) seenToEnd(result string) {
	s.Helper()
	s.endJob(result)
	s.outputs("i", "{end: {j: %s}}", result)
}

// createdJobs returns a function that lists the Jobs that the namespace has had, in the order of their creation.
func (s scenario) createdJobs() func() []string {
	s.Helper()
	jobs, _, err := s.locate("Job all")
	s.must(err)
	events, err := jobs.Watch(s.Context(), metav1.ListOptions{ResourceVersion: "0"})
	s.must(err)
	var mu sync.Mutex
	var created []string
	go func() {
		for event := range events.ResultChan() {
			if event.Type == watch.Added {
				mu.Lock()
				created = append(created, event.Object.(metav1.Object).GetName())
				mu.Unlock()
			}
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(created)
	}
}

// countRuns returns a function that waits until so many Jobs have been created, and checks that no more follow.
func (s scenario) countRuns() func(int) {
	s.Helper()
	created := s.createdJobs()
	return func(want int) {
		s.Helper()
		s.eventually(func() error {
			if got := len(created()); got < want {
				return fmt.Errorf("the Job ran %d times, want %d", got, want)
			}
			return nil
		})
		s.quiet()
		same(s, want, len(created()))
		s.expect("i", "Applied=True/Success")
	}
}

func TestAJobThatRemovesItselfRunsOnce(t *testing.T) {
	// With nothing to complete, the Job controller finishes it at once.
	text := strings.Replace(manualJob("one", removedAtOnce), "managedBy: example.com/tests", "completions: 0", 1)
	once := func(s scenario, spec string) {
		ran := s.countRuns()
		s.installWith(spec, text)
		s.gone("Job j")
		ran(1)
		s.expect("i", "Synced=True/SyncActive")
		same(s, 0, s.events()["DriftRepaired"])
	}
	stories(t, map[string]func(scenario){
		"revert": func(s scenario) { once(s, revert) },
		"strict": func(s scenario) { once(s, strictMode) },
		"chart":  func(s scenario) { once(s.withChart(true), revert) },
	})
}

func TestAJobRunsOnceForEachVersionOfItsRender(t *testing.T) {
	sideBySide(t, map[string]func(s scenario, ran func(int)){
		"a finished Job is deleted": func(s scenario, ran func(int)) {
			s.seenToEnd("Complete")
			s.delete("Job j")
			s.edit(withJob, manualJob("one", "")+configMap("c", ""))
			s.get("ConfigMap c")
			ran(1)
			s.outputs("i", "{end: {j: Complete}}")
			s.edit(withJob, manualJob("two", ""))
			ran(2)
			s.outputs("i", "{}")
		},
		"the mode changes": func(s scenario, ran func(int)) {
			s.seenToEnd("Complete")
			s.edit(strictMode+","+jobOutput, manualJob("one", ""))
			s.enforced("t", "Job j")
			ran(1)
		},
		"a running Job changes, and then fails": func(s scenario, ran func(int)) {
			s.edit(withJob, manualJob("two", ""))
			s.inProgress("Job $NS/j")
			s.endJob("Failed")
			s.field("Job j", mainPath+".image", "two")
			ran(2)
		},
	}, func(s scenario, test func(scenario, func(int))) {
		ran := s.countRuns()
		s.installWith(withJob, manualJob("one", ""))
		test(s, ran)
	})
}

func TestStrictLetsOnlyAFailedJobBeDeleted(t *testing.T) {
	s := observed(t)
	ran := s.countRuns()
	s.installWith(strictMode+","+jobOutput, manualJob("one", ""))
	s.enforced("t", "Job j")
	s.seenToEnd("Failed")
	s.refused(s.tryPatch("Job j", "{spec: {parallelism: 2}}"), strictRefusal)
	s.delete("Job j")
	ran(2)
	s.refused(s.tryDelete("Job j"), strictRefusal)
}

// jobMemories run across a restart, because what is known of a Job must not live in memory alone.
var jobMemories = map[string]restartCase{
	"a complete Job that its TTL removed stays away": expiredJobStaysAway("Complete"),
	"a failed Job that its TTL removed stays away":   expiredJobStaysAway("Failed"),
}

func expiredJobStaysAway(result string) restartCase {
	return func(s scenario, restart func(func())) {
		ran := s.countRuns()
		// A drawn value is no new version of the render.
		s.installWith(withJob, manualJob("run{{ randNumeric 9 }}", removedAtOnce)+configMap("c", "k: v"))
		s.seenToEnd(result)
		s.gone("Job j")
		ran(1)
		restart(func() { s.patch("ConfigMap c", "{data: {k: edited}}") })
		s.field("ConfigMap c", ".data.k", "v")
		ran(1)
		s.outputs("i", "{end: {j: %s}}", result)
	}
}
