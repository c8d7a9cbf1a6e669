package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
)

// maxInstancesShown is for a person. JSON has them all.
const maxInstancesShown = 20

// templateView is a Template, with its instances once it is complete.
type templateView struct {
	Namespace string             `json:"namespace"`
	Name      string             `json:"name"`
	Phase     string             `json:"phase,omitempty"`
	Message   string             `json:"message,omitempty"`
	Revision  string             `json:"revision,omitempty"`
	Counts    api.InstanceCounts `json:"counts"`
	Rollout   *api.RolloutStatus `json:"rollout,omitempty"`
	// ServedKind is the kind that has a CRD, and KindServed says what is in the way of the one that the Template asks for.
	ServedKind  *api.ServedKind     `json:"servedKind,omitempty"`
	KindServed  *metav1.Condition   `json:"kindServed,omitempty"`
	FormerNames []api.FormerNameUse `json:"formerNames,omitempty"`
	Instances   []*instanceView     `json:"instances,omitempty"`
	// Deleting says what holds a Template that is being deleted.
	Deleting string `json:"deleting,omitempty"`
	// Partial is set when the caller may not see all instances.
	Partial bool `json:"partial,omitempty"`

	template *engine.Template
	// awaited counts the instances that are still on their way to the revision, and broken those that fail on it, once the view is complete.
	awaited, broken int
	// updated is ahead of Counts until the controller has written those.
	updated int32
}

func newTemplateView(template *engine.Template) *templateView {
	status := &template.Status
	v := &templateView{
		Namespace: template.Namespace, Name: template.Name, Phase: status.Phase, Revision: status.Revision,
		Counts: ptr.Deref(status.Instances, api.InstanceCounts{}), Rollout: status.Rollout, Deleting: whatHolds(template.Template), template: template,
		ServedKind: status.ServedKind, KindServed: meta.FindStatusCondition(status.Conditions, api.ConditionKindServed), FormerNames: status.FormerNames,
	}
	if valid := meta.FindStatusCondition(status.Conditions, api.ConditionValid); valid != nil {
		v.Message = valid.Message
	}
	return v
}

