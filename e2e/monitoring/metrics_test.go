package monitoring

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	metricName  = regexp.MustCompile(`\b(?:templet|workqueue|rest_client)_\w+`)
	metricEntry = regexp.MustCompile("(?m)^\\| `(" + metricName.String() + ")` \\| (\\w+) \\|([^|]*)\\|")
	word        = regexp.MustCompile(`\w+`)
)

// served gives each of the leader's families as its type and its label names.
func served(t *testing.T) map[string]string {
	t.Helper()
	shapes := map[string]string{}
	for name, family := range scrape(t, shared.leader) {
		if !metricName.MatchString(name) {
			continue
		}
		var labels []string
		for _, pair := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, pair.GetName())
		}
		shapes[name] = shape(family.GetType().String(), labels)
	}
	return shapes
}

func shape(kind string, labels []string) string {
	slices.Sort(labels)
	return strings.ToLower(kind) + "{" + strings.Join(labels, ",") + "}"
}

func TestManualListsTheServedMetrics(t *testing.T) {
	documented := map[string]string{}
	for _, entry := range metricEntry.FindAllStringSubmatch(readFile(t, manual), -1) {
		documented[entry[1]] = shape(entry[2], word.FindAllString(entry[3], -1))
	}
	actual := served(t)
	names := maps.Clone(actual)
	maps.Copy(names, documented)
	for name := range names {
		if actual[name] != documented[name] {
			t.Errorf("%s is served as %q and documented as %q", name, actual[name], documented[name])
		}
	}
}

func TestHealthHasASeriesForEachReason(t *testing.T) {
	want := map[string]float64{"Healthy": 3, "Progressing": 0, "Unhealthy": 0, "HealthTimeout": 0}
	eventually(t, func() error {
		got := map[string]float64{}
		for _, series := range scrape(t, shared.leader).Series("templet_instances_health") {
			got[series.GetLabel()[0].GetValue()] = series.GetGauge().GetValue()
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("templet_instances_health is %v, want %v", got, want)
		}
		return nil
	})
}

func TestKindsAndTheirObjectsAreCounted(t *testing.T) {
	eventually(t, func() error {
		scraped := scrape(t, shared.leader)
		got := []float64{
			scraped.Value("templet_kinds", "template=memo", "kind=Memo.monitoring.example.com", "reason=Served"),
			scraped.Value("templet_kinds", "template=draft", "kind=Draft.monitoring.example.com", "reason=KindInvalid"),
			scraped.Value("templet_kinds"),
			scraped.Value("templet_template_instances", "template=memo", "state=ready"),
		}
		if want := []float64{1, 1, 2, 1}; !slices.Equal(got, want) {
			return fmt.Errorf("served, invalid and all kinds, and ready objects, are %v, want %v", got, want)
		}
		return nil
	})
}

func TestStandbyReportsOnlyThatItStandsBy(t *testing.T) {
	scraped := scrape(t, shared.standby)
	if len(scraped.Series("templet_leader")) != 1 || scraped.Value("templet_leader") != 0 {
		t.Errorf("templet_leader = %v, want 0", scraped["templet_leader"])
	}
	for name, kind := range served(t) {
		if strings.HasPrefix(name, "templet_") && strings.HasPrefix(kind, "gauge") && name != "templet_leader" && scraped[name] != nil {
			t.Errorf("the standby reports %s", name)
		}
	}
}
