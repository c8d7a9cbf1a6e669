package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/templet-io/templet/internal/base/jsonvalue"
	"github.com/templet-io/templet/internal/base/yamlvalue"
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
	// ownAPIs are those that the chart's crds/ define, which an install has before it renders.
	ownAPIs []string
}

// chartOutput is what either Helm version gives.
type chartOutput struct {
	crds, manifests []chartFile
	hooks           []string
}

// chartFile is YAML that a chart gave, and the file it came from.
type chartFile struct {
	name, text string
}

func renderChart(in Input) (Result, error) {
	if err := checkReleaseName(in.Chart.ReleaseName); err != nil {
		return Result{}, err
	}
	if err := checkUnpackedSize(in.Chart.Archive); err != nil {
		return Result{}, err
	}
	values, err := chartValues(in)
	if err != nil {
		return Result{}, err
	}
	template := templateV3
	if in.Chart.Helm == "v4" {
		template = templateV4
	}
	output, err := template(release{Chart: in.Chart, namespace: in.Instance.Namespace, values: values})
	if err != nil {
		return Result{}, err
	}
	stream, size := objectStream{keys: yamlvalue.LastKeyWins}, 0
	for i, file := range output.files() {
		if size += len(file.text); size > maxTextBytes {
			return Result{}, limitf("more than %d MiB of text", maxTextBytes>>20)
		}
		stream.fromChartCRDs = i < len(output.crds)
		if err := stream.add(file.name+": ", file.text); err != nil {
			return Result{}, err
		}
	}
	slices.Sort(output.hooks)
	return Result{Objects: stream.objects, SkippedHooks: slices.Compact(output.hooks)}, nil
}

func chartValues(in Input) (map[string]any, error) {
	out, err := executeGuarded(in)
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

func (o *chartOutput) addCRD(name string, text []byte) {
	// A subchart that is used under two aliases brings its CRDs twice.
	if !slices.ContainsFunc(o.crds, func(crd chartFile) bool { return crd.text == string(text) }) {
		o.crds = append(o.crds, chartFile{name: name, text: string(text)})
	}
}

// definedAPIs leaves a file that cannot be read for the render to report.
func (o *chartOutput) definedAPIs() (apis []string) {
	stream := objectStream{keys: yamlvalue.LastKeyWins}
	for _, file := range o.crds {
		_ = stream.add("", file.text)
	}
	for _, rendered := range stream.objects {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Served bool
				}
			}
		}
		_ = json.Unmarshal(rendered.JSON, &crd)
		for _, version := range crd.Spec.Versions {
			if groupVersion := crd.Spec.Group + "/" + version.Name; version.Served {
				apis = append(apis, groupVersion, groupVersion+"/"+crd.Spec.Names.Kind)
			}
		}
	}
	return apis
}

func (o *chartOutput) addManifest(name, text string) {
	o.manifests = append(o.manifests, chartFile{name: name, text: text})
}

func (o *chartOutput) addHook(kind, name string) {
	o.hooks = append(o.hooks, kind+" "+name)
}

// files ends each text as "helm template" prints it, since a block scalar at
// the end of a document takes in those line breaks.
func (o *chartOutput) files() []chartFile {
	// Helm loads subcharts in the order of a map.
	slices.SortStableFunc(o.crds, func(a, b chartFile) int { return cmp.Compare(a.name, b.name) })
	files := slices.Concat(o.crds, o.manifests)
	for i := range files {
		if i == len(files)-1 {
			files[i].text = strings.TrimRightFunc(files[i].text, unicode.IsSpace)
		}
		files[i].text += "\n"
	}
	return files
}
