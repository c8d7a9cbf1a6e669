package rollout

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// Each rollout here goes from the revision "old" to "new", and its Template is at this generation.
const (
	oldRevision, newerRevision = "old", "new"
	generation                 = 2
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

// templateWith takes spec.rollout and status.rollout as the members of flow mappings.
// The status is about this rollout unless it says otherwise.
func templateWith(t *testing.T, spec, stored string) *engine.Template {
	t.Helper()
	template := &api.Template{ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "t", UID: "t", Generation: generation}}
	template.Spec.Sync.Mode, template.Spec.Rollout = api.SyncRevert, &api.Rollout{}
	template.Status.Revision = newerRevision
	template.Status.Rollout = &api.RolloutStatus{StableRevision: oldRevision, Revision: newerRevision}
	for text, into := range map[*string]any{&spec: template.Spec.Rollout, &stored: template.Status.Rollout} {
		if err := yaml.UnmarshalStrict([]byte("{"+*text+"}"), into); err != nil {
			t.Fatal(err)
		}
	}
	compiled := engine.Compile(template)
	compiled.Revision = newerRevision
	return compiled
}

// tiers gives each namespace the label "tier", with its name.
type tiers struct{}

func (tiers) NamespaceLabels(name string) (map[string]string, error) {
	return map[string]string{"tier": name}, nil
}

// shapes are the previews that an instance can have. That of one that names none is "updates".
var shapes = map[string]preview.Shape{
	"updates":     {Objects: []api.PlannedChange{{Verb: "update", Kind: "Widget"}}},
	"creates":     {Objects: []api.PlannedChange{{Verb: "create", Kind: "ConfigMap"}}},
	"deletes":     {Objects: []api.PlannedChange{{Verb: "delete", Kind: "ConfigMap"}}},
	"recreates":   {Objects: []api.PlannedChange{{Verb: "recreate", Kind: "Secret"}}},
	"wouldFail":   {Failure: "ApplyFailed"},
	"childFails":  {ChildFailures: []string{"ApplyFailed"}},
	"failsAnyway": {Failure: "ApplyFailed", AlreadyFailing: true},
}

func setCondition(instance *api.TemplateInstance, conditionType, reason string, age time.Duration) {
	meta.SetStatusCondition(&instance.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: "it is down", LastTransitionTime: metav1.NewTime(noon.Add(-age)),
	})
}

func takeTurn(instance *api.TemplateInstance) {
	instance.Status.Turn = &api.Turn{
		Revision: newerRevision, From: oldRevision, Shape: shapes["updates"].Key(),
		Generation: instance.Generation, Spec: engine.OwnersSpec(instance), StartedAt: new(metav1.NewTime(noon.Add(-time.Minute))), Reported: true,
	}
}

