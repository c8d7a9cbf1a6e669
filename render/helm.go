package render

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// What Helm's own binaries are given at link time. A test ties these to go.mod.
const (
	helm3Version       = "v3.22.1"
	helm4Version       = "v4.3.2"
	defaultKubeVersion = "v1.37.0"
)

// release is what either Helm version needs to render a chart.
type release struct {
	*Chart
	namespace string
	values    map[string]any
	outside   *outside
	// ownAPIs are those that the chart's crds/ define, which an install has before it renders.
	ownAPIs []string
}

// chartOutput is what either Helm version gives.
type chartOutput struct {
	// stream starts with the objects of crds/, which are parsed before the templates run.
	stream    objectStream
	manifests []chartFile
	hooks     []chartHook
}

// chartFile is YAML that a chart gave, and the file it came from.
type chartFile struct {
	name, text string
}

func renderChart(in Input, from *outside) (Result, error) {
	if err := checkReleaseName(in.Chart.ReleaseName); err != nil {
		return Result{}, err
	}
	if err := checkUnpackedSize(in.Chart.Archive); err != nil {
		return Result{}, err
	}
	result, err := renderRelease(in, from)
	if err != nil {
		return Result{}, err
	}
	return result, checkLookupsStayData(in, from, result)
}

func renderRelease(in Input, from *outside) (Result, error) {
	values, err := chartValues(in, from)
	if err != nil {
		return Result{}, err
	}
	template := templateV3
	if in.Chart.Helm == "v4" {
		template = templateV4
	}
	output, err := template(release{Chart: in.Chart, namespace: in.Instance.Namespace, values: values, outside: from})
	if err != nil {
		return Result{}, err
	}
	for i, file := range output.manifests {
		// Each text ends as "helm template" prints it, since a block scalar at the end of a document takes in those line breaks.
		if i == len(output.manifests)-1 {
			file.text = strings.TrimRightFunc(file.text, unicode.IsSpace)
		}
		if err := output.stream.addChartFile(file); err != nil {
			return Result{}, err
		}
	}
	skipped, err := output.stream.addHooks(output.hooks, in.Chart.RunHooks)
	return Result{Objects: output.stream.objects, SkippedHooks: skipped}, err
}

func chartValues(in Input, from *outside) (map[string]any, error) {
	out, err := executeGuarded(in, from)
	if err != nil {
		return nil, err
	}
	parsed, err := fromYAML(out.text.String())
	if err != nil {
		return nil, located("valuesTemplate", err)
	}
	values, ok := jsonvalue.Map(parsed, asInValuesFile).(map[string]any)
	if !ok {
		return nil, errors.New("valuesTemplate must give a mapping")
	}
	return values, nil
}

// asInValuesFile makes an integer a float, as Helm does and as charts expect,
// unless it would then print with an exponent.
func asInValuesFile(scalar any) any {
	const firstWithExponent = 1_000_000
	if integer, ok := scalar.(int64); ok && -firstWithExponent < integer && integer < firstWithExponent {
		return float64(integer)
	}
	return scalar
}

func (r release) kubeVersion() string { return cmp.Or(r.KubeVersion, defaultKubeVersion) }

func (r release) apiVersions(builtIn []string) []string {
	if r.KubeVersion != "" {
		return slices.Concat(r.APIVersions, r.ownAPIs)
	}
	return slices.Concat(builtIn, r.APIVersions, r.ownAPIs)
}

func dropNotes(files map[string]string) {
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
}

// addCRDs parses a chart's crds/, and returns the APIs that they define.
func (o *chartOutput) addCRDs(files []chartFile) (apis []string, err error) {
	o.stream = objectStream{keys: yamlvalue.LastKeyWins}
	// Helm loads subcharts in the order of a map.
	slices.SortStableFunc(files, func(a, b chartFile) int { return cmp.Compare(a.name, b.name) })
	for i, file := range files {
		// A subchart that is used under two aliases brings its CRDs twice.
		if slices.ContainsFunc(files[:i], func(earlier chartFile) bool { return earlier.text == file.text }) {
			continue
		}
		if err := o.stream.addChartFile(file); err != nil {
			return nil, err
		}
	}
	for i := range o.stream.objects {
		o.stream.objects[i].FromChartCRDs = true
	}
	for _, kind := range object.DefinedKinds(o.stream.objects) {
		for _, version := range kind.ServedVersions {
			apis = append(apis, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
		}
	}
	return apis, nil
}

func (s *objectStream) addChartFile(file chartFile) error {
	if s.textBytes += len(file.text); s.textBytes > maxTextBytes {
		return limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	return s.add(file.name+": ", file.text+"\n")
}
