package faults

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/templet-io/templet/api"
)

const canaries = "canaries"

var (
	canaryTemplate = id{api.KindTemplate, canaries, "canary"}
	canaryMembers  = []id{{api.KindInstance, canaries, "one"}, {api.KindInstance, canaries, "two"}}
)

// canary models rollbacks of a chart, with their hooks. A broken version adds a claim, which going back must not delete.
type canary struct {
	*run
	chart api.HelmChart
	// stable is the version that every instance has at rest, and proposed the one in the Template.
	stable, proposed int
	// These are about the proposed version. consented is set once the claims that it has left may go.
	broken, approved, consented bool
	planID                      string
	heldIDs                     map[id]string
	// A long run must have seen both ends of a rollout.
	sawComplete, sawRollbackHook bool
}

func newCanary(r *run) *canary {
	const name, version = "{{ .Release.Name }}", "{{ quote .Values.version }}"
	objects := document(widget, name, "spec: {version: "+version+", broken: {{ quote .Values.broken }} }") +
		"{{ if .Values.broken }}\n" + document(claim, name+"-{{ .Values.version }}", claimSpec) + "{{ end }}\n"
	for _, event := range []string{"pre-upgrade", "pre-rollback"} {
		objects += document(configMap, hookOf(name+"-"+event, event, "hook-succeeded"), "data: {version: "+version+" }")
	}
	c := &canary{run: r, chart: publishChart(r.t, map[string]string{"templates/all.yaml": objects}), heldIDs: map[id]string{}}
	c.propose(false)
	c.stable, c.approved = c.proposed, true
	for _, member := range canaryMembers {
		r.put(member, instanceOf(canaryTemplate, nil))
	}
	return c
}

func (c *canary) propose(broken bool) {
	c.proposed, c.broken, c.approved, c.consented = c.serial(), broken, false, false
	for _, member := range canaryMembers {
		// Each rollback is to the stable version.
		c.history.allowRerun(id{configMap, canaries, member.name + "-pre-rollback"})
	}
	c.put(canaryTemplate, fields{"spec": api.TemplateSpec{
		Sync:    api.Sync{Mode: api.SyncRevert},
		Rollout: &api.Rollout{Approval: api.ApprovalAlways, OnFailure: api.OnFailureRollBack},
		Health:  healthOfWidgets("self.spec.broken == 'false'", "self.spec.broken == 'true'"),
		Helm:    &api.Helm{Chart: c.chart, ValuesTemplate: fmt.Sprintf("{version: %d, broken: %t}", c.proposed, broken)},
	}})
}

func (c *canary) move() {
	switch choice := c.random.IntN(3); {
	case !c.approved:
		c.moved(canaryTemplate, fmt.Sprintf("approve a revision, broken=%t", c.broken))
		c.approved = true
		c.approve(canaryTemplate, c.planID)
	case choice == 0 && c.broken && !c.consented:
		c.moved(canaryTemplate, "approve the prunes that rollbacks have held")
		c.consented = true
		for _, member := range canaryMembers {
			c.allowDeletionOf(claimsOf(member, c.protected)...)
			c.approve(member, c.heldIDs[member])
		}
	default:
		c.moved(canaryTemplate, "propose a revision")
		c.propose(c.random.IntN(3) > 0)
	}
}

func claimsOf[V any](member id, objects map[id]V) (claims []id) {
	for _, at := range sortedIDs(objects) {
		if at.kind == claim && at.namespace == member.namespace && strings.HasPrefix(at.name, member.name) {
			claims = append(claims, at)
		}
	}
	return claims
}

// outcome says which version the instances must have, and whether the rollout may end in a phase.
func (c *canary) outcome(phase string) (version int, allowed bool) {
	switch {
	case !c.approved:
		return c.stable, phase == api.PhaseAwaitingApproval
	case phase == api.PhaseComplete:
		return c.proposed, !c.broken
	}
	// An injected fault may fail an instance at its turn, and so take back a version that works.
	return c.stable, phase == api.PhaseRolledBack
}

func (c *canary) check(a *audit) {
	rollout := rolloutOf(a.expectTemplate(canaryTemplate))
	version, allowed := c.outcome(rollout.Phase)
	if !allowed || !c.approved && rollout.Plan == nil {
		a.report(canaryTemplate, "has the rollout %+v, with approved=%t and broken=%t", rollout, c.approved, c.broken)
	}
	for _, member := range canaryMembers {
		live := a.expectOnStable(member, rollout)
		a.expectChild(id{widget, canaries, member.name}, member, map[string]string{"version": strconv.Itoa(version), "broken": "false"})
		var claims []id
		if !c.consented {
			claims = claimsOf(member, a.live)
		}
		for _, at := range claims {
			a.expectMarks(at, member)
		}
		a.expectHeld(member, live, len(claims))
	}
}

func (c *canary) agree(a *audit) {
	rollout := rolloutOf(typed[api.Template](a, canaryTemplate))
	c.sawComplete = c.sawComplete || rollout.Phase == api.PhaseComplete && c.stable != c.proposed
	if c.stable, _ = c.outcome(rollout.Phase); rollout.Plan != nil {
		c.planID = rollout.Plan.ID
	}
	for _, member := range canaryMembers {
		c.heldIDs[member] = heldBy(typed[api.TemplateInstance](a, member)).ID
		a.protect(append(claimsOf(member, a.live), id{widget, canaries, member.name})...)
	}
}

func (c *canary) judge(w write) error {
	if w.at.namespace != canaries {
		return nil
	}
	c.sawRollbackHook = c.sawRollbackHook || strings.HasSuffix(w.at.name, "-pre-rollback")
	if w.at.kind == claim && !c.consented {
		// Going back may come before the next audit.
		c.protected[w.at] = w.object.GetUID()
	}
	if !c.approved && w.at.kind == widget && renderedFields(w.object)["version"] != strconv.Itoa(c.stable) {
		return fmt.Errorf("it got %v without approval", renderedFields(w.object))
	}
	return nil
}

func (c *canary) end() {
	if *soak && (!c.sawComplete || !c.sawRollbackHook) {
		c.must(fmt.Errorf("a rollout has completed: %t; a rollback has run its hook: %t", c.sawComplete, c.sawRollbackHook))
	}
	for _, member := range canaryMembers {
		c.remove(member)
	}
	c.remove(canaryTemplate)
}
