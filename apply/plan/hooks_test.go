package plan_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

var (
	backup   = object.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "home", Name: "backup"}
	migrate  = object.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "home", Name: "migrate"}
	password = object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: "home", Name: "password"}
	volume   = object.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "home", Name: "volume"}
)

// These are the delete policies.
var (
	beforeCreation = object.Hook{DeleteBeforeCreation: true}
	onSuccess      = object.Hook{DeleteOnSuccess: true}
	onFailure      = object.Hook{DeleteOnFailure: true}
)

// hooks makes the objects hooks of an event, with weights that rise in the order given.
func hooks(event string, policy object.Hook, refs ...object.Ref) []object.Rendered {
	objects := plain(refs...)
	for i := range objects {
		hook := policy
		hook.Events, hook.Order = []string{event}, i
		objects[i].Hook = &hook
	}
	return objects
}

// reach puts an event under way, as a run that no hook has been part of. The empty event ends the hooks.
func (in *instance) reach(event string) {
	if in.render.Hooks = (plan.HookRun{}); event != "" {
		in.runs++
		in.render.Hooks = plan.HookRun{Event: event, ID: event + "-" + strconv.Itoa(in.runs)}
	}
}

// begin makes the first pass of an event.
func (in *instance) begin(event string, objects ...[]object.Rendered) {
	in.reach(event)
	in.install(objects...)
}

func (in *instance) complete(job object.Ref) { in.endJob(job, "Complete") }
func (in *instance) fail(job object.Ref)     { in.endJob(job, "Failed") }

func (in *instance) endJob(job object.Ref, condition string) {
	if in.get(job) == nil {
		in.t.Fatalf("%s has not been created", job)
	}
	in.edit(job, func(live *unstructured.Unstructured) {
		live.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": condition, "status": "True"}}}
	})
	in.catchUp()
}

// settle makes a pass whose writes the case is not about.
func (in *instance) settle() {
	in.pass()
	in.catchUp()
}

func (in *instance) lose(ref object.Ref) {
	in.remove(ref.ID())
	in.catchUp()
}

func TestTheOrderOfHooks(t *testing.T) {
	twoJobs := func(in *instance) {
		in.begin(object.PreInstall, plain(settings), hooks(object.PreInstall, beforeCreation, migrate, backup))
	}
	checkDecisions(t, map[string]decision{
		"the weight comes before the name, the kind and the place in the render": {func(in *instance) {
			weighed := hooks(object.PreInstall, beforeCreation, settings, role, account)
			slices.Reverse(weighed)
			in.reach(object.PreInstall)
			in.want(weighed)
		}, "create settings, create role, create account", "settings, account, role"},
		"a running Job holds back the next hook and the objects": {twoJobs, "", "settings, backup, migrate"},
		"a complete Job lets the next hook start": {func(in *instance) {
			twoJobs(in)
			in.complete(migrate)
		}, "create backup", "settings, backup, migrate"},
		"the hooks of other events do not run": {func(in *instance) {
			in.reach(object.PreInstall)
			in.want(hooks(object.PreInstall, beforeCreation, migrate), hooks(object.PreUpgrade, beforeCreation, backup))
		}, "create migrate", "migrate"},
		"a chart's CRDs come before the first hook": {func(in *instance) {
			crds := plain(crd)
			crds[0].FromChartCRDs = true
			in.judge = allHealthy
			in.reach(object.PreInstall)
			in.want(crds, plain(settings), hooks(object.PreInstall, beforeCreation, migrate))
		}, "create widgets.example.com, create migrate", "settings, widgets.example.com, migrate"},
		"a post-install hook follows the objects": {func(in *instance) {
			in.reach(object.PostInstall)
			in.want(plain(settings), hooks(object.PostInstall, beforeCreation, account))
		}, "create settings, create account", "settings, account"},
		"it waits for their health": {func(in *instance) {
			in.reach(object.PostInstall)
			in.want(plain(operator), hooks(object.PostInstall, beforeCreation, migrate))
		}, "create operator", "operator, migrate"},
		"a prune waits for the hooks": {func(in *instance) {
			in.install(plain(settings))
			in.reach(object.PostUpgrade)
			in.want(hooks(object.PostUpgrade, beforeCreation, migrate))
		}, "create migrate", "settings, migrate"},
		"no hook starts for an object of someone else": {func(in *instance) {
			in.settings.Tenant = true
			in.putForeign(settings)
			in.reach(object.PreInstall)
			in.want(plain(settings), hooks(object.PreInstall, beforeCreation, migrate))
		}, "", "settings Failed, migrate"},
	})
}

