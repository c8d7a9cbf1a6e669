package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/internal/testing/charttest"
)

// mustRepeat renders twice, the second time with the log of the first, and returns how many calls that has.
func mustRepeat(t *testing.T, in Input) int {
	t.Helper()
	first, failure := Run(in)
	if failure != nil {
		t.Fatal(failure)
	}
	in.Random.Log = first.Random.Log
	second, _ := Run(in)
	if diff := cmp.Diff(first.Objects, second.Objects); diff != "" {
		t.Errorf("the second render differs:\n%s", diff)
	}
	return len(first.Random.Log)
}

func TestAGoTemplateIsRepeatedFromItsLog(t *testing.T) {
	source := `{{ define "t" }}{{ randAlpha 9 }}{{ end }}` + header + `v: {{ randAlpha (len $x) }}-{{ include "t" . }}-{{ now | unixEpoch }}-{{ htpasswd $x $x }}`
	if calls := mustRepeat(t, withValue(source, "a tenant's text")); calls != 4 {
		t.Errorf("%d calls were recorded, want 4", calls)
	}
}

func TestAChartIsRepeatedFromItsLog(t *testing.T) {
	archive := chartWith(t, map[string]string{
		"templates/_h.tpl":           `{{ define "t" }}{{ randAlpha 9 }}{{ end }}`,
		"templates/a.yaml":           chartConfigMap("a", `  v: {{ .Values.v }}-{{ randAlpha 9 }}-{{ include "t" . }}-{{ tpl "{{ randAlpha 9 }}" . }}-{{ now | unixEpoch }}`),
		"charts/db/Chart.yaml":       charttest.ChartYAML("db", "1.0.0"),
		"charts/db/templates/a.yaml": chartConfigMap("db", `  v: {{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | quote }}`),
	})
	helmVersions(t, func(t *testing.T, helm string) {
		if calls := mustRepeat(t, chartInput(helm, archive, "v: {{ randAlpha 9 }}")); calls != 7 {
			t.Errorf("%d calls were recorded, want 7", calls)
		}
	})
}

func TestARecordedFunctionIsGuarded(t *testing.T) {
	_, failure := Run(withValue(header+`v: {{ htpasswd $x "password" }}`, "a\nadmin"))
	if failure == nil || !strings.Contains(failure.Message, `parameter "x" would change the structure`) {
		t.Errorf("got %v", failure)
	}
}
