package compat

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// finished is an instance whose Jobs have ended. Their names start with its own, and its ConfigMap has that name.
type finished struct {
	instance string
	// left is how many of the Jobs still exist.
	left int
}

var finishedWork = map[string]finished{
	"a Job":                                {"done", 1},
	"a Job that its TTL removed":           {"expired", 0},
	"a Job with a random name":             {"named", 1},
	"a removed Job that had a random name": {"traceless", 0},
	"hooks":                                {"hooks", 1},
}

func (r rig) jobsOf(work finished) (jobs []string) {
	r.Helper()
	for name := range r.objectsOf(r.get("TemplateInstance " + work.instance)) {
		if strings.HasPrefix(name, "Job ") {
			jobs = append(jobs, name)
		}
	}
	return jobs
}

func (r rig) finishWork() {
	for _, work := range finishedWork {
		r.field("TemplateInstance "+work.instance, ".status.phase", "Ready")
		r.field("TemplateInstance "+work.instance, `.status.conditions[?(@.type=="Healthy")].status`, "True")
		r.eventually(func() error {
			if jobs := r.jobsOf(work); len(jobs) != work.left {
				return fmt.Errorf("%s has the Jobs %q, want %d", work.instance, jobs, work.left)
			}
			return nil
		})
	}
}

// workStaysFinished takes all requests since the upgrade.
func (r rig) workStaysFinished(requests func() []cluster.Request) {
	r.step("finished instances are repaired", func(r rig) { sideBySide(r, finishedWork, rig.repairAroundRemoval) })
	r.step("nothing runs again", func(r rig) {
		r.quiet()
		sideBySide(r, finishedWork, func(r rig, work finished) { r.wroteNoJob(work, requests()) })
	})
}

// repairAroundRemoval makes the instance render again, before and after its last Job is removed.
func (r rig) repairAroundRemoval(work finished) {
	jobs := r.jobsOf(work)
	r.repair("ConfigMap " + work.instance)
	for _, job := range jobs {
		client, name := r.locate(job)
		r.must(cluster.IgnoreNotFound(client.Delete(r.Context(), name, inBackground)))
	}
	r.repair("ConfigMap " + work.instance)
	r.field("TemplateInstance "+work.instance, ".status.phase", "Ready")
}

func (r rig) wroteNoJob(work finished, requests []cluster.Request) {
	jobs := "/namespaces/" + tenant + "/jobs"
	for _, request := range writes(requests) {
		creates := request.Method == http.MethodPost && strings.HasSuffix(request.Path, jobs)
		if creates || strings.Contains(request.Path, jobs+"/"+work.instance) {
			r.Errorf("the controller made the request %+v", request)
		}
	}
}