func allHealthy(object.Ref, *object.Live) verdict.Verdict { return verdict.Verdict{} }

func TestTheDeletePoliciesOfHooks(t *testing.T) {
	upgradesTwice := func(policy object.Hook, ref object.Ref) func(*instance) {
		return func(in *instance) {
			in.begin(object.PreUpgrade, hooks(object.PreUpgrade, policy, ref))
			if ref.IsJob() {
				in.fail(ref)
			}
			in.settle()
			in.reach(object.PreUpgrade)
		}
	}
	ends := func(policy object.Hook, end func(*instance, object.Ref)) func(*instance) {
		return func(in *instance) {
			in.begin(object.PreInstall, hooks(object.PreInstall, policy, migrate))
			end(in, migrate)
		}
	}
	checkDecisions(t, map[string]decision{
		"before-hook-creation leaves a hook that has ended": {ends(beforeCreation, (*instance).complete), "", "migrate"},
		"before-hook-creation replaces it in the next run":  {upgradesTwice(beforeCreation, account), "recreate account, create account", "account"},
		"without it, an object is updated":                  {upgradesTwice(onFailure, account), "update account", "account"},
		"without it, a Job is still replaced":               {upgradesTwice(onSuccess, migrate), "recreate migrate, create migrate", "migrate"},
		"a Secret is updated in place":                      {upgradesTwice(beforeCreation, password), "update password", "password"},
		"a claim is updated in place":                       {upgradesTwice(beforeCreation, volume), "update volume", "volume"},
		"an object that no hook made is not replaced": {func(in *instance) {
			in.putForeign(account)
			in.reach(object.PreInstall)
			in.want(hooks(object.PreInstall, beforeCreation, account))
		}, "", "account Failed"},

		"hook-succeeded deletes a complete Job": {ends(onSuccess, (*instance).complete), "delete migrate", "migrate"},
		"hook-succeeded leaves a failed Job":    {ends(onSuccess, (*instance).fail), "", "migrate"},
		"hook-succeeded waits for the event's last hook": {func(in *instance) {
			in.reach(object.PreInstall)
			in.want(hooks(object.PreInstall, onSuccess, account, migrate))
		}, "create account, create migrate", "account, migrate"},
		"hook-succeeded deletes the last hook first": {func(in *instance) {
			in.begin(object.PreInstall, hooks(object.PreInstall, onSuccess, account, migrate))
			in.complete(migrate)
		}, "delete migrate, delete account", "account, migrate"},
		"hook-succeeded leaves a Namespace": {func(in *instance) {
			in.reach(object.PreInstall)
			in.want(hooks(object.PreInstall, onSuccess, namespace))
		}, "create shop", "shop"},
		"hook-succeeded leaves what a policy keeps": {func(in *instance) {
			in.begin(object.PreInstall, hooks(object.PreInstall, onSuccess, migrate))
			in.edit(migrate, keep)
			in.complete(migrate)
		}, "", "migrate"},

		"hook-failed deletes a failed Job":  {ends(onFailure, (*instance).fail), "delete migrate", "migrate"},
		"hook-failed leaves a complete Job": {ends(onFailure, (*instance).complete), "", "migrate"},
	})
}

