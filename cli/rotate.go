package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

func newRotateCommand() *cobra.Command {
	var flags clusterFlags
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "rotate KIND/NAME WHAT",
		Short: "Give a generated parameter, or a random value in a Secret, a new value",
		Long: `Draw one of an instance's values again, and wait until every object that shares it has the new one.
WHAT is a generated parameter, or the SECRET/KEY in which a random value lands.
That takes the right to edit the instance.`,
		Example: `  templet rotate database/shop password
  templet rotate tpli/shop shop-db/password`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(command *cobra.Command, args []string) error { return rotate(command, &flags, args, timeout) },
	}
	flags.bind(command)
	command.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "how long to wait for the new value to be applied")
	return command
}

func rotate(command *cobra.Command, flags *clusterFlags, args []string, timeout time.Duration) error {
	last := len(args) - 1
	cluster, ref, err := flags.connectTo(args[:last])
	if err != nil {
		return err
	}
	rotation, err := requestRotation(command.Context(), cluster, ref, args[last])
	if err == nil {
		err = awaitRotation(command.Context(), cluster, ref, rotation, timeout)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	out := display.NewPrinter(command.OutOrStdout())
	if flags.wantsJSON() {
		return out.JSON(map[string]string{"rotated": rotation.What})
	}
	out.Line(display.Green.Sprintf("Rotated %s of %s.", rotation.What, ref))
	return nil
}

func requestRotation(ctx context.Context, cluster *live.Cluster, ref object.Ref, what string) (engine.Rotation, error) {
	if live.IsTemplate(ref) {
		return engine.Rotation{}, errors.New("values belong to instances, so name one of those")
	}
	instance, err := cluster.Instance(ctx, ref.ID().Key())
	if err != nil || instance == nil {
		return engine.Rotation{}, cmp.Or(err, live.ErrNotFound)
	}
	switch earlier, pending := engine.PendingRotation(instance, &instance.Status); {
	case pending && earlier.What == what:
		return earlier, nil
	case pending:
		return engine.Rotation{}, fmt.Errorf("the rotation of %s has not ended yet; \"templet status\" says what it waits for", earlier.What)
	}
	rotation, err := engine.NewRotation(instance, what)
	if err != nil {
		return rotation, err
	}
	return rotation, annotate(ctx, cluster, ref, map[string]string{api.AnnotationRotate: rotation.String()})
}

func awaitRotation(ctx context.Context, cluster *live.Cluster, ref object.Ref, rotation engine.Rotation, timeout time.Duration) error {
	state := "is the controller running?"
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(context.Context) (bool, error) {
		instance, err := cluster.Instance(ctx, ref.ID().Key())
		if err != nil || instance == nil {
			return false, cmp.Or(err, live.ErrNotFound)
		}
		switch ended := instance.Status.Rotation; {
		case ended != nil && ended.ID == rotation.ID && ended.Refusal != "":
			return false, errors.New(ended.Refusal)
		case ended != nil && ended.ID == rotation.ID:
			return true, nil
		case instance.Annotations[api.AnnotationRotate] != rotation.String():
			return false, fmt.Errorf("someone has changed the annotation %s before the rotation ended", api.AnnotationRotate)
		}
		if failure := engine.FailureOf(instance); failure != nil {
			state = failure.Reason + ": " + failure.Message
		} else if instance.Status.Phase == api.PhaseProgressing {
			state = "the instance is progressing"
		}
		return false, nil
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("the rotation has not ended within %s, and goes on; %s", timeout, state)
	}
	return err
}
