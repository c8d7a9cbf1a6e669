package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInspect(t *testing.T) {
	both := Usage{Labels: true, Annotations: true}
	all := Usage{Labels: true, Annotations: true, AnyParameter: true}
	const whole = `{{ define "t" }}{{ toJson . }}{{ end }}`
	for source, want := range map[string]Usage{
		`{{ .instance.name }}`:                                               {},
		`{{ .instance.labels.a }}`:                                           {Labels: true},
		`{{ range list }}{{ $.instance.annotations }}{{ end }}`:              {Annotations: true},
		`{{ range list }}{{ . }}{{ .instance }}{{ end }}`:                    {},
		`{{ range list }}{{ else }}{{ . }}{{ end }}`:                         all,
		`{{ with .instance }}{{ .labels }}{{ end }}`:                         both,
		`{{ with $r := . }}{{ .instance.labels }}{{ end }}`:                  all,
		`{{ index . "instance" }}`:                                           all,
		`{{ $r := . }}{{ $r.instance.name }}`:                                {},
		`{{ $r := $ }}{{ $s := $r }}{{ $s.instance.labels }}`:                {Labels: true},
		`{{ $r := . }}{{ toYaml $r }}`:                                       all,
		`{{ $r := 1 }}{{ $r = . }}`:                                          all,
		`{{ define "t" }}{{ .instance.labels }}{{ end }}{{ include "t" . }}`: {Labels: true},
		whole + `{{ include "t" .instance.name }}`:                           {},
		whole + `{{ range list }}{{ template "t" . }}{{ end }}`:              {},
		whole + `{{ include "t" . }}`:                                        all,
		whole + `{{ . | include "t" }}`:                                      all,
		whole + `{{ template "t" $ }}`:                                       all,
		whole + `{{ include (print "t") $ }}`:                                all,
		whole + `{{ include "t" (dict "root" .) }}`:                          all,
		`{{ toYaml .parameters }}`:                                           {AnyParameter: true},
		`{{ upper "now" }}`:                                                  {},
		`{{ randAlphaNum 8 }}`:                                               {Volatile: true},
		`{{ (genCA "a" 1).Cert }}`:                                           {Volatile: true},
		`{{ if now.IsZero }}{{ end }}`:                                       {Volatile: true},
		`{{ define "t" }}{{ quote (uuidv4) }}{{ end }}`:                      {Volatile: true},
		"{{ .parameters.a }}\n{{ if not $.parameters.b }}\n{{ index .parameters \"c-d\" }}{{ else if eq .parameters.e 1 }}{{ end }}": {
			References:   []Reference{{"a", 1, false}, {"b", 2, true}, {"c-d", 3, false}, {"e", 3, false}},
			AnyParameter: true,
		},
		"{{ if .parameters.a.b }}{{ end }}": {References: []Reference{{"a", 1, false}}},
	} {
		got, err := Inspect("gotemplate", source)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", source, err, diff)
		}
	}
}

func TestInspectRefuses(t *testing.T) {
	const tooDeep = "nests its actions more than 1000 deep"
	for _, c := range []struct{ source, want string }{
		{"\n{{ if }}", "valuesTemplate:2: missing value for if"},
		{"{{ _print 1 }}", `function "_print" not defined`},
		{strings.Repeat("{{ if 1 }}", 1001), tooDeep},
		{"{{ if 1 }}" + strings.Repeat("{{ else if 1 }}", 1000), tooDeep},
		{strings.Repeat(`{{ if 1 }}{{/* }}{{ end */}}{{ "}}{{ end" }}`, 1001), tooDeep},
	} {
		if _, err := Inspect("valuesTemplate", c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %q", c.source, err, c.want)
		}
	}
	if _, err := Inspect("gotemplate", strings.Repeat(`{{- if "\"" -}}it's{{ else if 1 }}{{/* {{ if */}}{{- end }}`, 1001)); err != nil {
		t.Errorf("a long flat template: %v", err)
	}
}
