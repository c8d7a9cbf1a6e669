package instance

import (
	"maps"
	"slices"
	"sync"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/internal/work"
	"github.com/templet-io/templet/internal/engine"
)

// users indexes instances by the Template that they name, whether or not it exists.
type users struct {
	// mu guards byTemplate.
	mu         sync.Mutex
	byTemplate map[work.Key]map[work.Key]struct{}
}

// move returns the Templates that the instance named before and names now.
func (u *users) move(instance work.Key, previous, current *api.TemplateInstance) (templates []work.Key) {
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
			u.byTemplate = map[work.Key]map[work.Key]struct{}{}
		}
		if u.byTemplate[template] == nil {
			u.byTemplate[template] = map[work.Key]struct{}{}
		}
		u.byTemplate[template][instance] = struct{}{}
		templates = append(templates, template)
	}
	return templates
}

func (u *users) of(template work.Key) []work.Key {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.byTemplate[template]))
}
