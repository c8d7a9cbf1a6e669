package faults

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
)

const fleets = "fleets"

var fleetTemplate = id{api.KindTemplate, fleets, "fleet"}

// fleet models a rollout that always needs approval. Each version changes one
// object of every instance, and replaces another.
type fleet struct {
	*run
	members []id
	colours map[id]string
	// proposed is the version in the Template, and approved the one that every instance must have.
	proposed, approved int
	// previous may still be written while the approved version is on its way.
	previous int
	planID   string
}

func newFleet(r *run) *fleet {
	f := &fleet{run: r, colours: map[id]string{}}
	f.approved = r.serial()
	f.propose(f.approved)
	for range 3 {
		f.join()
	}
	return f
}

func (f *fleet) propose(version int) {
	f.proposed = version
	// The injected errors fail instances for a while, which must not pause the rollout.
	all := new(intstr.FromString("100%"))
	f.put(fleetTemplate, fields{"spec": api.TemplateSpec{
		Sync:       api.Sync{Mode: api.SyncRevert},
		Rollout:    &api.Rollout{Approval: api.ApprovalAlways, MaxInFlight: all, MaxFailures: all},
		Parameters: []api.ParameterDefinition{{Name: "colour", Required: true}},
		GoTemplate: document(configMap, `"{{ .instance.name }}"`, fmt.Sprintf(`data: {version: "%d", colour: {{ quote .parameters.colour }} }`, version)) +
			document(configMap, fmt.Sprintf(`"{{ .instance.name }}-v%d"`, version), fmt.Sprintf(`data: {version: "%d"}`, version)),
	}})
}

func (f *fleet) join() {
	member := id{api.KindInstance, fleets, fmt.Sprint("member", f.serial())}
	f.members = append(f.members, member)
	f.recolour(member)
}

func (f *fleet) recolour(member id) {
	f.colours[member] = fmt.Sprint("colour", f.serial())
	f.put(member, instanceOf(fleetTemplate, fields{"colour": f.colours[member]}))
}

// objects gives the one that each version changes, and the one that it replaces.
func (f *fleet) objects(member id) (changed, replaced id) {
	return id{configMap, fleets, member.name}, id{configMap, fleets, fmt.Sprint(member.name, "-v", f.approved)}
}

func (f *fleet) move() {
	member := pick(f.run, f.members)
	changed, replaced := f.objects(member)
	switch choice := f.random.IntN(9); {
	case f.proposed == f.approved:
		f.moved(fleetTemplate, "propose a revision")
		f.propose(f.serial())
	case choice == 0:
		f.moved(fleetTemplate, "withdraw the revision")
		f.propose(f.approved)
	case choice == 1:
		f.moved(fleetTemplate, "propose another, and approve the earlier plan")
		f.propose(f.serial())
		f.approve(fleetTemplate, f.planID)
	case choice == 2:
		f.moved(member, "change a parameter of a waiting instance")
		f.recolour(member)
	case choice == 3:
		f.moved(changed, "delete an object of a waiting instance")
		f.remove(changed)
	case choice == 4:
		f.moved(member, "replace a waiting instance")
		f.allowDeletionOf(changed, replaced)
		f.members = without(f.members, member)
		f.remove(member)
		f.join()
	default:
		f.approvePlan()
	}
}

func (f *fleet) approvePlan() {
	f.moved(fleetTemplate, "approve the plan")
	for _, member := range f.members {
		_, replaced := f.objects(member)
		f.allowDeletionOf(replaced)
	}
	f.previous, f.approved = f.approved, f.proposed
	f.approve(fleetTemplate, f.planID)
}

func (f *fleet) check(a *audit) {
	rollout, phase := rolloutOf(a.expectTemplate(fleetTemplate)), api.PhaseComplete
	if f.proposed != f.approved {
		phase = api.PhaseAwaitingApproval
	}
	if rollout.Phase != phase || phase == api.PhaseAwaitingApproval && rollout.Plan == nil {
		a.report(fleetTemplate, "has the rollout %+v with the plan %+v, want %s", rollout, rollout.Plan, phase)
	}
	for _, member := range f.members {
		a.expectOnStable(member, rollout)
		changed, replaced := f.objects(member)
		a.expectChild(changed, member, map[string]string{"version": strconv.Itoa(f.approved), "colour": f.colours[member]})
		a.expectChild(replaced, member, atVersion(f.approved))
	}
}

func (a *audit) expectOnStable(member id, rollout api.RolloutStatus) *api.TemplateInstance {
	live := a.expectInstance(member, api.PhaseReady)
	if live != nil && live.Status.AppliedRevision != rollout.StableRevision {
		a.report(member, "is on revision %q, want the stable %q", live.Status.AppliedRevision, rollout.StableRevision)
	}
	return live
}

func rolloutOf(live *api.Template) api.RolloutStatus {
	if live == nil || live.Status.Rollout == nil {
		return api.RolloutStatus{}
	}
	return *live.Status.Rollout
}

func (f *fleet) agree(a *audit) {
	f.previous = f.approved
	if plan := rolloutOf(typed[api.Template](a, fleetTemplate)).Plan; plan != nil {
		f.planID = plan.ID
	}
	for _, member := range f.members {
		a.protect(f.objects(member))
	}
}

func (f *fleet) judge(w write) error {
	if w.at.kind != configMap || w.at.namespace != fleets {
		return nil
	}
	if version := renderedFields(w.object)["version"]; version != strconv.Itoa(f.approved) && version != strconv.Itoa(f.previous) {
		return fmt.Errorf("it got version %s, but the approved one is %d", version, f.approved)
	}
	return nil
}

func (f *fleet) end() {
	for _, member := range f.members {
		f.remove(member)
	}
	f.remove(fleetTemplate)
}
