package monitoring

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

type dashboard struct {
	Panels []panel
}

type panel struct {
	Type, Title string
	Datasource  struct{ UID string }
	Targets     []struct{ Expr string }
}

func TestDashboardIsPortable(t *testing.T) {
	for _, p := range load[dashboard](t, manifests, "dashboard.json").Panels {
		if p.Type == "row" {
			continue
		}
		if p.Type != "stat" && p.Type != "timeseries" {
			t.Errorf("%s: the type %q is not one of the two that the manual names", p.Title, p.Type)
		}
		if p.Datasource.UID != "${datasource}" {
			t.Errorf("%s: the data source is %q, not the variable", p.Title, p.Datasource.UID)
		}
		for _, target := range p.Targets {
			if strings.Count(target.Expr, "{") != strings.Count(target.Expr, `{job="$job"`) {
				t.Errorf("%s: a selector lacks the job, and would take in other components: %s", p.Title, target.Expr)
			}
		}
	}
}

func TestEveryPanelHasData(t *testing.T) {
	server := startPrometheus(t)
	// Rates need work to be done after the first scrape.
	reply(t, "for the dashboard")
	awaitReply(t, "for the dashboard")
	_, err := shared.Admin.Instances(namespace).Patch(t.Context(), "answered", types.MergePatchType,
		fmt.Appendf(nil, `{"spec":{"parameters":[{"name":"text","value":%q}]}}`, server), metav1.PatchOptions{})
	must(t, err)

	variables := strings.NewReplacer("$job", job, "$__rate_interval", "5m", "$__range", "1h")
	queries := map[string]string{}
	for _, p := range load[dashboard](t, manifests, "dashboard.json").Panels {
		if p.Type != "row" && len(p.Targets) == 0 {
			t.Errorf("%s has no query", p.Title)
		}
		for _, target := range p.Targets {
			queries[p.Title] = variables.Replace(target.Expr)
			eventually(t, func() error { return server.hasData(queries[p.Title]) })
		}
	}
	// The standby adds nothing to these.
	for _, title := range []string{"Leaders", "Unresolved instances", "Instances by kind"} {
		eventually(t, func() error { return server.expect("sum("+queries[title]+")", 1) })
	}
}

// hasData does not take NaN for data: Grafana draws nothing for it.
func (p prometheus) hasData(expr string) error {
	samples, err := p.query(expr)
	if err == nil && !slices.ContainsFunc(samples, func(s *model.Sample) bool { return !math.IsNaN(float64(s.Value)) }) {
		err = fmt.Errorf("no data from %s: %v", expr, samples)
	}
	return err
}
