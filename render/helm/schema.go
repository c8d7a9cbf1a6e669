package helm

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemaURL is where Helm puts a chart's schema, so a relative reference names a file of the chart.
const schemaURL = "file:///values.schema.json"

type fetch = func(url string) ([]byte, error)

// chartSchemas is what either Helm version knows about the values of a chart. Helm's
// own check is not used, because it lets a schema read any file of the host.
type chartSchemas struct {
	name      string
	schema    []byte
	files     map[string][]byte
	subcharts []chartSchemas
}

func (c chartSchemas) check(values map[string]any, remote fetch) error {
	if complaints := c.complaints(values, remote); complaints != "" {
		return inStableOrder(errors.New("values don't meet the specifications of the schema(s) in the following chart(s):\n" + complaints))
	}
	return nil
}

func (c chartSchemas) complaints(values map[string]any, remote fetch) string {
	var text strings.Builder
	if err := c.validate(values, remote); err != nil {
		fmt.Fprintf(&text, "%s:\n%s\n", c.name, strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n"))
	}
	for _, subchart := range c.subcharts {
		switch own := values[subchart.name].(type) {
		case nil:
		case map[string]any:
			text.WriteString(subchart.complaints(own, remote))
		default:
			fmt.Fprintf(&text, "%s:\nthe values of this subchart must be a mapping\n", subchart.name)
		}
	}
	return text.String()
}

func (c chartSchemas) validate(values map[string]any, remote fetch) error {
	if c.schema == nil {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader{files: c.files, remote: remote})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	return schema.Validate(values)
}

type schemaLoader struct {
	files  map[string][]byte
	remote fetch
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
		if data, found := l.files[strings.TrimPrefix(location.Path, "/")]; found && location.Host == "" {
			return jsonschema.UnmarshalJSON(bytes.NewReader(data))
		}
	}
	return nil, errors.New("a values schema may refer only to a file of its chart, or to an HTTP URL")
}
