package rollout

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestHowFarAnInstanceHasCome(t *testing.T) {
	stages := map[stage]string{waitingForTurn: "waiting", inFlight: "in flight", arrived: "arrived", failed: "failed"}
	for name, c := range map[string]struct{ traits, want string }{
		"before its turn":                    {"", "waiting"},
		"failing before its turn":            {"unhealthy", "waiting, excused"},
		"a held prune is no failure":         {"pruneHeld", "waiting"},
		"suspended":                          {"suspended", ""},
		"suspended in its turn":              {"turn,suspended", ""},
		"being deleted":                      {"turn,deleted", ""},
		"not yet seen":                       {"unseen", ""},
		"in a namespace that is refused":     {"refused", ""},
		"in its turn":                        {"turn", "in flight"},
		"applied, but not yet healthy":       {"turn,applied", "in flight"},
		"healthy, but not yet pruned":        {"turn,counted", "in flight"},
		"healthy, with its prune held":       {"turn,counted,pruneHeld", "arrived"},
		"healthy and pruned":                 {"done", "arrived"},
		"the old revision's health":          {"done,unreported", "in flight"},
		"the old revision's failure":         {"turn,unreported,unhealthy", "in flight"},
		"unhealthy":                          {"turn,unhealthy", "failed"},
		"not ready":                          {"turn,unready", "failed"},
		"a failure that a retry may cure":    {"turn,wobbly", "in flight"},
		"failing after it was done":          {"done,unhealthy", "failed"},
		"failing as it did before":           {"turn,excused,unhealthy", "arrived, excused"},
		"excused, and not yet reported":      {"turn,excused,unreported", "in flight, excused"},
		"edited by its owner":                {"turn,edited", "in flight"},
		"broken by its owner in its turn":    {"turn,edited,unready", "arrived, excused"},
		"broken by its owner afterwards":     {"done,edited,unready", "arrived, excused"},
		"its owner has deleted a source":     {"done,sourceLost,unready", "arrived, excused"},
		"edited until its time is up":        {"turn,edited,overdue", "arrived, excused"},
		"slow, with no edit":                 {"turn,overdue", "in flight"},
		"broken by an earlier revision":      {"turn,earlier,unhealthy", "waiting"},
		"taken back, and not yet recovered":  {"turn,takenBack,unhealthy", "waiting"},
		"failing since a rollout that ended": {"turn,ended,unhealthy", "waiting, excused"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, _ := fleetOf(t, templateWith(t, "", "phase: Progressing"), "a:"+c.traits)
			members, err := fleet.members(noon)
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			for _, m := range members {
				if got = stages[m.stage]; m.excused {
					got += ", excused"
				}
			}
			if got != c.want {
				t.Errorf("it is %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFrozenInstanceIsNoMember(t *testing.T) {
	template := templateWith(t, "", "phase: Progressing")
	template.Spec.Sync.Mode = api.SyncOff
	fleet, _ := fleetOf(t, template, "frozen:turn new")
	fleet.Instances[0].Status.FirstAppliedAt = fleet.Instances[0].Status.Turn.StartedAt
	if members, err := fleet.members(noon); err != nil || len(members) != 1 || members[0].key.Name != "new" {
		t.Errorf("got %+v and %v, want only the instance that has not been applied", members, err)
	}
}

func TestAnInvalidSelectorStopsTheRound(t *testing.T) {
	fleet, _ := fleetOf(t, templateWith(t, "groups: [{name: canary, selector: {matchExpressions: [{key: tier, operator: Near}]}}]", ""), "a")
	if _, err := fleet.members(noon); err == nil || !strings.Contains(err.Error(), `"canary" has an invalid selector`) {
		t.Errorf("got %v, want an error that names the group", err)
	}
}
