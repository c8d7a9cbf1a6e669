package preview

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestComparison(t *testing.T) {
	for name, c := range map[string]struct{ before, after, paths string }{
		"equal":           {before: "a: {b: [1]}", after: "a: {b: [1]}"},
		"an item's field": {before: "l: [{a: 1}, {a: 2}]", after: "l: [{a: 1}, {a: 3}]", paths: "l[*].a"},
		"a longer list":   {before: "l: [1]", after: "l: [1, 2]", paths: "l"},
		"added, removed":  {before: "{a: 1, b: {c: 1}}", after: "{a: 1, d: {e: 1}}", paths: "b d"},
		"another type":    {before: "a: [1]", after: "a: x", paths: "a"},
		"a dotted key":    {before: "m: {a.b: 1}", after: "m: {a.b: 2}", paths: `m.a\.b`},
		"a secret key":    {before: "m: {}", after: "m: {hunter2: 1}", paths: "m.[redacted]"},
		"a null":          {before: "{a: null}", after: "{b: null}"},
	} {
		t.Run(name, func(t *testing.T) {
			compared := &comparison{redact: strings.NewReplacer("hunter2", "[redacted]").Replace}
			parsed := yamltest.Parse[map[string]any]
			compared.value("", parsed(t, c.before), parsed(t, c.after))
			if got := strings.Join(slices.Sorted(slices.Values(compared.paths)), " "); got != c.paths {
				t.Errorf("the paths are %q, want %q", got, c.paths)
			}
		})
	}
}

func TestAShapeHasNoNamesAndNoCounts(t *testing.T) {
	deletes := func(names ...string) Shape {
		p := &Preview{Objects: []ObjectChange{{Verb: plan.Update, Ref: object.Ref{Kind: "Deployment", Name: names[0]}, Fields: []string{"spec.replicas"}}}}
		for _, name := range names {
			p.Objects = append(p.Objects, ObjectChange{Verb: plan.Delete, Ref: object.Ref{Kind: "Namespace", Name: name}})
		}
		return p.Shape()
	}
	want := Shape{Objects: []api.PlannedChange{{Verb: "delete", Kind: "Namespace"}, {Verb: "update", Kind: "Deployment", Fields: []string{"spec.replicas"}}}}
	for _, got := range []Shape{deletes("a"), deletes("b", "c")} {
		if difference := cmp.Diff(want, got); difference != "" {
			t.Error(difference)
		}
	}
}

func TestAPlanIsBoundedAndLosesNoInstanceOrRisk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var groups []Group
		total, risks := 0, map[string]bool{}
		for i := range random.IntN(60) {
			verb := []plan.Verb{plan.Update, plan.Update, plan.Create, plan.Delete, plan.Recreate}[random.IntN(5)]
			group := Group{Shape: Shape{Objects: []api.PlannedChange{{Verb: string(verb), Kind: "K", Fields: []string{strings.Repeat("x", random.IntN(999))}}}}}
			for j := range 1 + random.IntN(9) {
				group.Instances, total = append(group.Instances, fmt.Sprint(i, "/", j)), total+1
			}
			for _, risk := range group.Shape.Risks() {
				risks[risk] = true
			}
			groups = append(groups, group)
		}
		planned := Summarize("r", groups)
		for i, entry := range planned.Changes {
			if total -= int(entry.Instances); i > 0 && entry.Risk && !planned.Changes[i-1].Risk {
				t.Fatalf("a risk follows a harmless entry: %+v", planned)
			}
		}
		if total != 0 || len(planned.Risks) != len(risks) || len(planned.Changes) > maxEntries || len(jsonvalue.Text(planned)) > 10<<10 {
			t.Fatalf("%d instances are missing, or the plan is too large: %+v", total, planned)
		}
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
		for i := range groups {
			groups[i].Instances = groups[i].Instances[:1]
		}
		if Summarize("r", groups).ID != planned.ID || Summarize("other", groups).ID == planned.ID {
			t.Fatal("the ID must cover the revision, and neither the counts nor the order")
		}
	}
}
