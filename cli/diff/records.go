package diff

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/controller/instance/records"
	"github.com/templet-io/templet/engine"
)

// past tells a render its random values as the controller would. Without the record, a fixed value
// in a live object cannot be told from a random one.
func (w *world) past() engine.Past {
	s := w.session
	store := records.Open(s.cluster.Client, s.options.ControllerNamespace, w.Owner, &w.Owner.Status, nil, nil)
	return engine.Past{Records: readableRecords{store}, Find: w.find}
}

// readableRecords leaves to the live objects what the caller may not read.
type readableRecords struct{ engine.Records }

func (r readableRecords) Read(ctx context.Context, everywhere bool) (engine.Record, bool, error) {
	record, whole, err := r.Records.Read(ctx, everywhere)
	switch {
	case !apierrors.IsForbidden(err):
		return record, whole, err
	case everywhere:
		return r.Read(ctx, false)
	}
	return engine.Record{}, false, nil
}
