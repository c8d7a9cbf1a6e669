package helm

import (
	"bytes"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
)

// Contents is what a chart says about its values.
type Contents struct {
	Description string
	// Defaults are the values of a release that sets none. AllDefaults are those with every subchart switched on.
	Defaults, AllDefaults map[string]any
	// Switches are the dotted paths of the conditions and tags that turn the chart's own subcharts on and off.
	Switches []string
	// Parts has the chart first, and each subchart after its parent.
	Parts []Part
}

// Part is a chart or one of its subcharts.
type Part struct {
	// Keys lead to its values from those of the top chart.
	Keys       []string
	ValuesFile []byte
	Templates  [][]byte
	// Schema is nil if there is none, or if it does not compile. A render reports that.
	Schema *jsonschema.Schema
}

// ReadContents loads a packed chart as Helm 3 does. Remote returns a document that a values schema refers to.
func ReadContents(archive []byte, remote func(url string) ([]byte, error)) (*Contents, error) {
	if err := checkSize(archive); err != nil {
		return nil, err
	}
	contents := &Contents{}
	_, defaults, err := loadDefaults(archive, func(top *chart.Chart) { contents.Switches = switchesOf(top) })
	if err != nil {
		return nil, err
	}
	whole, allDefaults, err := loadDefaults(archive, switchOnSubcharts)
	if err != nil {
		return nil, err
	}
	contents.Description, contents.Defaults, contents.AllDefaults = whole.Metadata.Description, defaults, allDefaults
	contents.Parts = partsOf(whole, nil, remote)
	return contents, nil
}

// loadDefaults loads the chart anew, since Helm drops from it the subcharts that are switched off.
func loadDefaults(archive []byte, prepare func(*chart.Chart)) (*chart.Chart, map[string]any, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, nil, err
	}
	sortSubcharts(loaded)
	prepare(loaded)
	if err := chartutil.ProcessDependenciesWithMerge(loaded, chartutil.Values{}); err != nil {
		return nil, nil, err
	}
	defaults, err := chartutil.CoalesceValues(loaded, nil)
	return loaded, defaults, err
}

func switchesOf(parent *chart.Chart) (paths []string) {
	for _, dependency := range parent.Metadata.Dependencies {
		paths = append(paths, strings.FieldsFunc(dependency.Condition, func(r rune) bool { return r == ',' || r == ' ' })...)
		for _, tag := range dependency.Tags {
			paths = append(paths, "tags."+tag)
		}
	}
	return paths
}

func switchOnSubcharts(parent *chart.Chart) {
	for _, dependency := range parent.Metadata.Dependencies {
		dependency.Condition, dependency.Tags = "", nil
	}
	for _, subchart := range parent.Dependencies() {
		switchOnSubcharts(subchart)
	}
}

func partsOf(c *chart.Chart, keys []string, remote func(url string) ([]byte, error)) []Part {
	part := Part{Keys: keys, Templates: mapped(c.Templates, func(file *chart.File) []byte { return file.Data })}
	for _, file := range c.Raw {
		if file.Name == chartutil.ValuesfileName {
			part.ValuesFile = file.Data
		}
	}
	if c.Schema != nil {
		files := mapped(c.Files, func(file *chart.File) *common.File { return &common.File{Name: file.Name, Data: file.Data} })
		part.Schema, _ = schemaLoader{files: files, remote: remote}.compile(c.Schema)
	}
	parts := []Part{part}
	for _, subchart := range c.Dependencies() {
		parts = append(parts, partsOf(subchart, append(slices.Clone(keys), subchart.Name()), remote)...)
	}
	return parts
}
