package plan

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

func TestFate(t *testing.T) {
	claim, namespace := object.ID{Kind: "PersistentVolumeClaim"}, object.ID{Kind: "Namespace"}
	toDelete, released := object.Marks{Policy: api.PolicyDelete}, object.Marks{ReleasedFrom: "home/app"}
	for name, c := range map[string]struct {
		candidate
		verb   Verb
		reason Reason
	}{
		"no policy":                    {candidate{}, Delete, NotRendered},
		"Orphan":                       {candidate{marks: object.Marks{Policy: api.PolicyOrphan}}, Release, KeptByPolicy},
		"a misspelled policy":          {candidate{marks: object.Marks{Policy: "delete"}}, Release, KeptByPolicy},
		"adopted by its mark":          {candidate{marks: object.Marks{Adopted: true}}, Release, WasAdopted},
		"adopted in the inventory":     {candidate{adopted: true}, Release, WasAdopted},
		"Delete outranks adoption":     {candidate{marks: toDelete, adopted: true}, Delete, NotRendered},
		"Helm outranks Delete":         {candidate{marks: object.Marks{Policy: api.PolicyDelete, HelmKeep: true}}, Release, KeptByPolicy},
		"orphaning outranks Delete":    {candidate{marks: toDelete, occasion: orphaned}, Release, Orphaned},
		"crds/ outranks Delete":        {candidate{marks: toDelete, source: inventory.ChartCRDs}, Release, FromChartCRDs},
		"perhaps from crds/":           {candidate{source: inventory.MaybeChartCRDs}, Release, FromChartCRDs},
		"contents outrank Delete":      {candidate{id: namespace, marks: toDelete, holdsKept: true}, Release, HoldsKept},
		"released, in a container":     {candidate{marks: released, occasion: contained}, Release, ReleasedBefore},
		"released, and taken back":     {candidate{marks: released, occasion: uninstalled}, Delete, NotRendered},
		"an instance's claim":          {candidate{id: claim, occasion: uninstalled}, Delete, NotRendered},
		"a hook's claim":               {candidate{id: claim, source: inventory.Hook, occasion: uninstalled}, Release, MayHoldData},
		"a hook's claim with Delete":   {candidate{id: claim, source: inventory.Hook, occasion: uninstalled, marks: toDelete}, Delete, NotRendered},
		"a spent hook's claim":         {candidate{id: claim, source: inventory.Hook, occasion: spent}, Delete, HookEnded},
		"a spent hook that is adopted": {candidate{source: inventory.Hook, occasion: spent, adopted: true}, Release, WasAdopted},
		"a spent hook's Namespace":     {candidate{id: namespace, source: inventory.Hook, occasion: spent, marks: toDelete}, Release, MayHoldData},
	} {
		if got := fateOf(c.candidate, Pruning{}); got.verb != c.verb || got.reason != c.reason || got.holds != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatAFateWaitsFor(t *testing.T) {
	pruning := Pruning{Limit: PruneLimit{Allowed: new(intstr.FromInt(1))}, AwaitsHealth: true, AwaitsRollout: true}
	for name, c := range map[string]struct {
		candidate
		want []Hold
	}{
		"a prune":               {candidate{}, []Hold{ForLimit, ForHealth, ForRollout}},
		"a release":             {candidate{adopted: true}, []Hold{ForHealth, ForRollout}},
		"an old hook":           {candidate{source: inventory.Hook}, []Hold{ForHealth, ForRollout}},
		"an instance's removal": {candidate{occasion: uninstalled}, nil},
	} {
		if got := fateOf(c.candidate, pruning).holds; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
