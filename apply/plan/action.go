package plan

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Verb is what is to happen to an object.
type Verb string

// Verbs that need no request.
const (
	// Keep leaves an object as it is.
	Keep Verb = "keep"
	// Skip leaves a rendered object to its terminating namespace.
	Skip Verb = "skip"
	// Forget takes an object off the inventory, because it is gone or not ours.
	Forget Verb = "forget"
	// Wait keeps a deleted object in the inventory, because others wait until it is gone.
	Wait Verb = "wait"
	// Fail reports an object that cannot be handled in this pass.
	Fail Verb = "fail"
)

// Verbs that ask the server for what the caches cannot tell.
const (
	// Read fetches the object.
	Read Verb = "read"
	// Inspect lists what deleting the object would take along, or leave behind.
	Inspect Verb = "inspect"
)

// Verbs that write.
const (
	Create Verb = "create"
	Update Verb = "update"
	// Recreate deletes an object that cannot be updated. The next plan creates it.
	Recreate Verb = "recreate"
	// Mark corrects the marks and changes nothing else, so it is safe on a frozen instance.
	Mark Verb = "mark"
	// Release takes the marks off, and leaves the object in place.
	Release Verb = "release"
	Delete  Verb = "delete"
)

// Risk names a verb on a kind, as a plan lists it for approval.
func Risk(verb Verb, kind string) string { return string(verb) + " " + kind }

// Reason is why an object gets its verb.
type Reason string

// The reasons.
const (
	Changed     Reason = "its render changed"
	Drifted     Reason = "it was changed from outside"
	MarksDiffer Reason = "its marks are out of date"
	TakenBack   Reason = "an earlier instance of this name left it"
	HandedOver  Reason = "an instance of another kind has handed it over"
	NotRendered Reason = "it is no longer rendered"
	Gone        Reason = "it is gone"
	NotOurs     Reason = "it is not this instance's"
	HookDue     Reason = "it is the next hook"
	HookEnded   Reason = "its hook-delete-policy says so"
	TTLDue      Reason = "its result is stored, so it may expire"
	StillHeld   Reason = "the render has it under another name"
)

// The reasons to release an object.
const (
	Orphaned       Reason = "its instance lets all objects go"
	ReleasedBefore Reason = "it was released before"
	KeptByPolicy   Reason = "its deletion policy keeps it"
	WasAdopted     Reason = "it existed before its instance"
	FromChartCRDs  Reason = "it may be from a chart's crds/"
	HoldsKept      Reason = "it holds a kept object"
	HoldsOthers    Reason = "it holds someone else's data"
	MayHoldOthers  Reason = "it may hold someone else's data"
	OpensClaims    Reason = "it may have the only copy of a password, and a claim stays"
	MayHoldData    Reason = "it is a hook that may hold data"
)

// Hold is why an action must not run yet.
type Hold string

// The holds. An action without one is due.
const (
	// ForOrder lasts until the actions before it have run, and the objects that go before it are gone.
	ForOrder Hold = "earlier actions"
	// ForFailure lasts while another object fails.
	ForFailure Hold = "a failure"
	// ForBackOff lasts while a rival keeps undoing the repair.
	ForBackOff Hold = "a pause between repairs"
	// ForStep lasts until the earlier steps are healthy, and the hooks before it have ended.
	ForStep Hold = "an earlier step"
	// ForHealth keeps an object until the rendered ones are healthy.
	ForHealth Hold = "health"
	// ForLimit lasts until a person approves the deletions, or the render has the objects again.
	ForLimit Hold = "the prune limit"
	// ForConsent is the same for an object whose deletion would be a loss. A deletion policy or an approved plan ends it too.
	ForConsent Hold = "consent"
	// ForRollout lasts until the instance has been healthy on its new revision for long enough.
	ForRollout Hold = "the rollout"
	// ForJob lasts until the Job that is running has ended.
	ForJob Hold = "the running Job"
	// ForRemoval lasts until the object that is being replaced is gone, also from its quota.
	ForRemoval Hold = "the old object"
)

// Action is the decision about one object.
type Action struct {
	Object *Object
	Verb   Verb
	Reason Reason
	// UID is the live object that the decision is about. It must not be carried out on another.
	UID  types.UID
	Hold Hold
	// Adopted is set when the object is to be marked as one that existed before its instance.
	Adopted bool
	// ToOldVersion repairs an object with its OldVersion, because its change is held back.
	ToOldVersion bool
	// Foreground keeps a deleted workload until its Pods are gone, because an earlier step or its replacement waits for that.
	Foreground bool
	// Failure comes with Fail.
	Failure *Failure

	// fate is set for an object that is on its way out of the inventory.
	fate *fate
	// atStake is what recreating the object would lose, while there is no consent to that.
	atStake inventory.Loss
	// clearance is what the object's entry is to have.
	clearance inventory.Clearance
}

// isDue reports whether the action needs a request, and may be carried out now.
func (a Action) isDue() bool {
	switch a.Verb {
	case Keep, Skip, Forget, Wait, Fail:
		return false
	}
	return a.Hold == ""
}

// intended includes an action that is held back past this pass. The inventory shows that
// one too, so it must be as well prepared as one that is due.
func (a Action) intended() bool {
	return a.isDue() || a.awaitsOthers() || a.awaitsOldObject()
}

func (a Action) awaitsOthers() bool { return a.Hold == ForFailure || a.Hold == ForStep }

func (a Action) awaitsOldObject() bool { return a.Hold == ForJob || a.Hold == ForRemoval }

func (a Action) applies() bool { return a.Verb == Create || a.Verb == Update || a.Verb == Recreate }

// recreatesNow leaves out Jobs and hooks, which take nothing from their earlier run.
func (a Action) recreatesNow() bool {
	return a.Verb == Recreate && !a.Object.RunsOnce() && !a.awaitsOthers() && a.Hold != ForConsent
}

func (a Action) leaves() bool { return a.fate != nil }

func (a Action) deletes() bool { return a.Verb == Delete || a.Verb == Inspect && a.Reason != Gone }

func (a Action) failsToStay() bool { return a.Verb == Fail && !a.leaves() }

func (a Action) staysOrdinary() bool { return !a.leaves() && !a.Object.isHook() }

// Failure is why one object could not be applied, marked or removed.
type Failure struct {
	Ref object.Ref
	// Reason is that of a condition.
	Reason string
	// Err may hold the server's words, and in them the object's values.
	Err   error
	Stops Stops
	// OverQuota is set when a quota has no room for the object.
	OverQuota bool
}

// Stops says what else a failure holds back.
type Stops int

// Each value includes the one before.
const (
	StopsNothing Stops = iota
	// StopsPruning keeps what the failed object may have been meant to replace.
	StopsPruning
	// StopsFollowing is for a refusal by a webhook or a policy, which may depend on any object. It also spares what is rendered earlier.
	StopsFollowing
	// StopsUnrelated is for one by Kubernetes' own admission. It is StopsStage, but spares the changes that make way for the object.
	StopsUnrelated
	// StopsStage holds back the changes in the object's stage and the later ones.
	StopsStage
)
