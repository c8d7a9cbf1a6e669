package render

import (
	"errors"
	"slices"
	"text/template"

	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/patch"
	"github.com/templet-io/templet/render/random"
)

// FollowsInstance ends the message of a patch that may match for an instance of another name or namespace.
const FollowsInstance = "; the chart's names, labels and namespace follow the instance's, so give the target a pattern, or leave them out of it"

// checkPatches fails a render in which a patch could not be applied, or has matched nothing.
// A chart may give a hook or an object only at an install, or only at an upgrade. A patch of that has matched.
func checkPatches(in Input, report patch.Report, begin func()) error {
	if report.Failure != nil {
		return report.Failure
	}
	misses := report.Misses
	for _, asUpgrade := range []bool{false, true} {
		if len(misses) == 0 || asUpgrade && in.Chart.IsUpgrade {
			break
		}
		begin()
		if others, err := missesAt(in, asUpgrade); err == nil {
			misses = slices.DeleteFunc(slices.Clone(misses), func(miss patch.Miss) bool {
				return !slices.ContainsFunc(others, func(other patch.Miss) bool { return other.Step == miss.Step })
			})
		}
	}
	if len(misses) == 0 {
		return nil
	}
	return errors.New(describeMiss(misses[0]))
}

// missesAt renders the chart for an upgrade, or for a first install, whose lookups find nothing.
func missesAt(in Input, upgrade bool) (misses []patch.Miss, err error) {
	other, chart := in, *in.Chart
	if other.Chart, chart.IsUpgrade = &chart, upgrade; upgrade {
		chart.Revision++
	} else {
		chart.Revision, other.Answers.Lookups = 1, nil
	}
	_, err = random.Unrecorded(func(overrides template.FuncMap) ([]object.Rendered, error) {
		values, err := chartValues(in, newOutside(in, overrides))
		if err != nil {
			return nil, err
		}
		from := newOutside(other, overrides)
		// Charts refuse an upgrade that does not find what their install has made.
		from.overrides["fail"] = func(string) string { return "" }
		from.overrides["required"] = func(_ string, value any) any {
			if value == nil {
				return ""
			}
			return value
		}
		_, err = renderWithValues(other, from, values)
		misses = from.patching.Misses
		return nil, err
	})
	return misses, err
}

func describeMiss(miss patch.Miss) string {
	const named = 5
	message := miss.Step + " matches no object of the chart"
	if len(miss.Near) > 0 {
		message += ", which has " + firstfew.Joined(miss.Near, named)
	}
	if miss.FollowsInstance {
		message += FollowsInstance
	}
	return message
}
