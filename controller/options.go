package controller

import (
	"errors"
)

// Options are the settings of `templet run`.
type Options struct {
	// MetricsAddress, HealthAddress and PprofAddress are off when "" or "0".
	MetricsAddress, HealthAddress, PprofAddress string

	LeaderElect bool
	// LeaseNamespace holds the Lease of the leader election.
	LeaseNamespace string

	// TrustedNamespaces are those whose instances are not tenants. "*" is all.
	TrustedNamespaces []string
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
	return nil
}
