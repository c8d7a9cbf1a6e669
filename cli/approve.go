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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// maxPrunesAtOnce keeps their IDs well within the size that annotations may have.
const maxPrunesAtOnce = 10_000

// approval is what waits for a person: an instance's held prune, or a Template's plan or pause and the held prunes of its instances.
type approval struct {
	// ID is that of Plan, Paused or HeldPrune.
	ID   string    `json:"id,omitempty"`
	Plan *api.Plan `json:"plan,omitempty"`
	// Paused says why a rollout has paused.
	Paused    string         `json:"paused,omitempty"`
	HeldPrune *api.HeldPrune `json:"heldPrune,omitempty"`
	Instances []heldInstance `json:"instances,omitempty"`
	// Partial is set when there may be more instances with a held prune.
	Partial bool `json:"partial,omitempty"`
}

type heldInstance struct {
	Kind      string         `json:"kind"`
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	HeldPrune *api.HeldPrune `json:"heldPrune"`
}

// annotations are those that give the approval.
func (a approval) annotations() map[string]string {
	annotations := map[string]string{}
	if a.ID != "" {
		annotations[api.AnnotationApprove] = a.ID
	}
	var ids []string
	for _, instance := range a.Instances {
		ids = append(ids, instance.HeldPrune.ID)
	}
	if len(ids) > 0 {
		annotations[api.AnnotationApprovePrunes] = strings.Join(ids, ",")
	}
	return annotations
}

func (a approval) print(out *display.Printer) {
	if a.Plan != nil {
		out.Plan(a.Plan)
	}
	if a.Paused != "" {
		out.Line(display.Red.Of("! "), display.Bold.Sprintf("Pause %s: ", a.ID), display.Plain.Of(a.Paused))
		out.Line(display.Plain.Of("The rollout goes on, and the instances that fail by now no longer count against maxFailures."))
	}
	if a.HeldPrune != nil {
		out.HeldPrune(a.HeldPrune)
	}
	for _, instance := range a.Instances {
		out.Line(display.Bold.Sprintf("%s %s/%s", instance.Kind, instance.Namespace, instance.Name))
		out.HeldPrune(instance.HeldPrune)
	}
	if a.Partial {
		out.Line(display.Faint.Sprintf("Other instances may hold prunes too: you may not list them all, or they are more than %s.", display.Number(maxPrunesAtOnce)))
	}
}

func (a approval) String() string {
	var parts []string
	if a.ID != "" {
		parts = append(parts, a.ID)
	}
	if len(a.Instances) > 0 {
		parts = append(parts, "the held prunes of "+display.Count(int32(len(a.Instances)), "instance"))
	}
	return strings.Join(parts, " and ")
}

func newApproveCommand() *cobra.Command {
	var flags clusterFlags
	var yes bool
	command := &cobra.Command{
		Use:   "approve KIND/NAME",
		Short: "Approve a Template's plan or held prunes, or resume its rollout",
		Long: `Show what waits for approval, ask, and annotate the object with its ID. That takes the right to edit the object.

For an instance that is its held prune. For a Template it is its plan or its paused rollout, and the held prunes of all its instances.`,
		Example: `  templet approve tpl/web -n platform
  templet approve database/shop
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
	waiting.print(shown)
	if !yes && !confirms(command, ref) {
		return errors.New("not approved; answer y, or pass --yes")
	}
	if err := annotate(command.Context(), cluster, ref, waiting.annotations()); err != nil {
		return err
	}
	if flags.wantsJSON() {
		return out.JSON(waiting)
	}
	out.Line(display.Green.Sprintf("Approved %s for %s.", waiting, ref))
	return nil
}

func findApproval(ctx context.Context, cluster *live.Cluster, ref object.Ref) (approval, error) {
	key := ref.ID().Key()
	if !live.IsTemplate(ref) {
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
	waiting, err := findHeldPrunes(ctx, cluster, template.Template)
	if err != nil {
		return approval{}, err
	}
	if whyNot := waiting.addRollout(template); whyNot != nil && len(waiting.Instances) == 0 {
		return approval{}, whyNot
	}
	return waiting, nil
}

func findHeldPrunes(ctx context.Context, cluster *live.Cluster, template *api.Template) (waiting approval, err error) {
	instances, partial, err := cluster.InstancesOf(ctx, template)
	// Whoever may edit the Template may approve its plan.
	if err != nil && !apierrors.IsForbidden(err) {
		return approval{}, err
	}
	for _, instance := range instances {
		if held := instance.Status.HeldPrune; held != nil && instance.DeletionTimestamp == nil {
			waiting.Instances = append(waiting.Instances, heldInstance{Kind: instance.Kind, Namespace: instance.Namespace, Name: instance.Name, HeldPrune: held})
		}
	}
	waiting.Partial = partial || len(waiting.Instances) > maxPrunesAtOnce
	waiting.Instances = waiting.Instances[:min(len(waiting.Instances), maxPrunesAtOnce)]
	return waiting, nil
}

func (a *approval) addRollout(template *engine.Template) (whyNot error) {
	switch rollout := template.Status.Rollout; {
	case template.Spec.Rollout == nil:
		return errors.New("there is nothing to approve: it has no spec.rollout, and no instance that you may list holds a prune")
	case rollout == nil || rollout.Revision != template.Revision || rollout.Phase == api.PhasePlanning:
		return errors.New("its plan is not ready yet; try again in a moment")
	case rollout.Phase == api.PhasePaused:
		a.ID, a.Paused = engine.PauseID(rollout), cmp.Or(rollout.StoppedBecause, rollout.Message)
	case rollout.Phase != api.PhaseAwaitingApproval || rollout.Plan == nil:
		return fmt.Errorf("there is nothing to approve: its rollout is %s, and no instance that you may list holds a prune", rollout.Phase)
	default:
		a.ID, a.Plan = rollout.Plan.ID, rollout.Plan
	}
	return nil
}

func confirms(command *cobra.Command, ref object.Ref) bool {
	fmt.Fprintf(command.ErrOrStderr(), "Approve this for %s? [y/N] ", ref)
	// The end of the input is a no.
	answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// annotate needs no precondition: each value names what it is for.
func annotate(ctx context.Context, cluster *live.Cluster, ref object.Ref, annotations map[string]string) error {
	client, err := cluster.For(ref)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	if err == nil {
		_, err = client.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "templet-approve"})
	}
	return err
}
