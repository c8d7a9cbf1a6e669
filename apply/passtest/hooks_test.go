package passtest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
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
	in.event = event
	in.runs++
}

// begin makes the first pass of an event.
func (in *instance) begin(event string, objects ...[]object.Rendered) {
	in.reach(event)
	in.install(objects...)
}

func (in *instance) complete(job object.Ref) { in.endJob(job, "Complete") }
func (in *instance) fail(job object.Ref)     { in.endJob(job, "Failed") }

func (in *instance) endJob(job object.Ref, condition string) {
	in.edit(job, set("status.conditions", []any{map[string]any{"type": condition, "status": "True", "lastTransitionTime": in.Now.UTC().Format(time.RFC3339)}}))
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
			in.reach(object.PreInstall)
			in.want(crds, plain(settings), hooks(object.PreInstall, beforeCreation, migrate))
		}, "create widgets.example.com, create migrate", "settings, widgets.example.com, migrate"},
		"a post-install hook follows the objects": {func(in *instance) {
			in.reach(object.PostInstall)
			in.want(plain(settings), hooks(object.PostInstall, beforeCreation, account))
		}, "create settings, create account", "settings, account"},
		"it does not wait for their health": {func(in *instance) {
			in.reach(object.PostInstall)
			in.want(plain(operator), hooks(object.PostInstall, beforeCreation, migrate))
		}, "create operator, create migrate", "operator, migrate"},
		"a pre-rollback hook comes before the objects": {func(in *instance) {
			in.reach(object.PreRollback)
			in.want(plain(settings), hooks(object.PreRollback, beforeCreation, migrate), hooks(object.PreUpgrade, beforeCreation, backup))
		}, "create migrate", "settings, migrate"},
		"with health.wait a post-install hook waits for health": {func(in *instance) {
			in.waitsForHealth = true
			in.reach(object.PostInstall)
			in.want(plain(operator), hooks(object.PostInstall, beforeCreation, migrate))
		}, "create operator", "operator, migrate"},
		"a prune waits for the hooks": {func(in *instance) {
			in.install(plain(settings))
			in.reach(object.PostUpgrade)
			in.want(hooks(object.PostUpgrade, beforeCreation, migrate))
		}, "create migrate", "settings, migrate"},
		"no hook starts for an object of someone else": {func(in *instance) {
			in.tenant = true
			in.putForeign(settings)
			in.reach(object.PreInstall)
			in.want(plain(settings), hooks(object.PreInstall, beforeCreation, migrate))
		}, "", "settings Failed, migrate"},
	})
}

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
			in.Edit(migrate, keep)
			in.complete(migrate)
		}, "", "migrate"},

		"hook-failed deletes a failed Job":  {ends(onFailure, (*instance).fail), "delete migrate", "migrate"},
		"hook-failed leaves a complete Job": {ends(onFailure, (*instance).complete), "", "migrate"},
	})
}

func TestAHookThatALaggingCacheLacksIsDeletedByItsPolicy(t *testing.T) {
	checkPass(t, func(in *instance) {
		in.begin(object.PreUpgrade, hooks(object.PreUpgrade, onSuccess, account, migrate))
		in.complete(migrate)
		delete(in.cache, account.ID())
	}, func(in *instance, _ outcome) {
		if got, want := in.wrote(), "delete migrate, delete account"; got != want {
			t.Errorf("wrote %q, want %q", got, want)
		}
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
		}, "", "backup, migrate"},
		"when a crash has kept it out of the inventory": {func(in *instance) {
			var beforeTheCreate []api.RenderedResource
			in.check = func(verb, fakeapi.Write) { beforeTheCreate = in.Status.RenderedResources }
			in.begin(object.PreInstall, hooks(object.PreInstall, beforeCreation, migrate, backup))
			in.Status.RenderedResources = beforeTheCreate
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
			in.delete()
		}, "release volume, release password, delete migrate, delete account", ""},
	})
}

func TestTheHooksOfAnEventThatWasCutShort(t *testing.T) {
	// The other hooks have succeeded when new inputs interrupt the Job.
	cutShort := func(policies string, end func(*instance, object.Ref)) func(*instance) {
		return func(in *instance) {
			objects := hooks(object.PreUpgrade, onSuccess, account, password, migrate)
			for i := range objects {
				objects[i].JSON = one(objects[i].Ref, annotation("helm.sh/hook-delete-policy", policies))[0].JSON
			}
			in.begin(object.PreUpgrade, objects)
			in.reach("")
			end(in, migrate)
		}
	}
	const listed = "password, account, migrate"
	checkDecisions(t, map[string]decision{
		"they go by their policy, but for a Secret": {cutShort("hook-failed, Hook-Succeeded", (*instance).complete), "delete migrate, delete account", "password"},
		"a failed Job stays":                        {cutShort("hook-succeeded", (*instance).fail), "delete account", "password, migrate"},
		"all stay while one runs":                   {cutShort("hook-succeeded", func(*instance, object.Ref) {}), "", listed},
		"a policy that came later deletes nothing":  {cutShort("before-hook-creation", (*instance).complete), "", listed},
	})
}

func TestAHookOfAnEarlierRun(t *testing.T) {
	runningFor := func(age time.Duration) func(*instance) {
		return func(in *instance) {
			in.begin(object.PreUpgrade, hooks(object.PreUpgrade, beforeCreation, migrate))
			in.wait(age)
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
			in.delete()
			in.reach(object.PreDelete)
		}, "create backup", "backup, migrate"},
	})
}

