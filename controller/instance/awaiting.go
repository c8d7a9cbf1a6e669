package instance

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// awaitedHealth has the objects whose health a step or a prune waits for. It is
// true for one that a Template's check judges, since then any change may count.
type awaitedHealth map[types.UID]bool

// await makes a change in the health of these objects, and of no others, wake the apply path.
func (r *Reconciler) await(k object.Key, state *state, found report.Findings) {
	if found.Outcome == nil || len(found.Outcome.Unready) == 0 {
		state.awaited.Store(nil)
		return
	}
	awaited := awaitedHealth{}
	for _, unready := range found.Outcome.Unready {
		if unready.Live != nil {
			awaited[unready.Live.UID] = found.Evaluation.Template.Health.Checks(unready.Ref)
		}
	}
	state.awaited.Store(&awaited)
	// An event may have come between the plan and now.
	for _, unready := range found.Outcome.Unready {
		now, _ := state.rendered.Rendered(unready.Ref)
		changed := now != nil && unready.Live != nil && now.ResourceVersion != unready.Live.ResourceVersion
		if changed && state.concernsWait(informers.Change{Previous: unready.Live, Next: now}) {
			r.ApplyQueue.Add(k)
		}
	}
}

func (s *state) concernsWait(change informers.Change) bool {
	awaited := s.awaited.Load()
	if awaited == nil || change.Previous == nil || change.Next == nil {
		return false
	}
	checked, isAwaited := (*awaited)[change.Next.UID]
	before, after := change.Previous.Health(), change.Next.Health()
	judgedAnew := before.State != after.State || before.NoStatus != after.NoStatus || before.AwaitsConsumer != after.AwaitsConsumer
	return isAwaited && (checked || judgedAnew)
}
