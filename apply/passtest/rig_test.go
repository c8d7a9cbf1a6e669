package passtest

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/marks"
	oldformats "github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// This file calls the planner and the executor as the controller does. No other file imports them.

// memory is what the controller carries from one pass to the next, and a restart loses.
type memory struct {
	// finishedJobs are those that the watch has seen end.
	finishedJobs map[object.ID]*object.Live
}

// records is what the controller stores beside the status.
type records struct{ oldVersions []plan.OldVersion }

func (m *memory) sawJobEnd(id object.ID, job *object.Live) {
	m.finishedJobs = with(m.finishedJobs, id, job)
}

func (m *memory) statusStored() { m.finishedJobs = nil }

// runPass corrects the marks and then matches the render, or else carries out the deletion.
func (in *instance) runPass() outcome {
	if in.giver != nil {
		if result := in.takeOver(); in.giver != nil {
			return result
		}
	}
	s := plan.Observe(in.settings(), oldformats.Inventory(in.Status.RenderedResources, &api.Template{}), in.cluster)
	oldformats.Hashes(s)
	if in.deleted() && in.event != "" {
		objects, _ := object.Distinct(in.objects, in.event)
		s.SetDeleteHooks(in.hookRun(), objects, in.cluster)
	}
	before := api.Clone(in.Status)
	last, ended := in.converge(s, before)
	if ended && !in.deleted() && !s.Pending() {
		s.SetRender(in.render(), in.cluster)
		last, ended = in.converge(s, before)
	}
	if ended {
		in.record(s, last, before)
	}
	return outcomeOf(last)
}

// takeOver moves the marks, and stores the giver's status once the caches show that.
func (in *instance) takeOver() outcome {
	s := plan.Observe(in.settings(), oldformats.Inventory(in.giver.Status.RenderedResources, &api.Template{}), in.cluster)
	s.TakeOver(object.KeyOf(in.giver), object.KeyOf(&in.TemplateInstance))
	last, _ := in.converge(s, in.Status)
	in.catchUp()
	if result := outcomeOf(last); len(result.failures) > 0 || !in.store(in.giver.Status) {
		return result
	}
	in.giver = nil
	return outcome{}
}

func (in *instance) settings() plan.Settings {
	settings := plan.Settings{
		Owner: marks.OwnerOf(&in.TemplateInstance, ""), AppliedInputs: in.Status.InputsDigest, Hooks: in.hookRun(),
		Tenant: in.tenant,
		Pruning: plan.Pruning{
			Limit: plan.PruneLimitOf(&in.Status, in.pruneLimit, in.Now), Approvals: in.Annotations[api.AnnotationApprove], Unplanned: in.unplanned,
			HeldSince: plan.HeldSince(&in.Status, in.Now), AwaitsHealth: in.waitsForHealth, AwaitsRollout: in.onProbation,
		},
		HasValues: len(in.Status.Generated) > 0, ClaimsSurvive: in.Status.ClaimsSurvive,
		Memory: plan.Memory{OldVersions: in.records.oldVersions, FinishedJobs: in.memory.finishedJobs},
		Now:    in.Now, Timeout: timeout, InstanceRestored: in.restored, RestoreUntil: in.restoreUntil,
	}
	if in.deleted() {
		settings.Goal, settings.DeletedAt = plan.DeletionGoal(&in.TemplateInstance), in.DeletionTimestamp.Time
	}
	return settings
}

func (in *instance) hookRun() plan.HookRun { return plan.HookRun{Event: in.event, ID: in.runID()} }

func (in *instance) render() plan.Render {
	render := plan.Render{
		Objects: in.objects, Hooks: in.hookRun(), Inputs: in.inputs, SameInputs: in.inputs == in.Status.InputsDigest, Once: in.once, First: in.first,
		OwnEdit: !in.bySource, Consents: in.consents, NewRules: in.newRules, NoRepairs: in.thawed, Random: map[object.ID]bool{}, ReadBack: map[object.ID]bool{},
	}
	for _, r := range in.objects {
		render.Random[r.ID()], render.ReadBack[r.ID()] = hasRandomValue(decode(r)), in.looksUp
	}
	return render
}

func (*cluster) Health(_ object.Ref, live *object.Live) verdict.Verdict { return live.Health() }

// converge runs plans until nothing is due, and stores the inventory when one asks for that.
func (in *instance) converge(s *plan.Snapshot, before api.InstanceStatus) (_ plan.Outcome, ended bool) {
	finder := &execute.Finder{Metadata: in.Metadata(), Discovery: in.Discovery(), Rights: in.Rights()}
	executor := execute.Executor{Client: in.Server, Cluster: in.cluster, Finder: finder, AdmitsConfigMaps: func() bool { return in.screens }}
	for {
		last, err := executor.Run(context.Background(), s)
		outcome := last.Outcome()
		switch {
		case err != nil || last.Needs == plan.NeedsRestore:
			return outcome, false
		case last.Needs == plan.NeedsNothing:
			return outcome, true
		case last.Needs != plan.NeedsRecord:
			in.t.Fatalf("the rig cannot meet need %d", last.Needs)
		case !in.record(s, outcome, before):
			return outcome, false
		}
		s.Recorded()
	}
}

// record starts from the status that the pass found, since an outcome covers the whole pass.
func (in *instance) record(s *plan.Snapshot, outcome plan.Outcome, status api.InstanceStatus) (stored bool) {
	status.ClaimsSurvive = in.Status.ClaimsSurvive || outcome.LeavesClaims
	if status.RenderedResources = outcome.Inventory; s.Goal != plan.MatchRender {
		return in.store(status)
	}
	if outcome.Pruned > 0 {
		status.RecentPrunes = append(plan.RecentPrunes(&status, in.Now), api.RecentPrune{Time: metav1.NewTime(in.Now), Count: int32(outcome.Pruned)})
	}
	status.InputsDigest, status.HeldPrune = in.inputs, nil
	if held := outcome.HeldPrune; held != nil {
		status.HeldPrune = &api.HeldPrune{ID: held.ID, Since: held.Since, Count: int32(len(held.Objects)), OutOf: int32(held.OutOf)}
		for _, one := range held.Objects {
			status.HeldPrune.Objects = append(status.HeldPrune.Objects, one.Name)
			status.HeldPrune.Reasons = with(status.HeldPrune.Reasons, one.Name, one.Why())
		}
	}
	if stored = in.store(status); stored {
		in.records.oldVersions = outcome.OldVersions
	}
	return stored
}

func outcomeOf(from plan.Outcome) outcome {
	to := outcome{skipped: from.Skipped, hooksEnded: from.HooksEnded, repaired: namesOf(from.Repaired), withheld: namesOf(from.Withheld)}
	for _, f := range slices.Concat(from.Unapplied, from.Unremoved, from.Unmarked) {
		to.failures = append(to.failures, failure{ref: f.Ref, reason: f.Reason, message: f.Err.Error()})
	}
	for _, unready := range from.Unready {
		to.unhealthy = append(to.unhealthy, unready.Ref.Name)
	}
	for _, waiting := range from.Waiting {
		to.replacing = append(to.replacing, waiting.Ref.Name)
	}
	for _, awaited := range from.Awaited {
		to.going = append(to.going, awaited.Ref.Name)
	}
	if wait := from.Hook; wait != nil {
		to.hook = &hookWait{
			Event: wait.Event, Ref: wait.Ref, Started: wait.Started, Failure: wait.Failure, Final: wait.Final,
			Earlier: wait.Earlier, Until: wait.Until, Watched: wait.Watched,
		}
	}
	return to
}
