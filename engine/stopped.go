package engine

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// PauseID is the value of the approve annotation that resumes a paused rollout. Each pause has its own.
func PauseID(status *api.RolloutStatus) string {
	sum := sha256.Sum256([]byte(jsonvalue.Text([]any{status.Revision, status.StoppedGeneration, status.ResumedAt})))
	return hex.EncodeToString(sum[:6])
}

// GoesBack reports whether a rollout has taken its instances back, or is doing so.
func GoesBack(status *api.RolloutStatus) bool {
	return status != nil && (status.Phase == api.PhaseRollingBack || status.Phase == api.PhaseRolledBack)
}
