package instance

import (
	"errors"
	"sync"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// sharedCRDs returns what a chart's crds/ holds that exists already, and is not this instance's.
// The instance uses those as they are. The error is object.ErrPending.
func (p *pass) sharedCRDs() (shared []object.Rendered, err error) {
	applied := sync.OnceValue(func() []api.RenderedResource { return inventory.Applied(p.status.RenderedResources) })
	for _, rendered := range p.found.evaluation.Objects {
		if !rendered.FromChartCRDs || inventory.Lists(applied(), rendered.ID()) {
			continue
		}
		// Where it cannot be watched, the apply says what is missing.
		live, unknown := p.state.inputs.Named(rendered.Ref)
		if errors.Is(unknown, object.ErrPending) {
			err = unknown
		}
		if live != nil && live.InstanceUID != p.instance.UID {
			shared = append(shared, rendered)
		}
	}
	return shared, err
}
