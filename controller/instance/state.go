package instance

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/templet-io/templet/apply/plan"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/instance/backoff"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// An instance may change its objects this often. Only one that feeds its own
// inputs, such as a list that holds what it renders, ever reaches the limit.
const (
	applyBurst = 100
	applyRate  = rate.Limit(1)
)

// state is what the controller remembers of an instance. None of it is needed after a restart.
type state struct {
	// rendered follows the instance's objects, and inputs everything else that a pass reads.
	rendered, inputs *informers.Subscription
	writer           *writer.Writer
	finished         finishedJobs
	awaited          atomic.Pointer[awaitedHealth]

	// Only the apply queue uses this, and it has one worker on a key at a time.
	applying memory
}

// memory is what one pass leaves for the next.
type memory struct {
	uid types.UID
	// arrivedUsed is status.restored, from before it is stored. A restore creates an instance with our finalizer and no status.
	arrivedUsed bool
	lastFailure renders.LastFailure
	backOff     backoff.Repairs
	pace        *rate.Limiter
	drafts      engine.Generated
	// oldVersions is a copy of what the records have, unless that was too large for them.
	oldVersions []plan.OldVersion
	deletion    deletionProgress
	// staleRenders counts the passes in a row that were cut short by a changed output.
	staleRenders int
	// awaitsRender is set while the passes wait behind a slow render.
	awaitsRender bool
	// definedKindAt is when the instance last applied a CRD.
	definedKindAt time.Time
}

func (r *Reconciler) newState(k object.Key) *state {
	s := &state{inputs: r.config.Hub.Subscribe(func(change informers.Change) {
		if r.concernsInputs(r.config.Instances.Get(k), change) {
			r.ApplyQueue.Add(k)
		}
	})}
	s.rendered = r.config.Hub.Subscribe(func(change informers.Change) { r.renderedChanged(k, s, change) })
	s.writer = writer.New(&r.writers, k, writer.Objects{Get: s.cached, Definition: s.definition, FinishedJob: s.finished.get})
	return s
}

func (r *Reconciler) state(k object.Key) *state {
	return r.states.Of(k, func() bool { return r.config.Instances.Get(k) != nil })
}

func (s *state) close() {
	s.rendered.Close()
	s.inputs.Close()
}

// memoryOf starts afresh for a new instance of an old name.
func (s *state) memoryOf(instance *api.TemplateInstance) *memory {
	if s.applying.uid != instance.UID {
		blank := len(instance.Status.RenderedResources) == 0 && len(instance.Status.Conditions) == 0
		s.applying = memory{
			uid: instance.UID, pace: rate.NewLimiter(applyRate, applyBurst),
			arrivedUsed: blank && slices.Contains(instance.Finalizers, api.FinalizerInstance),
		}
	}
	s.applying.arrivedUsed = s.applying.arrivedUsed || instance.Status.Restored
	return &s.applying
}
