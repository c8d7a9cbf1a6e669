package execute

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/ignore"
	"github.com/templet-io/templet/internal/apply/marks"
	"github.com/templet-io/templet/internal/apply/plan"
	"github.com/templet-io/templet/internal/base/secretdata"
)

// neverCurrent is a resourceVersion that no object has. An apply that carries it
// creates a missing object and conflicts with an existing one, so a create
// needs no read first and cannot overwrite what someone else just made.
const neverCurrent = "1"

// applyStage changes nothing unless the server would accept every change. The
// first needs no dry run of its own: it is applied when the others have passed theirs.
// Whenever a result is not the expected one, the planner gets to see it before anything more is written.
func (b batch) applyStage(ctx context.Context, due []plan.Action) []plan.Result {
	send := func(actions []plan.Action, dryRun bool) []plan.Result {
		return each(actions, func(action plan.Action) plan.Result { return b.apply(ctx, action, dryRun) })
	}
	unchecked := slices.DeleteFunc(slices.Clone(due), func(action plan.Action) bool { return action.Object.Accepted })
	if len(unchecked) == 0 {
		return send(due, false)
	}
	results := send(unchecked[1:], true)
	allAccepted := !slices.ContainsFunc(results, func(result plan.Result) bool { return !result.Accepted })
	return append(results, send(unchecked[:1], !allAccepted)...)
}

func (b batch) apply(ctx context.Context, action plan.Action, dryRun bool) plan.Result {
	t, _ := b.targetOf(action)
	body, shared, err := b.body(action)
	if err != nil {
		return failed(action, api.ReasonApplyFailed, err, plan.StopsStage)
	}
	options := metav1.ApplyOptions{FieldManager: api.FieldManager, Force: true}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	answer, err := t.client.Apply(ctx, t.ref.Name, body, options)
	result := plan.Result{Action: action}
	if preconditionFailed(err) {
		result.Reading, err = b.read(ctx, t)
	}
	switch {
	case err != nil:
		return b.refused(ctx, t, err)
	case result.Reading != nil:
	case dryRun:
		result.Accepted = true
	default:
		result.Applied = &plan.Applied{Generation: answer.GetGeneration(), Shared: shared}
		result.Applied.Live = b.Cluster.Applied(t.ref, answer)
	}
	return result
}

func preconditionFailed(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid")
}

// body carries a precondition that holds only for the object that the plan saw.
func (b batch) body(action plan.Action) (body *unstructured.Unstructured, shared bool, err error) {
	o := action.Object
	if body, err = marks.Decode(*o.Rendered); err != nil {
		return nil, false, err
	}
	if err := secretdata.Fold(body); err != nil {
		return nil, false, err
	}
	switch {
	case action.Verb == plan.Create:
		body.SetResourceVersion(neverCurrent)
	case o.Reading == nil:
		shared = o.Entry.Digest.Shared
		body.SetUID(action.UID)
	default:
		shared = ignore.Preserve(body, o.Reading.Object, b.snapshot.Ignored, o.Entry.Digest.Shared)
		body.SetResourceVersion(o.Reading.Object.GetResourceVersion())
	}
	b.snapshot.Owner.Mark(body, action.Adopted)
	return body, shared, nil
}
