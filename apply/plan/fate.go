package plan

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// occasion is why an object may go.
type occasion int

const (
	// pruned objects are no longer rendered.
	pruned occasion = iota
	// uninstalled objects belong to an instance that is deleted, and orphaned ones to one that lets all its objects go.
	uninstalled
	orphaned
	// spent hooks have ended, and their hook-delete-policy names that end.
	spent
	// contained objects would go with their Namespace or CRD, whoever they belong to.
	contained
	// recreated objects make way for their new version.
	recreated
)

// candidate is all that an object's fate depends on.
type candidate struct {
	id       object.ID
	occasion occasion
	marks    object.Marks
	// adopted and source are from the object's entry, if it has one.
	adopted bool
	source  inventory.Source
	// holdsKept is set for a container of an object that stays.
	holdsKept bool
	// holdsHeld is set for a container of an object whose prune is held.
	holdsHeld bool
	// secrecy and consented are from the entry. approved is set once a person has approved the hold itself.
	secrecy             inventory.Secrecy
	consented, approved bool
	// claimsSurvive is set when a claim of its instance outlives that.
	claimsSurvive bool
	// deletesClaims is that of the live object.
	deletesClaims bool
	// handsOverClaims is set for a StatefulSet whose replacement takes over its Pods and claims.
	handsOverClaims bool
	// handsOver is set for a child instance that is being converted.
	handsOver bool
	// isRepair is set when only an outside change asks for its recreation.
	isRepair bool
	// emptied is set when the object has left with all the others.
	emptied bool
	// contents is what an inspection has shown, in this pass or an earlier one.
	contents contents
}

func candidateOf(o *Object, why occasion) candidate {
	entry := o.Entry
	c := candidate{
		id: o.Ref.ID(), occasion: why, adopted: entry.Adopted, source: entry.Source, secrecy: entry.Secrecy, emptied: o.emptied,
		consented: entry.Consented, approved: entry.Clearance == inventory.Approved,
	}
	if o.contents != nil {
		c.contents = *o.contents
	} else if entry.Loss != inventory.UnknownLoss {
		c.contents.loss = entry.Loss
	}
	if o.Live != nil {
		c.marks, c.deletesClaims = o.Live.Marks(), o.Live.DeletesClaims
	}
	return c
}

// fate is what becomes of an object that may go.
type fate struct {
	// verb is Delete or Release.
	verb   Verb
	reason Reason
	// holds must all have ended first. The prune phase tells when they have.
	holds []Hold
	// loss comes with ForConsent.
	loss inventory.Loss
	// dependsOnContents is set when an inspection could still change the fate.
	dependsOnContents bool
}

