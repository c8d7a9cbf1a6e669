package execute

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/apply/rewrite"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
)

// neverCurrent is a resourceVersion that no object has. An apply that carries it
// creates a missing object and conflicts with an existing one, so a create
// needs no read first and cannot overwrite what someone else just made.
const neverCurrent = "1"

// applyStage makes no change unless the server would accept every change. The
// first needs no dry run of its own: it is applied when the others have passed theirs.
// The planner sees each unexpected result before more is written. Repairs stand alone, and need no dry run.
func (b batch) applyStage(ctx context.Context, due []plan.Action) []plan.Result {
	send := func(actions []plan.Action, dryRun bool) []plan.Result {
		return each(actions, func(action plan.Action) plan.Result { return b.apply(ctx, action, dryRun) })
	}
	var repairs, unchecked, accepted []plan.Action
	for _, action := range due {
		switch {
		case action.Reason == plan.Drifted:
			repairs = append(repairs, action)
		case action.Object.Accepted:
			accepted = append(accepted, action)
		default:
			unchecked = append(unchecked, action)
		}
	}
	results := send(repairs, false)
	if len(unchecked) == 0 {
		return append(results, send(accepted, false)...)
	}
	screened := b.screenable(unchecked)
	tried := each(unchecked[1:], func(action plan.Action) plan.Result {
		if screened[action.Object] {
			return b.screen(ctx, action)
		}
		return b.apply(ctx, action, true)
	})
	allAccepted := !slices.ContainsFunc(tried, func(result plan.Result) bool { return !result.Accepted })
	first := b.apply(ctx, unchecked[0], !allAccepted)
	var doubtful []plan.Action
	for _, result := range tried {
		// The ConfigMap that stood for the screened ones may have shown nothing.
		if first.Applied == nil && result.Accepted && screened[result.Action.Object] {
			doubtful = append(doubtful, result.Action)
		} else {
			results = append(results, result)
		}
	}
	return append(append(results, send(doubtful, true)...), first)
}

// write is one apply, with the further requests that it may take.
type write struct {
	batch
	target
	dryRun bool
	// body is the object to apply, without a precondition.
	body   *unstructured.Unstructured
	memory ignore.Memory
	// droppedFields were taken out of the body, because the kind lacks them.
	droppedFields []string
}

func (b batch) apply(ctx context.Context, action plan.Action, dryRun bool) plan.Result {
	t, _ := b.targetOf(action)
	w := &write{batch: b, target: t, dryRun: dryRun}
	if err := w.build(); err != nil {
		return failed(action, api.ReasonApplyFailed, err, stopsOf(action, err))
	}
	result, err := w.send(ctx)
	if preconditionFailed(err) || apierrors.IsAlreadyExists(err) {
		result.Reading, err = b.read(ctx, t)
	}
	if result.Action = action; err != nil {
		return b.refused(ctx, t, err)
	}
	return result
}

func (w *write) build() (err error) {
	o, ignored := w.Object, w.snapshot.Ignored
	rendered := o.Rendered
	if w.ToOldVersion {
		rendered = &object.Rendered{Ref: o.Ref, JSON: o.Old.JSON}
	}
	if w.body, err = marks.Decode(*rendered); err != nil {
		return err
	}
	if err := secretdata.Fold(w.body); err != nil {
		return err
	}
	rewrite.LeaveFilled(w.body)
	if w.isFromHelm3() && !w.ref.ID().IsCustom() && !object.IsCRD(w.ref.ID()) {
		rewrite.MergeRepeats(w.body.Object)
	}
	switch {
	case rendered.Hook != nil:
		// A hook has no ignored fields.
	case w.Verb == plan.Update && o.Reading != nil:
		before := ignore.Memory{Shared: o.Entry.Shared, Rendered: fieldtree.ParsePathSet(o.Entry.Paths)}
		w.memory = ignore.Preserve(w.body, o.Reading.Object, ignored, before)
	case w.Verb == plan.Recreate && !w.ref.IsJob():
		ignore.CarryOver(w.body, o.Reading.Object, ignored)
	case w.Verb == plan.Create && o.Old != nil && o.Old.Replaced && o.Old.JSON != nil:
		old := &unstructured.Unstructured{}
		if err := old.UnmarshalJSON(o.Old.JSON); err != nil {
			return err
		}
		ignore.CarryOver(w.body, old, ignored)
	}
	w.snapshot.Owner.Mark(w.body, w.Adopted)
	if o.Ref.IsJob() {
		if err := object.DeferTTL(w.body); err != nil {
			return err
		}
	}
	if o.RunsOnce() {
		return unstructured.SetNestedField(w.body.Object, w.snapshot.RunVersion(o), "metadata", "annotations", object.AnnotationJobVersion)
	}
	return nil
}

