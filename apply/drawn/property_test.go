package drawn_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/templet-io/templet/apply/drawn"
	"github.com/templet-io/templet/internal/object"
)

// The applied draw comes back if each of its values survives somewhere. If not, a whole new one takes its place.
func TestDrawsAreNeverMixed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type use struct {
			form, fate string
			value      int
		}
		uses := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) use {
			return use{
				form: rapid.SampledFrom(slices.Sorted(maps.Keys(forms))).Draw(t, "form"), value: rapid.IntRange(0, 2).Draw(t, "value"),
				fate: rapid.SampledFrom([]string{"intact", "intact", "deleted", "edited"}).Draw(t, "fate"),
			}
		}), 1, 8).Draw(t, "objects")
		seed, length := rapid.Int().Draw(t, "seed"), rapid.IntRange(8, 40).Draw(t, "length")
		render := func(round string) (objects []object.Rendered) {
			for i, u := range uses {
				value := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, round, u.value)))[:length]
				objects = append(objects, forms[u.form](fmt.Sprint("object-", i), value))
			}
			return objects
		}

		holders, survives := holdersOf(render("applied")), map[int]bool{}
		for i, u := range uses {
			switch u.fate {
			case "deleted":
				remove(&holders[i])
			case "edited":
				edit(&holders[i], encode("edited"))
			default:
				survives[u.value] = true
			}
		}
		want, outdated := render("applied"), 0
		if slices.ContainsFunc(uses, func(u use) bool { return !survives[u.value] }) {
			want, outdated = render("first"), len(uses)
		}
		got, err := drawn.Recover(render("first"), render("second"), holders)
		if err != nil || show(got.Objects) != show(want) || len(got.Outdated) != outdated || got.Redrawn != (outdated > 0) {
			t.Fatalf("got %q, %v:%s\nwant:%s", summary(got), err, show(got.Objects), show(want))
		}
	})
}
