package catalogue

import (
	"context"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/engine"
)

// entryFor describes a Template at the revision that a new instance gets. During a rollout, that is not the one in its spec.
func (v Viewer) entryFor(ctx context.Context, template *api.Template) entry {
	newest := engine.Compile(template)
	stable, err := v.Cluster.At(ctx, newest, newest.StableRevision())
	if err != nil {
		v.Notes.Line(display.Yellow.Of("note: "), display.Plain.Sprintf("a new instance of %s/%s gets revision %s, which cannot be read (%v). "+
			"This is the coming revision, whose parameters may not work yet", template.Namespace, template.Name, newest.StableRevision(), withRemedy(err)))
		stable = newest
	}
	e := entryOf(stable.Template)
	if e.Revision = stable.Revision; stable.Revision != newest.Revision {
		if e.ComingRevision = newest.Revision; e.Problem != "" {
			e.Problem = "The coming revision is not valid: " + e.Problem
		}
	}
	return e
}

func (v Viewer) printRevision(e entry) {
	if e.ComingRevision != "" {
		v.Out.Line(display.Plain.Sprintf("Revision: %s, which new instances get until %s is rolled out", e.Revision, e.ComingRevision))
	}
}
