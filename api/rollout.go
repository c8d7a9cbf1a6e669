package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AnnotationApprove holds the ID of a Template's plan or pause, or of an instance's held prune.
const AnnotationApprove = Group + "/approve"

// AnnotationApprovePrunes on a Template holds the IDs of its instances' held prunes, with commas between them.
const AnnotationApprovePrunes = Group + "/approve-prunes"

// The values of Rollout.Approval, then of Rollout.OnFailure.
const (
	ApprovalOnRisk = "OnRisk"
	ApprovalAlways = "Always"
	ApprovalNever  = "Never"

	OnFailurePause    = "Pause"
	OnFailureRollBack = "RollBack"
)

// The phases of a rollout, beside PhaseProgressing.
const (
	PhasePlanning         = "Planning"
	PhaseAwaitingApproval = "AwaitingApproval"
	PhasePaused           = "Paused"
	PhaseRollingBack      = "RollingBack"
	PhaseRolledBack       = "RolledBack"
	PhaseComplete         = "Complete"
)

// Rollout says how a new revision reaches the instances.
type Rollout struct {
	// When a plan needs approval. OnRisk is when it deletes or recreates an object, or fails an instance.
	// +kubebuilder:validation:Enum=OnRisk;Always;Never
	// +kubebuilder:default=OnRisk
	Approval string `json:"approval,omitempty"`
	// The groups, in order. An instance is in the first that matches, and the rest go last.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Groups []RolloutGroup `json:"groups,omitempty"`
	// How many instances may be on their way at a time, as a number or a percentage. It is at least one.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a number, or a percentage such as 10%"
	// +kubebuilder:default="10%"
	MaxInFlight *intstr.IntOrString `json:"maxInFlight,omitempty"`
	// How long an instance must be healthy on the new revision before it counts, and prunes.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s or 5m"
	// +kubebuilder:default="0s"
	MinHealthy *metav1.Duration `json:"minHealthy,omitempty"`
	// How many instances may fail on the new revision, as a number or a percentage.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a number, or a percentage such as 10%"
	// +kubebuilder:default=0
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// What happens past maxFailures. RollBack takes the updated instances back to the stable revision.
	// +kubebuilder:validation:Enum=Pause;RollBack
	// +kubebuilder:default=Pause
	OnFailure string `json:"onFailure,omitempty"`
}

