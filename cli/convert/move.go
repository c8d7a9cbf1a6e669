package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

const (
	pollInterval = 200 * time.Millisecond
	fieldManager = "templet-convert"
)

// errObjection is the controller's, against a new object that waits.
var errObjection = errors.New("the controller has looked at the new object")

// Move converts the instance, or goes on where an earlier run has stopped. It tells done of each step, and returns the new instance.
// The new object comes first, so that at any moment one of the two has the spec.
func (c *Conversion) Move(ctx context.Context, timeout time.Duration, done func(step string)) (*api.TemplateInstance, error) {
	if c.stored != nil {
		if err := c.checkMove(ctx); err != nil {
			return nil, err
		}
		if err := c.handOver(ctx, timeout, done); err != nil {
			return nil, err
		}
	}
	err := c.await(ctx, timeout, func(ready metav1.Condition) (bool, error) {
		if ready.Reason == api.ReasonTakeOverFailed {
			return false, fmt.Errorf("%s keeps trying, and the objects stay as they are, but %s", c.To, ready.Message)
		}
		return c.heirTookOver() && !c.heir.Status.Conversion.Pending, nil
	})
	if err != nil {
		return nil, err
	}
	if c.heir.Annotations[api.AnnotationConvertFrom] != "" {
		// It means nothing now, so a caller who may not edit the new object can leave it.
		_ = c.annotate(ctx, c.To, c.heir.UID, api.AnnotationConvertFrom, nil)
	}
	return c.heir, nil
}

// checkMove also tries each of the caller's writes, so that none is refused halfway.
func (c *Conversion) checkMove(ctx context.Context) error {
	if parent := c.parent(); parent != "" {
		return fmt.Errorf("%s renders it, and would bring it back, so convert it in that instance's Template: first have that render it with the annotation %s=%s, "+
			"and then replace it with a %s that has %s=%s; --gitops prints both", parent, api.AnnotationConvertTo, c.toKind(), c.To.Kind, api.AnnotationConvertFrom, c.fromKind())
	}
	if tool := appliedBy(c.stored); tool != "" {
		return fmt.Errorf("%s applies it, and would bring it back: use --gitops, and commit what that prints", tool)
	}
	if err := c.check(ctx); err != nil {
		return err
	}
	c.successor.SetOwnerReferences(c.stored.GetOwnerReferences())
	if err := c.tryCreate(ctx); err != nil {
		return err
	}
	err := c.annotate(ctx, c.From, c.giver.UID, api.AnnotationConvertTo, new(c.toKind()), metav1.DryRunAll)
	if err = cmp.Or(err, c.delete(ctx, c.From, metav1.Preconditions{UID: &c.giver.UID}, metav1.DryRunAll)); err != nil {
		return fmt.Errorf("it has to be annotated and deleted, which the API server would refuse: %w", err)
	}
	return nil
}

func (c *Conversion) handOver(ctx context.Context, timeout time.Duration, done func(step string)) error {
	if c.heir == nil {
		if err := c.create(ctx); err != nil {
			return err
		}
		done(fmt.Sprintf("Created %s, which applies nothing yet.", c.To))
	}
	if err := c.annotate(ctx, c.From, c.giver.UID, api.AnnotationConvertTo, new(c.toKind())); err != nil {
		return err
	}
	if c.giver.DeletionTimestamp != nil {
		return nil
	}
	err := c.await(ctx, timeout, func(ready metav1.Condition) (bool, error) {
		switch {
		case ready.Reason == api.ReasonTakeOverFailed:
			return false, fmt.Errorf("%w, and %s", errObjection, ready.Message)
		case ready.Reason == api.ReasonInputsDiffer && !c.rendersTheSame:
			return false, fmt.Errorf("%w, whose inputs are not those that were applied, so objects could change and Jobs or hooks run again: "+
				"first bring the instance up to date with the Template of %s", errObjection, c.To.Kind)
		}
		return ready.Reason == api.ReasonReadyToTakeOver || ready.Reason == api.ReasonInputsDiffer, nil
	})
	if errors.Is(err, errObjection) {
		return c.callOff(ctx, err)
	} else if err != nil {
		return err
	}
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return c.deleteGiver(ctx) }); err != nil {
		return err
	}
	done(fmt.Sprintf("Deleted %s, and none of its objects.", c.From))
	return nil
}

