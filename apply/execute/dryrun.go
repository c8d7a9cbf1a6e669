package execute

import (
	"context"

	"github.com/templet-io/templet/apply/plan"
)

// DryRun asks the server about every change of a snapshot, whatever it waits for, and writes
// nothing. The snapshot then knows which changes are refused, and which need a recreation.
func (e Executor) DryRun(ctx context.Context, snapshot *plan.Snapshot) {
	for untried := plan.Untried(snapshot); len(untried) > 0; untried = plan.Untried(snapshot) {
		b := newBatch(e, snapshot)
		b.readOnly = true
		snapshot.Update(each(untried, func(action plan.Action) plan.Result {
			if action.Verb == plan.Read {
				return b.runOne(ctx, action)
			}
			return b.apply(ctx, action, true)
		}))
	}
}
