package passtest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"testing"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

// job renders the Job "migrate".
func job(image string, changes ...change) []object.Rendered {
	return one(migrate, append(changes, set("spec.template.image", image))...)
}

func completes(ref object.Ref) func(*instance) { return func(in *instance) { in.complete(ref) } }
func fails(ref object.Ref) func(*instance)     { return func(in *instance) { in.fail(ref) } }

func TestAJobRunsOnceForEachVersionOfItsRender(t *testing.T) {
	const replaced = "recreate migrate, create migrate"
	running := scene{renders(job("one")), "create migrate"}
	complete, failed := scene{completes(migrate), ""}, scene{fails(migrate), ""}
	changed := scene{renders(job("two")), "replacing migrate"}
	suspended, removedAtOnce := set("spec.suspend", true), set("spec.ttlSecondsAfterFinished", int64(0))
	expiring := scene{renders(job("one", removedAtOnce)), "create migrate"}
	checkStories(t, map[string]story{
		"a finished Job is deleted": {
			running, complete, {loses(migrate), ""},
			{renders(job("one"), plain(settings)), "create settings"},
			{renders(job("two"), plain(settings)), "create migrate"},
		},
		"a finished Job changes":                    {running, complete, {renders(job("two")), replaced}, {nothing, ""}},
		"a finished Job changes in a mutable field": {running, complete, {renders(job("one", annotation("run", "second"))), replaced}, {nothing, ""}},
		"a finished Job is edited":                  {running, complete, {edits(migrate, drift), "update migrate"}},
		"a running Job changes, and then fails":     {running, changed, {fails(migrate), replaced}, {nothing, ""}},
		"a running Job changes, and changes back":   {running, changed, {renders(job("one")), "update migrate"}, complete},
		"a running Job is deleted":                  {running, {loses(migrate), "create migrate"}, {nothing, ""}},
		"a failed Job is deleted":                   {running, failed, {loses(migrate), "create migrate"}, {nothing, ""}},
		"the new version is invalid": {
			running, complete,
			{renders(job("two", invalid)), "ApplyFailed migrate"},
			{renders(job("one")), "update migrate"},
		},
		"a suspended Job is replaced at once": {{installed(job("one", suspended), renders(job("two", suspended))), replaced}, {nothing, ""}},
		"a changed Job waits for the running one, and repairs go on": {
			{installed(job("one"), renders(job("two"), plain(settings))), "create settings; replacing migrate"},
			{all(restarts, edits(settings, drift)), "update settings; replacing migrate"},
			{completes(migrate), replaced},
		},
		"a complete Job gets its TTL, and stays away":  {expiring, {completes(migrate), "mark migrate"}, {all(loses(migrate), restarts), ""}},
		"a failed Job gets its TTL, and stays away":    {expiring, {fails(migrate), "mark migrate"}, {all(loses(migrate), restarts), ""}},
		"a Job that someone deleted unseen runs again": {expiring, {all(completes(migrate), loses(migrate), restarts), "create migrate"}, {nothing, ""}},
	})
}

// A crash is not tried here, since only the controller's memory knows that the Job has run.
func TestAJobThatOnlyTheWatchSawEndStaysAway(t *testing.T) {
	in := newInstance(t)
	installed(job("one"), completes(migrate), loses(migrate), (*instance).settle, restarts, (*instance).settle)(in)
	if runs := in.creations[migrate.Name]; runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestAJobCannotExpireBeforeItsResultIsStored(t *testing.T) {
	hasTTL := func(live *unstructured.Unstructured) bool {
		_, found, _ := unstructured.NestedInt64(live.Object, "spec", "ttlSecondsAfterFinished")
		return found
	}
	for name, end := range map[string]func(*instance){"it ends": completes(migrate), "it is released": orphans} {
		in := newInstance(t)
		in.check = func(v verb, w fakeapi.Write) {
			if hasTTL(w.New) && v != release && inventory.Parse(in.Status.RenderedResources[0]).Run.Result.State != object.JobComplete {
				t.Errorf("%s: a %s gave it a TTL too early", name, v)
			}
		}
		installed(job("one", set("spec.ttlSecondsAfterFinished", int64(0))), end, restarts, (*instance).settle)(in)
		if !hasTTL(in.Get(migrate)) {
			t.Errorf("%s: it never got its TTL", name)
		}
	}
}