func (w *write) send(ctx context.Context) (plan.Result, error) {
	switch {
	case w.Verb == plan.Recreate:
		return w.recreate(ctx)
	case w.staysHeadless():
		return w.tryAsNew(ctx, errStaysHeadless)
	}
	answer, managers, err := w.applyAsPlanned(ctx)
	if managers != nil {
		return w.setManagers(ctx, managers)
	}
	refusedByAdmission := judgedUnfit(err) && !failedValidation(err)
	invalid := w.Verb == plan.Update && failedValidation(err) && !preconditionFailed(err)
	needsLive := invalid || w.Verb == plan.Update && failedToConvert(err)
	switch {
	case w.Verb == plan.Create && refusesCreateVersion(err):
		answer, err = w.createFirst(ctx)
	case needsLive && w.Object.Reading == nil:
		return w.readFirst(ctx)
	case invalid:
		answer, err = w.overwrite(ctx, err)
	}
	if err == nil && !w.dryRun {
		answer, err = w.removeLeftovers(ctx, answer)
	}
	if err == nil && !w.dryRun && w.snapshot.OwnsWholeSpec(w.Object) {
		answer, err = w.removeAdditions(ctx, answer)
	}
	if judgedUnfit(err) && w.changesNothing() {
		// Admission may refuse every update, even one that only repeats a create whose answer was lost.
		answer, err = w.Object.Reading.Object.DeepCopy(), nil
	}
	// The old version is given up only if it no longer fits. Admission may let it pass later.
	mayNeedNewObject := w.Verb == plan.Update && (!w.ToOldVersion || failedValidation(err))
	switch {
	case mayNeedNewObject && judgedUnfit(err):
		result, refusal := w.tryAsNew(ctx, err)
		if result.Immutable != nil && refusedByAdmission && !w.isStillRefused(ctx) {
			return plan.Result{}, err
		}
		return result, refusal
	case err != nil || w.dryRun:
		return plan.Result{Accepted: err == nil}, err
	}
	result := plan.Result{Generation: answer.GetGeneration(), Memory: w.memory, DroppedFields: w.droppedFields, SmallClaims: w.smallClaims(ctx)}
	result.Applied = w.Cluster.Applied(w.ref, answer)
	return result, nil
}

// changesNothing reports whether the object that was read is known to be just as the body would leave it.
func (w *write) changesNothing() bool {
	o := w.Object
	if w.Verb != plan.Update || o.Reading == nil {
		return false
	}
	body := w.body.DeepCopy()
	body.SetNamespace("")
	return jsonvalue.Text(body.Object) == jsonvalue.Text(plan.OwnedContent(o.Live, o.Reading.Object.Object))
}

func (w *write) isFromHelm3() bool { return w.snapshot.Helm3 && !w.isBesideChart() }

func (w *write) isBesideChart() bool {
	return w.Object.Rendered != nil && w.Object.Rendered.BesideChart
}

// dropWhatHelm3Would takes out of the body what the server has refused, and would have dropped from a plain create.
func (w *write) dropWhatHelm3Would(refusal error) (dropped bool) {
	if !w.isFromHelm3() {
		return false
	}
	undeclared := rewrite.DropUndeclared(w.body, refusal.Error())
	w.droppedFields = append(w.droppedFields, undeclared...)
	return len(undeclared) > 0 || w.ref.ID().IsCustom() && rewrite.DropNulls(w.body, blamedFields(refusal))
}

// readFirst has the planner check the object again, and then try this apply with a reading.
func (w *write) readFirst(ctx context.Context) (plan.Result, error) {
	reading, err := w.read(ctx, w.target)
	return plan.Result{Reading: reading}, err
}

// plannedPrecondition holds only for the object that the plan saw.
func (w *write) plannedPrecondition() map[string]any {
	switch {
	case w.Verb == plan.Create:
		return map[string]any{"resourceVersion": neverCurrent}
	case w.Object.Reading == nil:
		return map[string]any{"uid": string(w.UID)}
	}
	return map[string]any{"resourceVersion": w.Object.Reading.Object.GetResourceVersion()}
}

func (w *write) serverSideApply(ctx context.Context, precondition map[string]any) (*unstructured.Unstructured, error) {
	body, metadata := maps.Clone(w.body.Object), maps.Clone(w.body.Object["metadata"].(map[string]any))
	maps.Copy(metadata, precondition)
	body["metadata"] = metadata
	options := metav1.ApplyOptions{FieldManager: api.FieldManager, Force: true, DryRun: dryRunOption(w.dryRun)}
	return w.client.Apply(ctx, w.ref.Name, &unstructured.Unstructured{Object: body}, options)
}

// createFirst is as safe as neverCurrent, since a plain create fails too if the
// object exists. The apply that follows makes the fields ours.
func (w *write) createFirst(ctx context.Context) (*unstructured.Unstructured, error) {
	created, err := w.create(ctx, w.body, w.dryRun)
	if err != nil || w.dryRun {
		return created, err
	}
	return w.serverSideApply(ctx, map[string]any{"resourceVersion": created.GetResourceVersion()})
}

func (w *write) create(ctx context.Context, body *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	options := metav1.CreateOptions{FieldManager: api.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRunOption(dryRun)}
	if w.isFromHelm3() {
		options.FieldValidation = metav1.FieldValidationIgnore
	}
	return w.client.Create(ctx, body, options)
}

func dryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}
