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
	"github.com/templet-io/templet/render/helm"
)

func renderChart(in Input, from *outside) (Result, error) {
	if err := in.Chart.Check(); errors.Is(err, helm.ErrTooLarge) {
		return Result{}, Limitf("%v", err)
	} else if err != nil {
		return Result{}, err
	}
	values, err := chartValues(in, from)
	if err != nil {
		return Result{}, err
	}
	return renderWithValues(in, from, values)
}

func renderWithValues(in Input, from *outside, values map[string]any) (Result, error) {
	values, _ = jsonvalue.Map(values, asInValuesFile).(map[string]any)
	stream := objectStream{keys: yamlvalue.LastKeyWins}
	output, err := helm.Template(helm.Release{
		Chart: in.Chart, Namespace: in.Instance.Namespace, Values: values,
		Overrides: from.overrides, Schema: from.schema, InstallCRDs: stream.addCRDs,
	})
	if err != nil {
		return Result{}, err
	}
	for i, file := range output.Manifests {
		// Each text ends as "helm template" prints it, since a block scalar at the end of a document takes in those line breaks.
		if i == len(output.Manifests)-1 {
			file.Text = strings.TrimRightFunc(file.Text, unicode.IsSpace)
		}
		if err := stream.addChartFile(file); err != nil {
			return Result{}, err
		}
	}
	skipped, err := stream.addHooks(output.Hooks, in.Chart.RunHooks)
	return Result{Objects: stream.objects, SkippedHooks: skipped}, err
}

func chartValues(in Input, from *outside) (map[string]any, error) {
	out, err := executeGuarded(in, from)
	if err != nil {
		return nil, err
	}
	parsed, err := oneDocument(out.documents())
	if err != nil {
		return nil, located("valuesTemplate", err)
	}
	values, ok := parsed.(map[string]any)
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

// addCRDs parses a chart's crds/, and returns the APIs that they define.
func (s *objectStream) addCRDs(files []helm.File) (apis []string, err error) {
	// Helm loads subcharts in the order of a map.
	slices.SortStableFunc(files, func(a, b helm.File) int { return cmp.Compare(a.Name, b.Name) })
	for i, file := range files {
		// A subchart that is used under two aliases brings its CRDs twice.
		if slices.ContainsFunc(files[:i], func(earlier helm.File) bool { return earlier.Text == file.Text }) {
			continue
		}
		if err := s.addChartFile(file); err != nil {
			return nil, err
		}
	}
	for i := range s.objects {
		s.objects[i].FromChartCRDs = true
	}
	for _, kind := range object.DefinedKinds(s.objects) {
		for _, version := range kind.ServedVersions {
			apis = append(apis, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
		}
	}
	return apis, nil
}

func (s *objectStream) addChartFile(file helm.File) error {
	if s.textBytes += len(file.Text); s.textBytes > maxTextBytes {
		return Limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	return s.add(file.Name+": ", yamlvalue.Documents(file.Text+"\n"))
}
