package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	scenarioLatency    = "latency"
	scenarioBurst      = "burst"
	scenarioCreate     = "create"
	scenarioSteps      = "steps"
	scenarioDependants = "dependants"
	scenarioKind       = "kind"
	scenarioKinds      = "kinds"
	scenarioScale      = "scale"
	scenarioHuge       = "huge"
	scenarioSecrets    = "secrets"
	scenarioRollout    = "rollout"
	scenarioPlan       = "plan"
	scenarioParent     = "parent"

	scenarioWebhook    = "webhook"
	scenarioRunaway    = "runaway"
	scenarioBacklog    = "backlog"
	scenarioCopies     = "copies"
	scenarioCharts     = "charts"
	scenarioSources    = "sources"
	scenarioNamespaces = "namespaces"
)

// The values of -form.
const formInstance, formKind = "instance", "kind"

// comparedScenarios share one control plane for each controller.
func comparedScenarios() []string {
	return []string{scenarioLatency, scenarioBurst, scenarioCreate, scenarioSteps, scenarioDependants}
}

func smallScenarios() []string { return append(comparedScenarios(), scenarioKind) }

func largeScenarios() []string {
	return []string{scenarioScale, scenarioSecrets, scenarioRollout, scenarioPlan, scenarioParent, scenarioKinds}
}

func tenantScenarios() []string {
	return []string{scenarioWebhook, scenarioRunaway, scenarioBacklog, scenarioCopies, scenarioCharts, scenarioSources, scenarioNamespaces}
}

// The workload at -scale=1.
const (
	baseInstances    = 300
	middleInstances  = 5000
	largeInstances   = 10000
	hugeInstances    = 50000
	unrelatedSecrets = 5000
	rolloutInstances = 1000
	familyChildren   = 4000
	servedKinds      = 200
	warmUpInstances  = 10
	hangingInstances = 100
	runawayInstances = 100
	deletedInstances = 2000
	failingInstances = 500
	labelledCopies   = 1600
	chartInstances   = 600
	sourceInstances  = 1000
	listedNamespaces = 2000
	// With 200 samples, p99 would hang on the slowest three.
	latencySamples = 600
	waitSamples    = 100
)

type options struct {
	scenarios, templetFlags []string
	scale                   float64
	rounds                  int
	kro, kroCRDs, chart     string
	form                    string
	timeout                 time.Duration
	// profiles is a folder, and release the last release's binary. Either may be empty.
	profiles, release string
	fsync             bool
}

func parseOptions(args []string) (o options, err error) {
	all := slices.Concat(smallScenarios(), largeScenarios(), tenantScenarios(), []string{scenarioHuge})
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	large := flags.Bool("large", false, "run "+strings.Join(largeScenarios(), ", ")+" instead of "+strings.Join(smallScenarios(), ", "))
	tenants := flags.Bool("tenants", false, "run "+strings.Join(tenantScenarios(), ", ")+" instead, or as well with -large")
	only := flags.String("only", "", "run these scenarios, separated by commas, out of "+strings.Join(all, ", "))
	templetFlags := flags.String("templet-flags", "", "more flags for templet run, separated by spaces")
	flags.Float64Var(&o.scale, "scale", 1, "multiply every size by this; 0.02 is a smoke run")
	flags.IntVar(&o.rounds, "rounds", 5, "rounds of burst, create and secrets, of which the median counts; copies and sources take at most 3")
	flags.StringVar(&o.form, "form", "", "compare only this form of instance with the floor: "+formInstance+" or "+formKind)
	flags.StringVar(&o.kro, "kro", "", "a kro binary to compare with")
	flags.StringVar(&o.kroCRDs, "kro-crds", "", "the folder of that kro's CRDs")
	flags.StringVar(&o.chart, "chart", "", "draw the headline figures in this SVG file")
	flags.BoolVar(&o.fsync, "fsync", false, "let etcd sync to disk, which adds the same wait to both sides of a ratio")
	flags.StringVar(&o.profiles, "profile", "", "save the controller's CPU and heap profiles in this folder, which disturbs the figures")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Hour, "give up after this long")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.templetFlags = strings.Fields(*templetFlags)
	if folder := os.Getenv("TEMPLET_RELEASE"); folder != "" {
		o.release = filepath.Join(folder, "bin", "templet")
	}
	switch {
	case *only != "":
		o.scenarios = strings.Split(*only, ",")
	case *large && *tenants:
		o.scenarios = slices.Concat(largeScenarios(), tenantScenarios())
	case *tenants:
		o.scenarios = tenantScenarios()
	case *large:
		o.scenarios = largeScenarios()
	default:
		o.scenarios = smallScenarios()
	}
	for _, name := range o.scenarios {
		if !slices.Contains(all, name) {
			return o, fmt.Errorf("-only: no scenario %q; there are %s", name, strings.Join(all, ", "))
		}
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.scale < 0.01 || o.rounds < 1:
		return o, errors.New("-scale must be at least 0.01, and -rounds at least 1")
	case !slices.Contains([]string{"", formInstance, formKind}, o.form):
		return o, fmt.Errorf("-form must be %s or %s", formInstance, formKind)
	case (o.kro == "") != (o.kroCRDs == ""):
		return o, errors.New("-kro and -kro-crds go together")
	}
	return o, nil
}

func (o options) wants(scenarios ...string) bool {
	return slices.ContainsFunc(scenarios, func(name string) bool { return slices.Contains(o.scenarios, name) })
}

func (o options) scaled(size int) int { return int(math.Ceil(float64(size) * o.scale)) }
