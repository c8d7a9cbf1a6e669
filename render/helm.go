package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/templet-io/templet/internal/yamlstream"
)

// chartFile is YAML that a chart gave, and the file it came from.
type chartFile struct {
	name, text string
}

// release is what either Helm version needs to render a chart.
type release struct {
	*Chart
	namespace string
	values    map[string]any
}

func renderChart(in Input) (Result, error) {
	values, err := chartValues(in)
	if err != nil {
		return Result{}, err
	}
	template := templateV3
	if in.Chart.Helm == "v4" {
		template = templateV4
	}
	files, hooks, err := template(release{Chart: in.Chart, namespace: in.Instance.Namespace, values: values})
	if err != nil {
		return Result{}, err
	}
	stream, size := objectStream{keys: yamlstream.LastKeyWins}, 0
	for _, file := range files {
		if size += len(file.text); size > maxTextBytes {
			return Result{}, limitf("more than %d MiB of text", maxTextBytes>>20)
		}
		if err := stream.add(file.name+": ", file.text); err != nil {
			return Result{}, err
		}
	}
	return Result{Objects: stream.objects, SkippedHooks: hooks}, nil
}

func chartValues(in Input) (map[string]any, error) {
	text, err := executeGuarded(in)
	if err != nil {
		return nil, err
	}
	parsed, err := fromYAML(text)
	if err != nil {
		return nil, located("valuesTemplate", err)
	}
	values, ok := parsed.(map[string]any)
	if !ok {
		return nil, errors.New("valuesTemplate must give a mapping")
	}
	return values, nil
}

func dropNotes(files map[string]string) {
	for name := range files {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		}
	}
}

func incompatible(constraint, version string) error {
	return fmt.Errorf("the chart requires kubeVersion %s, and the cluster runs %s", constraint, version)
}
