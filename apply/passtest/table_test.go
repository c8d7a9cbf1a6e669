package passtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// decision is what one pass writes, and what it leaves in the inventory.
type decision struct {
	given          func(in *instance)
	writes, listed string
}

func checkDecisions(t *testing.T, cases map[string]decision) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			checkPass(t, c.given, func(in *instance, _ outcome) {
				if writes := in.wrote(); writes != c.writes || in.listed() != c.listed {
					t.Errorf("wrote %q and listed %q; want %q and %q", writes, in.listed(), c.writes, c.listed)
				}
			})
		})
	}
}

func (c *cluster) wrote() string { return strings.Join(c.writes, ", ") }

// checkPass shows judge the pass that follows given. Then it crashes that pass
// before each of its requests in turn, which must make no difference once another has run.
func checkPass(t *testing.T, given func(*instance), judge func(*instance, outcome)) {
	t.Helper()
	in := newInstance(t)
	given(in)
	judge(in, in.pass())
	attempts := in.attempts
	want := in.afterAnotherPass()
	for crashAt := 1; crashAt <= attempts && !t.Failed(); crashAt++ {
		in := newInstance(t)
		given(in)
		in.crashAt = crashAt
		in.pass()
		wrote := in.wrote()
		if difference := cmp.Diff(want, in.afterAnotherPass()); difference != "" {
			t.Errorf("a crash before request %d, after %q and before %q, left (-want +got):\n%s", crashAt, wrote, in.wrote(), difference)
		}
	}
}

// afterAnotherPass describes the inventory and the cluster, with how often each object was created.
func (in *instance) afterAnotherPass() []string {
	in.catchUp()
	in.pass()
	state := []string{"listed: " + in.listed(), fmt.Sprint("created: ", in.creations)}
	for _, live := range in.All() {
		state = append(state, fmt.Sprintf("%s: data %v, owner %q, adopted %q, released from %q, terminating %t", object.RefTo(live), live.Object["data"], ownerOf(live),
			live.GetAnnotations()[api.AnnotationAdopted], live.GetAnnotations()[object.AnnotationReleasedFrom], live.GetDeletionTimestamp() != nil))
	}
	return state
}