// RolloutGroup selects instances that go together. With both selectors, both must match.
//
// +kubebuilder:validation:XValidation:rule="has(self.selector) || has(self.namespaceSelector)",message="set selector or namespaceSelector"
type RolloutGroup struct {
	// Names the group in status.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Selects by the labels of the instance's namespace.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Selects by the instance's own labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// InstanceCounts counts the instances of a Template.
type InstanceCounts struct {
	// All that may use the Template.
	// +optional
	Total int32 `json:"total"`
	// Those whose appliedRevision is the Template's revision.
	// +optional
	Updated int32 `json:"updated"`
	// Those with Ready=True.
	// +optional
	Ready int32 `json:"ready"`
	// Those with Healthy=True.
	// +optional
	Healthy int32 `json:"healthy"`
	// Those with Ready=False.
	// +optional
	Failed int32 `json:"failed"`
}

// RolloutStatus is how far a revision has come.
type RolloutStatus struct {
	// Planning, AwaitingApproval, Progressing, Paused, RollingBack, RolledBack or Complete.
	Phase string `json:"phase,omitempty"`
	// What the rollout is waiting for, or why it has stopped.
	Message string `json:"message,omitempty"`
	// The last revision that was rolled out completely. New instances get it.
	StableRevision string `json:"stableRevision,omitempty"`
	// The revision that the phase and the plan are about.
	Revision string `json:"revision,omitempty"`
	// What the revision would do.
	Plan *Plan `json:"plan,omitempty"`
	// A plan of this revision has been approved.
	Approved bool `json:"approved,omitempty"`
	// The risks of the plans that have been approved.
	// +listType=atomic
	ApprovedRisks []string `json:"approvedRisks,omitempty"`
	// The Template's generation when the rollout paused or rolled back.
	StoppedGeneration int64 `json:"stoppedGeneration,omitempty"`
	// An opaque digest of its spec at that time. The rollout goes on when that changes.
	StoppedSpec string `json:"stoppedSpec,omitempty"`
	// Why it has stopped.
	StoppedBecause string `json:"stoppedBecause,omitempty"`
	// When someone last approved that it goes on after a pause. The failures from before do not count.
	ResumedAt *metav1.Time `json:"resumedAt,omitempty"`
}

// Plan is what a revision would do to the instances that have yet to get it.
type Plan struct {
	// Covers the revision and the shapes, but not the counts. The approve annotation takes it.
	ID string `json:"id,omitempty"`
	// Each kind of deletion, recreation and failure in the plan.
	// +listType=atomic
	Risks []string `json:"risks,omitempty"`
	// One entry for each shape of change, deletions and failures first. Past 20, the rarest are merged.
	// +listType=atomic
	Changes []PlanEntry `json:"changes,omitempty"`
}

// PlanEntry is the instances that change in the same way.
type PlanEntry struct {
	// How many they are.
	Instances int32 `json:"instances"`
	// A few of them, as NAMESPACE/NAME.
	// +listType=atomic
	Examples []string `json:"examples,omitempty"`
	// What happens to each, in one line.
	Summary string `json:"summary,omitempty"`
	// It deletes or recreates an object, or fails the instances.
	Risk bool `json:"risk,omitempty"`
	// What happens to their objects.
	// +listType=atomic
	Objects []PlannedChange `json:"objects,omitempty"`
	// The reason that they would fail with.
	Failure string `json:"failure,omitempty"`
	// Where one of them would fail. It quotes none of the instance's values.
	Message string `json:"message,omitempty"`
}

// PlannedChange is what happens to the objects of one kind.
type PlannedChange struct {
	// One of delete, recreate, defer, release, create, update and run. An object that is below a pause of the render
	// is deferred, since it cannot be planned. A hook is run.
	Verb string `json:"verb"`
	// The objects' kind.
	Kind string `json:"kind"`
	// The objects are those of a child instance, at any depth.
	Child bool `json:"child,omitempty"`
	// The paths of the fields that change.
	// +listType=atomic
	Fields []string `json:"fields,omitempty"`
}

// Turn is an instance's part in a rollout.
type Turn struct {
	// The revision that the rollout has given the instance.
	Revision string `json:"revision"`
	// The stable revision at that time. The turn is over when that changes.
	From string `json:"from"`
	// An opaque digest of the shape of its change.
	Shape string `json:"shape,omitempty"`
	// The group that it was in.
	Group string `json:"group,omitempty"`
	// The instance was failing before, or has risks of its own to be approved, so it neither holds up nor stops the rollout.
	Excused bool `json:"excused,omitempty"`
	// The reason that the approved plan said it would fail with. That failure does not count.
	Foretold string `json:"foretold,omitempty"`
	// When the turn began.
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// The instance's generation at that time.
	Generation int64 `json:"generation,omitempty"`
	// An opaque digest of its spec at that time, apart from suspend. What follows a later edit is no fault of the revision.
	Spec string `json:"spec,omitempty"`
	// The instance could not be rendered at that time, so its deletions need an approval of their own.
	Unplanned bool `json:"unplanned,omitempty"`
	// The instance has been sent back to the stable revision. Until it is healthy there, it does not count as failing before.
	TakenBack bool `json:"takenBack,omitempty"`
	// It has applied that revision again, and its hooks have ended.
	Returned bool `json:"returned,omitempty"`
	// The conditions describe this revision.
	Reported bool `json:"reported,omitempty"`
	// Since when it has been healthy on this revision, while it waits for minHealthy.
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`
	// When it was found to have missed the turn's deadline.
	OverdueAt *metav1.Time `json:"overdueAt,omitempty"`
	// The instance's generation when it had been healthy for minHealthy.
	CountedGeneration int64 `json:"countedGeneration,omitempty"`
}

// HeldPrune is the deletions that wait for approval.
type HeldPrune struct {
	// Covers exactly these objects. The approve annotation takes it.
	ID string `json:"id"`
	// When the instance began to hold a prune.
	Since *metav1.Time `json:"since,omitempty"`
	// How many they are.
	Count int32 `json:"count"`
	// How many objects the instance had, which a percentage is of. It is set when the prune limit holds them.
	OutOf int32 `json:"outOf,omitempty"`
	// The first 50 of them.
	// +listType=atomic
	Objects []string `json:"objects,omitempty"`
	// Why each of those is held.
	// +mapType=atomic
	Reasons map[string]string `json:"reasons,omitempty"`
}

// RecentPrune counts deletions against the prune limit.
type RecentPrune struct {
	// When the last of them was made.
	Time metav1.Time `json:"time"`
	// How many they were.
	Count int32 `json:"count"`
}

const (
	// AnnotationRotate on an instance asks for a new value. `templet rotate` sets it.
	AnnotationRotate = Group + "/rotate"
	// AnnotationRecordOf names the instance that a Secret in the controller's namespace belongs to.
	AnnotationRecordOf = Group + "/record-of"
)
