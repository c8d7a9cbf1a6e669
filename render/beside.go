package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/object"
)

// A chart and the gotemplate beside it are the two halves of one render. The chart's objects come first,
// so they are above any call of "output", and a pause leaves them all in place.

// BesidePrefix starts a position in the gotemplate beside a chart, as a file's name starts one in the chart.
const BesidePrefix = "gotemplate: "

// Text returns all that the author has written for a template to run.
func (in Input) Text() string {
	if in.Beside == "" {
		return in.Source
	}
	return in.Source + "\n" + in.Beside
}

// besideChart returns the input of the second half.
func (in Input) besideChart() Input {
	in.Source, in.Chart, in.Beside = in.Beside, nil, ""
	return in
}

// ofChart returns the objects before those of the second half.
func ofChart(objects []object.Rendered) []object.Rendered {
	if first := slices.IndexFunc(objects, func(rendered object.Rendered) bool { return rendered.BesideChart }); first >= 0 {
		return objects[:first]
	}
	return objects
}

func renderChartAndBeside(in Input, from *outside) (Result, error) {
	result, err := renderChart(in, from)
	if in.Beside == "" {
		return result, err
	}
	if from.requests.OnlyByChart = slices.Clone(from.requests.Lookups); err != nil {
		return result, err
	}
	from.besideChart = true
	beside, err := renderGoTemplate(in.besideChart(), from)
	if err != nil {
		if !strings.HasPrefix(err.Error(), "template: ") {
			err = fmt.Errorf("%s%w", BesidePrefix, err)
		}
		return Result{}, err
	}
	from.besideChart = false
	for _, rendered := range beside.Objects {
		rendered.BesideChart, rendered.Position = true, BesidePrefix+rendered.Position
		result.Objects = append(result.Objects, rendered)
	}
	result.Read = beside.Read
	return result, checkTotals(result.Objects)
}

// checkTotals holds objects that have come from several streams to the limits of one.
func checkTotals(objects []object.Rendered) error {
	size := 0
	for _, rendered := range objects {
		size += len(rendered.JSON)
	}
	return checkLimits(len(objects), size)
}
