package diff

import (
	"errors"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
)

// withPulledChart gives a Template from the input the record of archives that it would have in the cluster, and so the controller's revision.
func (s *session) withPulledChart(k key, applied *engine.Template) *engine.Template {
	if applied.Spec.Helm == nil {
		return applied
	}
	template := *applied.Template
	template.Status.Charts = nil
	// A Template that cannot be read counts as new.
	if stored, _ := s.cluster.Template(k); stored != nil {
		template.Status.Charts = stored.Status.Charts
	}
	// Each render reports a chart that cannot be pulled.
	if archive, err := applied.PullChart(s.ctx, s.newWorld(&api.TemplateInstance{}, applied)); err == nil {
		var pushedAgain bool
		if template.Status.Charts, pushedAgain = applied.RecordArchive(template.Status.Charts, archive); pushedAgain {
			s.notes = append(s.notes, fmt.Sprintf("the chart of Template %s has been pushed again; this shows the new archive, which the controller gets at its next pull", k))
		}
	}
	return engine.Compile(&template)
}

// checkArchive keeps an archive that was pushed later from passing for the one that was applied. The live objects then say what was.
func (w *world) checkArchive(rendering *engine.Rendering, inputs *engine.Inputs) error {
	chart, template := rendering.Input.Chart, inputs.Template
	if chart == nil || len(template.Status.Charts) == 0 {
		return nil
	}
	err := template.CheckArchive(chart.Archive)
	if errors.Is(err, engine.ErrUnrecordedArchive) && inputs.Digest != w.Owner.Status.InputsDigest {
		return nil
	}
	return err
}
