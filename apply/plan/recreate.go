package plan

import (
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// decideReplacement decides about an object that cannot be updated: a Job of
// another version, or one whose immutable fields the server has refused to change.
func (s *Snapshot) decideReplacement(o *Object, reason Reason, adopted bool) Action {
	stops := StopsStage
	if reason == Drifted {
		stops = StopsPruning
	}
	switch _, current := s.liveVersion(o); {
	case o.Ref.IsJob() && (current || reason == Drifted):
		return fail(o, api.ReasonApplyFailed, fmt.Errorf("%w; a Job runs once for each version: change its render to replace it, or delete it", o.immutable), StopsPruning)
	case o.Ref.IsJob() && o.Live.Job.State == object.JobRunning:
		return Action{Verb: Recreate, Hold: ForJob}
	case o.Ref.IsJob() && o.Reading == nil:
		// The cache may not show yet that a suspended Job was started.
		return Action{Verb: Read}
	case o.Ref.IsJob():
	case holdsData(o.Ref.ID()):
		return fail(o, api.ReasonApplyFailed, fmt.Errorf("%w; a %s is never recreated: restore the field, or render the object under a new name",
			o.immutable, o.Ref.Kind), stops)
	case !marks.MayRecreate(*o.Rendered):
		return fail(o, api.ReasonApplyFailed, fmt.Errorf("%w; restore the field, or let templet replace the object by rendering it with the annotation %s: %s",
			o.immutable, api.AnnotationOnImmutable, api.OnImmutableRecreate), stops)
	}
	// What was adopted stays kept in its new form.
	return Action{Verb: Recreate, Adopted: adopted}
}

// isReplaced reports whether a terminating object is one that templet itself deletes and creates again.
func isReplaced(o *Object) bool {
	optedIn := !holdsData(o.Ref.ID()) && marks.MayRecreate(*o.Rendered)
	return o.Ref.IsJob() || optedIn
}
