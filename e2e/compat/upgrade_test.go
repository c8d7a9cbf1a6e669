// Package compat upgrades a live cluster from the last release to the working tree.
package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

func TestUpgradeFromTheRelease(t *testing.T) {
	release, binary := os.Getenv("TEMPLET_RELEASE"), os.Getenv("TEMPLET_BINARY")
	if release == "" {
		t.Skip("needs the release's build: run make compat")
	}
	releasedBinary := filepath.Join(release, "bin", "templet")
	r := startRig(t)
	root, err := cluster.Root()
	r.must(err)

	old := r.deploy(release, releasedBinary)
	r.createWorkload()
	before := r.settle()
	metrics, fields := r.metricNames(old), r.crdFields()
	if code := old.Stop(); code != 0 {
		t.Fatalf("the release exited with %d", code)
	}

	requests := r.proxy.Record()
	current := r.deploy(root, binary)
	r.awaitInstances(current, len(before.instances))
	after := r.settle()
	written := requests()

	r.step("no object changes", func(r rig) { r.sameObjects(before.objects, after.objects) })
	r.step("instances stay whole", func(r rig) { r.wholeInstances(before.instances, after.instances) })
	r.step("little is written", func(r rig) { r.fewWrites(written) })
	r.step("flags remain", func(r rig) { r.keepsFlags(releasedBinary, binary) })
	r.step("CRD fields remain", func(r rig) { r.must(missing(fields, r.crdFields())) })
	r.step("metrics remain", func(r rig) { r.eventually(func() error { return missing(metrics, r.metricNames(current)) }) })
	if t.Failed() {
		return
	}

	// Each of these builds on the one before.
	_ = r.step("outputs follow", rig.outputsFollow) &&
		r.step("drift is repaired", rig.driftIsRepaired) &&
		r.step("strict refuses", rig.strictRefuses) &&
		r.step("inputs are followed", rig.inputsAreFollowed) &&
		r.step("pruning works", rig.pruningWorks) &&
		r.step("held instances stay held", rig.heldInstancesStayHeld) &&
		r.step("deletion works", rig.deletionWorks)
}