func (v *templateView) complete(ctx context.Context, cluster *live.Cluster) error {
	instances, partial, err := cluster.InstancesOf(ctx, v.template.Template)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	v.Partial, v.Instances, v.awaited, v.broken, v.updated = partial, nil, 0, 0, 0
	for _, instance := range instances {
		shown := newInstanceView(instance)
		v.Instances = append(v.Instances, shown)
		if v.awaits(instance, shown) {
			v.awaited++
		} else if instance.Status.Phase == api.PhaseFailed {
			v.broken++
		} else if instance.Status.AppliedRevision == v.Revision && v.template.IsResolvedIn(&instance.Status) {
			v.updated++
		}
	}
	urgency := func(v *instanceView) int {
		return slices.Index([]string{failed, unhealthy, deleting, progressing, suspended, healthy}, v.State)
	}
	slices.SortStableFunc(v.Instances, func(a, b *instanceView) int {
		return cmp.Or(urgency(a)-urgency(b), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// awaits goes by the generation that an instance has tried, since its failure may be that of an older one.
func (v *templateView) awaits(instance *api.TemplateInstance, shown *instanceView) bool {
	status := &instance.Status
	switch {
	case v.template.LeavesOut(instance), instance.DeletionTimestamp != nil, meta.IsStatusConditionFalse(status.Conditions, api.ConditionTargetNamespaceAllowed):
		return false
	case !v.template.IsResolvedIn(status), status.ResolvedTemplateRef.Generation < v.template.Generation:
		return true
	}
	return status.Phase != api.PhaseFailed && (status.AppliedRevision != v.Revision || v.Rollout != nil && shown.State == progressing)
}

// restsOnInstances reports whether no rollout is there to say when the change has ended.
func (v *templateView) restsOnInstances() bool {
	return v.Rollout == nil || v.Rollout.Phase == api.PhaseComplete
}

func (v *templateView) counts() string {
	c, n := v.Counts, display.Number[int32]
	return fmt.Sprintf("%s: %s updated, %s ready, %s healthy, %s failed", display.Count(c.Total, "instance"), n(c.Updated), n(c.Ready), n(c.Healthy), n(c.Failed))
}

func (v *templateView) progress() progress {
	template, counts := v.template, v.Counts
	if template.Status.ObservedGeneration != template.Generation || v.Revision != template.Revision {
		return progress{line: describe(progressing, "", "waiting for templet to see this generation")}
	}
	if step, inTheWay := v.kindProgress(); inTheWay {
		return step
	}
	if v.Rollout == nil {
		ended := v.awaited == 0 && counts.Updated >= v.updated && (!v.Partial || counts.Updated+counts.Failed >= counts.Total || len(v.Instances) > 0)
		broken := v.broken > 0 || v.Partial && counts.Failed > 0
		return progress{line: describe(progressing, "", v.counts()), ended: ended, failed: ended && (broken || v.Phase != api.PhaseValid)}
	}
	if v.Rollout.Phase == api.PhaseComplete && v.awaited > 0 {
		return progress{line: describe(progressing, "", v.counts())}
	}
	phase := v.Rollout.Phase
	stopped := phase == api.PhasePaused || phase == api.PhaseRolledBack ||
		phase == api.PhaseProgressing && v.Phase == api.PhaseInvalid && counts.Failed == counts.Total
	return progress{line: describe(phase, "", v.Rollout.Message), ended: stopped || phase == api.PhaseComplete, failed: stopped, showAll: phase == api.PhaseAwaitingApproval}
}

// kindProgress is in the way until the kind is as this generation asks.
func (v *templateView) kindProgress() (_ progress, inTheWay bool) {
	switch served := v.KindServed; {
	case served == nil && v.template.Spec.API == nil:
		return progress{}, false
	case served == nil || served.Status == metav1.ConditionUnknown || served.ObservedGeneration != v.template.Generation:
		return progress{line: describe(progressing, "", "waiting for the kind to be served")}, true
	default:
		return progress{line: v.kindLine(), ended: true, failed: true}, served.Status == metav1.ConditionFalse
	}
}

func (v *templateView) kindLine() display.Text {
	if v.KindServed.Status == metav1.ConditionFalse {
		return describe(failed, v.KindServed.Reason, v.KindServed.Message)
	}
	return display.Plain.Of(v.KindServed.Message)
}

func (v *templateView) printFormerNames(out *display.Printer) {
	for _, use := range v.FormerNames {
		users := "is set by no instance, and can be removed"
		if use.Instances > 0 {
			users = "is still set by " + display.Count(use.Instances, "instance")
		}
		if len(use.Examples) > 0 {
			users += ", such as " + strings.Join(use.Examples, ", ")
		}
		out.Line(display.Plain.Sprintf("Renamed    %s, now %s, %s", use.Name, use.Parameter, users))
	}
}

func (v *templateView) print(out *display.Printer) {
	validity := display.Green
	if v.Phase != api.PhaseValid {
		validity = display.Red
	}
	out.Line(display.Bold.Sprintf("%s %s/%s  ", api.KindTemplate, v.Namespace, v.Name), validity.Of(describe(cmp.Or(v.Phase, unknown), "", v.Message).Text))
	if v.Deleting != "" {
		out.Line(display.Plain.Of("Deleting   "), display.Yellow.Of("it is being deleted: "+v.Deleting))
	}
	out.Line(display.Plain.Of("Revision   " + v.Revision))
	if v.KindServed != nil {
		out.Line(display.Plain.Of("Kind       "), v.kindLine())
	}
	out.Line(display.Plain.Of("Fleet      " + v.counts()))
	v.printFormerNames(out)
	if rollout := v.Rollout; rollout != nil {
		out.Line(display.Plain.Of("Rollout    "), describe(rollout.Phase, "", rollout.Message))
		if rollout.Phase != api.PhaseComplete {
			out.Line(display.Plain.Of("Stable     " + rollout.StableRevision))
		}
		if rollout.Plan != nil && rollout.Phase != api.PhaseComplete {
			out.Line()
			out.Plan(rollout.Plan)
		}
		if rollout.Phase == api.PhaseAwaitingApproval || rollout.Phase == api.PhasePaused {
			out.Line(display.Plain.Sprintf("To go on: templet approve tpl/%s -n %s", v.Name, v.Namespace))
		}
	}
	v.printInstances(out)
}

// nameOf has the kind where there may be two.
func (v *templateView) nameOf(instance *instanceView) string {
	if v.ServedKind == nil {
		return instance.Namespace + "/" + instance.Name
	}
	return instance.Kind + " " + instance.Namespace + "/" + instance.Name
}

func (v *templateView) printInstances(out *display.Printer) {
	shown, width := v.Instances[:min(len(v.Instances), maxInstancesShown)], 0
	for _, instance := range shown {
		width = max(width, len(v.nameOf(instance)))
	}
	if len(shown) > 0 || v.Partial {
		out.Line()
	}
	for _, instance := range shown {
		revision := "updated "
		if instance.AppliedRevision != v.Revision {
			revision = "outdated"
		}
		state := describe(instance.State, instance.Reason, fmt.Sprintf("%.100s", instance.Message))
		out.Line(display.Plain.Sprintf("%-*s  ", width, v.nameOf(instance)), display.Faint.Of(revision+"  "), state, instance.remarks())
	}
	if more := len(v.Instances) - len(shown); more > 0 {
		out.Line(display.Faint.Sprintf("and %s more; -o json lists them all", display.Number(more)))
	}
	if slices.ContainsFunc(v.Instances, func(instance *instanceView) bool { return instance.HeldPrune != nil }) {
		out.Line(display.Plain.Sprintf("To see the held prunes, and let them go: templet approve tpl/%s -n %s", v.Name, v.Namespace))
	}
	if v.Partial {
		out.Line(display.Faint.Of("You may not list the instances of all namespaces."))
	}
}
