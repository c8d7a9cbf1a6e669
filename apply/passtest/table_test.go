package passtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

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

// story is a row of passes, each of which starts where the one before has ended.
type story []scene

// scene is what happens before a pass, and the summary of that pass.
type scene struct {
	when func(*instance)
	then string
}

func nothing(*instance) {}

// renders is the scene's event when only the render changes.
func renders(objects ...[]object.Rendered) func(*instance) {
	return func(in *instance) { in.want(objects...) }
}

// installed starts a story whose first pass is of no interest.
func installed(objects []object.Rendered, then ...func(*instance)) func(*instance) {
	return func(in *instance) {
		in.install(objects)
		all(then...)(in)
	}
}

func all(events ...func(*instance)) func(*instance) {
	return func(in *instance) {
		for _, event := range events {
			event(in)
		}
	}
}

func loses(ref object.Ref) func(*instance) { return func(in *instance) { in.lose(ref) } }

func edits(ref object.Ref, how change) func(*instance) {
	return func(in *instance) { in.edit(ref, how) }
}

func refuses(v verb, ref object.Ref) func(*instance) {
	return func(in *instance) { in.refuse(v, ref) }
}

func waits(d time.Duration) func(*instance) { return func(in *instance) { in.wait(d) } }

func heals(in *instance) {
	clear(in.refused)
	in.admission, in.intercept = nil, nil
}

func finalizes(in *instance) {
	in.runFinalizers()
	in.catchUp()
}

var (
	deletes  = (*instance).delete
	orphans  = (*instance).orphan
	restarts = (*instance).restart
)

func checkStories(t *testing.T, stories map[string]story) {
	t.Helper()
	for name, s := range stories {
		t.Run(name, s.check)
	}
}

func (s story) check(t *testing.T) {
	for i, current := range s {
		given := func(in *instance) {
			for _, earlier := range s[:i] {
				earlier.when(in)
				in.settle()
			}
			current.when(in)
		}
		checkPass(t, given, func(in *instance, result outcome) {
			if got := in.summary(result); got != current.then {
				t.Fatalf("pass %d:\n got %q\nwant %q\nfailures: %v", i+1, got, current.then, result.failures)
			}
		})
	}
}

// summary gives the writes of a pass, and then all that it has left undone. It ends in "gone" once a deletion is complete.
func (in *instance) summary(result outcome) string {
	parts := []string{in.wrote()}
	add := func(label string, names ...string) {
		if len(names) > 0 {
			parts = append(parts, label+" "+strings.Join(names, ", "))
		}
	}
	for _, f := range result.failures {
		add(f.reason, f.ref.Name)
	}
	add("unhealthy", result.unhealthy...)
	add("replacing", result.replacing...)
	add("going", result.going...)
	add("withheld", result.withheld...)
	if held := in.Status.HeldPrune; held != nil && !in.deleted() {
		add("held", held.Objects...)
	}
	if hook := result.hook; hook != nil && hook.Failure != "" {
		add("failed hook", hook.Ref.Name)
	} else if hook != nil {
		add("hook", hook.Ref.Name)
	}
	if in.deleted() && in.listed() == "" {
		parts = append(parts, "gone")
	}
	return strings.TrimPrefix(strings.Join(parts, "; "), "; ")
}

// checkFailure checks that a pass has one failure, with each part in its message.
func checkFailure(t *testing.T, result outcome, reason string, parts ...string) {
	t.Helper()
	if len(result.failures) != 1 || result.failures[0].reason != reason {
		t.Fatalf("the failures are %v, want one of reason %s", result.failures, reason)
	}
	for _, part := range parts {
		if message := result.failures[0].message; !strings.Contains(message, part) {
			t.Errorf("%q lacks %q", message, part)
		}
	}
}
