package turn

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

const (
	underWay = "phase: Progressing, stableRevision: old"
	approved = underWay + ", approved: true, approvedRisks: [delete Secret]"
	complete = "phase: Complete, stableRevision: new"

	inTurn       = "turn: {revision: new, from: old, generation: 1}"
	wasSuspended = `conditions: [{type: Synced, status: "False", reason: Suspended}]`
)

func parse[T any](t *testing.T, members string, into *T) *T {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+members+"}"), into); err != nil {
		t.Fatal(err)
	}
	return into
}

// templateIn is at the revision "new", with a minHealthy of 6 s.
func templateIn(t *testing.T, rollout string) *engine.Template {
	template := &engine.Template{Revision: "new", Template: &api.Template{ObjectMeta: metav1.ObjectMeta{Name: "t"}}}
	parse(t, "sync: {mode: revert}, rollout: {minHealthy: 6s}", &template.Spec)
	template.Status.Rollout = parse(t, rollout, &api.RolloutStatus{Revision: "new"})
	return template
}

// instanceWith has applied the revision "old", with a timeout of 10 s.
func instanceWith(t *testing.T, status string) *api.TemplateInstance {
	instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Generation: 1, CreationTimestamp: metav1.NewTime(noon)}}
	parse(t, "observedGeneration: 1, resolvedTemplateRef: {name: t}, appliedRevision: old, healthTimeout: 10s, renderedResources: [{name: a}]", &instance.Status)
	parse(t, status, &instance.Status)
	return instance
}

