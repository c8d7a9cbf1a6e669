package render

import (
	"errors"
	"text/template"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/render/patch"
)

var errNotFetched = errors.New("it has not been fetched")

// outside is one render's view of its Input.Answers. It notes what they lack.
type outside struct {
	answers  external.Answers
	requests external.Requests
	// overrides replace the functions of their names, in a gotemplate, a valuesTemplate and a chart.
	overrides template.FuncMap
	// defuse takes out of each looked-up string what a tenant may not pass to a chart.
	defuse bool
	// unsafe names the lookups that gave such a string.
	unsafe []string
	// patching is what has gone wrong with the chart's patches.
	patching patch.Report
	// besideChart is set while the gotemplate beside a chart runs, and stays set if it fails.
	besideChart bool
}

func newOutside(in Input, overrides template.FuncMap) *outside {
	o := &outside{answers: in.Answers, overrides: overrides}
	o.overrides[lookupFunc] = o.lookup
	return o
}

// schema gives a document that a values schema refers to.
func (o *outside) schema(url string) ([]byte, error) {
	data, fetched := o.answers.Schemas[url]
	if !fetched {
		o.requests.Schema = url
		return nil, errNotFetched
	}
	return data, nil
}