// fateOf is the one place that decides whether an object is deleted, released or held.
//
// For example, a claim without a policy that a chart made as a hook is deleted when its
// hook-delete-policy says so, but released when its instance is deleted. An ordinary claim
// is deleted with its instance, and held when it leaves the render.
func fateOf(c candidate, pruning Pruning) fate {
	if c.occasion == recreated {
		return fateOfRecreated(c)
	}
	policy, isHook := c.marks.Policy, c.source == inventory.Hook
	adopted := c.adopted || c.marks.Adopted
	// Charts make such an object a hook so that an uninstall leaves it.
	hookWithData := isHook && (isStorage(c.id) || c.id.Is("", "Secret"))
	// Deleting an instance asks for its own objects to go, and says nothing about what else they hold.
	unasked := c.occasion == uninstalled && policy == ""
	onlyCopy := c.id.Is("", "Secret") && !isHook && c.secrecy == inventory.Unrecorded

	f := fate{verb: Release}
	switch {
	case c.occasion == orphaned:
		f.reason = Orphaned
	case c.occasion == contained && c.marks.ReleasedFrom != "":
		f.reason = ReleasedBefore
	case c.marks.HelmKeep, policy != "" && policy != api.PolicyDelete:
		// A policy that someone misspelled on the live object keeps it too.
		f.reason = KeptByPolicy
	case policy == "" && adopted:
		f.reason = WasAdopted
	case c.source == inventory.ChartCRDs, c.source == inventory.MaybeChartCRDs:
		f.reason = FromChartCRDs
	case c.holdsKept:
		f.reason = HoldsKept
	case unasked && c.contents.ofOthers:
		f.reason = HoldsOthers
	case unasked && c.id.IsContainer() && c.contents.unseen != nil:
		f.reason = MayHoldOthers
	case unasked && c.claimsSurvive && onlyCopy:
		f.reason = OpensClaims
	case c.occasion == spent && c.id.IsContainer():
		f.reason = MayHoldData
	case c.occasion == spent:
		f.verb, f.reason = Delete, HookEnded
	case policy == "" && hookWithData:
		f.reason = MayHoldData
	default:
		f.verb, f.reason = Delete, NotRendered
	}
	// Nothing goes with a child that hands over, and its successor cannot be healthy before it has gone.
	if f.dependsOnContents = c.id.IsContainer(); c.occasion != pruned || c.handsOver {
		return f
	}

	// A Namespace's policy, or a plan that lists it, says nothing about a held claim in it.
	hasConsent := c.approved || (policy == api.PolicyDelete || c.consented) && !c.holdsHeld
	if needsConsent := f.verb == Delete && !isHook && !hasConsent; needsConsent {
		if f.loss = lossOf(c); f.loss == inventory.NoLoss {
			f.dependsOnContents = true
		} else {
			f.holds = append(f.holds, ForConsent)
		}
	}

	limited := pruning.Limit.Allowed != nil && !isHook
	if limited && f.verb == Delete {
		f.holds = append(f.holds, ForLimit)
	}
	if pruning.AwaitsHealth {
		f.holds = append(f.holds, ForHealth)
	}
	if pruning.AwaitsRollout {
		f.holds = append(f.holds, ForRollout)
	}
	return f
}

// fateOfRecreated is the part of fateOf for an object that cannot be released, since its name is needed.
func fateOfRecreated(c candidate) fate {
	f, policy := fate{verb: Delete, reason: Changed}, c.marks.Policy
	// Only a person who has seen this very hold may overrule what keeps the object, or something in it.
	keptByPolicy := c.marks.HelmKeep || policy != "" && policy != api.PolicyDelete
	meantToStay := keptByPolicy || c.holdsKept || c.holdsHeld
	// A policy or a plan consents to what the render does. Someone who enlarges a claim has not asked for an empty one.
	hasConsent := (policy == api.PolicyDelete || c.consented) && !meantToStay && !c.isRepair
	switch {
	case c.approved, c.handsOverClaims:
		return f
	case hasConsent:
		f.dependsOnContents = c.id.IsContainer()
		return f
	}
	if c.secrecy == inventory.Recorded {
		// The new Secret gets the same values, also after a crash.
		c.secrecy = inventory.Plain
	}
	if f.loss = lossOf(c); f.loss != inventory.NoLoss {
		f.holds = []Hold{ForConsent}
	}
	f.dependsOnContents = f.loss == inventory.NoLoss
	return f
}

// isKept reports whether an object outlives the occasion.
func isKept(c candidate) bool { return fateOf(c, Pruning{}).verb == Release }

// lossOf says what data an object holds.
func lossOf(c candidate) inventory.Loss {
	switch {
	case isStorage(c.id):
		return inventory.Storage
	case c.deletesClaims:
		return inventory.Claims
	case c.id.Is("", "Secret") && c.secrecy != inventory.Plain:
		return inventory.RandomValue
	case c.contents.loss != inventory.NoLoss:
		return c.contents.loss
	case c.emptied:
		return inventory.Everything
	case c.contents.unseen != nil:
		return inventory.UnknownLoss
	}
	return inventory.NoLoss
}

func isStorage(id object.ID) bool {
	return id.IsContainer() || id.IsClaim() || id.Is("", "PersistentVolume")
}
