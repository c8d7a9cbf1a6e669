package plan_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

func (in *instance) password(ref object.Ref) string {
	text, _, _ := unstructured.NestedString(in.get(ref).Object, "data", "password")
	return text
}

func (in *instance) restart() {
	in.remembered = nil
	in.catchUp()
}

func overwrite(key string, stillOurs ...string) func(*unstructured.Unstructured) {
	return func(live *unstructured.Unstructured) {
		_ = unstructured.SetNestedField(live.Object, "edited", "data", key)
		own(live, stillOurs...)
	}
}

func TestObjectsShareOneDraw(t *testing.T) {
	for name, c := range map[string]struct {
		happen  func(in *instance)
		redrawn bool
	}{
		"one is deleted":           {happen: func(in *instance) { in.remove(settings.ID()) }},
		"one is edited":            {happen: func(in *instance) { in.edit(settings, overwrite("password")) }},
		"a restore with status":    {happen: func(in *instance) { in.restore(true) }},
		"a restore without status": {happen: func(in *instance) { in.restore(false) }},
		"a reinstall over one that was kept": {happen: func(in *instance) {
			in.edit(operator, keep)
			in.delete(plan.DeleteAll)
			in.pass()
			in.recreate()
		}},
		"every copy is lost": {redrawn: true, happen: func(in *instance) {
			in.remove(account.ID())
			in.remove(settings.ID())
			in.edit(operator, overwrite("password"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			// Round 0 is no crash, and the others cover the whole pass.
			for crashAt := range 16 {
				in := newInstance(t)
				in.draw = func() []object.Rendered {
					data := map[string]any{"password": rand.Text()}
					return []object.Rendered{rendered(account, "", data), rendered(settings, "", data), rendered(operator, "", data)}
				}
				in.install()
				before := in.password(settings)
				c.happen(in)
				in.restart()
				in.crashAt = crashAt
				in.pass()
				in.restart()
				in.pass()
				after := in.password(settings)
				if in.password(operator) != after || in.password(account) != after || (after != before) != c.redrawn {
					t.Errorf("crash in round %d: %s became %s, %s and %s", crashAt, before, in.password(account), after, in.password(operator))
				}
			}
		})
	}
}

func TestAnEditOfAnIgnoredValueRedrawsNothing(t *testing.T) {
	in := newInstance(t)
	ignored, err := ignore.Parse("data.token")
	if err != nil {
		t.Fatal(err)
	}
	in.settings.Ignored, in.settings.WasIgnored = ignored, ignored
	in.draw = func() []object.Rendered {
		return append(plain(account),
			rendered(settings, "", map[string]any{"token": rand.Text(), "key": "value"}), rendered(operator, "", map[string]any{"password": rand.Text()}))
	}
	in.install()
	before := in.password(operator)
	in.edit(settings, overwrite("token", "key"))
	in.remove(account.ID())
	in.restart()
	in.pass()
	if after := in.password(operator); after != before {
		t.Errorf("the password went from %s to %s; the pass wrote %q", before, after, in.writes)
	}
}

func withRandomName() []object.Rendered {
	ref := settings
	ref.Name += "-" + strings.ToLower(rand.Text())
	return plain(ref, gadget)
}

// A kind may stay unknown for days, and each retry renders another name.
func TestRetriesDoNotGrowTheInventory(t *testing.T) {
	in := newInstance(t)
	in.draw, in.unknownFor = withRandomName, 1000
	for range 5 {
		in.install()
	}
	if len(in.inventory) > 2 {
		t.Errorf("a render of 2 objects has %d entries: %v", len(in.inventory), in.inventory)
	}
}

func TestAHeldRepairKeepsTheDraw(t *testing.T) {
	in := newInstance(t)
	in.draw = withRandomName
	in.install()
	named := object.RefOf(in.inventory[0])
	in.edit(named, drift)
	in.edit(gadget, drift)
	in.restart()
	in.unknownFor = 1000
	in.pass()
	in.unknownFor = 0
	in.pass()
	if in.get(named) == nil {
		t.Errorf("%s was replaced; the pass wrote %q", named, in.writes)
	}
}
