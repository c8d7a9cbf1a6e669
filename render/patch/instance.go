package patch

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Instance is what a chart's objects take from the instance that they are rendered for.
type Instance struct {
	Namespace string
	// Release is the release's name, or "" if all instances have the same.
	Release string
}

// mayBecome reports whether a name or a label could be the wanted one in a release of another name.
// Most charts give RELEASE-CHART-PART, and leave CHART out if the release's name holds it.
func (in Instance) mayBecome(text, wanted string) bool {
	before, after, follows := strings.Cut(text, in.Release)
	rest, starts := strings.CutPrefix(wanted, before)
	if in.Release == "" || !follows || !starts {
		return false
	}
	for end := range len(after) + 1 {
		chart, part := strings.TrimPrefix(after[:end], "-"), after[end:]
		endsWord := end == 0 || part == "" || part[0] == '-'
		if release, ends := strings.CutSuffix(rest, part); endsWord && ends && release != "" && release != in.Release && strings.Contains(release, chart) {
			return true
		}
	}
	return false
}

// maySelect reports whether labels or annotations could match in a release of this or another name.
func (in Instance) maySelect(selector labels.Selector, entries labels.Set) bool {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		mayBeWanted := func(wanted string) bool { return in.mayBecome(entries[requirement.Key()], wanted) }
		if !requirement.Matches(entries) && !slices.ContainsFunc(requirement.ValuesUnsorted(), mayBeWanted) {
			return false
		}
	}
	return true
}
