package writer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/render"
)

const (
	maxStatusBytes = 1280 << 10
	// maxObjectBytes is etcd's limit, less room for managedFields.
	maxObjectBytes = 1500 << 10
	// conditionsBytes is kept free for the longest conditions.
	conditionsBytes = 6 * conditions.MaxMessageBytes
	// entryGrowth is what a digest, a generation and a failure add to a new entry.
	entryGrowth = 68
	// smallStatus is too little to need measuring, even if every byte were escaped.
	smallStatus = 64 << 10
)

func jsonSize(value any) int {
	data, _ := json.Marshal(value)
	return len(data)
}

// roomLeft returns how many bytes of outputs fit beside the rest of a status.
func roomLeft(instance *api.TemplateInstance, status api.InstanceStatus) int {
	status.Outputs, status.Conditions = nil, nil
	limit := min(maxStatusBytes, maxObjectBytes-jsonSize(instance.Spec)-jsonSize(instance.ObjectMeta))
	return limit - conditionsBytes - jsonSize(status)
}

// CheckInventory refuses an inventory that could not be stored once applied.
func CheckInventory(instance *api.TemplateInstance, status api.InstanceStatus) error {
	room := roomLeft(instance, status)
	for _, entry := range status.RenderedResources {
		if entry.ObservedGeneration == 0 {
			room -= entryGrowth - len(entry.Digest)
		}
	}
	if room >= 0 {
		return nil
	}
	return &render.Error{Limit: true, Message: fmt.Sprintf(
		"render limit exceeded: the old and new objects, %d together, do not fit in a status of 1.25 MiB; change fewer at a time",
		len(status.RenderedResources))}
}

// fitOutputs drops the largest fields until the status fits, and says which.
func fitOutputs(instance *api.TemplateInstance, status *api.InstanceStatus) (dropped []string) {
	estimate := 256 * len(status.RenderedResources)
	for _, entries := range status.Outputs {
		for name, value := range entries {
			estimate += len(name) + len(value) + 8
		}
	}
	if estimate < smallStatus {
		return nil
	}
	room, sizes := roomLeft(instance, *status), map[string]int{}
	for field, entries := range status.Outputs {
		sizes[field] = len(field) + 4 + jsonSize(entries)
	}
	smallestFirst := func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }
	for _, field := range slices.SortedFunc(maps.Keys(sizes), smallestFirst) {
		if room -= sizes[field]; room < 0 {
			delete(status.Outputs, field)
			dropped = append(dropped, fmt.Sprintf("field %q is left out: the status would pass its limit of 1.25 MiB", field))
		}
	}
	return dropped
}
