package plan

import (
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// removal decides about the objects that leave the inventory.
type removal struct {
	*Snapshot
	// heldUIDs are the live objects that stay, and heldDigests the UID digests of those that no cache shows.
	heldUIDs    map[types.UID]bool
	heldDigests map[string]bool
	// occupied are the containers of the objects that are known to stay.
	occupied map[container]bool
	// awaiting is set when something leaves that may be an operator, or one of its needs.
	awaiting bool
	// firstStep is the lowest step that has something left to delete.
	firstStep int
}

// container is a Namespace, or the CRD of a kind. Deleting one deletes what it holds.
type container struct{ namespace, group, kind string }

func newRemoval(p Plan) removal {
	r := removal{Snapshot: p.snapshot}
	if !r.any(p.leaves) {
		return r
	}
	r.heldUIDs, r.heldDigests, r.occupied = map[types.UID]bool{}, map[string]bool{}, map[container]bool{}
	for _, o := range r.Objects {
		switch {
		case p.leaves(o):
		case o.Live != nil:
			r.heldUIDs[o.Live.UID] = true
		default:
			r.heldDigests[o.Entry.UID] = true
		}
	}
	for _, o := range r.Objects {
		if !p.leaves(o) && !o.isHook() || r.outlivesInstance(o) {
			id := o.Ref.ID()
			r.occupied[container{namespace: id.Namespace}], r.occupied[container{group: id.Group, kind: id.Kind}] = true, true
		}
	}
	r.firstStep = math.MaxInt
	for _, o := range r.Objects {
		if p.leaves(o) && !o.isHook() && o.done == nil && !r.absent(o) && !o.namespaceGoing && !r.outlivesInstance(o) && !r.isOccupied(o) {
			r.awaiting, r.firstStep = r.awaiting || mayServeFinalizers(o.Ref.ID()), min(r.firstStep, o.position.step)
		}
	}
	return r
}

func (r removal) decide(o *Object) Action {
	awaited := r.awaiting && goesFirst(o.Ref.ID()) || o.position.step > r.firstStep && !o.isHook()
	switch {
	case o.failure != nil:
		return Action{Verb: Fail, Failure: o.failure}
	case o.done != nil && (o.done.Verb == Release || o.done.Verb == Delete && !awaited):
		return Action{Verb: Forget, Reason: Gone}
	case o.namespaceGoing && (r.absent(o) || !awaited && (o.Live == nil || !o.Live.VendorFinalizer)):
		// Kubernetes deletes it, whatever its policy and whatever we are granted.
		return Action{Verb: Forget, Reason: Gone}
	case o.Reading == nil && (!r.owns(o) || o.done != nil):
		return Action{Verb: Read, Reason: NotRendered}
	case o.Live == nil:
		return Action{Verb: Forget, Reason: Gone}
	case r.heldUIDs[o.Live.UID] || r.heldDigests[inventory.UIDDigest(o.Live.UID)]:
		return Action{Verb: Forget, Reason: StillHeld}
	case !r.owns(o):
		return Action{Verb: Forget, Reason: NotOurs}
	}
	return r.decideOwned(o, awaited)
}

func (r removal) decideOwned(o *Object, awaited bool) Action {
	switch {
	case r.kept(o) && !o.namespaceGoing:
		return Action{Verb: Release, Reason: KeptByPolicy, Adopted: o.Entry.Adopted}
	case r.isOccupied(o) || o.contents == holdsKept:
		return Action{Verb: Release, Reason: HoldsKept, Adopted: o.Entry.Adopted}
	case o.Live.VendorFinalizer && o.markFailure != nil:
		return Action{Verb: Fail, Failure: o.markFailure}
	case o.Live.VendorFinalizer:
		return Action{Verb: Mark, Reason: MarksDiffer, Adopted: o.Entry.Adopted}
	case o.Live.Terminating || o.namespaceGoing || o.done != nil:
		if awaited && r.Now.Before(r.waitEnds(o)) {
			return Action{Verb: Wait, Reason: NotRendered}
		}
		return Action{Verb: Forget, Reason: Gone}
	case o.Ref.ID().IsContainer() && o.contents == notInspected:
		return Action{Verb: Inspect, Reason: NotRendered}
	}
	return Action{Verb: Delete, Reason: NotRendered, Foreground: awaited && ownsPods(o.Ref.ID())}
}

func ownsPods(id object.ID) bool { return id.Group == "apps" || id.Group == "batch" }

func (r removal) absent(o *Object) bool { return o.Live == nil && o.Reading != nil }

func (r removal) kept(o *Object) bool {
	return r.Goal == ReleaseAll || marks.Kept(o.Live.Marks(), o.Entry.Adopted) || r.mayBeChartCRD(o) || outlivesAsHook(o)
}

// mayBeChartCRD errs on the side of keeping where an older release did not note a CRD's source.
func (r removal) mayBeChartCRD(o *Object) bool {
	source := o.Entry.Source
	return source == inventory.ChartCRDs || source == "" && r.MayBeChart && object.IsCRD(o.Ref.ID())
}

// outlivesInstance reports whether a leaving object is known to stay in the cluster.
func (r removal) outlivesInstance(o *Object) bool {
	if o.Live == nil || o.Live.Terminating || o.namespaceGoing {
		return false
	}
	if r.owns(o) {
		return r.kept(o)
	}
	return o.Reading != nil
}

// isOccupied reports whether o is a container of an object that is known to stay.
func (r removal) isOccupied(o *Object) bool {
	held, isContainer := asContainer(o)
	return isContainer && r.occupied[held]
}

func asContainer(o *Object) (_ container, ok bool) {
	switch id := o.Ref.ID(); {
	case id.Is("", "Namespace"):
		return container{namespace: id.Name}, true
	case id.IsContainer() && o.Live != nil:
		_, group, _ := strings.Cut(id.Name, ".")
		return container{group: group, kind: o.Live.Definition().Kind}, true
	}
	return container{}, false
}

func (c container) holds(ref object.Ref) bool {
	id := ref.ID()
	return slices.Contains([]container{{namespace: id.Namespace}, {group: id.Group, kind: id.Kind}}, c)
}

// waitBegan returns when the wait for an object to go began, or the zero time if that is not known.
func (s *Snapshot) waitBegan(o *Object) time.Time {
	if o.Live != nil && o.Live.Terminating {
		return o.Live.DeletedAt()
	}
	return s.DeletedAt
}

func (s *Snapshot) waitEnds(o *Object) time.Time {
	if began := s.waitBegan(o); !began.IsZero() {
		return began.Add(s.Timeout)
	}
	return s.Now.Add(s.Timeout)
}
