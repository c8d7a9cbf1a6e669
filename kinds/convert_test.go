package kinds

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestAnotherKindsSpecKeepsEachValueOrIsRefused(t *testing.T) {
	const source = "valueFrom: {secretKeyRef: {name: s, key: k}}"
	kind := Read(defineRevisions(t, `{name: text}, {name: count, type: integer, value: 1, formerNames: [size]}, {name: ratio, type: number, value: "1"},
		{name: tls, type: bool, value: "false"}, {name: hosts, type: array}, {name: owner, reference: Optional}, {name: password, reference: Required},
		{name: locked, disableOverride: true, value: x}`).CRD())
	for spec, c := range map[string]struct{ want, refusal string }{
		`suspend: true, deletionPolicy: Orphan`:                        {want: `{"templet":{"deletionPolicy":"Orphan","suspend":true}}`},
		`parameters: [{name: text, value: "1.50"}]`:                    {want: `{"text":"1.50"}`},
		`parameters: [{name: text, value: 3}]`:                         {want: `{"text":"3"}`},
		`parameters: [{name: count, value: "9007199254740993"}]`:       {want: `{"count":9007199254740993}`},
		`parameters: [{name: size, value: "2"}]`:                       {want: `{"size":2}`},
		`parameters: [{name: ratio, value: "1.5"}]`:                    {want: `{"ratio":1.5}`},
		`parameters: [{name: tls, value: "true"}]`:                     {want: `{"tls":true}`},
		`parameters: [{name: hosts, value: '["a", "b"]'}]`:             {want: `{"hosts":["a","b"]}`},
		`parameters: [{name: owner, defaultValue: x, ` + source + `}]`: {want: `{"ownerFrom":{"defaultValue":"x","secretKeyRef":{"key":"k","name":"s"}}}`},

		`parameters: [{name: ratio, value: "1.50"}]`:                      {refusal: `set it to "1.5" first`},
		`parameters: [{name: tls, value: "True"}]`:                        {refusal: `set it to "true" first`},
		`parameters: [{name: count, value: many}]`:                        {refusal: "of type integer"},
		`parameters: [{name: text, value: [a]}]`:                          {refusal: "of type string"},
		`parameters: [{name: text, ` + source + `}]`:                      {refusal: "reference: Optional"},
		`parameters: [{name: password, value: x}]`:                        {refusal: "takes only a source"},
		`parameters: [{name: password, defaultValue: x, ` + source + `}]`: {refusal: "remove the defaultValue"},
		`parameters: [{name: locked, value: x}]`:                          {refusal: "is no field of Database"},
		`parameters: [{name: ownerFrom, value: x}]`:                       {refusal: "of type object"},
	} {
		got, err := kind.SpecFor(yamltest.Parse[*api.TemplateInstance](t, "{spec: {"+spec+"}}"))
		if expectVerdict(t, spec, err, c.refusal); err == nil && jsonvalue.Text(got) != c.want {
			t.Errorf("%s gave %s, want %s", spec, jsonvalue.Text(got), c.want)
		}
	}
}
