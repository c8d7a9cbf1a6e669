package e2e

import "testing"

// These tests show what the image and the Deployment's limits must give. `make e2e-image` and `make e2e-kind` run them there.

func TestDateInZoneKnowsRealZones(t *testing.T) {
	s := parallel(t)
	// An unknown zone silently gives UTC. The two moments are noon UTC in January and in July 2024.
	s.install(configMap("clock", `winter: '{{ dateInZone "15:04 MST" 1705320000 "America/New_York" }}', `+
		`summer: '{{ dateInZone "15:04 MST" 1721044800 "America/New_York" }}'`))
	same(s, "07:00 EST", s.value("ConfigMap clock", ".data.winter"))
	same(s, "08:00 EDT", s.value("ConfigMap clock", ".data.summer"))
}

func TestTwoRendersThatEatMemoryLeaveTheDeployedControllerRunning(t *testing.T) {
	if suite.stack != nil {
		t.Skip("needs a deployed controller; TestRunawayRendersHurtNobody covers the suite's own")
	}
	// The test is not parallel, so that both render workers are free. Two namespaces keep one render from queueing behind the other.
	first, second := newScenario(t), newScenario(t)
	// A controller that restarts takes the Lease under a new name. The one of `make dev` holds none.
	leader := func() string {
		holder, err := suite.admin.Kubectl("get", "leases", "templet", "--namespace=templet-system", "--ignore-not-found", "-o=jsonpath={.spec.holderIdentity}")
		first.must(err)
		return holder
	}
	// Every byte is written and kept, so the container is charged for it. A parameter without a value prevents the Template's dry run.
	const hoard = `{{ $kept := list }}{{ range 100000 }}{{ $kept = append $kept (repeat 8000000 "a") }}{{ end }}`
	both := []scenario{first, second}
	for _, s := range both {
		s.template("hoard", "parameters: [{name: noDryRun}]", hoard)
		s.expectCondition("Template hoard", "Valid=True/ValidationSucceeded")
	}
	before := leader()
	for _, s := range both {
		s.instance("hoard", "hoard", "")
	}
	for _, s := range both {
		// A worker that the kernel kills gives another reason.
		s.failed("hoard", "Rendered", "RenderLimitExceeded", "MiB of memory")
	}
	first.install(configMap("afterwards", "k: v"))
	same(first, before, leader())
}
