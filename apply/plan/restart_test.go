package plan_test

import (
	"testing"

	"github.com/templet-io/templet/apply/plan"
)

// A cache that has not synced shows no object, which does not prove that there is none.
func TestDeletingBeforeTheCachesHaveSynced(t *testing.T) {
	checkDecisions(t, map[string]decision{
		"objects are read": {func(in *instance) {
			in.install(plain(settings))
			in.delete(plan.DeleteAll)
			in.unsynced = true
		}, "delete settings", ""},
		"the operator waits in a terminating namespace": {func(in *instance) {
			in.install(plain(namespace, operator, widget))
			in.remove(namespace.ID())
			in.delete(plan.DeleteAll)
			in.unsynced = true
		}, "", "operator, widget"},
	})
}
