package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// instanceView is an instance, with its objects once it is complete.
type instanceView struct {
	APIVersion      string `json:"apiVersion"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Template        string `json:"template"`
	AppliedRevision string `json:"appliedRevision,omitempty"`
	// State is Healthy, Progressing, Failed, Unhealthy, Suspended or Deleting.
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Frozen says what a frozen instance ignores, and Withheld what a new version of templet would change.
	Frozen    string                       `json:"frozen,omitempty"`
	Withheld  string                       `json:"withheld,omitempty"`
	Outputs   map[string]map[string]string `json:"outputs,omitempty"`
	HeldPrune *api.HeldPrune               `json:"heldPrune,omitempty"`
	Objects   []objectView                 `json:"objects,omitempty"`
	// TemplateDeleting says what holds its Template, if that is being deleted.
	TemplateDeleting string `json:"templateDeleting,omitempty"`
	// Gaps say what is missing from the causes in the whole tree.
	Gaps []string `json:"gaps,omitempty"`

	instance *api.TemplateInstance
}

// The states of an instance or an object.
const (
	healthy     = "Healthy"
	progressing = "Progressing"
	failed      = "Failed"
	unhealthy   = "Unhealthy"
	suspended   = "Suspended"
	deleting    = "Deleting"
	unknown     = "Unknown"
)

func newInstanceView(instance *api.TemplateInstance) *instanceView {
	status := &instance.Status
	v := &instanceView{
		APIVersion: instance.APIVersion, Kind: instance.Kind, Namespace: instance.Namespace, Name: instance.Name,
		AppliedRevision: status.AppliedRevision, Outputs: status.Outputs, HeldPrune: status.HeldPrune, instance: instance,
	}
	if template := engine.TemplateKey(instance); template.Name != "" {
		v.Template = template.String()
	}
	condition := func(conditionType string) metav1.Condition {
		return ptr.Deref(meta.FindStatusCondition(status.Conditions, conditionType), metav1.Condition{})
	}
	switch synced := condition(api.ConditionSynced); {
	case synced.Reason == api.ReasonRenderChanged:
		v.Withheld = synced.Message
	case engine.SaysFrozen(synced):
		v.Frozen = synced.Message[max(strings.Index(synced.Message, api.MessageFrozen), 0):]
	}
	ready, health := condition(api.ConditionReady), condition(api.ConditionHealthy)
	switch {
	case instance.DeletionTimestamp != nil:
		v.State, v.Message = deleting, ready.Message
	case status.ObservedGeneration != instance.Generation:
		v.State, v.Message = progressing, "waiting for templet to see this generation"
	case ready.Status == metav1.ConditionFalse:
		v.State, v.Reason, v.Message = failed, ready.Reason, ready.Message
	case health.Status == metav1.ConditionFalse:
		v.State, v.Reason, v.Message = unhealthy, health.Reason, health.Message
	case instance.Spec.Suspend:
		v.State, v.Message = suspended, health.Message
	case ready.Status != metav1.ConditionTrue:
		v.State, v.Message = progressing, ready.Message
	case health.Status != metav1.ConditionTrue:
		v.State, v.Message = progressing, health.Message
	default:
		v.State = healthy
	}
	return v
}

func (v *instanceView) complete(ctx context.Context, cluster *live.Cluster) error {
	kinds, err := cluster.InstanceKinds()
	if err != nil {
		return err
	}
	reader := treeReader{Cache: live.NewCache(ctx, cluster), kinds: kinds, finder: newFinder(ctx, cluster)}
	err = reader.read(ctx, v, 1)
	v.Gaps = reader.finder.Gaps()
	return err
}

func (v *instanceView) progress() progress {
	stopped := v.State == failed || v.State == unhealthy
	return progress{line: describe(v.State, v.Reason, v.Message), ended: stopped || v.State == healthy || v.State == suspended, failed: stopped}
}

func describe(state, reason, message string) display.Text {
	parts := slices.DeleteFunc([]string{state, reason, message}, func(part string) bool { return part == "" })
	return styleOf(state).Of(strings.Join(slices.Compact(parts), ": "))
}

func styleOf(state string) display.Style {
	switch state {
	case healthy, api.PhaseComplete:
		return display.Green
	case failed, unhealthy, api.PhasePaused, api.PhaseRollingBack, api.PhaseRolledBack:
		return display.Red
	case unknown, suspended:
		return display.Faint
	}
	return display.Yellow
}

func (v *instanceView) print(out *display.Printer) {
	out.Line(display.Bold.Sprintf("%s %s/%s  ", v.Kind, v.Namespace, v.Name), describe(v.State, v.Reason, v.Message))
	from := "Template " + cmp.Or(v.Template, "not known yet")
	if v.AppliedRevision != "" {
		from += ", revision " + v.AppliedRevision
	}
	out.Line(display.Faint.Of(from))
	for _, note := range []string{v.Frozen, v.Withheld} {
		if note != "" {
			out.Line(display.Yellow.Of("Note: " + note))
		}
	}
	v.printTree(out, "")
	for _, gap := range v.Gaps {
		out.Line(display.Faint.Of(gap))
	}
	if v.HeldPrune != nil {
		out.Line()
		out.HeldPrune(v.HeldPrune)
		out.Line(display.Plain.Sprintf("To let these go: templet approve %s -n %s", live.Argument(object.KeyOf(v.instance)), v.Namespace))
	}
}

// remarks are what an instance's line in a list says beside its state.
func (v *instanceView) remarks() display.Text {
	var text string
	if v.Frozen != "" {
		text += ", frozen"
	}
	if held := v.HeldPrune; held != nil {
		text += ", holds the prune of " + display.Count(held.Count, "object")
	}
	return display.Yellow.Of(text)
}

// outputName leaves out the key of an output that is a bare value in the status.
func (v *instanceView) outputName(field, key string) string {
	if slices.ContainsFunc(v.instance.Status.OutputForms, func(form api.OutputForm) bool { return form.Field == field && form.Bare }) {
		return field
	}
	return field + "[" + key + "]"
}

func (v *instanceView) printTree(out *display.Printer, indent string) {
	if v.TemplateDeleting != "" {
		out.Line(display.Faint.Of(indent), display.Yellow.Sprintf("Note: its Template %s is being deleted: %s", v.Template, v.TemplateDeleting))
	}
	var outputs [][]display.Text
	for _, field := range slices.Sorted(maps.Keys(v.Outputs)) {
		for _, key := range slices.Sorted(maps.Keys(v.Outputs[field])) {
			outputs = append(outputs, []display.Text{display.Faint.Of("output "), display.Cyan.Of(v.outputName(field, key)), display.Plain.Of(" = " + v.Outputs[field][key])})
		}
	}
	branch := func(i int) (here, below string) {
		if i == len(v.Objects)+len(outputs)-1 {
			return indent + "└─ ", indent + "   "
		}
		return indent + "├─ ", indent + "│  "
	}
	for i, o := range v.Objects {
		here, below := branch(i)
		name := o.Name
		if o.Namespace != "" && o.Namespace != v.Namespace {
			name = o.Namespace + "/" + name
		}
		if out.Line(display.Faint.Of(here), display.Plain.Sprintf("%s %s  ", o.Kind, name), describe(o.State, o.Reason, o.Message)); o.Instance != nil {
			o.Instance.printTree(out, below)
		}
		o.printCauses(out, below)
	}
	for i, output := range outputs {
		here, _ := branch(len(v.Objects) + i)
		out.Line(append([]display.Text{display.Faint.Of(here)}, output...)...)
	}
}
