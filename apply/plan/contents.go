package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Inspection is the answer to an Inspect.
type Inspection struct {
	// Occupants are the objects in a Namespace, or of a CRD's kind. For any other object they are the claims that it could own.
	Occupants []Found
	// Descendants are the objects of a child instance, and of its own children.
	Descendants []Descendant
	// Denied names the grant that a part of the answer is missing for.
	Denied error
}

// Descendant is an object of a child instance.
type Descendant struct {
	Entry inventory.Entry
	// Orphaned is set when deleting the child would release it.
	Orphaned      bool
	DeletesClaims bool
}

// Found is an object that a list has shown: to an Inspect, or to a search by marks.
type Found struct {
	Ref   object.Ref
	Marks object.Marks
	// Controlled is set when an ownerReference names its controller.
	Controlled, Terminating bool
	// Instance is the one that its marks name, or nil. Only an Inspect fills it in, and Owners.
	Instance *api.TemplateInstance
	Owners   []Owner
}

// Owner is what an ownerReference names.
type Owner struct {
	ID  object.ID
	UID types.UID
	// Gone is set when it no longer exists, and Denied when that may not be looked up.
	Gone   bool
	Denied error
	Owners []Owner
}

func anyOwner(owners []Owner, matches func(Owner) bool) bool {
	return slices.ContainsFunc(owners, func(owner Owner) bool { return matches(owner) || anyOwner(owner.Owners, matches) })
}

func (o Found) isKept() bool {
	// A workload copies its annotations to these, and they go when it does.
	copied := o.Controlled && (o.Ref.Kind == "ReplicaSet" || o.Ref.Kind == "ControllerRevision")
	if copied || o.Terminating {
		return false
	}
	c := candidate{id: o.Ref.ID(), occasion: contained, marks: o.Marks}
	if o.Instance != nil && DeletionGoal(o.Instance) == ReleaseAll {
		c.occasion = orphaned
	}
	return isKept(c)
}

// contents is what an Inspection means for its object.
type contents struct {
	// kept is set for a container of an object that stays, and ofOthers for one with someone else's claim or resource.
	kept, ofOthers bool
	// loss is what would be deleted with any other object, and leavesClaims is set if claims would outlive it.
	loss         inventory.Loss
	leavesClaims bool
	// unseen says why there may be more.
	unseen error
}

func (s *Snapshot) contentsOf(o *Object, found Inspection) contents {
	id := o.Ref.ID()
	occupants := slices.DeleteFunc(slices.Clone(found.Occupants), func(occupant Found) bool { return occupant.Terminating })
	if id.IsContainer() {
		ofOthers := func(occupant Found) bool {
			return (object.IsCRD(id) || occupant.Ref.ID().IsClaim()) && occupant.Marks.InstanceRef != s.Owner.Ref() && !s.goesWithUs(occupant.Owners)
		}
		return contents{kept: slices.ContainsFunc(occupants, Found.isKept), ofOthers: slices.ContainsFunc(occupants, ofOthers), unseen: found.Denied}
	}

	c := s.claimsOf(id, occupants)
	for _, descendant := range found.Descendants {
		inner := s.claimsOf(descendant.Entry.Ref.ID(), occupants)
		loss := lossOf(candidate{id: descendant.Entry.Ref.ID(), secrecy: descendant.Entry.Secrecy, deletesClaims: descendant.DeletesClaims, contents: contents{loss: inner.loss}})
		switch {
		case descendant.Entry.IsHook(), !descendant.Entry.WasApplied() && !descendant.Entry.Unhashed:
		case descendant.Orphaned:
			c.leavesClaims = c.leavesClaims || inner.leavesClaims || loss != inventory.NoLoss
		default:
			if c.leavesClaims, c.unseen = c.leavesClaims || inner.leavesClaims, cmp.Or(c.unseen, inner.unseen); loss != inventory.NoLoss {
				c.loss = inventory.ChildData
			}
		}
	}
	if found.Denied != nil {
		c.unseen, c.leavesClaims = found.Denied, c.leavesClaims || s.mayLeaveClaims(id)
	}
	return c
}

// goesWithUs reports whether the garbage collector deletes an object once the instance's own are gone.
func (s *Snapshot) goesWithUs(owners []Owner) bool {
	stays := func(owner Owner) bool {
		isOurs := s.any(func(o *Object) bool { return o.Entry.IsOf(owner.UID) })
		return !owner.Gone && !isOurs && !s.goesWithUs(owner.Owners)
	}
	return len(owners) > 0 && !slices.ContainsFunc(owners, stays)
}

// claimsOf says what becomes of the claims when one object is deleted. It goes by names, since a restore changes UIDs.
func (s *Snapshot) claimsOf(id object.ID, claims []Found) (c contents) {
	for _, claim := range claims {
		if id.Namespace != "" && id.Namespace != claim.Ref.Namespace {
			continue
		}
		owned := anyOwner(claim.Owners, func(owner Owner) bool {
			if owner.Denied != nil && s.mayMake(id, owner.ID) {
				c.unseen = owner.Denied
			}
			return owner.ID.Is(id.Group, id.Kind) && owner.ID.Name == id.Name
		})
		switch {
		case owned:
			c.loss = inventory.Claims
		case id.IsStatefulSet() && IsNamedAfter(claim.Ref.Name, id.Name), id == claim.Ref.ID() && claim.isKept():
			c.leavesClaims = true
		}
	}
	return c
}

// mayMake reports whether an object's controller could have made another. An operator may make
// anything. Without this, one owner that may not be read would hold every prune in its namespace.
func (s *Snapshot) mayMake(id, other object.ID) bool {
	if id.IsCustom() {
		return !s.IsInstance(id)
	}
	return ownsPods(id) && (other.Is("", "Pod") || other.Is("apps", "ReplicaSet") || other.Is("batch", "Job"))
}

func (s *Snapshot) mayLeaveClaims(id object.ID) bool { return id.IsStatefulSet() || s.IsInstance(id) }

var ordinal = regexp.MustCompile(`-\d+$`)

// IsNamedAfter reports whether a claim has the name TEMPLATE-SET-ORDINAL. Nothing else ties it to its StatefulSet.
func IsNamedAfter(claim, statefulSet string) bool {
	at := ordinal.FindStringIndex(claim)
	return at != nil && strings.HasSuffix(claim[:at[0]], "-"+statefulSet)
}
