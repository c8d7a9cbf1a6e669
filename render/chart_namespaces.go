package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/random"
)

// decoyedOrigins returns what chose the namespace of each of a chart's objects. No tracer can see inside
// a chart, so it is rendered with decoys for the tenant's values. A namespace that stays is the author's.
func decoyedOrigins(in Input, objects []object.Rendered, begin func()) []string {
	start, run := time.Now(), trace(in, begin)
	if run == nil {
		return slices.Repeat([]string{unknownOrigin}, len(objects))
	}
	movedBy := func(d *decoys) map[site]bool {
		begin()
		// A render that fails has no objects, so every one counts as moved.
		others, _ := renderWithDecoys(in, run, d)
		return in.moved(objects, others)
	}
	var namespaces []string
	for _, rendered := range objects {
		if in.isOutside(rendered) && !slices.Contains(namespaces, rendered.Namespace) {
			namespaces = append(namespaces, rendered.Namespace)
		}
	}
	words := in.Chart.Words()
	words.Add(in.Source)
	all := newDecoys(namespaces, words, func(string) bool { return true })
	moved, suspects := movedBy(all), slices.Sorted(maps.Keys(all.origins))

	// Each suspect gets a render of its own, while there is time for it.
	culprits := map[site][]string{}
	for _, suspect := range suspects {
		if len(moved) == 0 || len(suspects) == 1 || time.Since(start) > TimeLimit/4 {
			break
		}
		for at := range movedBy(newDecoys(namespaces, words, func(origin string) bool { return origin == suspect })) {
			culprits[at] = append(culprits[at], suspect)
		}
	}
	origins := make([]string, len(objects))
	for i, rendered := range objects {
		if at := siteOf(rendered); moved[at] {
			origins[i] = cmp.Or(strings.Join(culprits[at], " and "), strings.Join(suspects, " or "), unknownOrigin)
		}
	}
	return origins
}

// site is what two renders of a chart can be paired by. Names and order change with the decoys.
type site struct{ file, kind, namespace string }

func siteOf(rendered object.Rendered) site {
	file, _, _ := strings.Cut(rendered.Position, ": document ")
	return site{file: file, kind: rendered.Kind, namespace: rendered.Namespace}
}

func (s site) anywhere() site { return site{file: s.file, kind: s.kind} }

// moved returns the sites outside the instance's namespace where the other render has fewer objects.
// A loop that grows into further namespaces in the other render counts too: the tenant says how far it goes.
func (in Input) moved(objects, others []object.Rendered) map[site]bool {
	actual, other := countSites(objects), countSites(others)
	growth, spread := map[site]int{}, map[site]bool{}
	for at, count := range actual {
		growth[at.anywhere()] -= count
	}
	for _, rendered := range others {
		at := siteOf(rendered)
		growth[at.anywhere()]++
		if actual[at] == 0 && in.isOutside(rendered) {
			spread[at.anywhere()] = true
		}
	}
	moved := map[site]bool{}
	for _, rendered := range objects {
		at := siteOf(rendered)
		wentFurther := spread[at.anywhere()] && growth[at.anywhere()] > 0
		if in.isOutside(rendered) && (other[at] < actual[at] || wentFurther) {
			moved[at] = true
		}
	}
	return moved
}

func countSites(objects []object.Rendered) map[site]int {
	counts := map[site]int{}
	for _, rendered := range objects {
		counts[siteOf(rendered)]++
	}
	return counts
}

func renderWithDecoys(in Input, run *traced, d *decoys) ([]object.Rendered, error) {
	values := map[string]any{}
	if len(run.documents) > 0 {
		values, _ = d.forValues(run.tracer, run.documents[0], run.shadows[0]).(map[string]any)
	}
	chart := *in.Chart
	if in.Chart = &chart; chart.NamedByInstance {
		chart.ReleaseName = d.forText(chart.ReleaseName, originOfName)
	}
	// A decoy need not fit the chart's schema.
	chart.SkipSchema = true
	return random.Unrecorded(func(overrides template.FuncMap) ([]object.Rendered, error) {
		from := newOutside(in, overrides)
		from.overrides[lookupFunc] = d.lookup(from)
		result, err := renderWithValues(in, from, values)
		return result.Objects, err
	})
}
