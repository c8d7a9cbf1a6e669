package instance

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// sharedCRDs returns what a chart's crds/ holds that exists already, and is not this instance's.
// The instance uses those as they are. The error is object.ErrPending.
func (p *pass) sharedCRDs() (shared []object.Rendered, err error) {
	for _, rendered := range p.found.evaluation.Objects {
		if !rendered.FromChartCRDs || p.hasApplied(rendered.ID()) {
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

func (p *pass) hasApplied(id object.ID) bool {
	return slices.ContainsFunc(p.status.RenderedResources, func(entry api.RenderedResource) bool {
		return object.RefOf(entry).ID() == id && inventory.ParseDigest(entry.Digest).UID != ""
	})
}

func (p *pass) withoutSharedCRDs(objects []object.Rendered) []object.Rendered {
	return slices.DeleteFunc(slices.Clone(objects), func(rendered object.Rendered) bool {
		return slices.ContainsFunc(p.shared, func(shared object.Rendered) bool { return shared.ID() == rendered.ID() })
	})
}
