package template

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

var errOldCRD = errors.New("the API server dropped status.charts, without which no chart is rendered; apply this release's CRDs")

// recordCharts stores which archive each chart in use has. Renders wait for that, so it waits
// for no check, and has a write of its own. The pass goes on with the revision that results.
func (v *validation) recordCharts() error {
	status := v.template.Status
	records, replaced := v.pullCharts()
	if slices.Equal(records, status.Charts) {
		return nil
	}
	status.Charts = v.template.ForgetOldCharts(records)
	if err := v.storeCharts(status); err != nil {
		return err
	}
	for _, chart := range replaced {
		v.config.Events.Announce(v.template, corev1.EventTypeWarning, "ChartPushedAgain",
			fmt.Sprintf("Chart %s %s has another archive than at the last pull; the Template's revision is %s", chart.Name, chart.Version, v.template.Revision))
	}
	return nil
}

// pullCharts returns the records as they are to be, and the charts that have been pushed again.
func (v *validation) pullCharts() (records, replaced []api.PulledChart) {
	fleet := rollout.Fleet{Template: v.template}
	if v.template.StableRevision() != v.template.Revision {
		fleet.Instances = v.config.Users(v.key)
	}
	records = v.template.Status.Charts
	// Revisions with other credentials for one chart may have different archives in the cache, so only the first is asked.
	asked := map[api.PulledChart]bool{}
	for _, revision := range v.config.Rollouts.InUse(fleet) {
		if revision.Spec.Helm == nil || asked[revision.Chart()] {
			continue
		}
		archive, err := revision.PullChart(v.ctx, v.config.Renderer.Source(v.asker()))
		if asked[revision.Chart()] = err == nil || errors.Is(err, object.ErrPending); err != nil {
			// Whoever needs the chart reports the failure, and wakes the Template when a pull succeeds.
			continue
		}
		var pushedAgain bool
		if records, pushedAgain = revision.RecordArchive(records, archive); pushedAgain {
			replaced = append(replaced, revision.Chart())
		}
	}
	return records, replaced
}

func (v *validation) storeCharts(status api.TemplateStatus) error {
	answer, err := ownapi.UpdateStatus(v.ctx, v.client(), v.template.TypeMeta, v.template.ObjectMeta, &status)
	if err != nil {
		return err
	}
	v.template, v.status.Charts = engine.Compile(ownapi.Decode[api.Template](answer)), status.Charts
	v.config.Templates.Wrote(answer)
	if !slices.Equal(v.template.Status.Charts, status.Charts) {
		return errOldCRD
	}
	v.config.WakeUsers(v.key)
	return nil
}
