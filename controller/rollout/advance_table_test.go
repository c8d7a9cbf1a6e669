package rollout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

const (
	planning    = "phase: Planning"
	awaiting    = "phase: AwaitingApproval"
	progressing = "phase: Progressing"
	// deletionApproved is a rollout under way whose plan deleted ConfigMaps.
	deletionApproved = progressing + ", approved: true, approvedRisks: [delete ConfigMap]"

	byNamespace = "{name: first, namespaceSelector: {matchLabels: {tier: dev}}}"
	byLabel     = "{name: second, selector: {matchLabels: {tier: dev}}}"
	twoGroups   = "maxInFlight: 100%, groups: [" + byNamespace + ", " + byLabel + "]"
)

// look is one round of a rollout.
type look struct {
	// spec and stored are as for templateWith. The stored phase is Progressing by default.
	spec, stored string
	// fleet is as for fleetOf.
	fleet string
	// approve is the annotation.
	approve                 string
	invalid, stableUnstored bool
	// restoring is how long more instances may come from a backup.
	restoring time.Duration

	// phase is the stored one by default. The names are sorted, with spaces between them.
	phase, offered, previewed string
	// message is a part of it.
	message string
	// risks are those approved afterwards.
	risks   []string
	recheck time.Duration
}

func runLooks(t *testing.T, looks map[string]look) {
	for name, l := range looks {
		t.Run(name, l.run)
	}
}

func (l look) run(t *testing.T) {
	template := templateWith(t, l.spec, cmp.Or(l.stored, progressing))
	template.Annotations = map[string]string{api.AnnotationApprove: l.approve}
	fleet, c := fleetOf(t, template, l.fleet)
	fleet.Invalid = l.invalid
	o, err := newRound(fleet, begin(template, noon), noon)
	if err != nil {
		t.Fatal(err)
	}
	o.campaign, o.restoreEnds = c, noon.Add(l.restoring)
	var offered []object.Key
	for _, m := range o.run(!l.stableUnstored) {
		if offered = append(offered, m.key); c.offers[m.key].uid != m.instance.UID {
			t.Errorf("%s was chosen, and has no offer", m.key)
		}
	}
	if HasStopped(o.status) {
		fleet.followStop(o.status)
	}

	status, phase := o.status, cmp.Or(l.phase, template.Status.Rollout.Phase)
	if status.Phase != phase || !strings.Contains(status.Message, l.message) {
		t.Errorf("the rollout is %s: %s; want %s with %q", status.Phase, status.Message, phase, l.message)
	}
	if got := names(offered); got != l.offered {
		t.Errorf("offered a turn to %q, want %q", got, l.offered)
	}
	if got := names(c.due); got != l.previewed {
		t.Errorf("asked for the previews of %q, want %q", got, l.previewed)
	}
	if !slices.Equal(status.ApprovedRisks, l.risks) {
		t.Errorf("the approved risks are %q, want %q", status.ApprovedRisks, l.risks)
	}
	if o.next.After != l.recheck {
		t.Errorf("looks again after %v, want %v", o.next.After, l.recheck)
	}
	if isStable := status.StableRevision == newerRevision; isStable != (phase == api.PhaseComplete) {
		t.Errorf("the stable revision is %q in the phase %s", status.StableRevision, phase)
	}
	if isNoted := status.StoppedGeneration == generation; isNoted != HasStopped(status) {
		t.Errorf("it stopped at generation %d in the phase %s", status.StoppedGeneration, phase)
	}
	if phase != api.PhaseProgressing && phase != api.PhaseComplete && len(c.offers) > 0 {
		t.Errorf("offers are open in the phase %s: %v", phase, c.offers)
	}
}

