package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

func (t tour) holdDestructiveEdit(ctx context.Context) error {
	fmt.Println("\n7. Make a typo in the name of every team's quota. It would delete them all, so it is planned and held.")
	if err := t.editBaseline(ctx, "name: baseline\n    spec:", "name: basline\n    spec:", api.PhaseAwaitingApproval); err != nil {
		return err
	}
	if err := t.showBaseline(ctx); err != nil {
		return err
	}
	fmt.Println("\n   Revert the edit. Nothing was touched.")
	return t.editBaseline(ctx, "", "", api.PhaseComplete)
}

// failingCheck is valid, so that only running it shows the fault.
const failingCheck = `    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: check}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: check, image: "example.com/check:` + cluster.BrokenTag + `"}]
`

func (t tour) rollBackBadRevision(ctx context.Context) error {
	fmt.Println("\n8. Add a Job that fails. The canary gets it first, and the rollout goes back before it reaches anyone else.")
	const outputs = "  outputs:\n    - name: quota"
	if err := t.editBaseline(ctx, outputs, failingCheck+outputs, api.PhaseRolledBack); err != nil {
		return err
	}
	err := cluster.Await(ctx, func() error {
		counts, err := t.Admin.Kubectl("get", "tpl", "baseline", "--namespace=platform", "--output=jsonpath={.status.instances.healthy}={.status.instances.total}")
		if healthy, total, _ := strings.Cut(counts, "="); err == nil && healthy != total {
			err = fmt.Errorf("only %s of %s instances are healthy again", healthy, total)
		}
		return err
	})
	if err != nil {
		return err
	}
	return t.showBaseline(ctx)
}

// editBaseline applies examples/fleet.yaml with one change, and waits for the phase that it leads to.
func (t tour) editBaseline(ctx context.Context, old, edited, phase string) error {
	text, err := os.ReadFile(t.example("fleet.yaml"))
	if err != nil {
		return err
	}
	if err := t.Admin.Apply(ctx, "", strings.Replace(string(text), old, edited, 1)); err != nil {
		return err
	}
	return cluster.Await(ctx, func() error {
		got, err := t.Admin.Kubectl("get", "tpl", "baseline", "--namespace=platform", "--output=jsonpath={.status.rollout.phase}")
		if err == nil && got != phase {
			err = fmt.Errorf("the rollout is %s, not %s", got, phase)
		}
		return err
	})
}

func (t tour) showBaseline(ctx context.Context) error {
	fmt.Println("\n   $ templet status tpl/baseline -n platform")
	printed, err := exec.CommandContext(ctx, t.Binary, "status", "tpl/baseline", "--namespace=platform", "--kubeconfig="+t.Kubeconfig).CombinedOutput()
	fmt.Print(indent(string(printed)))
	return err
}
