package instance

import (
	"maps"
	"sync"

	"github.com/templet-io/templet/internal/object"
)

// finishedJobs holds the last version of each Job that the watch saw finish, until
// the inventory has its result. With a TTL of zero, it is gone before a pass can look.
type finishedJobs struct {
	mu   sync.Mutex
	byID map[object.ID]*object.Live
}

func (f *finishedJobs) note(job *object.Live) {
	metadata, _ := job.Content()["metadata"].(map[string]any)
	id := object.ID{Group: "batch", Kind: "Job"}
	id.Namespace, _ = metadata["namespace"].(string)
	id.Name, _ = metadata["name"].(string)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil {
		f.byID = map[object.ID]*object.Live{}
	}
	f.byID[id] = job
}

func (f *finishedJobs) get(id object.ID) *object.Live {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byID[id]
}

func (f *finishedJobs) all() map[object.ID]*object.Live {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.byID)
}

// forget drops the Jobs whose results have been stored, and keeps any that finished since.
func (f *finishedJobs) forget(stored map[object.ID]*object.Live) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.byID, func(id object.ID, job *object.Live) bool { return stored[id] == job })
}
