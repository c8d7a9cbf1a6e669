package passtest

import (
	"slices"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

func step(number string) change { return annotation(api.AnnotationStep, number) }

func deployment(name string) object.Ref { return named(operator, name) }

// comesUp makes Deployments healthy in the version that they have now.
func comesUp(refs ...object.Ref) func(*instance) {
	return func(in *instance) {
		for _, ref := range refs {
			in.report(ref, map[string]any{"type": "Available", "status": "True"})
		}
	}
}

func breaks(ref object.Ref) func(*instance) {
	return func(in *instance) {
		in.report(ref, map[string]any{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"})
	}
}

func (c *cluster) report(deployment object.Ref, condition map[string]any) {
	status := map[string]any{"observedGeneration": c.Get(deployment).GetGeneration(), "conditions": []any{condition}}
	for _, count := range []string{"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"} {
		status[count] = int64(1)
	}
	c.edit(deployment, set("status", status))
}

// twoSteps is the operator, and the settings that wait for it. Both hold the version.
func twoSteps(version string) []object.Rendered {
	return slices.Concat(one(operator, value(version)), one(settings, value(version), step("1")))
}

// upgrading takes an instance through twoSteps, with more objects, and then changes the version.
func upgrading(before, after []object.Rendered) func(*instance) {
	return installed(slices.Concat(twoSteps("one"), before), comesUp(operator), (*instance).settle, renders(twoSteps("two"), after))
}

func TestWhatAStepWaitsFor(t *testing.T) {
	first, second, sibling, third := deployment("first"), deployment("second"), deployment("sibling"), deployment("third")
	afterJob := func(version string) func(*instance) { return renders(job(version), one(configMap(version), step("1"))) }
	checkStories(t, map[string]story{
		"every earlier step, by number": {
			// Neither the order of the render nor that of the strings is the right one.
			{renders(one(configMap("last"), step("10")), one(third, step("9")), one(second), one(sibling, step("0")), one(first, step("-1"))), "create first; unhealthy first"},
			{comesUp(first), "create second, create sibling; unhealthy second, sibling"},
			{comesUp(second), "unhealthy sibling"},
			{comesUp(sibling), "create third; unhealthy third"},
			{comesUp(third), "create last"},
		},
		"the new version, and pruning comes last": {
			{upgrading(plain(password), nil), "update operator; unhealthy operator"},
			{restarts, "unhealthy operator"},
			{comesUp(operator), "update settings, delete password"},
		},
		"an object that has failed": {
			{installed(twoSteps("one"), breaks(operator)), "unhealthy operator"},
			{comesUp(operator), "create settings"},
		},
		"an object that is late": {
			{installed(twoSteps("one"), waits(2*timeout)), "unhealthy operator"},
			{comesUp(operator), "create settings"},
		},
		"each new run of a Job": {
			{afterJob("one"), "create migrate; unhealthy migrate"},
			{completes(migrate), "create one"},
			{afterJob("two"), "recreate migrate, create migrate; unhealthy migrate"},
			{completes(migrate), "create two, delete one"},
		},
		"not a complete Job that is gone": {
			{all(renders(job("one")), (*instance).settle, completes(migrate)), ""},
			{all(loses(migrate), afterJob("one")), "create one"},
		},
		"not a pending claim": {
			{installed(plain(volume), edits(volume, set("status.phase", "Pending")), renders(plain(volume), one(settings, step("1")))), "create settings"},
		},
		"not the last step":                   {{renders(plain(settings), one(operator, step("1"))), "create settings, create operator"}},
		"nothing, where no object has a step": {{renders(plain(operator, settings)), "create settings, create operator"}},
		"Namespaces and CRDs, which go first": {{renders(one(widget, step("-5")), plain(namespace, crd)), "create shop, create widgets.example.com, create widget"}},
	})
}

func TestRepairsGoOnWhileAStepWaits(t *testing.T) {
	waiting := scene{upgrading(plain(password), plain(password)), "update operator; unhealthy operator"}
	checkStories(t, map[string]story{
		"in an earlier step":     {waiting, {loses(password), "create password; unhealthy operator"}},
		"in the step that waits": {waiting, {all(restarts, edits(settings, drift)), "update settings; unhealthy operator"}, {comesUp(operator), "update settings"}},
	})

	for name, before := range map[string]func(*instance){
		"at once":               nothing,
		"after a failed repair": all(refuses(update, settings), (*instance).settle, heals),
	} {
		in := newInstance(t)
		all(waiting.when, (*instance).settle, edits(settings, drift), before)(in)
		for _, version := range []string{"one", "two"} {
			in.settle()
			if got := in.valueOf(settings); got != version {
				t.Errorf("%s: the held object has %q, want %q", name, got, version)
			}
			comesUp(operator)(in)
		}
	}
}

func (c *cluster) valueOf(ref object.Ref) any {
	return c.Get(ref).Object["data"].(map[string]any)["key"]
}

// The step opens in the pass that stored its old version, and is closed again by the time of the restart.
func TestACrashNeverUndoesAChangeThatWasHeld(t *testing.T) {
	version := func(text string) []object.Rendered {
		return slices.Concat(twoSteps(text)[1:], plain(operator), one(password, annotation("version", text)))
	}
	for crashAt, crashed := 1, true; crashed; crashAt++ {
		in := newInstance(t)
		installed(version("one"), comesUp(operator), (*instance).settle, renders(version("two")))(in)
		in.crashAt = crashAt
		in.pass()
		crashed = in.attempts >= crashAt
		reached := in.valueOf(settings)
		all(breaks(operator), (*instance).settle)(in)
		if got := in.valueOf(settings); got != reached {
			t.Errorf("a crash before request %d took the object from %q to %q", crashAt, reached, got)
		}
	}
}

func TestAWaitTakesNoRequest(t *testing.T) {
	for name, given := range map[string]func(*instance){
		"for a step":      renders(twoSteps("one")),
		"for a new step":  upgrading(plain(password), nil),
		"for a Job":       installed(job("one"), renders(job("two"))),
		"for a hook":      all(reaches(object.PreInstall), renders(plain(settings), hooks(object.PreInstall, beforeCreation, migrate))),
		"for an approval": all(limited("0", "ab"), keeps("")),
		"for a finalizer": installed(plain(namespace, operator, widget), deletes),
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstance(t)
			all(given, (*instance).settle)(in)
			if summary := in.summary(in.pass()); in.requests > 0 || summary == "" {
				t.Errorf("the pass made %d requests, and its summary is %q", in.requests, summary)
			}
		})
	}
}

func TestRemovalRunsBackwards(t *testing.T) {
	first, middle, last := configMap("first"), configMap("middle"), configMap("last")
	stories := map[string]story{}
	for how, c := range map[string]struct {
		depart func(*instance)
		end    string
	}{"prune": {renders(), ""}, "delete": {deletes, "; gone"}} {
		threeSteps := scene{installed(slices.Concat(one(first), one(middle, step("1"), finalized), one(last, step("2"), finalized)), c.depart), "delete last; going last"}
		stories[how+"/step by step"] = story{
			threeSteps,
			{restarts, "going last"},
			{finalizes, "delete middle; going middle"},
			{finalizes, "delete first" + c.end},
		}
		stories[how+"/a workload goes with its Pods"] = story{
			{installed(slices.Concat(one(first), one(operator, step("1"), finalized)), c.depart), "delete operator (foreground); going operator"},
			{waits(timeout), "delete first" + c.end},
		}
	}
	checkStories(t, stories)
}
