package plan

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// removal decides about the objects that leave the inventory.
type removal struct {
	*Snapshot
	occasion occasion
	// staying has the UID digests of the objects that stay. That of the entry stands in where no cache shows one.
	staying map[string]bool
	// occupied are the containers of the objects that are known to stay.
	occupied map[container]bool
	// guarded are those of the objects whose prune is held.
	guarded map[container]bool
	// holdsChild is set when one of those is an instance, whose data may be in any container.
	holdsChild bool
	// claimsSurvive is that of a candidate, and claimsMatter is set while that could still be news.
	claimsSurvive, claimsMatter bool
	// awaiting is set when something leaves that may be an operator, or one of its needs.
	awaiting bool
	// firstStep is the lowest step that has something left to delete.
	firstStep int
}

// container is a Namespace, or the CRD of a kind. Deleting one deletes what it holds.
type container struct{ namespace, group, kind string }

func newRemoval(p Plan) removal {
	r := removal{Snapshot: p.snapshot, occasion: occasions[p.snapshot.Goal]}
	if !r.any(p.leaves) {
		return r
	}
	r.staying, r.occupied, r.guarded = map[string]bool{}, map[container]bool{}, map[container]bool{}
	for _, o := range r.Objects {
		switch {
		case p.leaves(o):
		case o.Live != nil:
			r.staying[inventory.UIDDigest(o.Live.UID)] = true
		default:
			r.staying[o.Entry.UID] = true
		}
		if stays := !p.leaves(o) && !o.isHook(); stays || r.outlivesInstance(o) {
			addContainers(r.occupied, o)
		} else if r.isHeld(o) {
			addContainers(r.guarded, o)
			r.holdsChild = r.holdsChild || r.IsInstance(o.Ref.ID())
		}
	}
	r.claimsSurvive, r.claimsMatter = r.ClaimsSurvive || r.leavesClaims(), r.watchesClaims()
	r.firstStep = math.MaxInt
	for _, o := range r.Objects {
		if p.leaves(o) && !o.isHook() && r.awaitsDeletion(o) {
			r.awaiting, r.firstStep = r.awaiting || mayServeFinalizers(o.Ref.ID()), min(r.firstStep, o.position.step)
		}
	}
	return r
}

func addContainers(containers map[container]bool, of *Object) {
	id := of.Ref.ID()
	containers[container{namespace: id.Namespace}], containers[container{group: id.Group, kind: id.Kind}] = true, true
}

// isHeld reports whether a leaving object awaits consent.
func (r removal) isHeld(o *Object) bool {
	going := o.done != nil || o.namespaceGoing || o.Live == nil || o.Live.Terminating
	return !going && !r.handsOver(o) && fateOf(candidateOf(o, r.occasion), r.Pruning).loss != inventory.NoLoss
}

// occasions leaves out the goals that only prune.
var occasions = map[Goal]occasion{DeleteAll: uninstalled, ReleaseAll: orphaned}

func (r removal) fate(o *Object) fate {
	c := candidateOf(o, r.occasion)
	c.claimsSurvive, c.handsOver = r.claimsSurvive && !r.deletesByPolicy(o.Ref.Namespace), r.handsOver(o)
	if held, isContainer := asContainer(o); isContainer {
		c.holdsKept, c.holdsHeld = r.occupied[held] || c.contents.kept, r.guarded[held] || r.holdsChild && c.contents.ofOthers
	}
	return fateOf(c, r.Pruning)
}

// deletesByPolicy reports whether a namespace is the instance's own, and is to go with all its claims.
func (r removal) deletesByPolicy(namespace string) bool {
	o := r.find(object.ID{Kind: "Namespace", Name: namespace})
	return o != nil && r.owns(o) && o.Live.Marks().Policy == api.PolicyDelete
}

// decide gives the next thing to do on the way to an object's fate.
func (r removal) decide(o *Object, f fate) Action {
	forget := Action{Verb: Forget, Reason: Gone}
	awaited := r.mustBeGoneFirst(o)
	holdsUpNothing := !awaited && (o.Live == nil || !o.Live.VendorFinalizer)
	switch {
	case o.failure != nil:
		return Action{Verb: Fail, Failure: o.failure}
	case o.endedWith(Release), o.endedWith(Delete) && !awaited:
		return forget
	case o.namespaceGoing && (o.absent() || holdsUpNothing):
		// Kubernetes deletes it, whatever its policy and whatever we are granted.
		return forget
	case o.Reading == nil && (!r.owns(o) || o.done != nil):
		return Action{Verb: Read, Reason: NotRendered}
	case r.claimsMatter && o.contents == nil && o.Ref.ID().IsStatefulSet() && (o.Live == nil || o.Live.Terminating):
		// Its claims may still be there.
		return Action{Verb: Inspect, Reason: Gone}
	case o.Live == nil:
		return forget
	case r.staying[inventory.UIDDigest(o.Live.UID)]:
		return Action{Verb: Forget, Reason: StillHeld}
	case !r.owns(o):
		return Action{Verb: Forget, Reason: NotOurs}
	}
	going := o.Live.Terminating || o.namespaceGoing || o.done != nil
	switch {
	case f.verb == Release && !o.namespaceGoing:
		return Action{Verb: Release, Reason: f.reason, Adopted: o.Entry.Adopted}
	case o.Live.VendorFinalizer && o.markFailure != nil:
		return Action{Verb: Fail, Failure: o.markFailure}
	case o.Live.VendorFinalizer:
		return Action{Verb: Mark, Reason: MarksDiffer, Adopted: o.Entry.Adopted}
	case going && awaited && r.Now.Before(r.waitEnds(o)):
		return Action{Verb: Wait, Reason: f.reason}
	case going:
		return forget
	case o.contents == nil && (f.dependsOnContents || r.claimsMatter && r.mayLeaveClaims(o.Ref.ID())):
		return Action{Verb: Inspect, Reason: f.reason}
	}
	return Action{Verb: Delete, Reason: f.reason, Foreground: awaited && ownsPods(o.Ref.ID())}
}

// mustBeGoneFirst reports whether other deletions wait for the end of this one.
func (r removal) mustBeGoneFirst(o *Object) bool {
	needsOperator := r.awaiting && goesFirst(o.Ref.ID())
	inLaterStep := o.position.step > r.firstStep && !o.isHook()
	return needsOperator || inLaterStep
}

func ownsPods(id object.ID) bool { return id.Group == "apps" || id.Group == "batch" }

// awaitsDeletion reports whether a leaving object may still be ours to delete.
func (r removal) awaitsDeletion(o *Object) bool {
	going := o.done != nil || o.absent() || o.namespaceGoing
	return !going && !r.outlivesInstance(o) && !r.isOccupied(o) && !r.isHeld(o)
}

// outlivesInstance reports whether a leaving object is known to stay in the cluster.
func (r removal) outlivesInstance(o *Object) bool {
	if o.Live == nil || o.Live.Terminating || o.namespaceGoing {
		return false
	}
	if r.owns(o) {
		return isKept(candidateOf(o, r.occasion))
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
