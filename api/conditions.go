package api

// Condition types of a TemplateInstance. ConditionParametersValid, ConditionReady
// and ConditionStalled are also a Template's.
const (
	ConditionTemplateResolved       = "TemplateResolved"
	ConditionTargetNamespaceAllowed = "TargetNamespaceAllowed"
	ConditionParametersValid        = "ParametersValid"
	ConditionParameterWatchesActive = "ParameterWatchesActive"
	ConditionRendered               = "Rendered"
	ConditionApplied                = "Applied"
	ConditionSynced                 = "Synced"
	ConditionOutputsResolved        = "OutputsResolved"
	ConditionHealthy                = "Healthy"
	ConditionStalled                = "Stalled"
	ConditionReady                  = "Ready"
)

// Condition types of a Template.
const (
	ConditionValid             = "Valid"
	ConditionDryRunRendered    = "DryRunRendered"
	ConditionSourceAccessible  = "SourceAccessible"
	ConditionEnforcementActive = "EnforcementActive"
	ConditionKindServed        = "KindServed"
	ConditionDeleting          = "Deleting"
	// ConditionRolledOut and ConditionReconciling take a rollout's phase as their reason.
	ConditionRolledOut   = "RolledOut"
	ConditionReconciling = "Reconciling"
)

// Reasons in the conditions of a TemplateInstance.
const (
	ReasonSuccess                      = "Success"
	ReasonTemplateNotFound             = "TemplateNotFound"
	ReasonNamespaceNotPermitted        = "NamespaceNotPermitted"
	ReasonKindRequired                 = "KindRequired"
	ReasonAllParametersResolved        = "AllParametersResolved"
	ReasonInvalidParameter             = "InvalidParameter"
	ReasonOverrideNotAllowed           = "OverrideNotAllowed"
	ReasonParameterResolutionFailed    = "ParameterResolutionFailed"
	ReasonParameterAccessDenied        = "ParameterAccessDenied"
	ReasonNamespaceSelectorMatchedZero = "NamespaceSelectorMatchedZero"
	ReasonServiceAccountNotFound       = "ServiceAccountNotFound"
	ReasonImpersonationNotPermitted    = "ImpersonationNotPermitted"
	ReasonWatchesActive                = "WatchesActive"
	ReasonWatchesPending               = "WatchesPending"
	ReasonWatchesInactive              = "WatchesInactive"
	ReasonTemplateExecutionFailed      = "TemplateExecutionFailed"
	ReasonRenderLimitExceeded          = "RenderLimitExceeded"
	ReasonApplyFailed                  = "ApplyFailed"
	ReasonInvalidDeletionPolicy        = "InvalidDeletionPolicy"
	ReasonOwnershipConflict            = "OwnershipConflict"
	ReasonSyncActive                   = "SyncActive"
	ReasonFrozen                       = "Frozen"
	ReasonSuspended                    = "Suspended"
	ReasonDriftContested               = "DriftContested"
	ReasonOutputsResolved              = "OutputsResolved"
	ReasonOutputResolutionFailed       = "OutputResolutionFailed"
	ReasonOutputsWatchFailed           = "OutputsWatchFailed"
	ReasonHealthy                      = "Healthy"
	ReasonUnhealthy                    = "Unhealthy"
	ReasonHealthTimeout                = "HealthTimeout"
	ReasonProgressing                  = "Progressing"
	ReasonReconciled                   = "Reconciled"
	ReasonDisposalFailed               = "DisposalFailed"
	ReasonDeletionBlocked              = "DeletionBlocked"
	ReasonPruneHeld                    = "PruneHeld"
	ReasonRenderChanged                = "RenderChanged"
	ReasonRevisionNotStored            = "RevisionNotStored"
	ReasonAwaitingTurn                 = "AwaitingTurn"
	ReasonDependencyNotReady           = "DependencyNotReady"
	ReasonDependencyCycle              = "DependencyCycle"
)

// MessageFrozen is in the message of Synced while an instance is frozen, also where a held prune gives the reason.
const MessageFrozen = "the instance is frozen"

// Reasons that only the conditions of a Template use.
const (
	ReasonValidationSucceeded   = "ValidationSucceeded"
	ReasonValidationFailed      = "ValidationFailed"
	ReasonRenderSucceeded       = "RenderSucceeded"
	ReasonRenderFailed          = "RenderFailed"
	ReasonDryRunSkipped         = "DryRunSkipped"
	ReasonRepositoryReachable   = "RepositoryReachable"
	ReasonRepositoryUnreachable = "RepositoryUnreachable"
	ReasonWebhookActive         = "WebhookActive"
	ReasonWebhookInactive       = "WebhookInactive"
)

// Reasons of a Template's KindServed.
const (
	ReasonServed           = "Served"
	ReasonKindInvalid      = "KindInvalid"
	ReasonKindNotGranted   = "KindNotGranted"
	ReasonKindTaken        = "KindTaken"
	ReasonKindInUse        = "KindInUse"
	ReasonTypeChangeUnsafe = "TypeChangeUnsafe"
	ReasonServingFailed    = "ServingFailed"
)

// Why a parameter took its defaultValue.
const (
	FallbackAccessDenied     = "AccessDenied"
	FallbackSourceNotFound   = "SourceNotFound"
	FallbackResolutionFailed = "ResolutionFailed"
)

// Phases of a TemplateInstance, then of a Template.
const (
	PhaseReady       = "Ready"
	PhaseProgressing = "Progressing"
	PhaseFailed      = "Failed"

	PhaseValid   = "Valid"
	PhaseInvalid = "Invalid"
	PhaseError   = "Error"
)