func names(keys []object.Key) string {
	var all []string
	for _, k := range keys {
		all = append(all, k.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// planOf returns the ID of the plan that has these shapes.
func planOf(shapeNames ...string) string {
	var groups []preview.Group
	for _, name := range shapeNames {
		groups = append(groups, preview.Group{Shape: shapes[name], Instances: []string{name}})
	}
	return preview.Summarize(newerRevision, groups).ID
}

func TestThePhasesOfARollout(t *testing.T) {
	runLooks(t, map[string]look{
		"it plans until every preview is there":    {stored: planning, fleet: "a b:unplanned c:unplanned", previewed: "b c"},
		"no turn before Progressing is stored":     {stored: planning, fleet: "a b", phase: api.PhaseProgressing},
		"a turn once it is":                        {fleet: "a b", offered: "a", message: "0 of 2 instances are done"},
		"a newcomer is previewed before any turn":  {fleet: "a b:unplanned", previewed: "b"},
		"an old preview holds up nobody":           {fleet: "a b:stale", offered: "a", previewed: "b"},
		"the message counts":                       {fleet: "a:done b:turn c", message: "1 of 3 instances are done, and 1 in flight"},
		"complete when all have arrived":           {fleet: "a:done b:done", phase: api.PhaseComplete},
		"not while one is in flight":               {fleet: "a:done b:turn"},
		"nor while one has only an offer":          {fleet: "a:done b:offered"},
		"at once without instances":                {stored: planning, phase: api.PhaseComplete},
		"unless they may be in a backup":           {restoring: time.Second, message: "from a backup", recheck: time.Second},
		"or are being restored":                    {fleet: "a:done b:arriving", message: "first status", recheck: time.Second},
		"the suspended and deleted hold up nobody": {fleet: "a:done b:suspended c:turn,deleted", phase: api.PhaseComplete},
		"an invalid revision must prove itself":    {invalid: true, fleet: "a:turn,excused,unready", message: "does not become stable"},
		"which one healthy instance does":          {invalid: true, fleet: "a:done", phase: api.PhaseComplete},
	})
}

func TestWhoIsOfferedATurn(t *testing.T) {
	const twenty = "a b c d e f g h i j k l m n o p q r s t"
	runLooks(t, map[string]look{
		"a tenth by default":           {fleet: twenty, offered: "a b"},
		"a number":                     {spec: "maxInFlight: 3", fleet: "a b c d", offered: "a b c"},
		"a percentage is rounded down": {spec: "maxInFlight: 59%", fleet: "a b c d e", offered: "a b"},
		"but is at least one":          {spec: "maxInFlight: 0", fleet: "a b", offered: "a"},
		"a turn takes room":            {spec: "maxInFlight: 2", fleet: "a:turn b c", offered: "b"},
		"so does an open offer":        {spec: "maxInFlight: 2", fleet: "a:offered b c", offered: "b"},
		"so does a suspended turn":     {fleet: "a:turn,suspended b", message: "waiting for prod/a, which is suspended in its turn"},
		"one of each shape first":      {spec: "maxInFlight: 40%", fleet: "a b c d e:creates", offered: "a e"},
		"then the others":              {spec: "maxInFlight: 40%", fleet: "a:turn b c d e:done", offered: "b"},

		"the first group":                   {spec: twoGroups, fleet: "a b:canary c:inDev", offered: "c", message: "in group first"},
		"the first match counts":            {spec: twoGroups, fleet: "a b:canary c:inDev,canary", offered: "c"},
		"the next group waits":              {spec: twoGroups, fleet: "a b:canary c:inDev,turn", message: "in group first"},
		"until the one before is done":      {spec: twoGroups, fleet: "a b:canary c:inDev,done", offered: "b", message: "in group second"},
		"an empty group is passed over":     {spec: twoGroups, fleet: "a b:canary", offered: "b"},
		"those in no group go last":         {spec: twoGroups, fleet: "a b:canary,done c", offered: "a c"},
		"one that failed before goes last":  {spec: "maxInFlight: 2", fleet: "a:unhealthy b", offered: "b"},
		"once the others are done":          {fleet: "a:unhealthy b:done", offered: "a"},
		"a broken canary proves the fix":    {spec: twoGroups, fleet: "a b:canary,turn,earlier,unhealthy c:canary", offered: "b c"},
		"also one that has been taken back": {spec: twoGroups, fleet: "a b:canary,turn,takenBack,unhealthy c:canary", offered: "b c"},
		"both selectors must match": {
			spec:  "maxInFlight: 100%, groups: [{name: both, namespaceSelector: {matchLabels: {tier: dev}}, selector: {matchLabels: {tier: dev}}}]",
			fleet: "a:inDev b:canary c:inDev,canary", offered: "c",
		},
	})
}

func TestWhenFailuresStopARollout(t *testing.T) {
	const rollBack, paused = "onFailure: RollBack", "phase: Paused, stoppedGeneration: 2"
	const resumed = progressing + ", resumedAt: 2030-01-01T11:59:30Z"
	pauseID := engine.PauseID(templateWith(t, "", paused).Status.Rollout)
	runLooks(t, map[string]look{
		"the first, by default": {fleet: "a:turn,unhealthy b", phase: api.PhasePaused, message: "stay as they are; edit the Template to go on. prod/a: Unhealthy; its status has the message"},
		"and open offers end":   {spec: "maxInFlight: 2", fleet: "a:turn,unready b:offered", phase: api.PhasePaused},
		"even while it plans":   {fleet: "a:turn,unhealthy b:unplanned", phase: api.PhasePaused, previewed: "b"},
		"or at the last":        {fleet: "a:done b:turn,unhealthy", phase: api.PhasePaused},

		"a young failure only holds turns": {spec: "maxInFlight: 2", fleet: "a:turn,wobbly b", recheck: turn.Grace - time.Second},
		"unless it would be allowed":       {spec: "maxInFlight: 2, maxFailures: 1", fleet: "a:turn,wobbly b", offered: "b", recheck: turn.Grace - time.Second},

		"within maxFailures":           {spec: "maxFailures: 1", fleet: "a:turn,unhealthy b", offered: "b", message: "1 failed"},
		"which lets it complete":       {spec: "maxFailures: 1", fleet: "a:turn,unhealthy b:done", phase: api.PhaseComplete},
		"past maxFailures":             {spec: "maxFailures: 1", fleet: "c b:turn,unhealthy a:turn,unready", phase: api.PhasePaused, message: "prod/a: ApplyFailed"},
		"within a percentage":          {spec: "maxFailures: 50%", fleet: "a:turn,unhealthy b", offered: "b"},
		"a percentage is rounded down": {spec: "maxFailures: 49%", fleet: "a:turn,unhealthy b", phase: api.PhasePaused, message: "maxFailures is 0"},

		"a rollback":                  {spec: rollBack, fleet: "a:done b:turn,unhealthy c", phase: api.PhaseRollingBack, message: "go back to the stable revision"},
		"needs the stable revision":   {spec: rollBack, stableUnstored: true, fleet: "a:turn,unhealthy", phase: api.PhasePaused, message: "the stable revision is not stored"},
		"not for an earlier failure":  {spec: rollBack, fleet: "a:turn,excused,unhealthy b:done", phase: api.PhaseComplete},
		"not for an owner's edit":     {spec: rollBack, fleet: "a:turn,edited,unready b", offered: "b"},
		"nor for one made afterwards": {spec: rollBack, fleet: "a:done,edited,unready b:done", phase: api.PhaseComplete},
		"nor for a deleted source":    {spec: rollBack, fleet: "a:done,sourceLost,unready b:done", phase: api.PhaseComplete},

		"a missed deadline":               {fleet: "a:turn,overdue b", phase: api.PhasePaused, message: "prod/a: HealthTimeout; it had not been healthy for minHealthy"},
		"not what the plan foretold":      {fleet: "a:turn,foretold,unready b", offered: "b"},
		"an edited instance has its time": {fleet: "a:turn,edited b"},
		"and no longer":                   {fleet: "a:turn,edited,overdue b", offered: "b"},

		"a paused rollout goes on after an edit": {spec: "maxFailures: 1", stored: "phase: Paused, stoppedGeneration: 1", fleet: "a:turn,unhealthy b", phase: api.PhaseProgressing},
		"an approval accepts the failures":       {stored: paused, approve: pauseID, fleet: "a:turn,unhealthy b", phase: api.PhaseProgressing},
		"and the others get their turn":          {stored: resumed, fleet: "a:turn,unready b", offered: "b"},
		"but a later failure counts":             {stored: resumed, approve: pauseID, fleet: "a:turn,unready b:turn,unhealthy", phase: api.PhasePaused, message: "1 failed"},
		"and pauses again if that cured nothing": {stored: "phase: Paused, stoppedGeneration: 1", fleet: "a:turn,unhealthy b"},
	})
}

func TestWhatOpensTheGateOfAGroup(t *testing.T) {
	const untested = "waiting for prod/b to be healthy"
	runLooks(t, map[string]look{
		"not a suspension":                    {spec: twoGroups, fleet: "a b:canary,turn,suspended", message: "waiting for prod/b, which is suspended"},
		"even beside a healthy canary":        {spec: twoGroups, fleet: "a b:canary,turn,suspended c:canary,done", message: "waiting for prod/b"},
		"nor does that end the rollout":       {fleet: "a:done b:turn,suspended", message: "waiting for prod/b"},
		"not an edit of the only canary":      {spec: twoGroups, fleet: "a b:canary,turn,edited,unready", message: untested},
		"nor the loss of its source":          {spec: twoGroups, fleet: "a b:canary,turn,sourceLost,unready", message: untested},
		"nor of its label":                    {spec: twoGroups, fleet: "a b:turn,wasCanary", message: "in group second"},
		"nor an edit of the only instance":    {fleet: "b:turn,edited,overdue", message: untested},
		"an earlier group is no test":         {spec: twoGroups, fleet: "a b:canary,turn,edited,unready c:inDev,done", message: untested},
		"except for the last":                 {spec: twoGroups, fleet: "b:turn,edited,unready c:inDev,done", phase: api.PhaseComplete},
		"another canary takes its place":      {spec: twoGroups, fleet: "a b:canary,turn,edited,unready c:canary", offered: "c"},
		"and opens it":                        {spec: twoGroups, fleet: "a b:canary,turn,edited,unready c:canary,done", offered: "a"},
		"so does a failure that was foretold": {spec: twoGroups, fleet: "a b:canary,turn,foretold,unready", offered: "a"},
	})
}

func TestWhenARollbackHasEnded(t *testing.T) {
	for fleet, want := range map[string]string{
		"a b:turn,returned,unhealthy":       "",
		"a:turn,ended":                      "",
		"a:turn,deleted":                    "",
		"a:turn,excused,takenBack,unready":  "",
		"a:turn,excused,unready":            "Waiting for 1 to be back",
		"a:done b:turn":                     "Waiting for 2 to be back, such as prod/a",
		"a:turn,takenBack":                  "Waiting for 1 to be back, such as prod/a",
		"a:turn b:turn,takenBack,suspended": "prod/b, which is suspended",
		"a:turn,takenBack,unready":          "prod/a, which fails with ApplyFailed",
	} {
		// An older version has stored the reason only as the message.
		template := templateWith(t, "", "phase: RolledBack, stoppedGeneration: 2, message: the reason")
		all, _ := fleetOf(t, template, fleet)
		status := begin(template, noon)
		all.followStop(status)
		if (status.Phase == api.PhaseRolledBack) != (want == "") || !strings.HasPrefix(status.Message, "the reason") || !strings.Contains(status.Message, want) {
			t.Errorf("%s: it is %s: %s; want %q", fleet, status.Phase, status.Message, want)
		}
	}
}

func TestWhatATurnIsGiven(t *testing.T) {
	const failureApproved = progressing + ", approvedRisks: [fail with ApplyFailed]"
	for name, c := range map[string]struct {
		stored, traits, foretold string
		excused                  bool
	}{
		"a failure that is approved":         {stored: failureApproved, traits: "wouldFail", foretold: "ApplyFailed"},
		"that of a child":                    {stored: failureApproved, traits: "childFails", foretold: api.ReasonUnhealthy},
		"not that of another instance":       {stored: failureApproved, traits: "updates"},
		"nor one that needed no approval":    {stored: progressing, traits: "wouldFail"},
		"passed over, with risks of its own": {stored: deletionApproved, traits: "passedOver,deletes", excused: true},
		"and with none":                      {stored: deletionApproved, traits: "passedOver"},
	} {
		template := templateWith(t, "", c.stored)
		fleet, campaign := fleetOf(t, template, "a:offered,"+c.traits)
		if got := campaign.turnFor(fleet.Instances[0], template, noon); got.Foretold != c.foretold || got.Excused != c.excused {
			t.Errorf("%s: the turn is %+v", name, got)
		}
	}
}

func TestAPreviewInMidApplyIsDropped(t *testing.T) {
	for name, c := range map[string]struct {
		hasShape, atRest, waits bool
		restlessFor             time.Duration
		dropped, triesAgain     bool
	}{
		"at rest":                 {hasShape: true, atRest: true},
		"the last one stands":     {hasShape: true, dropped: true, triesAgain: true},
		"however long that takes": {hasShape: true, restlessFor: restPatience, dropped: true},
		"also while a step waits": {hasShape: true, atRest: true, waits: true, dropped: true},
		"a first one is put off":  {dropped: true, triesAgain: true},
		"but not for long":        {restlessFor: restPatience},
		"and not for a step":      {atRest: true, waits: true},
	} {
		campaign, k := newCampaign(templateWith(t, "", "")), object.Key{Name: "a"}
		last := &previewed{restlessSince: noon.Add(-c.restlessFor)}
		if campaign.previews[k] = last; c.hasShape {
			last.shape = campaign.shapeOf("last")
		}
		dropped := campaign.putOff(k, basis{waits: c.waits}, c.atRest, noon)
		if now := campaign.previews[k]; dropped != c.dropped || now.shape != last.shape || now.expires.IsZero() == c.triesAgain {
			t.Errorf("%s: dropped is %v, and the preview %+v", name, dropped, now)
		}
	}
}

func TestWhatNeedsApproval(t *testing.T) {
	const always, never = "approval: Always", "approval: Never"
	deletion, recreation := []string{"delete ConfigMap"}, []string{"recreate Secret"}
	runLooks(t, map[string]look{
		"a deletion":                {stored: planning, fleet: "a b:deletes", phase: api.PhaseAwaitingApproval, message: "it would delete ConfigMap"},
		"a recreation":              {stored: planning, fleet: "a:recreates", phase: api.PhaseAwaitingApproval, message: "it would recreate Secret"},
		"a failure":                 {stored: planning, fleet: "a:wouldFail", phase: api.PhaseAwaitingApproval, message: "it would fail with ApplyFailed"},
		"not one that it has now":   {stored: planning, fleet: "a:failsAnyway,unready", phase: api.PhaseProgressing},
		"not a create or an update": {stored: planning, fleet: "a b:creates", phase: api.PhaseProgressing},
		"anything under Always":     {spec: always, stored: planning, fleet: "a", phase: api.PhaseAwaitingApproval, message: "approval is Always"},
		"nothing under Never":       {spec: never, stored: planning, fleet: "a:deletes", phase: api.PhaseProgressing},

		"the message gives the ID":   {stored: awaiting, fleet: "a:deletes", message: api.AnnotationApprove + "=" + planOf("deletes")},
		"the ID approves":            {stored: awaiting, fleet: "a:deletes", approve: planOf("deletes"), phase: api.PhaseProgressing, risks: deletion},
		"however many have a shape":  {stored: awaiting, fleet: "a:deletes b:deletes c", approve: planOf("deletes", "updates"), phase: api.PhaseProgressing, risks: deletion},
		"also ahead of the plan":     {stored: planning, fleet: "a:deletes", approve: planOf("deletes"), phase: api.PhaseProgressing, risks: deletion},
		"also under Always":          {spec: always, stored: awaiting, fleet: "a", approve: planOf("updates"), phase: api.PhaseProgressing},
		"another plan's ID does not": {stored: awaiting, fleet: "a:deletes b", approve: planOf("deletes")},
		"a risk that has gone":       {stored: awaiting, fleet: "a", phase: api.PhaseProgressing},

		"the plan that was shown counts": {
			stored: awaiting + ", plan: {id: shown, risks: [delete ConfigMap]}", approve: "shown",
			fleet: "a:deletes b:creates", phase: api.PhaseProgressing, risks: deletion,
		},
		"but only for its own risks": {
			stored: awaiting + ", plan: {id: shown, risks: [delete ConfigMap]}", approve: "shown",
			fleet: "a:deletes b:recreates", message: "because it would recreate Secret;", risks: deletion,
		},
		"an approved risk goes on": {stored: deletionApproved, fleet: "a:deletes", offered: "a", risks: deletion},
		"a new risk stops the rest": {
			stored: deletionApproved, fleet: "a:offered b:recreates", phase: api.PhaseAwaitingApproval, message: "recreate Secret", risks: deletion,
		},
		"no turn before its approval is stored": {
			stored: deletionApproved, fleet: "a:recreates", approve: planOf("recreates"), risks: slices.Concat(deletion, recreation),
		},
	})
}

func TestWhereARolloutBegins(t *testing.T) {
	sameSpec := strconv.Quote(engine.ShortDigest(templateWith(t, "", "").Spec))
	for name, c := range map[string]struct {
		stored, phase           string
		keepsPlan, keepsConsent bool
	}{
		"the same revision goes on":          {progressing, api.PhaseProgressing, true, true},
		"or goes on waiting":                 {awaiting, api.PhaseAwaitingApproval, true, true},
		"a second edit starts over":          {progressing + ", revision: between", api.PhasePlanning, false, false},
		"also when paused":                   {"phase: Paused, stoppedGeneration: 1, revision: between", api.PhasePlanning, false, false},
		"going back needs no plan":           {awaiting + ", revision: between, stableRevision: new", api.PhaseComplete, false, false},
		"a complete one shows its plan":      {"phase: Complete, stableRevision: new", api.PhaseComplete, true, false},
		"paused, with no edit":               {"phase: Paused, stoppedGeneration: 2", api.PhasePaused, true, true},
		"paused, and edited":                 {"phase: Paused, stoppedGeneration: 1", api.PhaseProgressing, true, true},
		"rolling back, with no edit":         {"phase: RollingBack, stoppedGeneration: 2", api.PhaseRollingBack, true, true},
		"rolling back, and edited, replans":  {"phase: RollingBack, stoppedGeneration: 1", api.PhasePlanning, false, false},
		"a restore or a deletion is no edit": {"phase: RolledBack, stoppedGeneration: 7, stoppedSpec: " + sameSpec, api.PhaseRolledBack, true, true},
		"rolled back, with no edit":          {"phase: RolledBack, stoppedGeneration: 2", api.PhaseRolledBack, true, true},
		"rolled back, and edited, replans":   {"phase: RolledBack, stoppedGeneration: 1", api.PhasePlanning, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			template := templateWith(t, "", c.stored+", approved: true, plan: {id: shown}")
			got := begin(template, noon)
			if got.Phase != c.phase || (got.Plan != nil) != c.keepsPlan || got.Approved != c.keepsConsent {
				t.Errorf("got %+v, want %+v", got, c)
			}
			if got.Revision != newerRevision || got.StableRevision != template.Status.Rollout.StableRevision {
				t.Errorf("it goes from %q to %q", got.StableRevision, got.Revision)
			}
		})
	}
}

func TestAnEditResumesARestoredRolloutAtAnyGeneration(t *testing.T) {
	restored := templateWith(t, "", "phase: Paused, stoppedGeneration: 2")
	restored.Generation, restored.Status.Rollout.StoppedSpec = 1, engine.ShortDigest(restored.Spec)
	edited := templateWith(t, "maxFailures: 1", "")
	edited.Status.Rollout = begin(restored, noon)
	if before, after := edited.Status.Rollout.Phase, begin(edited, noon).Phase; before != api.PhasePaused || after != api.PhaseProgressing {
		t.Errorf("it is %s after the restore, and %s after the edit", before, after)
	}
}

func TestWhichRevisionIsStableWithoutAStatus(t *testing.T) {
	for name, c := range map[string]struct{ fleet, backup, stable string }{
		"its own, with no instances":     {"", "", newerRevision},
		"the one that most have":         {"a b c:applied", "", oldRevision},
		"which may be its own":           {"a b:applied c:applied", oldRevision, newerRevision},
		"the suspended have no say":      {"a:suspended b:suspended c:applied", "", newerRevision},
		"nor have those that it refuses": {"a:refused", "", newerRevision},
		"else the oldest in its backup":  {"a:unseen", oldRevision, oldRevision},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, _ := fleetOf(t, templateWith(t, "", ""), c.fleet)
			fleet.Restored = true
			got := first(fleet, &api.RolloutStatus{Phase: api.PhaseComplete, StableRevision: newerRevision}, func() string { return c.backup })
			if plans := got.Phase == api.PhasePlanning; got.StableRevision != c.stable || plans != (c.stable == oldRevision) {
				t.Errorf("got %+v, want the stable revision %q", got, c.stable)
			}
		})
	}
}
