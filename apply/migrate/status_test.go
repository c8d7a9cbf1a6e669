package migrate

import (
	"reflect"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestStatus(t *testing.T) {
	type status = api.InstanceStatus
	now, earlier := metav1.NewTime(time.Unix(2, 0)), metav1.NewTime(time.Unix(1, 0))
	ready := []metav1.Condition{{Type: api.ConditionReady, Status: metav1.ConditionTrue}}
	failed := []metav1.Condition{{Type: api.ConditionReady, Status: metav1.ConditionFalse}}
	froze := []metav1.Condition{{Type: api.ConditionSynced, Status: metav1.ConditionFalse, Reason: api.ReasonFrozen}}
	judged := []metav1.Condition{ready[0], {Type: api.ConditionHealthy, Status: metav1.ConditionTrue}}
	unedited, edited := &Frozen{Spec: "s", Revision: "r", Generation: 1}, &Frozen{Spec: "s", Revision: "r", Generation: 2}
	for name, c := range map[string]struct {
		stored         status
		frozen         *Frozen
		firstApplied   *metav1.Time
		spec, revision string
		needsHealth    bool
		freeze         *api.Freeze
	}{
		"new":                           {frozen: unedited},
		"the vendor's, by its phase":    {stored: status{Phase: api.PhaseReady}, firstApplied: &now},
		"the vendor's, ready":           {stored: status{Conditions: ready}, firstApplied: &now, needsHealth: true},
		"the vendor's, frozen":          {stored: status{Conditions: froze}, frozen: unedited, firstApplied: &now, spec: "s", revision: "r", needsHealth: true, freeze: &api.Freeze{}},
		"the vendor's, failed":          {stored: status{Conditions: failed}, frozen: unedited, needsHealth: true},
		"an older release's":            {stored: status{Conditions: ready, InputsDigest: "d", FirstAppliedAt: &earlier}, firstApplied: &earlier, needsHealth: true},
		"frozen, of an edited Template": {stored: status{FirstAppliedAt: &earlier}, frozen: edited, firstApplied: &earlier, spec: "s", freeze: &api.Freeze{}},
		"today's, not fully applied":    {stored: status{Conditions: judged, InputsDigest: "d"}, frozen: unedited},
		"today's, frozen": {
			stored: status{Conditions: judged, FirstAppliedAt: &earlier, AppliedSpec: "a", AppliedRevision: "b", RenderRules: 1}, frozen: unedited, firstApplied: &earlier, spec: "a", revision: "b",
		},
		"with an ignored edit and a fallback": {
			stored: status{FirstAppliedAt: &earlier, AppliedSpec: "a", ObservedGeneration: 2, ResolvedParameters: []api.ResolvedParameter{{Name: "late", UsedDefault: true}, {Name: "read"}}},
			frozen: &Frozen{InstanceSpec: "edited", InstanceGeneration: 2}, firstApplied: &earlier, spec: "a",
			freeze: &api.Freeze{IgnoredSpec: "edited", IgnoredSources: []string{"late"}},
		},
		"with an edit that nobody has seen": {
			stored: status{FirstAppliedAt: &earlier, AppliedSpec: "a", ObservedGeneration: 1},
			frozen: &Frozen{InstanceSpec: "edited", InstanceGeneration: 2}, firstApplied: &earlier, spec: "a", freeze: &api.Freeze{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := c.stored, c.stored
			want.FirstAppliedAt, want.AppliedSpec, want.AppliedRevision, want.Freeze = c.firstApplied, c.spec, c.revision, c.freeze
			// A second run must change nothing.
			for _, at := range []metav1.Time{now, metav1.NewTime(now.Add(time.Hour))} {
				if needsHealth := Status(&got, c.frozen, at); needsHealth != c.needsHealth || !reflect.DeepEqual(got, want) {
					t.Errorf("got %+v and %t, want %+v and %t", got, needsHealth, want, c.needsHealth)
				}
			}
		})
	}
}

func TestRelease(t *testing.T) {
	const third = "revision: 3, upgrade: true"
	for name, c := range map[string]struct{ hooks, stored, want string }{
		"skipped hooks":            {"Skip", "inputsDigest: d", "{revision: 1}"},
		"the new default":          {"Run", "inputsDigest: d", "null"},
		"the vendor's":             {"Skip", "phase: Ready", "null"},
		"today's":                  {"Skip", "inputsDigest: d, renderRules: 1", "null"},
		"in a turn":                {"Run", "inputsDigest: d, turn: {from: a}, hooks: {" + third + "}", "{" + third + ", stable: {templateRevision: a, revision: 2, upgrade: true}}"},
		"in a turn, without hooks": {"Skip", "inputsDigest: d, turn: {from: a}", "{revision: 1, stable: {templateRevision: a, revision: 1}}"},
		"after a rollout":          {"Run", "inputsDigest: d, turn: {from: older}, hooks: {" + third + "}", "{" + third + "}"},
		"taken back":               {"Run", "inputsDigest: d, turn: {from: a, takenBack: true}, hooks: {" + third + "}", "{" + third + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			template := yamltest.Parse[*api.Template](t, "{spec: {helm: {hooks: "+c.hooks+"}}, status: {rollout: {stableRevision: a}}}")
			status, want := yamltest.Parse[api.InstanceStatus](t, "{"+c.stored+"}"), yamltest.Parse[*api.HookStatus](t, c.want)
			// A second run must change nothing.
			for range 2 {
				if Release(&status, template); !reflect.DeepEqual(status.Hooks, want) {
					t.Errorf("got %+v, want %+v", status.Hooks, want)
				}
			}
		})
	}
}
