package rollout

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

func TestHowFarAnInstanceHasCome(t *testing.T) {
	stages := map[stage]string{waitingForTurn: "waiting", inFlight: "in flight", arrived: "arrived", failed: "failed"}
	for name, c := range map[string]struct{ traits, want string }{
		"before its turn":                       {"", "waiting"},
		"failing before its turn":               {"unhealthy", "waiting, excused"},
		"a held prune is no failure":            {"pruneHeld", "waiting"},
		"suspended":                             {"suspended", ""},
		"suspended in its turn":                 {"turn,suspended", "in flight"},
		"suspended, and timed out since":        {"turn,longSuspended,unhealthy", "in flight"},
		"suspended after it had failed":         {"turn,unready,longSuspended", "failed"},
		"suspended and edited":                  {"turn,edited,unready,suspended", "in flight"},
		"suspended once it has counted":         {"turn,counted,suspended", "arrived"},
		"suspended, and failing before":         {"turn,excused,unreported,suspended", "arrived, excused"},
		"a suspension is no edit":               {"turn,resumed,unhealthy", "failed"},
		"past its deadline":                     {"turn,overdue", "failed"},
		"healthy, with a prune that never ends": {"turn,counted,slow", "arrived"},
		"failing as foretold":                   {"turn,foretold,unready", "arrived, excused"},
		"failing in another way":                {"turn,foretold,unhealthy", "failed"},
		"being deleted":                         {"turn,deleted", ""},
		"not yet seen":                          {"unseen", ""},
		"in a namespace that is refused":        {"refused", ""},
		"in its turn":                           {"turn", "in flight"},
		"applied, but not yet healthy":          {"turn,applied", "in flight"},
		"healthy, but not yet pruned":           {"turn,counted", "in flight"},
		"healthy, with its prune held":          {"turn,counted,pruneHeld", "arrived"},
		"healthy and pruned":                    {"done", "arrived"},
		"the old revision's health":             {"turn,applied,unreported", "in flight"},
		"the old revision's failure":            {"turn,unreported,unhealthy", "in flight"},
		"unhealthy":                             {"turn,unhealthy", "failed"},
		"not ready":                             {"turn,unready", "failed"},
		"a failure that a retry may cure":       {"turn,wobbly", "in flight"},
		"failing after it was done":             {"done,unhealthy", "failed"},
		"failing as it did before":              {"turn,excused,unhealthy", "arrived, excused"},
		"excused, and not yet reported":         {"turn,excused,unreported", "in flight, excused"},
		"edited by its owner":                   {"turn,edited", "in flight"},
		"broken by its owner in its turn":       {"turn,edited,unready", "arrived, excused"},
		"broken by its owner afterwards":        {"done,edited,unready", "arrived, excused"},
		"its owner has deleted a source":        {"done,sourceLost,unready", "arrived, excused"},
		"edited until its time is up":           {"turn,edited,overdue", "arrived, excused"},
		"slow, by a status that may be old":     {"turn,slow", "in flight"},
		"broken by an earlier revision":         {"turn,earlier,unhealthy", "waiting"},
		"taken back, and not yet recovered":     {"turn,takenBack,unhealthy", "waiting"},
		"failing since a rollout that ended":    {"turn,ended,unhealthy", "waiting, excused"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, _ := fleetOf(t, templateWith(t, "", "phase: Progressing"), "a:"+c.traits)
			members, err := fleet.members(fleet.Template.Status.Rollout, noon)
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

func TestHowFarAFrozenInstanceHasCome(t *testing.T) {
	for traits, want := range map[string]struct{ isMember, interrupted bool }{
		"":             {},
		"turn":         {isMember: true, interrupted: true},
		"turn,applied": {isMember: true},
	} {
		template := templateWith(t, "", "phase: Progressing")
		template.Spec.Sync.Mode = api.SyncOff
		fleet, _ := fleetOf(t, template, "a:"+traits)
		fleet.Instances[0].Status.FirstAppliedAt = new(metav1.NewTime(noon))
		members, err := fleet.members(template.Status.Rollout, noon)
		if err != nil || (len(members) == 1) != want.isMember || want.isMember && (members[0].interrupted != want.interrupted || members[0].stage != inFlight) {
			t.Errorf("%q: got %+v and %v, want %+v", traits, members, err, want)
		}
	}
}

func TestAnInvalidSelectorStopsTheRound(t *testing.T) {
	fleet, _ := fleetOf(t, templateWith(t, "groups: [{name: canary, selector: {matchExpressions: [{key: tier, operator: Near}]}}]", ""), "a")
	if _, err := fleet.members(fleet.Template.Status.Rollout, noon); err == nil || !strings.Contains(err.Error(), `"canary" has an invalid selector`) {
		t.Errorf("got %v, want an error that names the group", err)
	}
}
