package diff

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// assumeApplied makes a status say that a render has been applied, and returns the objects that
// would be live then. So an author who may not read a tenant's objects still sees what an edit does to them.
func assumeApplied(status *api.InstanceStatus, applied *engine.Evaluation, kinds object.InstanceKinds) map[object.Ref]*object.Live {
	status.InputsDigest, status.LiveValues = applied.Inputs.Digest, applied.Read
	rendered := map[object.ID]object.Rendered{}
	for _, one := range applied.Objects {
		if one.Hook == nil {
			rendered[one.ID()] = one
		}
	}
	objects, owner := map[object.Ref]*object.Live{}, marks.OwnerOf(applied.Instance, "")
	owner.Kinds = kinds
	for i, stored := range status.RenderedResources {
		entry := inventory.Parse(stored)
		one, isRendered := rendered[entry.Ref.ID()]
		if !isRendered {
			one = object.Rendered{Ref: entry.Ref, JSON: []byte("{}")}
		}
		// A render has encoded it.
		u, _ := marks.Decode(one)
		u.SetUID(types.UID(entry.Ref.String()))
		owner.Mark(u, entry.Adopted)
		live := object.NewRenderedLive(u)
		entry.UID, entry.Content = inventory.UIDDigest(live.UID), inventory.ContentDigest(live.UID, one.JSON)
		if entry.Ref.IsJob() {
			entry.Run.Version = inventory.JobVersion(nil, one.JSON)
		}
		objects[entry.Ref], status.RenderedResources[i] = live, entry.Stored()
	}
	return objects
}
