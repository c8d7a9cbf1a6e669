package helm

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// schemaURL is where Helm puts a chart's schema, so a relative reference names a file of the chart.
const schemaURL = "file:///values.schema.json"

// checkValues stands in for Helm's own check, which lets a schema read any file of the host.
func (r Release) checkValues(c *chart.Chart, values map[string]any) error {
	if r.SkipSchema {
		return nil
	}
	if complaints := r.complaints(c, values); complaints != "" {
		return errors.New("values don't meet the specifications of the schema(s) in the following chart(s):\n" + inStableOrder(complaints))
	}
	return nil
}

func (r Release) complaints(c *chart.Chart, values map[string]any) string {
	var text strings.Builder
	if err := r.validate(c, values); err != nil {
		fmt.Fprintf(&text, "%s:\n%s\n", c.Name(), strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n"))
	}
	for _, subchart := range c.Dependencies() {
		switch own := values[subchart.Name()].(type) {
		case nil:
		case map[string]any:
			text.WriteString(r.complaints(subchart, own))
		default:
			fmt.Fprintf(&text, "%s:\nthe values of this subchart must be a mapping\n", subchart.Name())
		}
	}
	return text.String()
}

func (r Release) validate(c *chart.Chart, values map[string]any) error {
	if c.Schema == nil {
		return nil
	}
	schema, err := schemaLoader{files: c.Files, remote: r.Schema}.compile(c.Schema)
	if err != nil {
		return err
	}
	return schema.Validate(values)
}

type schemaLoader struct {
	files  []*common.File
	remote func(url string) ([]byte, error)
}

func (l schemaLoader) compile(text []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(l)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// Load gives the document that a schema refers to.
func (l schemaLoader) Load(reference string) (any, error) {
	location, err := url.Parse(reference)
	if err != nil {
		return nil, err
	}
	switch location.Scheme {
	case "http", "https":
		data, err := l.remote(reference)
		if err != nil {
			return nil, err
		}
		return jsonschema.UnmarshalJSON(bytes.NewReader(data))
	case "urn":
		// As in Helm, a name that nothing resolves allows any value.
		return true, nil
	case "file":
		for _, file := range l.files {
			if location.Host == "" && file.Name == strings.TrimPrefix(location.Path, "/") {
				return jsonschema.UnmarshalJSON(bytes.NewReader(file.Data))
			}
		}
	}
	return nil, errors.New("a values schema may refer only to a file of its chart, or to an HTTP URL")
}

var extraProperties = regexp.MustCompile(`(additional properties )('.*')( not allowed)`)

// inStableOrder sorts a values schema's complaints. They come in the order of a
// map, and a message that keeps changing would keep rewriting the status.
func inStableOrder(complaints string) string {
	lines := strings.Split(strings.TrimSpace(complaints), "\n")
	for i, line := range lines {
		if match := extraProperties.FindStringSubmatch(line); match != nil {
			names := slices.Sorted(strings.SplitSeq(match[2], ", "))
			lines[i] = strings.Replace(line, match[2], strings.Join(names, ", "), 1)
		}
	}
	return sortOutline(lines)
}

// sortOutline sorts the lines at the level of the first, each with the sorted lines under it.
func sortOutline(lines []string) string {
	var blocks []string
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && outlineLevel(lines[end]) > outlineLevel(lines[0]) {
			end++
		}
		block := lines[0]
		if end > 1 {
			block += "\n" + sortOutline(lines[1:end])
		}
		blocks, lines = append(blocks, block), lines[end:]
	}
	slices.Sort(blocks)
	return strings.Join(blocks, "\n")
}

// outlineLevel is lowest for a chart's name, under which its complaints are a nested list.
func outlineLevel(line string) int {
	if item := strings.TrimLeft(line, " "); strings.HasPrefix(item, "- ") {
		return len(line) - len(item)
	}
	return -1
}
