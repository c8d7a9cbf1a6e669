// Package compat upgrades a live cluster from each release to the working tree.
package compat

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// firstRelease had no generated values, finished Jobs, hooks, lookups or rollouts.
const firstRelease = "release-cf8848f"

func TestUpgrade(t *testing.T) {
	releases := filepath.SplitList(os.Getenv("TEMPLET_RELEASES"))
	if len(releases) == 0 {
		t.Skip("needs the releases' builds: run make compat")
	}
	for _, release := range releases {
		// The folder's name ends in the whole commit.
		name := filepath.Base(release)[:len(firstRelease)]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			startRig(t).upgradeFrom(release, name != firstRelease)
		})
	}
}

func (r rig) upgradeFrom(release string, extended bool) {
	releasedBinary, binary := filepath.Join(release, "bin", "templet"), os.Getenv("TEMPLET_BINARY")
	root, err := cluster.Root()
	r.must(err)

	r.deploy(release, releasedBinary)
	repository, values := r.serveCharts(), maps.Clone(firstValues)
	r.createWorkload(repository)
	if extended {
		r.extendWorkload(repository)
		maps.Copy(values, laterValues)
	}
	before := r.settle()
	metrics, fields := slices.Concat(r.documentedMetrics(release), r.metricNames()), r.crdFields()
	var plan string
	if extended {
		plan = r.awaitedPlan()
	}

	requests := r.deploy(root, binary)
	r.step("recordings are made", func(r rig) { r.awaitRecordings(before.instances) })
	after := r.settle()
	written := requests()

	r.step("no object changes", func(r rig) { r.sameObjects(before.objects, after.objects) })
	// Its Synced is meant to change.
	delete(before.instances, "TemplateInstance shop/rules")
	r.step("instances stay whole", func(r rig) { r.wholeInstances(before.instances, after.instances) })
	r.step("little is written", func(r rig) { r.fewWrites(written) })
	r.step("commands and flags remain", func(r rig) {
		if r.keepsCommand(releasedBinary, binary) == 1 {
			r.Error("compared no command below templet itself")
		}
	})
	r.step("CRD fields remain", func(r rig) { r.must(missing(fields, r.crdFields())) })
	r.step("metrics remain", func(r rig) { r.eventually(func() error { return missing(metrics, r.metricNames()) }) })
	r.step("routes remain", func(r rig) {
		// Starting the controller has used /readyz, and the last step /metrics.
		_, err := cluster.Fetch(r.controller.HealthAddress, "/healthz")
		r.must(err)
	})

	if extended {
		r.step("the plan can be approved", func(r rig) { r.approvePlan(plan) })
		r.step("the rollout ends", rig.endRollout)
		r.workStaysFinished(requests)
	}
	r.valuesLast(values)

	// Each of these builds on the one before.
	_ = r.step("outputs follow", rig.outputsFollow) &&
		r.step("drift is repaired", rig.driftIsRepaired) &&
		r.step("strict refuses", rig.strictRefuses) &&
		r.step("inputs are followed", rig.inputsAreFollowed) &&
		r.step("pruning works", rig.pruningWorks) &&
		r.step("new rules wait for new inputs", rig.newRulesWaitForNewInputs) &&
		r.step("held instances stay held", rig.heldInstancesStayHeld) &&
		r.step("deletion works", rig.deletionWorks)
}
