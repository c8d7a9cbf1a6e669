package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// A chart that joins the gotemplate of a live instance is installed, although the instance has objects.
// A status may have no release for a chart that an older version installed, so only the chart's objects can tell.

// renderRelease renders, as an install in place of an upgrade if none of the chart's objects has been applied.
func (e *Evaluation) renderRelease(ctx context.Context) error {
	if !e.chartMayBeNew() {
		return e.render(ctx)
	}
	upgrade := e.Inputs.Release
	install := Release{HookStatus: api.HookStatus{Revision: 1}, IsNew: true}
	e.Inputs.Release = install
	asInstall := e.render(ctx)
	failure, final := errors.AsType[*render.Error](asInstall)
	mayPassAsUpgrade := final && !failure.Limit && !failure.BesideChart
	if asInstall == nil && !e.chartIsApplied() || asInstall != nil && !mayPassAsUpgrade {
		return asInstall
	}
	e.Inputs.Release, e.installErr, e.Objects, e.secretFields = upgrade, nil, nil, nil
	asUpgrade := e.render(ctx)
	_, final = errors.AsType[*render.Error](asUpgrade)
	if asInstall == nil || asUpgrade == nil && e.chartIsApplied() || asUpgrade != nil && !final {
		return asUpgrade
	}
	e.Inputs.Release, e.Objects, e.secretFields = install, nil, nil
	return asInstall
}

// chartMayBeNew reports whether an upgrade follows no release, or an install that was cut short.
func (e *Evaluation) chartMayBeNew() bool {
	status, release := &e.Instance.Status, e.Inputs.Release
	if e.Template.beside() == "" || !release.IsNew || !release.Upgrade || status.Predecessor != "" {
		return false
	}
	neverApplied := func(stored api.RenderedResource) bool { return inventory.Parse(stored).State() == inventory.Planned }
	last := status.Hooks
	return last == nil || !last.Upgrade && (last.Event == object.PreInstall || slices.ContainsFunc(status.RenderedResources, neverApplied))
}

func (e *Evaluation) chartIsApplied() bool {
	ofChart := map[object.ID]bool{}
	for _, rendered := range e.Objects {
		ofChart[rendered.ID()] = !rendered.BesideChart && !rendered.FromChartCRDs
	}
	entries := slices.DeleteFunc(slices.Clone(e.Instance.Status.RenderedResources), func(stored api.RenderedResource) bool {
		return !ofChart[object.RefOf(stored).ID()]
	})
	return IsInstalled(&api.InstanceStatus{RenderedResources: entries, Hooks: e.Instance.Status.Hooks})
}