func TestAFailedHook(t *testing.T) {
	// Both Jobs use the account.
	migrationFails := func(in *instance, policy object.Hook) {
		in.begin(object.PreInstall, hooks(object.PreInstall, policy, account, backup, migrate))
		in.complete(backup)
		in.settle()
		in.fail(migrate)
	}
	const all = "account, backup, migrate"
	checkDecisions(t, map[string]decision{
		"it stops the next hook and the objects": {func(in *instance) {
			in.begin(object.PreInstall, plain(settings), hooks(object.PreInstall, beforeCreation, migrate, backup))
			in.fail(migrate)
		}, "", "settings, backup, migrate"},
		"its account stays for another try": {func(in *instance) { migrationFails(in, onSuccess) }, "delete backup", all},
		"its account goes when there is no other try": {func(in *instance) {
			migrationFails(in, object.Hook{DeleteOnSuccess: true, DeleteOnFailure: true})
		}, "delete migrate, delete backup, delete account", all},
		"it runs again when someone deletes it": {func(in *instance) {
			migrationFails(in, beforeCreation)
			in.settle()
			in.lose(migrate)
		}, "create migrate", all},
		"it does not when its policy has deleted it": {func(in *instance) {
			migrationFails(in, onFailure)
			in.settle()
		}, "", all},
		"it does in the next run": {func(in *instance) {
			in.begin(object.PreInstall, hooks(object.PreInstall, onFailure, migrate))
			in.fail(migrate)
			in.settle()
			in.reach(object.PreInstall)
		}, "create migrate", "migrate"},
	})
}

func TestAFinishedHookDoesNotRunAgain(t *testing.T) {
	migrated := func(in *instance) {
		in.begin(object.PreInstall, hooks(object.PreInstall, beforeCreation, migrate, backup))
		in.complete(migrate)
		in.settle()
	}
	installed := func(in *instance) {
		migrated(in)
		in.complete(backup)
		in.settle()
		in.reach("")
	}
	checkDecisions(t, map[string]decision{
		"when it is deleted during its event": {func(in *instance) {
			migrated(in)
			in.lose(migrate)
		}, "", "backup, migrate"},
		"when it is deleted afterwards": {func(in *instance) {
			installed(in)
			in.lose(migrate)
		}, "", "backup"},
		"when it is edited": {func(in *instance) {
			installed(in)
			in.edit(migrate, drift)
			in.catchUp()
		}, "", "backup, migrate"},
		"when a crash has kept it out of the inventory": {func(in *instance) {
			var beforeTheCreate []api.RenderedResource
			in.check = func(plan.Action, *unstructured.Unstructured) { beforeTheCreate = in.inventory }
			in.begin(object.PreInstall, hooks(object.PreInstall, beforeCreation, migrate, backup))
			in.inventory = beforeTheCreate
			in.complete(migrate)
		}, "create backup", "backup, migrate"},
	})
}

func TestWhatAHookLeavesBehind(t *testing.T) {
	installed := func(in *instance) {
		in.begin(object.PreInstall, hooks(object.PreInstall, beforeCreation, account, password, volume, migrate))
		in.complete(migrate)
		in.settle()
		in.reach("")
	}
	checkDecisions(t, map[string]decision{
		"an upgrade prunes only a Job that the chart has dropped": {func(in *instance) {
			installed(in)
			in.want()
		}, "delete migrate", "volume, password, account"},
		"a deletion keeps what may hold data": {func(in *instance) {
			installed(in)
			in.delete(plan.DeleteAll)
		}, "release volume, release password, delete migrate, delete account", ""},
	})
}