// traits turn an instance that waits for its turn, and is healthy, into another. They apply in the order in which they are written.
var traits = map[string]func(*api.TemplateInstance){
	"canary":    func(i *api.TemplateInstance) { i.Labels = map[string]string{"tier": "dev"} },
	"inDev":     func(i *api.TemplateInstance) { i.Namespace = "dev" },
	"suspended": func(i *api.TemplateInstance) { i.Spec.Suspend, i.Generation = true, i.Generation+1 },
	"resumed":   func(i *api.TemplateInstance) { i.Generation += 2 },
	"longSuspended": func(i *api.TemplateInstance) {
		i.Spec.Suspend = true
		setCondition(i, api.ConditionSynced, api.ReasonSuspended, time.Minute)
	},
	"deleted": func(i *api.TemplateInstance) { i.DeletionTimestamp = new(metav1.NewTime(noon)) },
	"unseen":  func(i *api.TemplateInstance) { i.Status.ResolvedTemplateRef = nil },
	"arriving": func(i *api.TemplateInstance) {
		i.Status, i.Finalizers = api.InstanceStatus{}, []string{api.FinalizerInstance}
	},
	"refused": func(i *api.TemplateInstance) {
		setCondition(i, api.ConditionTargetNamespaceAllowed, "Refused", time.Hour)
	},
	"edited": func(i *api.TemplateInstance) {
		i.Spec.Parameters, i.Generation = []api.Parameter{{Name: "edited"}}, i.Generation+1
	},

	"unhealthy":  func(i *api.TemplateInstance) { setCondition(i, api.ConditionHealthy, "Unhealthy", turn.Grace) },
	"wobbly":     func(i *api.TemplateInstance) { setCondition(i, api.ConditionHealthy, "Unhealthy", time.Second) },
	"unready":    func(i *api.TemplateInstance) { setCondition(i, api.ConditionReady, "ApplyFailed", time.Hour) },
	"pruneHeld":  func(i *api.TemplateInstance) { setCondition(i, api.ConditionReady, api.ReasonPruneHeld, time.Hour) },
	"sourceLost": func(i *api.TemplateInstance) { setCondition(i, api.ConditionParametersValid, "Missing", time.Hour) },

	"turn": takeTurn,
	"done": func(i *api.TemplateInstance) {
		takeTurn(i)
		i.Status.Turn.CountedGeneration, i.Status.AppliedRevision = i.Generation, newerRevision
	},
	"counted":    func(i *api.TemplateInstance) { i.Status.Turn.CountedGeneration = i.Generation },
	"applied":    func(i *api.TemplateInstance) { i.Status.AppliedRevision = newerRevision },
	"unreported": func(i *api.TemplateInstance) { i.Status.Turn.Reported = false },
	"excused":    func(i *api.TemplateInstance) { i.Status.Turn.Excused = true },
	"takenBack":  func(i *api.TemplateInstance) { i.Status.Turn.TakenBack = true },
	"earlier":    func(i *api.TemplateInstance) { i.Status.Turn.Revision = "between" },
	"ended":      func(i *api.TemplateInstance) { i.Status.Turn.From = "older" },
	"slow":       func(i *api.TemplateInstance) { i.Status.Turn.StartedAt = new(metav1.NewTime(noon.Add(-time.Hour))) },
	"overdue":    func(i *api.TemplateInstance) { i.Status.Turn.OverdueAt = new(metav1.NewTime(noon.Add(-turn.Grace))) },
	"foretold":   func(i *api.TemplateInstance) { i.Status.Turn.Foretold = "ApplyFailed" },
	"returned":   func(i *api.TemplateInstance) { i.Status.Turn.TakenBack, i.Status.Turn.Returned = true, true },
	"wasCanary":  func(i *api.TemplateInstance) { i.Status.Turn.Group = "second" },
	"passedOver": func(i *api.TemplateInstance) { i.Status.PassedOver = newerRevision },
}

// fleetOf reads words such as "a:turn,unhealthy": an instance's name, and then its traits or its shape.
// The campaign remembers a preview of each, unless it is "unplanned". It also knows the words "offered" and "stale".
func fleetOf(t *testing.T, template *engine.Template, text string) (Fleet, *campaign) {
	t.Helper()
	fleet, c := Fleet{Template: template, Namespaces: tiers{}}, newCampaign(template)
	for word := range strings.FieldsSeq(text) {
		name, rest, _ := strings.Cut(word, ":")
		instance := &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: name, UID: types.UID(name), Generation: 1}}
		instance.Status.ResolvedTemplateRef = &api.ResolvedTemplate{Namespace: template.Namespace, Name: template.Name}
		instance.Status.AppliedRevision = oldRevision
		tried, remembered := shapes["updates"], map[string]bool{}
		for trait := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == ',' }) {
			named, isShape := shapes[trait]
			switch {
			case isShape:
				tried = named
			case traits[trait] != nil:
				traits[trait](instance)
			case trait == "unplanned", trait == "offered", trait == "stale":
				remembered[trait] = true
			default:
				t.Fatalf("%q is no trait", trait)
			}
		}
		fleet.Instances = append(fleet.Instances, instance)

		k, found := object.KeyOf(instance), c.shapeOf(tried.Key())
		found.tried, found.risks = tried, tried.Risks()
		if !remembered["unplanned"] {
			c.previews[k] = &previewed{basis: basisOf(instance, template), shape: found}
		}
		if remembered["offered"] {
			c.offers[k] = offer{uid: instance.UID, shape: found.key}
		}
		if remembered["stale"] {
			instance.Generation++
		}
	}
	return fleet, c
}
