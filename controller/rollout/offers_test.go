package rollout

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/object"
)

// parseMembers reads words such as "a0x-": a name, a group, a shape, and a stage with "!" for one that is excused.
func parseMembers(text string) (members []member) {
	stages := map[byte]stage{'-': waitingForTurn, '>': inFlight, '+': arrived, 'x': failed}
	for word := range strings.FieldsSeq(text) {
		members = append(members, member{
			key: object.Key{Name: word[:1]}, group: int(word[1] - '0'), shapeKey: word[2:3], stage: stages[word[3]], excused: strings.HasSuffix(word, "!"),
		})
	}
	return members
}

func TestWhoseTurnItIs(t *testing.T) {
	for name, c := range map[string]struct {
		members     string
		maxInFlight int
		want        string
	}{
		"by name":                            {"b0s- a0s- c0s-", 2, "ab"},
		"one of each shape first":            {"a0s- b0s- c0t-", 2, "ac"},
		"a shape that has begun waits":       {"a0s+ b0s- c0t-", 1, "c"},
		"but not for another group's":        {"a0t+ b1s- c1s- d1t-", 2, "bd"},
		"those in flight take room":          {"a0s> b0s- c0s-", 2, "b"},
		"a group waits for the one before":   {"a0s> b1s-", 5, ""},
		"a failure within the limit is over": {"a0sx b1s-", 1, "b"},
		"a newcomer to an earlier group":     {"a0s- b1s> c1s-", 5, "a"},
		"the excused go last":                {"a0s-! b0s-", 5, "b"},
		"after the others are done":          {"a0s-! b0s>", 5, ""},
		"and before the next group":          {"a0s-! b0s+ c1s-", 5, "a"},
	} {
		var got string
		for _, m := range choose(parseMembers(c.members), c.maxInFlight) {
			got += m.key.Name
		}
		if got != c.want {
			t.Errorf("%s: chose %q, want %q", name, got, c.want)
		}
	}
}