func TestDeleteHooks(t *testing.T) {
	deleting := func(in *instance, event string, refs ...object.Ref) {
		in.install(plain(refs...), hooks(event, beforeCreation, backup))
		in.delete()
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
			in.refuse(remove, settings)
		}, "", "settings Failed, backup"},
		"an ordinary object stands in for a hook of its name": {func(in *instance) {
			in.install(plain(account))
			in.delete()
			in.reach(object.PreDelete)
			in.want(hooks(object.PreDelete, beforeCreation, account, backup))
		}, "create backup", "account, backup"},
	})
}

func TestWhatAnEventWaitsFor(t *testing.T) {
	started := newInstance(t).Now
	for name, c := range map[string]struct {
		policy object.Hook
		then   func(*instance)
		want   *hookWait
	}{
		"a running hook": {beforeCreation, func(*instance) {}, &hookWait{Started: true}},
		"a failed hook":  {beforeCreation, func(in *instance) { in.fail(migrate) }, &hookWait{Started: true, Failure: "Failed"}},
		"new inputs":     {onFailure, func(in *instance) { in.fail(migrate) }, &hookWait{Started: true, Failure: "Failed", Final: true}},
		"an earlier run": {beforeCreation, func(in *instance) { in.reach(object.PreUpgrade) }, &hookWait{Earlier: migrate, Until: started.Add(timeout)}},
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
			if difference := cmp.Diff(c.want, outcome.hook); difference != "" || outcome.hooksEnded != (c.want == nil) {
				t.Errorf("hooksEnded is %t, and the wait is (-want +got):\n%s", outcome.hooksEnded, difference)
			}
		})
	}
}

func reaches(event string) func(*instance) { return func(in *instance) { in.reach(event) } }

// losesAnswers lets every apply of an object land, and answers it with an error.
func losesAnswers(ref object.Ref) func(*instance) {
	return func(in *instance) {
		in.intercept = func(request fakeapi.Request, serve func() error) error {
			if err := serve(); err != nil || request.Verb != fakeapi.Apply || request.DryRun || request.Ref != ref {
				return err
			}
			return apierrors.NewInternalError(errors.New("the answer was lost"))
		}
	}
}

func TestHooksFromStartToEnd(t *testing.T) {
	pod := object.Ref{APIVersion: "v1", Kind: "Pod", Namespace: home.Name, Name: "pod"}
	installing := func(policy object.Hook, refs ...object.Ref) func(*instance) {
		return all(reaches(object.PreInstall), renders(plain(settings), hooks(object.PreInstall, policy, refs...)))
	}
	stuck := hooks(object.PreDelete, beforeCreation, backup)
	stuck[0].JSON = one(backup, finalized)[0].JSON
	checkStories(t, map[string]story{
		"a Pod succeeds": {
			{installing(onSuccess, pod), "create pod; hook pod"},
			{edits(pod, set("status.phase", "Succeeded")), "delete pod"},
			{reaches(""), "create settings"},
		},
		"a Pod fails": {
			{installing(onSuccess, pod), "create pod; hook pod"},
			{edits(pod, set("status.phase", "Failed")), "failed hook pod"},
		},
		"a hook ends while the controller is down": {
			{installing(object.Hook{DeleteBeforeCreation: true, DeleteOnSuccess: true}, migrate, backup), "create migrate; hook migrate"},
			{all(completes(migrate), restarts), "create backup; hook backup"},
			{completes(backup), "delete backup, delete migrate"},
			{reaches(""), "create settings"},
		},
		"an object with a hook's name goes first, and stays": {
			{all(reaches(object.PreInstall), renders(one(settings, step("-1")), plain(account), hooks(object.PreInstall, onSuccess, account, migrate))),
				"create account, create migrate; hook migrate"},
			{completes(migrate), "delete migrate"},
			{reaches(""), "create settings"},
		},
		"someone else's object is neither replaced nor deleted": {
			{all(exists(account), installing(beforeCreation, account)), "OwnershipConflict account; hook account"},
			{all(deletes, reaches("")), "gone"},
		},
		"delete hooks run around the deletes, and go too": {
			{installed(slices.Concat(plain(settings), hooks(object.PreDelete, beforeCreation, backup), hooks(object.PostDelete, beforeCreation, account, migrate)),
				deletes, reaches(object.PreDelete)), "create backup; hook backup"},
			{completes(backup), ""},
			{reaches(object.PostDelete), "delete settings, create account, create migrate; hook migrate"},
			{completes(migrate), ""},
			{reaches(""), "delete backup, delete migrate, delete account; gone"},
		},
		"a delete hook that will not go holds no earlier step": {
			{installed(slices.Concat(one(settings, step("-1")), stuck), deletes, reaches(object.PreDelete)), "create backup; hook backup"},
			{completes(backup), ""},
			{reaches(""), "delete backup, delete settings; gone"},
		},
	})
}

func TestAHookWhoseCreateWasNotAnsweredIsNotListedAsFailed(t *testing.T) {
	in := newInstance(t)
	losesAnswers(migrate)(in)
	in.begin(object.PreInstall, hooks(object.PreInstall, beforeCreation, migrate))
	if in.listed() != "migrate Failed" {
		t.Fatalf("after the lost answer, the inventory is %q", in.listed())
	}
	in.settle()
	in.complete(migrate)
	if result := in.pass(); !result.hooksEnded || in.listed() != "migrate" || in.creations[migrate.Name] != 1 {
		t.Errorf("hooksEnded is %t, the inventory is %q, and the hook ran %d times", result.hooksEnded, in.listed(), in.creations[migrate.Name])
	}
}
