package engine

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// Release is the install, upgrade or rollback of a chart that a render belongs to.
type Release struct {
	api.HookStatus
	// IsNew is set when the inputs start it. It then has no Event yet.
	IsNew bool
	// HooksHaveRun is set for a new one whose objects someone has applied from the same inputs.
	HooksHaveRun bool
}

// releaseView is what a chart sees under .Release.
type releaseView struct {
	Revision int32
	Upgrade  bool
}

// view goes back to the stable release in a rollback, as Helm goes back to that release's manifest.
func (r Release) view() releaseView {
	if r.Rollback && r.Stable != nil {
		return releaseView{Revision: r.Stable.Revision, Upgrade: r.Stable.Upgrade}
	}
	return releaseView{Revision: r.Revision, Upgrade: r.Upgrade}
}

// BeginsInstall reports whether nothing is known to be there yet.
func (r Release) BeginsInstall() bool { return r.IsNew && !r.Upgrade && !r.HooksHaveRun }

// HookEvents returns the event that comes before a release's objects, and then those of which the first with a hook comes after them.
func HookEvents(release api.HookStatus) []string {
	first := object.PreInstall
	if release.Rollback {
		first = object.PreRollback
	} else if release.Upgrade {
		first = object.PreUpgrade
	}
	if release.FinishesInstall {
		return []string{first, object.PostInstall, object.EventAfterApply[first]}
	}
	return []string{first, object.EventAfterApply[first]}
}

// FirstEvent returns the first of the events that has a hook, or "".
func FirstEvent(objects []object.Rendered, events ...string) string {
	for _, event := range events {
		if slices.ContainsFunc(objects, func(rendered object.Rendered) bool { return object.RunsAt(rendered, event) }) {
			return event
		}
	}
	return ""
}

// release stays the same for the same inputs, so that a repair renders what was applied.
func (e *Evaluation) release() Release {
	status, last := &e.Instance.Status, e.Instance.Status.Hooks
	install := api.HookStatus{Revision: 1}
	switch sameInputs := status.InputsDigest == e.Inputs.Digest; {
	case last != nil && (sameInputs || e.Restored):
		return Release{HookStatus: *last}
	case sameInputs, e.Restored && status.InputsDigest != "":
		// Older versions rendered a chart without hooks as an install each time, and stored nothing.
		return Release{HookStatus: install}
	case last == nil && status.InputsDigest == "" && IsInstalled(status) && !e.Template.Thaws(e.Instance):
		// So did the vendor's operator, and the switch from it changes nothing.
		return Release{HookStatus: install, IsNew: true, HooksHaveRun: true}
	case IsInstalled(status):
		return Release{HookStatus: e.Template.releaseAfter(last, status.Turn), IsNew: true}
	case status.Predecessor != "":
		return Release{HookStatus: api.HookStatus{Revision: 2, Upgrade: true}, IsNew: true, HooksHaveRun: status.Predecessor == api.PredecessorSame}
	}
	return Release{HookStatus: install, IsNew: true}
}

// IsInstalled reports whether something has been applied that a chart could expect at an upgrade or a deletion.
//
// For example, a chart's Service has a bad port. Its ServiceAccount is applied, but the refusal holds back its Secret.
// The corrected chart is still an install, or it would fail for want of that Secret.
func IsInstalled(status *api.InstanceStatus) bool {
	if status.FirstAppliedAt != nil {
		return true
	}
	if status.Hooks != nil && status.Hooks.Event == object.PreInstall {
		return false
	}
	some, all := false, true
	for _, entry := range migrate.Inventory(status.RenderedResources, nil) {
		switch state := entry.State(); {
		case entry.IsHook():
		case state == inventory.Planned, state == inventory.TakenBack, state == inventory.Inherited && entry.Failed:
			all = false
		case plan.IsGroundwork(entry.Ref.ID()):
			some = true
		default:
			return true
		}
	}
	return some && all
}

// releaseAfter is a rollback when a rollout has taken the instance off the stable revision, and it now goes back there.
func (t *Template) releaseAfter(last *api.HookStatus, turn *api.Turn) api.HookStatus {
	if last == nil {
		last = &api.HookStatus{Revision: 1}
	}
	unfinished, stable := last.Event != "", t.StableRevision()
	next := api.HookStatus{Revision: last.Revision + 1, Upgrade: true, FinishesInstall: unfinished && (last.Event == object.PostInstall || last.FinishesInstall)}
	leftStable := last.Stable != nil && last.Stable.TemplateRevision == stable
	// The way back starts no release if the two revisions have the same inputs, and then only the turn tells.
	isBack := last.Rollback && !unfinished || turn != nil && turn.Returned
	switch onStable := t.Revision == stable; {
	case onStable && leftStable && !isBack:
		next.Rollback, next.Stable = true, last.Stable
	case onStable:
	case leftStable:
		next.Stable = last.Stable
	default:
		seen := Release{HookStatus: *last}.view()
		next.Stable = &api.StableRelease{TemplateRevision: stable, Revision: seen.Revision, Upgrade: seen.Upgrade}
	}
	return next
}

// DeleteHooks returns the hooks that run when their instance is deleted.
func DeleteHooks(objects []object.Rendered) []object.Rendered {
	return slices.DeleteFunc(slices.Clone(objects), func(rendered object.Rendered) bool {
		return !object.RunsAt(rendered, object.PreDelete, object.PostDelete)
	})
}
