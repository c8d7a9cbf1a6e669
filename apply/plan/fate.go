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
}

func candidateOf(o *Object, why occasion) candidate {
	c := candidate{id: o.Ref.ID(), occasion: why, adopted: o.Entry.Adopted, source: o.Entry.Source}
	if o.Live != nil {
		c.marks = o.Live.Marks()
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
}

// fateOf is the one place that decides whether an object is deleted, released or held.
//
// For example, a claim without a policy that a chart made as a hook is deleted when its
// hook-delete-policy says so, but released when its instance is deleted.
func fateOf(c candidate, pruning Pruning) fate {
	policy, isHook := c.marks.Policy, c.source == inventory.Hook
	adopted := c.adopted || c.marks.Adopted
	// Charts make such an object a hook so that an uninstall leaves it.
	hookWithData := isHook && (holdsData(c.id) || c.id.Is("", "Secret"))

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
	case c.occasion == spent && c.id.IsContainer():
		f.reason = MayHoldData
	case c.occasion == spent:
		f.verb, f.reason = Delete, HookEnded
	case policy == "" && hookWithData:
		f.reason = MayHoldData
	default:
		f.verb, f.reason = Delete, NotRendered
	}
	if c.occasion != pruned {
		return f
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

// isKept reports whether an object outlives the occasion.
func isKept(c candidate) bool { return fateOf(c, Pruning{}).verb == Release }

func holdsData(id object.ID) bool {
	return id.IsContainer() || id.Is("", "PersistentVolumeClaim") || id.Is("", "PersistentVolume")
}
