package informers

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/internal/object"
)

const (
	// grace is how long an outage is kept from status, so that a blip rewrites no instance.
	grace = 5 * time.Second
	// warmUp is how long a server that is back from an outage may refuse by mistake.
	warmUp = 10 * time.Second
)

// State is how a watch is doing.
type State string

// The states of a watch. A forbidden one is told from a broken one because
// narrow RBAC makes some refusals normal.
const (
	StateSyncing   State = "syncing"
	StateActive    State = "active"
	StateForbidden State = "forbidden"
	StateBroken    State = "broken"
)

type health struct {
	state State
	// synced stays set once the store has been complete.
	synced bool
	// err is the failure that readers are told about.
	err         error
	brokenSince time.Time

	// outage is the last sign that the server was down, and doubtedSince the first refusal after it.
	outage       error
	doubtedSince time.Time
}

// IsRefusal reports whether an error will last until somebody acts.
func IsRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || errors.Is(err, object.ErrUnknownKind)
}

// unavailable returns why the store cannot be trusted to be complete.
func (h health) unavailable() error {
	if h.err == nil && !h.synced {
		return object.ErrPending
	}
	return h.err
}

// fail reports whether err counts as a refusal.
func (h *health) fail(err error, now time.Time) (refused bool) {
	if h.brokenSince.IsZero() {
		h.brokenSince = now
	}
	err = h.judge(err, now)
	// An outage keeps its first error: the wording varies, and status should not.
	if IsRefusal(err) || now.Sub(h.brokenSince) > grace && h.err == nil {
		h.err = err
	}
	if h.state = StateBroken; apierrors.IsForbidden(err) {
		h.state = StateForbidden
	}
	return IsRefusal(err)
}

// judge takes a refusal that follows an outage for more of that outage, at
// first. A server that has just started forbids everything until it has loaded
// its RBAC rules. Believing it would give parameters their defaults, and prune by them.
func (h *health) judge(err error, now time.Time) error {
	// After a quick restart, the refusal is the first answer that a cut watch gets.
	if h.synced && h.outage == nil && apierrors.IsForbidden(err) {
		h.outage = errWatchEnded
	}
	switch {
	case IsRefusal(h.err), errors.Is(err, errWatchEnded), apierrors.IsNotFound(err):
	case !IsRefusal(err):
		h.outage, h.doubtedSince = err, time.Time{}
	case h.outage != nil:
		if h.doubtedSince.IsZero() {
			h.doubtedSince = now
		}
		if now.Sub(h.doubtedSince) < warmUp {
			return h.outage
		}
	}
	return err
}
