package render

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/testing/charttest"
)

func overridden(in Input) (Result, *Error) {
	from := newOutside(in)
	from.overrides["randAlphaNum"] = func(count int) string { return strings.Repeat("r", count) }
	from.overrides["shuffle"] = func(text string) string { return text + "!" }
	return run(in, from)
}

func TestOverridesReachAGoTemplate(t *testing.T) {
	source := `{{ define "t" }}{{ randAlphaNum 1 }}{{ end }}` + header + `v: {{ randAlphaNum $x }}-{{ include "t" . }}`
	result, failure := overridden(withValue(source, int64(3)))
	if failure != nil {
		t.Fatal(failure)
	}
	if got := bodyOf(t, result)["v"]; got != "rrr-r" {
		t.Errorf("got %v", got)
	}
}

func TestAnOverrideIsGuarded(t *testing.T) {
	_, failure := overridden(withValue(header+"v: {{ shuffle $x }}", "a\nadmin: true"))
	if failure == nil || !strings.Contains(failure.Message, `parameter "x" would change the structure`) {
		t.Errorf("got %v", failure)
	}
}

func TestOverridesReachEveryPartOfAChart(t *testing.T) {
	archive := chartWith(t, map[string]string{
		"templates/_h.tpl":     `{{ define "t" }}{{ randAlphaNum 2 }}{{ end }}`,
		"charts/db/Chart.yaml": charttest.ChartYAML("db", "1.0.0"),
		"charts/db/templates/a.yaml": chartConfigMap("a", `  v: {{ randAlphaNum 1 }} {{ include "t" . }} {{ tpl "{{ randAlphaNum 3 }}" . }} {{ .Values.given }}`+
			` {{ tpl "{{ (lookup \"v1\" \"Pod\" \"store\" \"p\").kind }}" . }}`),
	})
	helmVersions(t, func(t *testing.T, helm string) {
		in := chartInput(helm, archive, "db: {given: {{ randAlphaNum 4 }} }")
		in.Answers.Lookups = map[external.Lookup][]byte{{APIVersion: "v1", Kind: "Pod", Namespace: "store", Name: "p"}: []byte(`{"kind": "Pod"}`)}
		result, failure := overridden(in)
		if failure != nil {
			t.Fatal(failure)
		}
		if got := string(result.Objects[0].JSON); !strings.Contains(got, `"r rr rrr rrrr Pod"`) {
			t.Errorf("got %s", got)
		}
	})
}
