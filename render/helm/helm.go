// Package helm runs the templates of a chart as "helm template" does, in Helm 3 or Helm 4.
package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
)

// What Helm's own binaries are given at link time. A test ties these to go.mod.
const (
	helm3Version       = "v3.22.1"
	helm4Version       = "v4.3.2"
	defaultKubeVersion = "v1.37.0"
)

// Chart is a Helm chart and the cluster that it is rendered for.
type Chart struct {
	external.Capabilities
	// Archive is the packed chart.
	Archive []byte
	// Helm is "v3" or "v4".
	Helm        string
	ReleaseName string
	// NamedByInstance is set when ReleaseName is the instance's name.
	NamedByInstance bool
	// SkipSchema leaves the values unchecked.
	SkipSchema bool
	// RunHooks keeps the hooks among the objects.
	RunHooks bool
	// Patches change what the chart gives.
	Patches []api.Patch
	// Revision and IsUpgrade are what the chart sees under .Release. Revision 0 stands for 1.
	Revision  int
	IsUpgrade bool
}

// Release is what either Helm version needs to render a chart.
type Release struct {
	*Chart
	Namespace string
	Values    map[string]any
	// Overrides replace the template functions of their names.
	Overrides template.FuncMap
	// Schema returns a document that a values schema refers to.
	Schema func(url string) ([]byte, error)
	// InstallCRDs takes the files of crds/ in the order of an install, and returns the APIs that they define. An install has those before it renders.
	InstallCRDs func([]File) (apis []string, err error)

	ownAPIs []string
}

// Output is what the templates gave, in Helm's order of kinds.
type Output struct {
	Manifests []File
	Hooks     []Hook
}

// File is YAML that a chart gave, and the file it came from.
type File struct {
	Name, Text string
}

// Hook is a hook as either Helm version reads it.
type Hook struct {
	File
	Kind, ObjectName string
	Weight           int
	Events, Policies []string
}

// Template renders a release whose chart has passed Check.
func Template(r Release) (Output, error) {
	if r.Helm == "v4" {
		return templateV4(r)
	}
	return templateV3(r)
}

func (r Release) kubeVersion() string { return cmp.Or(r.KubeVersion, defaultKubeVersion) }

func (r Release) apiVersions(builtIn []string) []string {
	if r.WithBuiltIn {
		return slices.Concat(builtIn, r.APIVersions, r.ownAPIs)
	}
	return slices.Concat(r.APIVersions, r.ownAPIs)
}

// execute gives the text of each template but the notes.
func execute(loaded *chart.Chart, values common.Values, overrides template.FuncMap) (map[string]string, error) {
	files, err := engine.Engine{CustomTemplateFuncs: overrides}.RenderWithContext(context.Background(), loaded, values)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, err
}

type withSubcharts[Chart any] interface {
	Name() string
	Dependencies() []Chart
}

// sortSubcharts makes a render repeatable. Helm loads subcharts in the order of a map, and later orders only those that Chart.yaml lists.
func sortSubcharts[Chart withSubcharts[Chart]](parent Chart) {
	subcharts := parent.Dependencies()
	slices.SortStableFunc(subcharts, func(a, b Chart) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, subchart := range subcharts {
		sortSubcharts(subchart)
	}
}

func mapped[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

func texts[T ~string](values []T) []string {
	return mapped(values, func(value T) string { return string(value) })
}
