package controller

import (
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Options are the settings of `templet run`.
type Options struct {
	// MetricsAddress, HealthAddress and PprofAddress are off when "" or "0".
	MetricsAddress, HealthAddress, PprofAddress string

	LeaderElect bool
	// LeaseNamespace is the controller's own. It holds the Lease of the leader election, and the private records of instances.
	LeaseNamespace string

	// TrustedNamespaces are those whose instances are not tenants. "*" is all.
	TrustedNamespaces []string
	// StrictExemptUsers and StrictExemptGroups may edit the objects of strict Templates.
	StrictExemptUsers, StrictExemptGroups []string
	// EmptyListOutputs gives "[]" for a list query that matches nothing.
	EmptyListOutputs bool
	// DefaultPruneLimit is a number or a percentage, for Templates that set no sync.pruneLimit. Empty is none.
	DefaultPruneLimit string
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

var numberOrPercentage = regexp.MustCompile(`^(\d{1,9}|(100|[1-9]?\d)%)$`)

func (o Options) defaultPruneLimit() (*intstr.IntOrString, error) {
	if o.DefaultPruneLimit == "" {
		return nil, nil
	}
	if !numberOrPercentage.MatchString(o.DefaultPruneLimit) {
		return nil, fmt.Errorf("--default-prune-limit is %q, and must be a number, or a percentage such as 20%%", o.DefaultPruneLimit)
	}
	return new(intstr.Parse(o.DefaultPruneLimit)), nil
}
