package charts

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"k8s.io/utils/clock"

	"github.com/templet-io/templet/internal/roundtrip"
)

// maxRetryAfter keeps a server's mistake from stopping its charts for long.
const maxRetryAfter = time.Hour

// attempt is what one pull is given, and what it finds out besides the chart.
type attempt struct {
	clock clock.PassiveClock
	// admitLarge is called before the pull holds more than smallChartBytes. Large says that it took a slot for that.
	admitLarge func(context.Context) error
	large      bool
	// listing comes from the last attempt, and goes to the next.
	listing listing

	// cause is why the pull failed, without the chart's name.
	cause error
	// indexFailed is set when the index could not be read, and located once the archive's place is known.
	indexFailed, located bool
	// host got the first request. An index or a redirect may then lead anywhere.
	host string
	// These describe the last answer. Without one, the server counts as down.
	serverDown, throttled, fromElsewhere bool
	retryAfter                           time.Duration
}

// newAttempt returns one that knows of no other.
func newAttempt() *attempt {
	return &attempt{clock: clock.RealClock{}, admitLarge: func(context.Context) error { return nil }}
}

// observing notes each answer on its way, since a registry's client does not pass on the headers of a refusal.
func (a *attempt) observing(next http.RoundTripper) http.RoundTripper {
	return roundtrip.RoundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		a.host = cmp.Or(a.host, request.URL.Host)
		a.fromElsewhere = request.URL.Host != a.host
		a.serverDown, a.throttled, a.retryAfter = err != nil, false, 0
		if err == nil && response.StatusCode >= http.StatusBadRequest {
			a.retryAfter = retryAfter(response.Header, a.clock.Now())
			a.serverDown = response.StatusCode >= http.StatusInternalServerError
			a.throttled = response.StatusCode == http.StatusTooManyRequests || a.retryAfter > 0
		}
		return response, err
	})
}

// hostFailed reports whether any other pull from the host would have failed too. A server that has said where the chart is works,
// and no other server speaks for it.
func (a *attempt) hostFailed() bool {
	return a.cause != nil && !a.fromElsewhere && (a.throttled || a.serverDown && !a.located)
}

// repositoryFailed reports whether a chart that was never tried would have failed too. A registry's error may concern one chart alone.
func (a *attempt) repositoryFailed() bool {
	return a.indexFailed || a.hostFailed() && a.throttled
}

// retryAfter reads seconds or a date. A date counts from the server's own time, since the clocks may differ.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}
