package plan

import (
	"errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// maxAttempts bounds the writes to an object that others keep changing.
const maxAttempts = 5

var errKeepsChanging = errors.New("it changed under every attempt to write it")

// Result is what came of one action. With nothing set, the action was carried out.
type Result struct {
	Action  Action
	Failure *Failure
	// Reading answers a Read or a Mark. After any other verb it says that the object
	// was not the one that the plan expected, and that nothing was written.
	Reading *Reading
	// Accepted says that a dry run passed, and that the write itself is still to be made.
	Accepted bool
	// NamespaceGoing says that the object's namespace is terminating or gone.
	NamespaceGoing bool
	// Immutable is the refusal of an Update, from a server that would accept the same object as a new one.
	Immutable *Failure
	// Inspection answers an Inspect.
	Inspection Inspection
	// Applied is the server's answer to a Create or an Update, and the rest comes with it.
	Applied    *object.Live
	Generation int64
	Memory     ignore.Memory
	// DroppedFields were left out, because the kind lacks them.
	DroppedFields []string
	SmallClaims   []SmallClaim
}

// Update takes in the results of the actions that were due.
func (s *Snapshot) Update(results []Result) {
	for _, result := range results {
		o, verb := result.Action.Object, result.Action.Verb
		o.triedOldVersion = result.Action.ToOldVersion
		switch {
		case result.Failure != nil && verb == Mark:
			o.markFailure = result.Failure
		case result.Failure != nil:
			o.failed(result)
		case result.NamespaceGoing:
			o.namespaceGoing, o.Live, o.Reading = true, nil, &Reading{}
		case result.Reading != nil:
			s.see(o, result.Reading)
			o.countAttempt(verb)
			if verb == Mark {
				o.writes = append(o.writes, result)
			}
		case result.Immutable != nil && result.Action.ToOldVersion:
			o.Old = nil
		case result.Immutable != nil && o.isHook() && isStorage(o.Ref.ID()):
			o.failure = &Failure{Ref: o.Ref, Reason: api.ReasonApplyFailed, Err: result.Immutable.Err, Stops: StopsPruning}
		case result.Immutable != nil:
			o.immutable, o.Accepted = result.Immutable, false
			s.recorded = s.recorded && o.RunsOnce()
		case result.Accepted:
			o.Accepted = true
		case verb == Inspect:
			o.contents = new(s.contentsOf(o, result.Inspection))
		case result.Applied != nil:
			s.applied(result)
		case verb == Recreate:
			s.deletedForRecreate(o, result.Action)
		default:
			// Only another look can tell whether finalizers keep a deleted object.
			o.done, o.Reading = &result.Action, nil
		}
	}
	// A batch's writes run side by side, so a refusal in the same batch may have come before the change.
	s.retryRefused(results)
}

func (o *Object) failed(result Result) {
	o.overQuota = result.Failure.OverQuota && result.Action.Verb == Create
	// A quota takes a moment to notice a deletion.
	if stillCounted := o.overQuota && o.did(withVerb(Recreate)) && !o.isHook(); !stillCounted {
		o.failure = result.Failure
	}
}

func (s *Snapshot) deletedForRecreate(o *Object, action Action) {
	if o.RunsOnce() {
		o.Entry.Content = ""
	} else {
		o.Old = s.replaced(action)
	}
	o.Live, o.Reading, o.immutable, o.Accepted = nil, nil, nil, false
	o.writes, o.drifted, o.Entry.Adopted = append(o.writes, Result{Action: action}), true, action.Adopted
	o.countAttempt(Recreate)
}

func (o *Object) countAttempt(verb Verb) {
	if verb == Read {
		return
	}
	if o.attempts++; o.attempts <= maxAttempts {
		return
	}
	switch failure := (&Failure{Ref: o.Ref, Reason: api.ReasonApplyFailed, Err: errKeepsChanging}); verb {
	case Mark:
		o.markFailure = failure
	case Release, Delete:
		o.failure, failure.Reason = failure, api.ReasonDisposalFailed
	default:
		o.failure, failure.Stops = failure, StopsPruning
	}
}

func (s *Snapshot) see(o *Object, reading *Reading) {
	o.Reading, o.Live, o.Accepted, o.immutable = reading, nil, false, nil
	if reading.Object != nil {
		o.Live = object.NewRenderedLive(reading.Object.DeepCopy())
		s.takeBack(o)
		s.notePaths(o)
	}
	s.noteRun(o)
	o.drifted = !s.retired(o) && (o.drifted || s.hasDrifted(o))
}

func (s *Snapshot) applied(answer Result) {
	action, o, live := answer.Action, answer.Action.Object, answer.Applied
	o.writes = append(o.writes, answer)
	// A repair that met the rendered values has nothing to announce.
	if action.Reason == Drifted && o.Live != nil && o.Live.SameContent(live) {
		action.Verb = Keep
	}
	if o.done, o.Live, o.Reading = &action, live, nil; !action.ToOldVersion {
		o.Old = nil
	}
	o.Accepted, o.drifted, s.outputsInDoubt = false, false, s.Render.ReadsOutputs

	entry := inventory.Entry{
		Ref: o.Ref, Generation: answer.Generation, Adopted: action.Adopted, Step: o.Entry.Step, Source: o.Entry.Source,
		UID: inventory.UIDDigest(live.UID), Content: inventory.ContentDigest(live.UID, o.Rendered.JSON),
	}
	if !o.isHook() {
		entry.Fields, entry.Values = inventory.FieldsDigest(live, s.Ignored), inventory.OwnValuesDigest(live, s.Ignored)
		if s.OwnsWholeSpec(o) {
			entry.Values = inventory.ValuesDigest(live, s.Ignored)
		}
		entry.Paths, entry.Shared = inventory.PathsDigest(live, answer.Memory.Rendered), answer.Memory.Shared
	}
	if o.RunsOnce() {
		entry.Run.Version = s.RunVersion(o)
	}
	if action.ToOldVersion {
		// Its change is still to come.
		o.done, entry.Content, entry.Secrecy = nil, "", o.Entry.Secrecy
	} else {
		entry.Secrecy, entry.Version = s.secrecyOf(o), s.versionToNote(o)
	}
	o.Entry = entry
	s.noteRun(o)
}
