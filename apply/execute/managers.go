package execute

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/apply/rewrite"
	"github.com/templet-io/templet/internal/object"
)

// applyAsPlanned returns managedFields in place of an answer if the object must get those first. A dry run never needs them.
func (w *write) applyAsPlanned(ctx context.Context) (answer *unstructured.Unstructured, managers []metav1.ManagedFieldsEntry, err error) {
	if managers = w.inheritance(); managers != nil {
		// Helm keeps its fields until the server has accepted the change.
		if w.dryRun = w.dryRun || !w.Object.Accepted; !w.dryRun {
			return nil, managers, nil
		}
	}
	answer, err = w.serverSideApply(ctx, w.plannedPrecondition())
	for err != nil && !failedToConvert(err) && w.dropWhatHelm3Would(err) {
		answer, err = w.serverSideApply(ctx, w.plannedPrecondition())
	}
	if managers = w.inOneVersion(err); managers != nil && w.dryRun {
		answer, err = w.tryAsUpdate(ctx)
		return answer, nil, err
	}
	return answer, managers, err
}

// inheritance returns the managedFields with which the chart takes an object over from its own release, or nil.
// Anything else that adopts an object of Helm's may render only a part of it.
func (w *write) inheritance() []metav1.ManagedFieldsEntry {
	release := w.snapshot.Render.HelmRelease
	ofChart := release.Name != "" && !w.isBesideChart()
	if w.Verb != plan.Update || w.Object.Reading == nil || !ofChart || object.HelmReleaseOf(w.Object.Reading.Object) != release {
		return nil
	}
	// The body has its stringData folded into data. The same render was decoded for that.
	rendered, _ := marks.Decode(*w.Object.Rendered)
	return rewrite.InheritedFromHelm(w.Object.Reading.Object, rendered, w.snapshot.Ignored)
}

// inOneVersion returns the managedFields with which a refused apply may go through, or nil.
func (w *write) inOneVersion(refusal error) []metav1.ManagedFieldsEntry {
	if w.Verb != plan.Update || w.Object.Reading == nil || !failedToConvert(refusal) {
		return nil
	}
	return rewrite.InOneVersion(w.Object.Reading.Object)
}

// setManagers writes only managedFields, and has the planner try the apply again.
func (w *write) setManagers(ctx context.Context, managers []metav1.ManagedFieldsEntry) (plan.Result, error) {
	live := w.Object.Reading.Object
	rewritten := live.DeepCopy()
	rewritten.SetManagedFields(managers)
	answer, err := w.replace(ctx, live, rewritten, false)
	if err != nil {
		return plan.Result{}, err
	}
	return plan.Result{Reading: w.reading(w.target, answer)}, nil
}

// tryAsUpdate stands in for the dry run of an apply that would need setManagers first. An update goes through whatever they hold.
func (w *write) tryAsUpdate(ctx context.Context) (*unstructured.Unstructured, error) {
	live := w.Object.Reading.Object
	return w.replace(ctx, live, rewrite.Merge{Rendered: w.body, Live: live, Ignored: w.snapshot.Ignored}.Whole(), true)
}
