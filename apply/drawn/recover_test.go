package drawn_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/apply/drawn"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
)

// forms are the ways in which an object can hold a password and give it up again.
var forms = map[string]func(name, password string) object.Rendered{
	"plain": func(name, p string) object.Rendered { return configMap(name, fields{"key": p}) },
	"URL": func(name, p string) object.Rendered {
		return configMap(name, fields{"key": "db://app:" + p + "@db/shop"})
	},
	"base64": func(name, p string) object.Rendered { return configMap(name, fields{"key": encode(p)}) },
	"data": func(name, p string) object.Rendered {
		return manifest("Secret", name, "data", fields{"key": encode(p)})
	},
	"stringData": func(name, p string) object.Rendered {
		return manifest("Secret", name, "stringData", fields{"key": p})
	},
}

func TestASiblingPutsAValueBack(t *testing.T) {
	for heldAs, held := range forms {
		for lostAs, lost := range forms {
			t.Run(lostAs+" from "+heldAs, func(t *testing.T) {
				render := func(d draw) []object.Rendered { return []object.Rendered{lost("a", d.password), held("b", d.password)} }
				holders := holdersOf(render(applied))
				remove(&holders[0])
				got, err := drawn.Recover(render(first), render(second), holders)
				if err != nil || show(got.Objects) != show(render(applied)) || summary(got) != "" {
					t.Errorf("got %q, %v:%s", summary(got), err, show(got.Objects))
				}
			})
		}
	}
}

// summary is empty for a recovery that has nothing to say beyond its objects.
func summary(r drawn.Recovery) string {
	var parts []string
	for _, ref := range r.Lost {
		parts = append(parts, "lost "+ref.Name)
	}
	for label, ids := range map[string]map[object.ID]bool{"outdated": r.Outdated, "undecided": r.Undecided} {
		for id := range ids {
			parts = append(parts, label+" "+id.Name)
		}
	}
	for label, set := range map[string]bool{"redrawn": r.Redrawn, "incomplete": !r.Complete} {
		if set {
			parts = append(parts, label)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func twoWith(a, b func(draw) string) template {
	return func(d draw) []object.Rendered {
		return []object.Rendered{configMap("a", fields{"key": a(d)}), configMap("b", fields{"key": b(d)})}
	}
}

func TestRecover(t *testing.T) {
	password, token := func(d draw) string { return d.password }, func(d draw) string { return d.token }
	shared, separate := twoWith(password, password), twoWith(password, token)
	secret := func(d draw) []object.Rendered {
		return []object.Rendered{forms["stringData"]("a", d.password), forms["plain"]("b", d.password)}
	}
	randomName := func(d draw) []object.Rendered {
		return []object.Rendered{configMap("a-"+d.token, fields{"key": "one"}), configMap("b-"+d.password, fields{"key": "two"})}
	}
	mixed := draw{password: applied.password, token: first.token}
	for name, c := range map[string]struct {
		render  template
		happen  func(a, b *drawn.Holder)
		want    draw
		summary string
	}{
		"nothing happened": {separate, func(_, _ *drawn.Holder) {}, applied, ""},
		"a checksum follows its value": {
			twoWith(password, func(d draw) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(d.password))) }),
			func(_, b *drawn.Holder) { remove(b) }, applied, "",
		},
		"a slow timestamp stays":             {twoWith(password, func(d draw) string { return d.second }), func(_, _ *drawn.Holder) {}, applied, ""},
		"a touched value is not believed":    {shared, func(a, _ *drawn.Holder) { edit(a, "edited") }, applied, ""},
		"the digest vouches for a new owner": {separate, func(a, _ *drawn.Holder) { edit(a, applied.password) }, applied, ""},
		"an apply of stringData is an edit": {secret, func(a, _ *drawn.Holder) {
			a.Content["data"], a.Theirs = fields{"key": encode("edited")}, fieldtree.Tree{"f:stringData": {"f:key": {}}}
		}, applied, ""},
		"random names stay":                 {randomName, func(_, _ *drawn.Holder) {}, applied, ""},
		"a deleted object keeps its name":   {randomName, func(a, _ *drawn.Holder) { remove(a) }, applied, ""},
		"a deleted only copy redraws all":   {separate, func(_, b *drawn.Holder) { remove(b) }, first, "lost b, outdated a, outdated b, redrawn"},
		"an edited only copy redraws all":   {separate, func(_, b *drawn.Holder) { edit(b, "edited") }, first, "lost b, outdated a, outdated b, redrawn"},
		"an unused object redraws nothing":  {separate, func(_, b *drawn.Holder) { remove(b); b.Unused = true }, mixed, "incomplete"},
		"an unreadable copy is waited for":  {shared, func(a, b *drawn.Holder) { remove(a); remove(b); b.Unreadable = true }, first, "incomplete, undecided a"},
		"a first apply loses nothing":       {shared, func(a, b *drawn.Holder) { *a, *b = drawn.Holder{Ref: a.Ref}, drawn.Holder{Ref: b.Ref} }, first, ""},
		"a take-back needs no managers":     {separate, func(a, b *drawn.Holder) { takeBack(a); takeBack(b) }, applied, ""},
		"a take-back outlasts another loss": {separate, func(a, b *drawn.Holder) { takeBack(a); remove(b) }, mixed, "lost b"},
		"a take-back wins over a newer draw": {shared, func(a, b *drawn.Holder) {
			*a = holdersOf(shared(draw{password: "newerPassword333"}))[0]
			takeBack(b)
		}, applied, "outdated a"},
		"a take-back gives way to its lost hash": {
			twoWith(password, func(d draw) string { return "$2a$10$" + d.token }),
			func(a, b *drawn.Holder) { takeBack(a); remove(b) }, first, "lost b, outdated a, outdated b, redrawn",
		},
	} {
		t.Run(name, func(t *testing.T) {
			holders := holdersOf(c.render(applied))
			c.happen(&holders[0], &holders[1])
			got, err := drawn.Recover(c.render(first), c.render(second), holders)
			if want := show(c.render(c.want)); err != nil || show(got.Objects) != want || summary(got) != c.summary {
				t.Errorf("got %q, %v:%s\nwant %q:%s", summary(got), err, show(got.Objects), c.summary, want)
			}
		})
	}
}
