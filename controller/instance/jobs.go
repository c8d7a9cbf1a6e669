package instance

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
)

// finishedJobs holds the last version of each Job that the watch saw finish, until
// the inventory has its result. With a TTL of zero, it is gone before a pass can look.
type finishedJobs struct {
	// mu guards byID, which a watch fills while passes read it.
	mu   sync.Mutex
	byID map[object.ID]*object.Live
}

func (f *finishedJobs) note(job *object.Live) {
	id := object.RefTo(&unstructured.Unstructured{Object: job.Content()}).ID()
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
