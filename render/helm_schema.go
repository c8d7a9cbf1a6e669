package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemaURL is where Helm puts a chart's schema, so a relative reference names a file of the chart.
const schemaURL = "file:///values.schema.json"

// chartSchemas is what either Helm version knows about the values of a chart. Helm's
// own check is not used, because it lets a schema read any file of the host.
type chartSchemas struct {
	name      string
	schema    []byte
	files     map[string][]byte
	subcharts []chartSchemas
}

func (c chartSchemas) check(values map[string]any, from *outside) error {
	if complaints := c.complaints(values, from); complaints != "" {
		return inStableOrder(errors.New("values don't meet the specifications of the schema(s) in the following chart(s):\n" + complaints))
	}
	return nil
}

func (c chartSchemas) complaints(values map[string]any, from *outside) string {
	var text strings.Builder
	if err := c.validate(values, from); err != nil {
		fmt.Fprintf(&text, "%s:\n%s\n", c.name, strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+schemaURL+"#'\n"))
	}
	for _, subchart := range c.subcharts {
		switch own := values[subchart.name].(type) {
		case nil:
		case map[string]any:
			text.WriteString(subchart.complaints(own, from))
		default:
			fmt.Fprintf(&text, "%s:\nthe values of this subchart must be a mapping\n", subchart.name)
		}
	}
	return text.String()
}

func (c chartSchemas) validate(values map[string]any, from *outside) error {
	if c.schema == nil {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader{files: c.files, outside: from})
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
	files   map[string][]byte
	outside *outside
}

// Load gives the document that a schema refers to.
func (l schemaLoader) Load(reference string) (any, error) {
	location, err := url.Parse(reference)
	if err != nil {
		return nil, err
	}
	switch location.Scheme {
	case "http", "https":
		return l.outside.schema(reference)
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

func (o *outside) schema(location string) (any, error) {
	if o.answers == nil {
		return fetchSchema(location)
	}
	data, fetched := o.answers.Schemas[location]
	if !fetched {
		o.requests.Schema = location
		return nil, errors.New("it has not been fetched")
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

// fetchSchema serves a caller that gives no answers. It needs no timeout, because the render's deadline ends the process.
func fetchSchema(location string) (any, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, location, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	return jsonschema.UnmarshalJSON(response.Body)
}