func TestHowATurnEnds(t *testing.T) {
	// Each letter is a second, and the last ones repeat. The deadline is at 17 s.
	//	H healthy   p progressing   x unhealthy   f healthy, but the apply fails   s suspended   . the controller is away
	//	c progressing with a changed source   l the same with a changed live value
	for name, c := range map[string]struct{ first, then, want string }{
		"healthy":                         {"pp", "H", "counts at 8"},
		"never healthy":                   {"", "p", "overdue at 17"},
		"flapping":                        {"", "HHpp", "overdue at 18"},
		"flapping with short failures":    {"", "HHHx", "overdue at 19"},
		"flapping, and then healthy":      {"HHppHHppHHppHHpp", "H", "counts at 22"},
		"a changing source":               {"", "HcpH", "counts at 7"},
		"a changing live value":           {"", "Hl", "counts at 6"},
		"never healthy, with that source": {"", "cp", "overdue at 17"},
		"stuck after its source changed":  {"HH", "cp", "overdue at 17"},
		"flapping, with that source":      {"", "HcHp", "overdue at 19"},
		"an apply that a retry cures":     {"HHff", "H", "counts at 6"},
		"an apply that fails":             {"", "f", "overdue at 17"},
		"suspended":                       {"HH", "s", ""},
		"healthy when it resumes":         {"pssssssssssssssssssp", "H", "counts at 26"},
		"healthy after an outage":         {"p...................", "H", "counts at 26"},
		"with a source that changed then": {"p...................c", "H", "counts at 27"},
	} {
		template, status := templateIn(t, underWay), instanceWith(t, "turn: {revision: new, from: old, reported: true}").Status
		status.Turn.StartedAt = new(metav1.NewTime(noon))
		got := ""
		for second := 0; second < 60 && got == ""; second++ {
			letter := c.then[max(second-len(c.first), 0)%len(c.then)]
			if second < len(c.first) {
				letter = c.first[second]
			}
			if letter == '.' {
				continue
			}
			before, now := status, noon.Add(time.Duration(second)*time.Second)
			status = changedBy(letter, before, second)
			Count(template, &before, &status, now)
			if turn := status.Turn; turn.CountedGeneration != 0 {
				got = fmt.Sprint("counts at ", second)
			} else if IsOverdue(turn) && !now.Before(turn.OverdueAt.Add(Grace)) {
				got = fmt.Sprint("overdue at ", turn.OverdueAt.Sub(noon).Seconds())
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func changedBy(letter byte, status api.InstanceStatus, second int) api.InstanceStatus {
	status.Conditions = nil
	list := conditions.Of(&status.Conditions, 1)
	list.Set(api.ConditionHealthy, metav1.ConditionUnknown, api.ReasonProgressing, "")
	switch letter {
	case 'x':
		list.Fail(api.ConditionHealthy, api.ReasonUnhealthy, "")
	case 'c':
		status.InputsDigest = fmt.Sprint(second)
	case 'l':
		status.LiveValues = []api.LiveValue{{Key: fmt.Sprint(second)}}
	case 'f':
		list.Fail(api.ConditionReady, api.ReasonApplyFailed, "")
	case 's':
		list.Fail(api.ConditionSynced, api.ReasonSuspended, "")
	}
	if letter == 'H' || letter == 'f' || letter == 's' {
		list.Pass(api.ConditionHealthy, api.ReasonHealthy, "")
	}
	return status
}

func TestWhichTurnsAreCounted(t *testing.T) {
	const healthy = `phase: Ready, conditions: [{type: Healthy, status: "True"}`
	const reported = "turn: {revision: new, from: old, reported: true}, "
	for name, c := range map[string]struct {
		status       string
		counts, ends bool
	}{
		"healthy":                    {status: reported + healthy + "]", counts: true},
		"with a held prune":          {status: reported + healthy + `, {type: Ready, status: "False", reason: PruneHeld}]`, counts: true},
		"frozen on the new revision": {status: reported + "appliedRevision: new, " + healthy + ", {type: Synced, reason: Frozen}]", counts: true},
		"frozen on its way":          {status: reported + healthy + ", {type: Synced, reason: Frozen}]"},
		"not reported yet":           {status: inTurn + ", " + healthy + "]"},
		"on another revision":        {status: "turn: {revision: other, from: old, reported: true}, " + healthy + "]"},
		"on its way back":            {status: "turn: {revision: new, from: old, takenBack: true}, " + healthy + "]"},
		"back, and not yet healthy":  {status: "turn: {revision: new, from: old, takenBack: true, returned: true}"},
		"back, and healthy":          {status: "turn: {revision: new, from: old, takenBack: true, returned: true}, " + healthy + "]", ends: true},
	} {
		status := instanceWith(t, c.status).Status
		recheck := Count(templateIn(t, underWay), &status, &status, noon)
		if (recheck == 6*time.Second) != c.counts || (status.Turn == nil) != c.ends {
			t.Errorf("%s: the turn is %+v, and due in %v", name, status.Turn, recheck)
		}
	}
}

func TestWhoNeedsAnApprovalOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		rollout, status string
		offered, needs  bool
	}{
		"resumed after the rollout":         {rollout: complete, status: wasSuspended, needs: true},
		"and at each pass from then on":     {rollout: complete, status: "passedOver: new", needs: true},
		"no longer frozen":                  {rollout: complete, status: "conditions: [{type: Synced, reason: Frozen}]", needs: true},
		"admitted again":                    {rollout: complete, status: `conditions: [{type: TargetNamespaceAllowed, status: "False"}]`, needs: true},
		"restored after the rollout":        {rollout: complete, status: "firstAppliedAt: 2029-01-01T00:00:00Z", needs: true},
		"not restored in its course":        {rollout: approved, status: "firstAppliedAt: 2029-01-01T00:00:00Z", offered: true},
		"not once it has the revision":      {rollout: complete, status: "appliedRevision: new, " + wasSuspended},
		"not with no objects":               {rollout: complete, status: "renderedResources: [], " + wasSuspended},
		"resumed after the approval":        {rollout: approved, status: wasSuspended, offered: true, needs: true},
		"not before its turn":               {rollout: approved, status: wasSuspended},
		"unless it has missed two":          {rollout: approved, status: "appliedRevision: older, " + wasSuspended, needs: true},
		"not if the plan is yet to show it": {rollout: underWay, status: wasSuspended, offered: true},
		"not if a later plan shows it":      {rollout: approved, status: "appliedRevision: older, passedOver: old", offered: true},
		"not if it was suspended in flight": {rollout: approved, status: inTurn + ", " + wasSuspended},
		"not on its way back":               {rollout: complete, status: "appliedRevision: bad, turn: {revision: bad, from: new}, " + wasSuspended},
		"unrenderable at its turn":          {rollout: complete, status: "turn: {revision: new, from: old, unplanned: true}", needs: true},
	} {
		template, instance := templateIn(t, c.rollout), instanceWith(t, c.status)
		turn, _, _ := Next(instance, template, func() *api.Turn {
			if !c.offered {
				return nil
			}
			return &api.Turn{Revision: "new", From: "old"}
		})
		instance.Status.PassedOver = PassedOver(instance, template, turn)
		if NeedsOwnApproval(instance, template, turn) != c.needs {
			t.Errorf("%s: want %v, with passedOver %q and the turn %+v", name, c.needs, instance.Status.PassedOver, turn)
		}
	}
}

func TestWhenAParentsApprovalCoversItsChildren(t *testing.T) {
	for name, c := range map[string]struct {
		parent, child string
		// holds is set when the child needs an approval of its own.
		suspended, covers, holds bool
	}{
		"in its turn":                {parent: inTurn, covers: true},
		"not before":                 {},
		"nor once it is healthy":     {parent: "turn: {revision: new, from: old, generation: 1, countedGeneration: 1}"},
		"nor after an edit":          {parent: "turn: {revision: new, from: old, generation: 7}"},
		"nor if it was passed over":  {parent: inTurn + ", passedOver: new", holds: true},
		"nor before that turn":       {parent: "passedOver: new"},
		"nor after missing the last": {parent: "passedOver: old", holds: true},
		"nor while it is suspended":  {parent: inTurn, suspended: true},
		"nor a child that resumes":   {parent: inTurn, child: wasSuspended},
	} {
		all := map[string]*api.TemplateInstance{"top": instanceWith(t, c.parent), "middle": instanceWith(t, ""), "child": instanceWith(t, c.child)}
		all["middle"].Annotations = map[string]string{api.AnnotationInstanceRef: "ns/top"}
		all["child"].Annotations = map[string]string{api.AnnotationInstanceRef: "ns/middle"}
		all["top"].Spec.Suspend = c.suspended
		find := func(k object.Key) *api.TemplateInstance { return all[k.Name] }
		templateOf := func(*api.TemplateInstance) *engine.Template { return templateIn(t, approved) }
		got, holds := ApprovedAbove(all["child"], find, templateOf), PassedOverAbove(all["child"], find, templateOf)
		if slices.Contains(got, "delete Secret") != c.covers || holds != c.holds {
			t.Errorf("%s: got %q, and holds is %v", name, got, holds)
		}
	}
}
