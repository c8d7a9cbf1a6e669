package execute

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
)

// tryAsNew follows a refused update. If the server would accept the same object as a new one, only the old one is in the way.
func (w *write) tryAsNew(ctx context.Context, refusal error) (plan.Result, error) {
	if w.Object.Reading == nil {
		return w.readFirst(ctx)
	}
	obstacle := w.tryCreate(ctx)
	if obstacle == nil && w.Object.MayRecreate() {
		// Whoever previews a change may be refused by strict mode, as the controller is not.
		if err := w.deleteOld(ctx, true); err != nil && !byOwnPolicy.MatchString(err.Error()) {
			obstacle = fmt.Errorf("the old object may not be deleted: %w", err)
		}
	}
	switch {
	case obstacle == nil:
		return plan.Result{Immutable: failed(w.Action, api.ReasonApplyFailed, refusal, stopsOf(w.Action, refusal)).Failure}, nil
	case w.Object.MayRecreate() && !strings.HasSuffix(obstacle.Error(), refusal.Error()):
		return plan.Result{}, fmt.Errorf("%s; it is not recreated, since %w", refusal.Error(), obstacle)
	}
	return plan.Result{}, refusal
}

// isStillRefused repeats an update as a dry run. Admission that judges by other
// objects may have changed its mind since, and then the accepted create proves nothing.
func (w *write) isStillRefused(ctx context.Context) bool {
	again := *w
	again.dryRun = true
	_, err := again.serverSideApply(ctx, map[string]any{"uid": string(w.UID)})
	return judgedUnfit(err)
}

// recreate deletes the object once the server has said that it would accept the
// new one. The planner creates that when the old one is gone.
func (w *write) recreate(ctx context.Context) (plan.Result, error) {
	if err := w.tryCreate(ctx); err != nil {
		return plan.Result{}, fmt.Errorf("it must be created again, but %w", err)
	}
	if w.dryRun {
		return plan.Result{Accepted: true}, nil
	}
	return plan.Result{}, w.deleteOld(ctx, false)
}

// tryCreate relies on the server validating and admitting an object before it finds that the name is taken.
func (w *write) tryCreate(ctx context.Context) error {
	_, err := w.create(ctx, w.probe(), true)
	if exceedsQuota(err) {
		err = w.fitsOnceReplaced(ctx, err)
	}
	nameIsTaken := apierrors.IsAlreadyExists(err) && !byAdmission.MatchString(err.Error())
	if err == nil || nameIsTaken {
		return w.checkAddresses(ctx)
	}
	return fmt.Errorf("the new object is refused: %w", err)
}

func (w *write) deleteOld(ctx context.Context, dryRun bool) error {
	propagation := metav1.DeletePropagationBackground
	switch {
	case w.Foreground:
		propagation = metav1.DeletePropagationForeground
	case w.ref.ID().IsStatefulSet():
		// The new StatefulSet takes over the Pods and their claims.
		propagation = metav1.DeletePropagationOrphan
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &w.UID}, PropagationPolicy: &propagation, DryRun: dryRunOption(dryRun)}
	if err := w.client.Delete(ctx, w.ref.Name, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
