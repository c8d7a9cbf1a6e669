package monitoring

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	refreshLatency = "templet_output_refresh_latency_seconds"
	oldestPending  = "templet_output_oldest_pending_seconds"
)

// reply sets a key that the Template does not render, so an output changes and nothing drifts.
func reply(t *testing.T, text string) {
	t.Helper()
	_, err := shared.Admin.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace).
		Patch(t.Context(), "answered", types.MergePatchType, fmt.Appendf(nil, `{"data":{"reply":%q}}`, text), metav1.PatchOptions{})
	must(t, err)
}

func awaitReply(t *testing.T, want string) {
	t.Helper()
	eventually(t, func() error {
		instance, err := shared.Admin.Instance(t.Context(), namespace, "answered")
		if err == nil && instance.Status.Outputs["reply"]["answered"] != want {
			err = fmt.Errorf("the outputs are %v, want the reply %q", instance.Status.Outputs, want)
		}
		return err
	})
}

func awaitGauge(t *testing.T, wanted func(float64) bool, family string, labels ...string) {
	t.Helper()
	eventually(t, func() error {
		if value := scrape(t, shared.leader).Value(family, labels...); !wanted(value) {
			return fmt.Errorf("%s%v is still %g", family, labels, value)
		}
		return nil
	})
}

func isZero(value float64) bool { return value == 0 }

// refuse fails the leader's matching requests until lift is called, or the test ends.
func refuse(t *testing.T, matches func(cluster.Request) bool) (lift func()) {
	lift = shared.proxy.Intercept(func(request cluster.Request) (fault cluster.Fault) {
		if matches(request) {
			fault.Status = http.StatusInternalServerError
		}
		return fault
	})
	t.Cleanup(lift)
	return lift
}

func TestBlockedWriteShowsAsPendingThenAsLatency(t *testing.T) {
	const stall = 1.0
	awaitGauge(t, isZero, oldestPending)
	before := scrape(t, shared.leader)
	lift := refuse(t, func(request cluster.Request) bool { return strings.HasSuffix(request.Path, "/status") })
	reply(t, "held up")
	awaitGauge(t, func(age float64) bool { return age >= stall }, oldestPending)
	if got := scrape(t, shared.leader).Value(refreshLatency) - before.Value(refreshLatency); got != 0 {
		t.Errorf("%g refreshes were counted while no write could succeed", got)
	}

	lift()
	awaitReply(t, "held up")
	awaitGauge(t, func(count float64) bool { return count == before.Value(refreshLatency)+1 }, refreshLatency)
	if got := scrape(t, shared.leader).Sum(refreshLatency) - before.Sum(refreshLatency); got < stall {
		t.Errorf("the refresh was recorded as %g s, after a stall of %g s", got, stall)
	}
	awaitGauge(t, isZero, oldestPending)
}

func TestBrokenWatchShowsUntilItRecovers(t *testing.T) {
	awaitGauge(t, isZero, "templet_informers", "state=broken")
	configMaps := func(request cluster.Request) bool { return strings.HasSuffix(request.Path, "/configmaps") }
	lift := refuse(t, configMaps)
	shared.proxy.DropWatches(configMaps)
	awaitGauge(t, func(count float64) bool { return count > 0 }, "templet_informers", "state=broken")

	reply(t, "unseen")
	lift()
	awaitGauge(t, isZero, "templet_informers", "state=broken")
	awaitReply(t, "unseen")
}
