package plan_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	oldformats "github.com/templet-io/templet/apply/migrate"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

const (
	timeout = time.Minute
	// maxRounds is far more plans than any pass over these few objects needs.
	maxRounds = 100
)

// instance runs passes over a cluster as the controller does.
type instance struct {
	*cluster
	t        rapid.TB
	settings plan.Settings
	judge    plan.Judge
	// render is the next render.
	render plan.Render
	// inventory and inputs are the stored status.
	inventory []api.RenderedResource
	inputs    string
	// crashAt is the round in which the next pass dies, if it is not zero.
	crashAt int
	// runs counts the hook events so far.
	runs int

	// These describe the last pass.
	rounds, requests int
	writes           []string
	applyFailed      bool
	// check sees each write before it lands.
	check func(action plan.Action, live *unstructured.Unstructured)
}

func newInstance(t rapid.TB) *instance {
	in := &instance{t: t, settings: plan.Settings{Owner: marks.Owner{Key: object.Key{Namespace: "home", Name: "app"}, UID: "instance"}, Timeout: timeout}}
	in.judge = func(_ object.Ref, live *object.Live) verdict.Verdict { return live.Health() }
	in.cluster = &cluster{
		objects: map[object.ID]*unstructured.Unstructured{}, cache: map[object.ID]*object.Live{}, refused: map[object.ID]plan.Verb{}, now: time.Unix(1e9, 0),
		beforeWrite: func(action plan.Action, live *unstructured.Unstructured) {
			if in.writes = append(in.writes, string(action.Verb)+" "+action.Object.Ref.Name); in.check != nil {
				in.check(action, live)
			}
		},
	}
	return in
}

func (in *instance) want(objects ...[]object.Rendered) {
	in.render.Objects = slices.Concat(objects...)
	digest := sha256.New()
	for _, r := range in.render.Objects {
		digest.Write(r.JSON)
	}
	in.render.Inputs = fmt.Sprintf("%x", digest.Sum(nil))
}

func (in *instance) install(objects ...[]object.Rendered) {
	in.want(objects...)
	in.pass()
	in.catchUp()
}

func (in *instance) deleted() bool { return !in.settings.DeletedAt.IsZero() }

func (in *instance) delete(goal plan.Goal) { in.settings.Goal, in.settings.DeletedAt = goal, in.now }

// recreate puts a new instance of the same name in this one's place.
func (in *instance) recreate() {
	in.settings.Owner.UID += "+"
	in.settings.Goal, in.settings.DeletedAt, in.inventory, in.inputs = plan.CorrectMarks, time.Time{}, nil, ""
	in.render.First = true
}

// restore gives the instance and every object a new UID.
func (in *instance) restore(withStatus bool) {
	inventory, inputs := in.inventory, in.inputs
	if in.recreate(); withStatus {
		in.inventory, in.inputs, in.render.First = inventory, inputs, false
	}
	for _, id := range in.ids() {
		live := in.objects[id].DeepCopy()
		live.SetUID(live.GetUID() + "+")
		in.put(id, live)
	}
	in.settings.InstanceRestored = true
	in.catchUp()
}

// pass stores its outcome, unless it crashes or waits for a restore.
func (in *instance) pass() plan.Outcome {
	defer func() { in.crashAt = 0 }()
	in.rounds, in.requests, in.writes, in.applyFailed = 0, 0, nil, false
	in.settings.Now, in.settings.AppliedInputs, in.settings.Hooks = in.now, in.inputs, in.render.Hooks
	s := plan.Observe(in.settings, oldformats.Inventory(in.inventory, &api.Template{}), in.cluster)
	if in.deleted() && in.render.Hooks.Event != "" {
		s.SetDeleteHooks(in.render.Hooks, in.render.Objects)
	}
	outcome, ended := in.converge(s)
	if ended && !in.deleted() && !s.Pending() {
		s.SetRender(in.nextRender(), in.cluster)
		outcome, ended = in.converge(s)
	}
	if ended {
		in.store(s, outcome)
	}
	return outcome
}

func (in *instance) nextRender() plan.Render {
	render := in.render
	render.SameInputs = render.Inputs == in.inputs
	return render
}

func (in *instance) store(s *plan.Snapshot, outcome plan.Outcome) {
	if in.inventory = outcome.Inventory; s.Goal == plan.MatchRender {
		in.inputs = s.Render.Inputs
	}
}

func (in *instance) converge(s *plan.Snapshot) (plan.Outcome, bool) {
	for {
		if in.rounds++; in.rounds > maxRounds {
			in.t.Fatalf("the pass does not end: %v", in.writes)
		}
		_ = s.Refresh(in.cluster, in.judge)
		current := plan.Make(s)
		switch due := current.Due(); {
		case in.rounds == in.crashAt || current.Outcome().AwaitsRestore:
			return current.Outcome(), false
		case current.Needs == plan.NeedsSearch:
			s.Searched(in.search(s.Owner), in.cluster)
		case current.Needs == plan.NeedsRecord:
			in.store(s, current.Outcome())
			s.Recorded()
		case len(due) == 0:
			return current.Outcome(), true
		default:
			results := in.run(s, due)
			in.requests += len(results)
			in.applyFailed = in.applyFailed || slices.ContainsFunc(results, func(r plan.Result) bool { return r.Failure != nil && applies(r.Action) })
			s.Update(results)
		}
	}
}
