package controller

import (
	"maps"
	"slices"
	"sync"

	"github.com/templet-io/templet/api"
)

// users indexes instances by the Template that they name, whether or not it exists.
type users struct {
	mu         sync.Mutex
	byTemplate map[key]map[key]struct{}
}

// move returns the Templates that the instance named before and names now.
func (u *users) move(instance key, previous, current *api.TemplateInstance) (templates []key) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if previous != nil {
		template := templateKey(previous)
		if delete(u.byTemplate[template], instance); len(u.byTemplate[template]) == 0 {
			delete(u.byTemplate, template)
		}
		templates = append(templates, template)
	}
	if current != nil {
		template := templateKey(current)
		if u.byTemplate == nil {
			u.byTemplate = map[key]map[key]struct{}{}
		}
		if u.byTemplate[template] == nil {
			u.byTemplate[template] = map[key]struct{}{}
		}
		u.byTemplate[template][instance] = struct{}{}
		templates = append(templates, template)
	}
	return templates
}

func (u *users) of(template key) []key {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.byTemplate[template]))
}
