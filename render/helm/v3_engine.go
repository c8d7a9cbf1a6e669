package helm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	chart3 "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	engine3 "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
)

// onlyInV4 are the functions that Helm 3 lacks.
var onlyInV4 = []string{
	"mustToYaml", "mustToToml", "mustToDuration", "durationRoundTo", "durationTruncateTo",
	"durationNanoseconds", "durationMicroseconds", "durationMilliseconds", "durationSeconds",
	"durationMinutes", "durationHours", "durationDays", "durationWeeks",
}

// sprigsMustToJSON is the one that Helm 3 has. Helm 4 replaces it.
var sprigsMustToJSON = sprig.TxtFuncMap()["mustToJson"]

// runsFirst is a folder whose templates run before a chart's own, since Helm starts with the deepest path.
var runsFirst = strings.Repeat("first/", 100)

// executeV3 runs a Helm 3 chart on Helm 4's engine, because only that one lets functions be replaced.
// It undoes what a chart could tell them apart by: the functions, the top-level objects and the form of an error.
func (r Release) executeV3(loaded *chart3.Chart, values chartutil.Values) (map[string]string, error) {
	c := conversion{functions: template.FuncMap{"mustToJson": sprigsMustToJSON}}
	for _, name := range onlyInV4 {
		// The text that tpl is given cannot be checked beforehand.
		c.functions[name] = func(...any) (any, error) { return nil, fmt.Errorf("function %q not defined", name) }
	}
	maps.Copy(c.functions, r.Overrides)
	merged, _ := values["Values"].(chartutil.Values)
	converted := c.convert(loaded, merged)
	if err := r.checkValues(converted, merged); err != nil {
		return nil, err
	}
	if c.mayNeedV4 {
		// Helm 3 refuses an unknown function even where it is never called. Other failures come of the missing values.
		if _, err := engine3.Render(loaded, nil); err != nil && strings.HasPrefix(err.Error(), "parse error") {
			return nil, err
		}
	}
	files, err := execute(converted, common.Values(values), c.functions)
	if err != nil {
		return nil, unfolded(err)
	}
	return files, nil
}

// conversion turns a Helm 3 chart and its subcharts into Helm 4's.
type conversion struct {
	functions template.FuncMap
	charts    int
	// mayNeedV4 is set when a template holds a name from onlyInV4, if only as a key or in a comment.
	mayNeedV4 bool
}

func (c *conversion) convert(from *chart3.Chart, values chartutil.Values) *chart4.Chart {
	to := &chart4.Chart{Metadata: &chart4.Metadata{Name: from.Name()}, Schema: from.Schema, Templates: []*common.File{c.prelude(from, values)}}
	isLibrary := strings.EqualFold(from.Metadata.Type, "library")
	for _, file := range from.Templates {
		if isLibrary && !strings.HasPrefix(path.Base(file.Name), "_") {
			continue
		}
		to.Templates = append(to.Templates, &common.File{Name: file.Name, Data: file.Data})
		c.mayNeedV4 = c.mayNeedV4 || slices.ContainsFunc(onlyInV4, func(name string) bool { return bytes.Contains(file.Data, []byte(name)) })
	}
	for _, file := range from.Files {
		to.Files = append(to.Files, &common.File{Name: file.Name, Data: file.Data})
	}
	for _, subchart := range from.Dependencies() {
		own, err := values.Table(subchart.Name())
		if err != nil {
			own = chartutil.Values{}
		}
		converted := c.convert(subchart, own)
		to.AddDependency(converted)
		// A chart under two aliases has its subcharts at the path of just one of them. The last parent decides the path.
		namesake := chart4.Chart{Metadata: &chart4.Metadata{Name: subchart.Parent().ChartFullPath()}}
		namesake.AddDependency(converted)
	}
	return to
}

// prelude returns a template that prints nothing. It gives .Chart and .Values
// Helm 3's types, in the map that all templates of a chart share as their dot.
func (c *conversion) prelude(from *chart3.Chart, values chartutil.Values) *common.File {
	c.charts++
	name := fmt.Sprintf("asInHelm3Chart%d", c.charts)
	c.functions[name] = func(dot map[string]any) string {
		dot["Values"] = values
		dot["Chart"] = struct {
			chart3.Metadata
			IsRoot bool
		}{Metadata: *from.Metadata, IsRoot: from.IsRoot()}
		return ""
	}
	return &common.File{Name: runsFirst + name, Data: []byte("{{ " + name + " . }}")}
}

// foldedCall is how Helm 4 starts each level of a failed call.
var foldedCall = regexp.MustCompile(`(?m)^(.+:\d+:\d+)\n  (executing "(?s:.*?)>:)\n    `)

// unfolded puts a failure back on one line. Helm 4 writes the first of these, and Helm 3 the second:
//
//	shop/templates/a.yaml:1:10
//	  executing "shop/templates/a.yaml" at <.Values.a.b>:
//	    nil pointer evaluating interface {}.b
//
//	template: shop/templates/a.yaml:1:10: executing "shop/templates/a.yaml" at <.Values.a.b>: nil pointer evaluating interface {}.b
func unfolded(err error) error {
	if at := foldedCall.FindStringIndex(err.Error()); at == nil || at[0] > 0 {
		return err
	}
	levels := foldedCall.ReplaceAllString(err.Error(), "template: $1: $2 ")
	return errors.New(strings.ReplaceAll(levels, "\ntemplate: ", " template: "))
}
