// Command bench measures templet on a real control plane, beside the least that
// any controller could do, and prints a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 1 && os.Args[1] == relayCommand {
		err = runRelay(ctx, os.Args[2:])
	} else {
		err = run(ctx, os.Args[1:])
	}
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// bench is one run: what was asked for, and what has been measured so far.
type bench struct {
	options
	report report
	// running names the scenario in progress, for its profiles.
	running string
}

// run prints what it measured even when a scenario fails. A missed target is a
// result, and no error.
func run(ctx context.Context, args []string) error {
	options, err := parseOptions(args)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, options.timeout)
	defer cancel()
	b := &bench{options: options}
	setup, err := describeSetup(options)
	if err != nil {
		return err
	}
	var errs []error
	for _, part := range []struct {
		scenarios []string
		run       func(context.Context) error
	}{
		{comparedScenarios(), b.compare},
		{[]string{scenarioKind}, b.inLab(b.measureKind)},
		{[]string{scenarioKinds}, b.measureManyKinds},
		{[]string{scenarioScale, scenarioHuge}, b.inLab(b.measureScale)},
		{[]string{scenarioSecrets}, b.inLab(b.measureSecrets)},
		{[]string{scenarioRollout}, b.inLab(b.measureRollout)},
		{[]string{scenarioPlan}, b.inLab(b.measurePlan)},
		{[]string{scenarioParent}, b.inLab(b.measureParent)},
		{[]string{scenarioWebhook}, b.inLab(b.measureWebhook)},
		{[]string{scenarioRunaway}, b.inLab(b.measureRunaway)},
		{[]string{scenarioBacklog}, b.inLab(b.measureBacklog)},
		{[]string{scenarioCopies}, b.inLab(b.measureCopies)},
		{[]string{scenarioCharts}, b.inLab(b.measureBulkyChart)},
		{[]string{scenarioSources}, b.measureSources},
		{[]string{scenarioNamespaces}, b.measureNamespaces},
	} {
		if b.wants(part.scenarios...) && ctx.Err() == nil {
			b.running = part.scenarios[slices.IndexFunc(part.scenarios, func(name string) bool { return b.wants(name) })]
			if err := part.run(ctx); err != nil {
				errs = append(errs, fmt.Errorf("%v: %w", part.scenarios, err))
			}
		}
	}
	fmt.Printf("%s\n%s", b.report.table(), setup)
	if b.chart != "" && len(b.report.panels) > 0 {
		errs = append(errs, drawChart(b.chart, b.report.panels))
	}
	return errors.Join(append(errs, ctx.Err())...)
}
