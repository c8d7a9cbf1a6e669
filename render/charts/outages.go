package charts

import (
	"errors"
	"maps"
	"math"
	"net/url"
	"time"

	"github.com/templet-io/templet/internal/object"
)

const (
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
	// askersReturnIn is ample for whoever still needs a failed chart to ask for it again.
	askersReturnIn = time.Minute
)

// backoff says when something that has failed may be tried again.
type backoff struct {
	failures int
	delay    time.Duration
	until    time.Time
}

func (b *backoff) fail(now time.Time, retryAfter time.Duration) {
	b.failures++
	b.delay = min(max(2*b.delay, firstBackoff), maxBackoff)
	b.until = now.Add(max(b.delay, retryAfter))
}

func (b *backoff) isOver(now time.Time) bool { return !now.Before(b.until) }

// scope is the pulls that fail together: those from one host, or from one repository. Another
// credential is another scope, since it may be the correction, and has a rate limit of its own.
type scope struct {
	host, repository string
	credentials      Credentials
}

func scopesOf(e *entry) (host, repository scope) {
	host = scope{host: e.source.URL, credentials: e.credentials}
	if base, err := e.source.parseURL(); err == nil {
		// The user and the query may be credentials too.
		host.host = (&url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, RawQuery: base.RawQuery}).String()
	}
	return host, scope{repository: e.source.URL, credentials: e.credentials}
}

// outage makes the pulls of a scope back off together. When the time is up, one of them tries for all.
type outage struct {
	backoff
	cause error
	// orderedUntil is the end of the server's Retry-After.
	orderedUntil time.Time
	// scout is the entry that is trying.
	scout *entry
	// fewestFailures is the least among the entries that were kept waiting since the last try.
	fewestFailures int
}

// keepsWaiting lets the entries take turns, or a chart that fails for a reason of its own could hide that the outage has ended.
func (o *outage) keepsWaiting(e *entry, now time.Time) bool {
	if o.scout == e {
		return false
	}
	givesWay := e.backoff.failures > o.fewestFailures && now.Before(o.until.Add(askersReturnIn))
	return o.scout != nil || !o.isOver(now) || givesWay
}

// isForgotten keeps an outage that nobody asks about any more from failing a later pull.
func (o *outage) isForgotten(now time.Time) bool {
	return o.scout == nil && now.After(o.until.Add(2*askersReturnIn))
}

// outages needs the Cache's lock.
type outages map[scope]*outage

// admit reports whether an entry may be pulled now, and then makes it the scout. One that is kept from its first pull gets the outage's error.
func (all outages) admit(e *entry, now time.Time) bool {
	met := all.metBy(e, now)
	for _, o := range met {
		if !o.keepsWaiting(e, now) {
			continue
		}
		o.fewestFailures = min(o.fewestFailures, e.backoff.failures)
		if errors.Is(e.err, object.ErrPending) {
			e.err = e.source.failure(o.cause)
		}
		return false
	}
	for _, o := range met {
		o.scout = e
	}
	return true
}

// metBy spares a first pull its host's outage, since it may be the correction, or other charts may have failed for
// reasons of their own. Only Retry-After holds it.
func (all outages) metBy(e *entry, now time.Time) (met []*outage) {
	host, repository := scopesOf(e)
	if o := all[repository]; o != nil && !o.isForgotten(now) {
		met = append(met, o)
	}
	if o := all[host]; o != nil && !o.isForgotten(now) {
		if isNew := len(met) == 0 && e.backoff.failures == 0; !isNew || now.Before(o.orderedUntil) {
			met = append(met, o)
		}
	}
	return met
}

// note takes the result of an attempt, or nil if the entry was kept from making one.
func (all outages) note(e *entry, a *attempt, now time.Time) {
	maps.DeleteFunc(all, func(_ scope, o *outage) bool { return o.isForgotten(now) })
	host, repository := scopesOf(e)
	if a != nil {
		all.update(host, a.hostFailed(), e, a, now)
		all.update(repository, a.repositoryFailed(), e, a, now)
	}
	for _, o := range []*outage{all[host], all[repository]} {
		if o != nil && o.scout == e {
			o.scout = nil
		}
	}
}

func (all outages) update(in scope, failed bool, e *entry, a *attempt, now time.Time) {
	o := all[in]
	if !failed {
		// A pull that was under way cannot take back what the server has since asked for.
		if o != nil && !now.Before(o.orderedUntil) {
			delete(all, in)
		}
		return
	}
	// Pulls that failed side by side count once.
	if o == nil || o.scout == e {
		if o == nil {
			o = &outage{}
			all[in] = o
		}
		o.fail(now, 0)
		o.fewestFailures = math.MaxInt
	}
	o.cause = a.cause
	o.orderedUntil = later(o.orderedUntil, now.Add(a.retryAfter))
	o.until = later(o.until, o.orderedUntil)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