func TestAHookOfAnEarlierRun(t *testing.T) {
	runningFor := func(age time.Duration) func(*instance) {
		return func(in *instance) {
			in.begin(object.PreUpgrade, hooks(object.PreUpgrade, beforeCreation, migrate))
			in.now = in.now.Add(age)
			in.reach(object.PreUpgrade)
		}
	}
	const replaced = "recreate migrate, create migrate"
	checkDecisions(t, map[string]decision{
		"is waited for while it runs": {runningFor(timeout - time.Second), "", "migrate"},
		"is replaced at its timeout":  {runningFor(timeout), replaced, "migrate"},
		"is replaced once it has ended": {func(in *instance) {
			runningFor(0)(in)
			in.complete(migrate)
		}, replaced, "migrate"},
		"holds up no delete hook": {func(in *instance) {
			in.begin(object.PostInstall, hooks(object.PostInstall, beforeCreation, migrate), hooks(object.PreDelete, beforeCreation, backup))
			in.delete(plan.DeleteAll)
			in.reach(object.PreDelete)
		}, "create backup", "backup, migrate"},
	})
}

func TestDeleteHooks(t *testing.T) {
	deleting := func(in *instance, event string, refs ...object.Ref) {
		in.install(plain(refs...), hooks(event, beforeCreation, backup))
		in.delete(plan.DeleteAll)
		in.reach(event)
	}
	checkDecisions(t, map[string]decision{
		"a pre-delete hook holds back the deletes": {func(in *instance) {
			deleting(in, object.PreDelete, settings)
		}, "create backup", "settings, backup"},
		"a failed one still does": {func(in *instance) {
			deleting(in, object.PreDelete, settings)
			in.settle()
			in.fail(backup)
		}, "", "settings, backup"},
		// At the timeout, the controller ends the event while the hook still runs.
		"one that has timed out goes with the objects": {func(in *instance) {
			deleting(in, object.PreDelete, settings)
			in.settle()
			in.reach("")
		}, "delete settings, delete backup", ""},
		"a post-delete hook follows the deletes": {func(in *instance) {
			deleting(in, object.PostDelete, settings)
		}, "delete settings, create backup", "backup"},
		"it waits for a delete that is refused": {func(in *instance) {
			deleting(in, object.PostDelete, settings)
			in.refused[settings.ID()] = plan.Delete
		}, "", "settings Failed, backup"},
		"an ordinary object stands in for a hook of its name": {func(in *instance) {
			in.install(plain(account))
			in.delete(plan.DeleteAll)
			in.reach(object.PreDelete)
			in.want(hooks(object.PreDelete, beforeCreation, account, backup))
		}, "create backup", "account, backup"},
	})
}

func TestWhatAnEventWaitsFor(t *testing.T) {
	started := newInstance(t).now
	for name, c := range map[string]struct {
		policy object.Hook
		then   func(*instance)
		want   *plan.HookWait
	}{
		"a running hook": {beforeCreation, func(*instance) {}, &plan.HookWait{Started: true}},
		"a failed hook":  {beforeCreation, func(in *instance) { in.fail(migrate) }, &plan.HookWait{Started: true, Failure: "Failed"}},
		"new inputs":     {onFailure, func(in *instance) { in.fail(migrate) }, &plan.HookWait{Started: true, Failure: "Failed", Final: true}},
		"an earlier run": {beforeCreation, func(in *instance) { in.reach(object.PreUpgrade) }, &plan.HookWait{Earlier: migrate, Until: started.Add(timeout)}},
		"nothing":        {onSuccess, func(in *instance) { in.complete(migrate) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstance(t)
			in.begin(object.PreUpgrade, hooks(object.PreUpgrade, c.policy, migrate))
			c.then(in)
			if c.want != nil {
				c.want.Event, c.want.Ref, c.want.Watched = object.PreUpgrade, migrate, true
			}
			outcome := in.pass()
			if difference := cmp.Diff(c.want, outcome.Hook); difference != "" || outcome.HooksEnded != (c.want == nil) {
				t.Errorf("HooksEnded is %t, and the wait is (-want +got):\n%s", outcome.HooksEnded, difference)
			}
		})
	}
}
