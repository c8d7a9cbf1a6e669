package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/object"
)

// approval is what waits for a person: a Template's plan, or an instance's held prune.
type approval struct {
	ID        string         `json:"id"`
	Plan      *api.Plan      `json:"plan,omitempty"`
	HeldPrune *api.HeldPrune `json:"heldPrune,omitempty"`
}

func newApproveCommand() *cobra.Command {
	var flags clusterFlags
	var yes bool
	command := &cobra.Command{
		Use:   "approve KIND/NAME",
		Short: "Approve a Template's plan, or an instance's held prune",
		Long: `Show the plan or the held prune that waits for approval, ask, and set the annotation
` + api.AnnotationApprove + ` to its ID. That takes the right to edit the object.`,
		Example: `  templet approve tpl/web -n platform
  templet approve tpli/teams -n platform --yes`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error { return approve(command, &flags, args, yes) },
	}
	flags.bind(command)
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func approve(command *cobra.Command, flags *clusterFlags, args []string, yes bool) error {
	cluster, ref, err := flags.connectTo(args)
	if err != nil {
		return err
	}
	waiting, err := findApproval(command.Context(), cluster, ref)
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	out := display.NewPrinter(command.OutOrStdout())
	shown := out
	if flags.wantsJSON() {
		shown = display.NewPrinter(command.ErrOrStderr())
	}
	if waiting.Plan != nil {
		shown.Plan(waiting.Plan)
	} else {
		shown.HeldPrune(waiting.HeldPrune)
	}
	if !yes && !confirms(command, ref) {
		return errors.New("not approved; answer y, or pass --yes")
	}
	if err := annotate(command.Context(), cluster, ref, api.AnnotationApprove, waiting.ID); err != nil {
		return err
	}
	if flags.wantsJSON() {
		return out.JSON(waiting)
	}
	out.Line(display.Green.Sprintf("Approved %s for %s.", waiting.ID, ref))
	return nil
}

func findApproval(ctx context.Context, cluster *live.Cluster, ref object.Ref) (approval, error) {
	key := object.Key{Namespace: ref.Namespace, Name: ref.Name}
	if ref.Kind == api.KindInstance {
		switch instance, err := cluster.Instance(ctx, key); {
		case err != nil || instance == nil:
			return approval{}, cmp.Or(err, live.ErrNotFound)
		case instance.Status.HeldPrune == nil:
			return approval{}, errors.New("there is nothing to approve: no prune is held")
		default:
			return approval{ID: instance.Status.HeldPrune.ID, HeldPrune: instance.Status.HeldPrune}, nil
		}
	}
	template, err := cluster.Template(ctx, key)
	if err != nil || template == nil {
		return approval{}, cmp.Or(err, live.ErrNotFound)
	}
	switch rollout := template.Status.Rollout; {
	case template.Spec.Rollout == nil:
		return approval{}, errors.New("there is nothing to approve: it has no spec.rollout")
	case rollout == nil || rollout.Revision != template.Revision || rollout.Phase == api.PhasePlanning:
		return approval{}, errors.New("its plan is not ready yet; try again in a moment")
	case rollout.Phase != api.PhaseAwaitingApproval || rollout.Plan == nil:
		return approval{}, fmt.Errorf("there is nothing to approve: its rollout is %s", rollout.Phase)
	default:
		return approval{ID: rollout.Plan.ID, Plan: rollout.Plan}, nil
	}
}

func confirms(command *cobra.Command, ref object.Ref) bool {
	fmt.Fprintf(command.ErrOrStderr(), "Approve this for %s? [y/N] ", ref)
	// The end of the input is a no.
	answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// annotate needs no precondition: the value names what it is for.
func annotate(ctx context.Context, cluster *live.Cluster, ref object.Ref, key, value string) error {
	client, err := cluster.For(ref)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{key: value}}})
	if err == nil {
		_, err = client.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "templet-approve"})
	}
	return err
}
