package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

const defaultTimeout = 10 * time.Minute

// Goal is what a pass is to achieve.
type Goal int

// The goals.
const (
	// CorrectMarks is all that happens to a suspended or failing instance.
	CorrectMarks Goal = iota
	// EndHolds is for a frozen one. It also prunes what was held, once there is consent.
	EndHolds
	// MatchRender applies what changed or drifted, and prunes the rest.
	MatchRender
	// DeleteAll removes every object, as its own policy says.
	DeleteAll
	// ReleaseAll lets every object go.
	ReleaseAll
)

// DeletionGoal returns what happens to the objects of a deleted instance.
func DeletionGoal(instance *api.TemplateInstance) Goal {
	if instance.Spec.DeletionPolicy == api.PolicyOrphan || instance.Status.Orphaning {
		return ReleaseAll
	}
	return DeleteAll
}

// Timeout returns the health.timeout that an instance last took from its Template.
func Timeout(status *api.InstanceStatus) time.Duration {
	if status.HealthTimeout == nil {
		return defaultTimeout
	}
	return status.HealthTimeout.Duration
}

// Settings is what a plan must know about the instance and its Template.
type Settings struct {
	Goal  Goal
	Owner marks.Owner
	// Tenant instances adopt only what is stamped for them.
	Tenant bool
	// Helm3 is set for a chart that may rely on what Helm 3 lets through.
	Helm3 bool
	// Hooks is the stored event, until a render says which one is under way.
	Hooks HookRun
	// ModeKnown is set when Owner.StrictMark comes from a Template that the instance may use.
	ModeKnown bool
	// Ignored is the Template's ignoreFields. WasIgnored is what the inventory's digests were made with.
	Ignored, WasIgnored ignore.Paths
	// AppliedInputs is the digest of the inputs that the inventory came from.
	AppliedInputs string

	// HasValues is set when the instance has generated or random values, and ClaimsSurvive once a claim is known to outlive it.
	HasValues, ClaimsSurvive bool

	Pruning Pruning
	Memory  Memory

	Now time.Time
	// Timeout is how long objects wait for another to go.
	Timeout time.Duration
	// DeletedAt is when the instance's deletion could begin, if it was deleted.
	DeletedAt time.Time
	// RestoreUntil is how long a restored instance waits for its missing objects.
	RestoreUntil time.Time
	// InstanceRestored is set when the instance shows that it comes from a backup.
	InstanceRestored bool
}

// Pruning is what must come before an object is pruned.
type Pruning struct {
	Limit PruneLimit
	// Approvals are the IDs that people have given, with commas between them.
	Approvals string
	// HeldSince is when the hold began, or would. It goes into the ID, so that an old approval is none for a later hold.
	HeldSince *metav1.Time
	// Unplanned is set when a rollout has not seen the change. Each recreation then counts against the limit too.
	Unplanned bool
	// AwaitsHealth makes it wait until every rendered object is healthy, and AwaitsRollout until a rollout has counted the instance.
	AwaitsHealth, AwaitsRollout bool
}

// Memory is what the caller knows of objects that the cluster no longer shows.
type Memory struct {
	// OldVersions are those of the last Outcome.
	OldVersions []OldVersion
	// FinishedJobs has the last version of Jobs that were seen to finish, and may be gone already.
	FinishedJobs map[object.ID]*object.Live
}

// Render is what the objects should be.
type Render struct {
	// Objects have their namespaces. Only a hook may share its name with another.
	Objects []object.Rendered
	// Hooks says which of them are to run now.
	Hooks HookRun
	// MayBeInstalled is set as a chart's install begins, which must be an upgrade if the chart is there already.
	MayBeInstalled bool
	// HelmRelease is the release that the chart sees.
	HelmRelease object.Key
	// Inputs is the digest of what they were rendered from.
	Inputs string
	// Salts keep what is derived from Secrets out of the versions of Jobs. FormerSalts are those of earlier renders.
	Salts       []string
	FormerSalts [][]string
	// Random has the objects with a random value that cannot be made again, and ReadBack those that a lookup has found.
	Random, ReadBack map[object.ID]bool
	// OwnEdit is set when nothing but an edit of the instance's own spec has led to it.
	OwnEdit bool
	// Consents has each Risk that an approved plan has listed for it.
	Consents []string
	// NewRules is set when the same inputs may have been applied under other rules of rendering.
	NewRules bool
	// HadSkips is set when the inventory lacks objects that were bound for a terminating namespace.
	HadSkips bool
	// SameInputs says that the inventory came from the same inputs. An intact
	// object is then left alone, even if its render has changed.
	SameInputs bool
	// ReadsOutputs is set when it has read an output, which an apply may change.
	ReadsOutputs bool
	// ValuesChanged is set when the last render read other outputs, or had other random values. Each object is then compared.
	ValuesChanged bool
	// Paused is set when the render has stopped at an output without a value. The objects below are not known.
	Paused bool
	// LookFirst has every new object read before any is created, to see if an earlier instance left it.
	LookFirst bool
	// Absent are the objects that would have told their random values, and were not there when it was rendered.
	Absent []object.ID
	// NoRepairs leaves outside edits alone.
	NoRepairs bool
	// LooksUp is set when it has made lookups, whose answers the first apply may have changed.
	LooksUp bool
	// Once is set when the instance freezes after this render.
	Once bool
	// Suspended is set when the render serves only to name the objects that a restore brought back.
	Suspended bool
	// First is set until the instance has had a clean pass.
	First bool
}

// isRepeat reports whether the render has the inputs and values of the one that was applied.
func (r Render) isRepeat() bool { return r.SameInputs && !r.ValuesChanged }
