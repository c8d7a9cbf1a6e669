package instance

import (
	"maps"
	"slices"
	"sync"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// users indexes instances by the Template that they name, whether or not it exists.
type users struct {
	// mu guards byTemplate.
	mu         sync.Mutex
	byTemplate map[object.Key]map[object.Key]struct{}
}

// move returns the Templates that the instance named before and names now.
func (u *users) move(instance object.Key, previous, current *api.TemplateInstance) (templates []object.Key) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if previous != nil {
		template := engine.TemplateKey(previous)
		if delete(u.byTemplate[template], instance); len(u.byTemplate[template]) == 0 {
			delete(u.byTemplate, template)
		}
		templates = append(templates, template)
	}
	if current != nil {
		template := engine.TemplateKey(current)
		if u.byTemplate == nil {
			u.byTemplate = map[object.Key]map[object.Key]struct{}{}
		}
		if u.byTemplate[template] == nil {
			u.byTemplate[template] = map[object.Key]struct{}{}
		}
		u.byTemplate[template][instance] = struct{}{}
		templates = append(templates, template)
	}
	return templates
}

func (u *users) of(template object.Key) []object.Key {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.byTemplate[template]))
}
