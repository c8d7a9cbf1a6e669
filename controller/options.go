package controller

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/internal/settings"
)

// Options are the settings of `templet run`.
type Options struct {
	// MetricsAddress, HealthAddress and PprofAddress are off when "" or "0".
	MetricsAddress, HealthAddress, PprofAddress string

	LeaderElect bool
	// LeaseNamespace is the controller's own. It holds the Lease of the leader election, the settings, and the private records of instances.
	LeaseNamespace string

	// Settings are the part that is published.
	settings.Settings
	// StrictExemptUsers and StrictExemptGroups may edit the objects of strict Templates.
	StrictExemptUsers, StrictExemptGroups []string
	// EmptyListOutputs gives "[]" for a list query that matches nothing.
	EmptyListOutputs bool
	// PlainHTTPRegistries are OCI hosts that are reached without TLS.
	PlainHTTPRegistries []string

	ApplyWorkers, OutputWorkers, RenderWorkers int
	// QPS is the request budget of applies, and again of status writes.
	QPS float32
}

func (o Options) check() error {
	if min(o.ApplyWorkers, o.OutputWorkers, o.RenderWorkers) < 1 {
		return errors.New("--apply-workers, --output-workers and --render-workers must be at least 1")
	}
	if o.QPS < 1 {
		return errors.New("--kube-api-qps must be at least 1")
	}
	_, err := o.defaultPruneLimit()
	return err
}

func (o Options) defaultPruneLimit() (*intstr.IntOrString, error) { return o.PruneLimit() }
