package e2e

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// deployed is a controller that the suite did not start, but can restart.
type deployed struct {
	restarter cluster.Restarter
	down      atomic.Bool
	// hasFlags is set while it runs with a test's flags.
	hasFlags bool
}

// findDeployed returns nil for a controller that is out of reach, such as that of `make dev`.
func findDeployed() (_ *deployed, err error) {
	var restarter cluster.Restarter
	if socket := os.Getenv(cluster.RestartSocket); socket != "" {
		restarter, err = cluster.DialRestarts(socket)
	} else {
		restarter, err = cluster.FindDeployment(suite.admin)
	}
	if restarter == nil {
		return nil, err
	}
	return &deployed{restarter: restarter}, nil
}

func (d *deployed) stop() error {
	d.down.Store(true)
	return d.restarter.Stop()
}

func (d *deployed) start(flags []string) error {
	if err := d.restarter.Start(flags); err != nil {
		return err
	}
	d.down.Store(false)
	d.hasFlags = len(flags) > 0
	// A standby is ready too, so only an answer shows that one leads.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return suite.sentinel.Pass(ctx)
}

// restore leaves the controller running with its own flags.
func (d *deployed) restore() error {
	if !d.down.Load() && !d.hasFlags {
		return nil
	}
	return errors.Join(d.stop(), d.start(nil))
}