// deleteGiver deletes only a version that has the annotation, since any other would take its objects along.
func (c *Conversion) deleteGiver(ctx context.Context) error {
	old, err := c.cluster.Get(ctx, c.From)
	if old == nil {
		return err
	}
	isEdited := old.GetDeletionTimestamp() == nil && old.GetGeneration() != c.giver.Generation
	if old.GetUID() != c.giver.UID || isEdited || !c.hasConsented(old) {
		return errors.New("someone has changed it in the meantime, so it has not been deleted: run the command again")
	}
	return c.delete(ctx, c.From, metav1.Preconditions{ResourceVersion: new(old.GetResourceVersion())})
}

// callOff takes back the word of both sides.
func (c *Conversion) callOff(ctx context.Context, cause error) error {
	if err := c.annotate(ctx, c.From, c.giver.UID, api.AnnotationConvertTo, nil); err != nil {
		return fmt.Errorf("%w; remove the annotation %s and delete %s, which has failed here: %w", cause, api.AnnotationConvertTo, c.To, err)
	}
	// The old object has just been seen without its annotation, so the new one cannot have taken over.
	if err := c.delete(ctx, c.To, metav1.Preconditions{UID: &c.heir.UID}); err != nil {
		return fmt.Errorf("%w; %s only waits, and is left for you to have deleted: %w", cause, c.To, err)
	}
	return fmt.Errorf("%w; all is as it was", cause)
}

// await reads the new instance until the controller's word on its spec ends the wait.
func (c *Conversion) await(ctx context.Context, timeout time.Duration, ends func(ready metav1.Condition) (bool, error)) error {
	state := "is the controller running?"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (_ bool, err error) {
		if c.heir, err = c.cluster.Instance(ctx, c.To.ID().Key()); err != nil {
			return false, err
		}
		if !c.heirWaits() && !c.heirTookOver() {
			return false, fmt.Errorf("someone has deleted %s, or removed its annotation %s, before it took over", c.To, api.AnnotationConvertFrom)
		}
		ready := meta.FindStatusCondition(c.heir.Status.Conditions, api.ConditionReady)
		if ready == nil || c.heir.Status.ObservedGeneration != c.heir.Generation {
			return false, nil
		}
		state = ready.Reason + ": " + ready.Message
		return ends(*ready)
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("the conversion has not ended within %s; nothing is lost, and running the command again goes on with it; %s", timeout, state)
	}
	return err
}

func (c *Conversion) create(ctx context.Context, dryRun ...string) error {
	client, err := c.cluster.For(c.To)
	if err == nil {
		_, err = client.Create(ctx, c.successor, metav1.CreateOptions{DryRun: dryRun, FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
	}
	return err
}

// annotate removes the annotation for a nil value.
func (c *Conversion) annotate(ctx context.Context, ref object.Ref, uid types.UID, key string, value *string, dryRun ...string) error {
	client, err := c.cluster.For(ref)
	if err == nil {
		patch := jsonvalue.Text(map[string]any{"metadata": map[string]any{"uid": uid, "annotations": map[string]*string{key: value}}})
		_, err = client.Patch(ctx, ref.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{DryRun: dryRun, FieldManager: fieldManager})
	}
	return err
}

func (c *Conversion) delete(ctx context.Context, ref object.Ref, only metav1.Preconditions, dryRun ...string) error {
	client, err := c.cluster.For(ref)
	if err == nil {
		err = client.Delete(ctx, ref.Name, metav1.DeleteOptions{DryRun: dryRun, Preconditions: &only})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
