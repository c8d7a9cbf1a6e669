package render

import (
	"errors"
	"slices"
	"strings"
	"time"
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
		Overrides: from.overrides, Schema: from.schema,
		InstallCRDs: func(files []helm.File) ([]string, error) { return stream.addCRDs(files, in.Chart.Helm == "v4") },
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
	if len(in.Chart.Patches) > 0 {
		if output.Hooks, err = stream.patchChart(in, from, output.Hooks); err != nil {
			return Result{}, err
		}
	}
	skipped, err := stream.addHooks(output.Hooks, in.Chart)
	return Result{Objects: stream.objects, SkippedHooks: skipped}, err
}

func chartValues(in Input, from *outside) (_ map[string]any, err error) {
	defer in.pointToLine(from, time.Now(), &err)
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

// addCRDs parses a chart's crds/, and returns the APIs that they define. Subcharts may bring the
// same CRD: Helm 3 skips one that exists, and Helm 4 applies it over the earlier one.
func (s *objectStream) addCRDs(files []helm.File, lastWins bool) (apis []string, err error) {
	for i, file := range files {
		// A subchart that is used under many aliases would otherwise count against the limits each time.
		rivals := files[:i]
		if lastWins {
			rivals = files[i+1:]
		}
		if slices.ContainsFunc(rivals, func(rival helm.File) bool { return rival.Text == file.Text }) {
			continue
		}
		if err := s.addChartFile(file); err != nil {
			return nil, err
		}
	}
	s.objects = oneOfEach(s.objects, lastWins)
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

func oneOfEach(objects []object.Rendered, lastWins bool) (distinct []object.Rendered) {
	places := map[object.ID]int{}
	for _, rendered := range objects {
		id := rendered.ID()
		if object.IsCRD(id) {
			// Charts give some CRDs a namespace, which means nothing.
			id.Namespace = ""
		}
		if at, repeated := places[id]; !repeated {
			places[id], distinct = len(distinct), append(distinct, rendered)
		} else if lastWins {
			distinct[at] = rendered
		}
	}
	return distinct
}

func (s *objectStream) addChartFile(file helm.File) error {
	if s.textBytes += len(file.Text); s.textBytes > maxTextBytes {
		return Limitf("more than %d MiB of text", maxTextBytes>>20)
	}
	return s.add(file.Name+": ", yamlvalue.Documents(file.Text+"\n"))
}
