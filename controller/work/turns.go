package work

import "slices"

// turns holds the keys that wait below one group. The groups in it take turns, and so do the groups in those.
type turns struct {
	// groups is in the order of their turns, and has none that is empty.
	groups []*turns
	byName map[string]*turns
	name   string

	// keys wait in the innermost groups, first in and first out.
	keys  []Key
	share Share
}

func (t *turns) push(path []string, share Share, k Key) {
	if len(path) == 0 {
		t.keys, t.share = append(t.keys, k), share
		return
	}
	group := t.byName[path[0]]
	if group == nil {
		if t.byName == nil {
			t.byName = map[string]*turns{}
		}
		group = &turns{name: path[0]}
		t.byName[group.name], t.groups = group, append(t.groups, group)
	}
	group.push(path[1:], share, k)
}

func (t *turns) has(mayStart func(Share) bool) bool {
	return len(t.keys) > 0 && mayStart(t.share) || slices.ContainsFunc(t.groups, func(group *turns) bool { return group.has(mayStart) })
}

// pop takes the first key that may start, and sends each of its groups to the back.
func (t *turns) pop(mayStart func(Share) bool) (k Key, share Share, found bool) {
	if len(t.keys) > 0 && mayStart(t.share) {
		k, t.keys = t.keys[0], t.keys[1:]
		return k, t.share, true
	}
	for i, group := range t.groups {
		if k, share, found = group.pop(mayStart); !found {
			continue
		}
		// The groups that were passed over stay in front.
		copy(t.groups[1:], t.groups[:i])
		if t.groups = t.groups[1:]; !group.isEmpty() {
			t.groups = append(t.groups, group)
		} else {
			delete(t.byName, group.name)
		}
		return k, share, true
	}
	return k, share, false
}

// remove takes out a key that waits under this path.
func (t *turns) remove(path []string, k Key) {
	if len(path) == 0 {
		t.keys = slices.DeleteFunc(t.keys, func(other Key) bool { return other == k })
		return
	}
	group := t.byName[path[0]]
	if group.remove(path[1:], k); group.isEmpty() {
		delete(t.byName, group.name)
		t.groups = slices.DeleteFunc(t.groups, func(other *turns) bool { return other == group })
	}
}

func (t *turns) isEmpty() bool { return len(t.keys)+len(t.groups) == 0 }

// each visits the keys of every innermost group.
func (t *turns) each(visit func(Share, []Key)) {
	if len(t.keys) > 0 {
		visit(t.share, t.keys)
	}
	for _, group := range t.groups {
		group.each(visit)
	}
}
