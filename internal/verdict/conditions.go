package verdict

import (
	"regexp"
	"slices"
	"strings"
)

// role is what a type of condition says about health. Of two that complain, the later role explains more.
type role uint8

const (
	// unknown may be good or bad when True, so nothing waits for it.
	unknown role = iota
	// busy is True while the controller is at work.
	busy
	// partial is True when one part of the object works.
	partial
	// ready is True when all of it works.
	ready
	// milestone turns True once, and so may keep the generation at which it did.
	milestone
	// working is True while the object works, or while its controller accepts its spec.
	working
	// trouble is True during a fault that its controller retries.
	trouble
	// failure is True when its controller has given up.
	failure
)

var roles = map[string]role{
	"Reconciling": busy, "Progressing": busy,

	"Ready": ready,

	"Established": milestone, "Installed": milestone, "Initialized": milestone, "Bound": milestone,
	"Complete": milestone, "Completed": milestone, "Succeeded": milestone,

	"Available": working, "Synced": working, "Accepted": working, "Programmed": working, "ResolvedRefs": working, "Healthy": working,
	"Reconciled": working, "ReconcileSuccess": working, "Admitted": working, "Deployed": working, "Valid": working,

	"Degraded": trouble, "Error": trouble, "Failing": trouble, "Failure": trouble, "NotReady": trouble, "Unhealthy": trouble,
	"ReplicaFailure": trouble, "ReconcileError": trouble, "ReleaseFailed": trouble, "Conflicted": trouble, "PartiallyInvalid": trouble,

	"Stalled": failure, "Failed": failure,
}

var (
	// partOfReady matches AllReplicasReady, but not PodsNotReady.
	partOfReady = regexp.MustCompile(`^[A-Za-z]{1,50}Ready$`)
	// progressIsOver matches the reasons of a Progressing that stays True, as a Deployment's does.
	progressIsOver = regexp.MustCompile(`Available$|Completed?$|Succe(ss|ssful|eded)$|Finished$`)
)

func (c condition) role() role {
	known, isListed := roles[c.name]
	if !isListed && partOfReady.MatchString(c.name) && !strings.HasSuffix(c.name, "NotReady") {
		return partial
	}
	return known
}

// speaksForTheWhole is false for Synced, Accepted and their like, which are True before anything runs.
func (c condition) speaksForTheWhole() bool {
	return c.name == "Available" || c.name == "Healthy" || c.name == "Programmed"
}

// reportsFailure is true for a condition that will not mend without a change.
func (c condition) reportsFailure() bool {
	switch c.name {
	case "Succeeded":
		// It is Unknown while a task runs.
		return c.holds(isFalse)
	case "Progressing":
		return c.holds(isFalse) && c.reason == "ProgressDeadlineExceeded"
	}
	return c.role() == failure && c.holds(isTrue)
}

// complains is true for a current condition that speaks against the object's health.
func (c condition) complains() bool {
	switch c.role() {
	case unknown:
		return false
	case busy:
		isOver := c.name == "Progressing" && progressIsOver.MatchString(c.reason) && !strings.Contains(c.reason, "Not")
		return c.holds(isTrue) && !isOver || c.reportsFailure()
	case trouble, failure:
		return c.holds(isTrue)
	}
	return !c.stale && c.status != isTrue
}

// worstOf returns the complaint that best explains the others, if there is one.
func worstOf(conditions []condition) (worst condition) {
	weight := func(c condition) int {
		switch {
		case c.reportsFailure():
			return 2*int(failure) + 1
		case c.status == isUnknown:
			return int(c.role())
		}
		return int(failure + c.role())
	}
	for _, one := range conditions {
		if one.complains() && (worst.name == "" || weight(one) > weight(worst)) {
			worst = one
		}
	}
	return worst
}

// byConditions judges a kind that has no rule of its own.
func (r report) byConditions() Verdict {
	if r.stale {
		return r.ofStaleStatus()
	}
	deciding := r.deciding()
	switch worst := worstOf(deciding); {
	case worst.reportsFailure():
		return Failure("").because(worst)
	case worst.name != "":
		return InProgress("").because(worst)
	case awaitsGeneration(deciding):
		return ofOlderGeneration()
	}
	return Verdict{NoStatus: r.blank}
}

// deciding returns the conditions that health depends on.
func (r report) deciding() (deciding []condition) {
	if summary := r.condition("Ready"); summary.name != "" {
		// Ready sums up the others. But it stays True in Crossplane while a change is refused, and only Synced tells.
		deciding = []condition{summary, r.condition("Synced"), r.condition("Stalled"), r.condition("Reconciling")}
		if summary.status != isTrue {
			deciding = append(deciding, r.condition("Failed"))
		}
		return deciding
	}
	for _, one := range r.conditions {
		if one.role() != unknown && one == r.condition(one.name) {
			deciding = append(deciding, one)
		}
	}
	// An entry for a parent that is gone may stay for good.
	hasCurrentPart := slices.ContainsFunc(r.parts, func(one condition) bool { return !one.stale })
	for _, one := range r.parts {
		if one.role() != unknown && (!one.stale || !hasCurrentPart) {
			deciding = append(deciding, one)
		}
	}
	// A part may be switched off, so parts count only where nothing speaks for the whole.
	if slices.ContainsFunc(deciding, condition.speaksForTheWhole) {
		deciding = slices.DeleteFunc(deciding, func(one condition) bool { return one.role() == partial })
	}
	return deciding
}

// awaitsGeneration reports whether conditions without a complaint still lack an answer to the present spec.
func awaitsGeneration(conditions []condition) bool {
	var answered, outdated bool
	for _, one := range conditions {
		isReached := one.role() == milestone && one.status == isTrue
		switch {
		case one.name == "":
		case !one.stale || isReached:
			answered = true
		case one.role() == ready || one.role() == working || one.role() == partial:
			return true
		default:
			outdated = true
		}
	}
	return outdated && !answered
}
